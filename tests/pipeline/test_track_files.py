import json
from pathlib import Path

import numpy as np
import pytest
from footage import cast
from hypothesis import given
from hypothesis import strategies as st

import steadywhite as sw
from steadywhite.color.angles import recovery_error
from steadywhite.color.spaces import SRGB
from steadywhite.pipeline.track_files import keys_of

# As version 1 wrote it. It must open in every later release.
VERSION_1 = """file,frame,method,r,g,b,kelvin,tint,confidence,space,time,shot,version
a.mp4,0,auto,0.57735027,0.57735027,0.57735027,6504,9.6,1.0,srgb,0.0,0,1
a.mp4,1,auto,0.8,0.6,0.0,,,1.0,srgb,0.04,1,1
"""


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tracks")

    def read(text, count=None, name="track.csv"):
        (folder / name).write_text(text)
        keys = keys_of(folder / name, [Path("clips/a.mp4")], SRGB)
        return keys.track(count or keys.frames[-1] + 1)

    return read


def test_version_1(read):
    track = read(VERSION_1)
    np.testing.assert_allclose(track, [[3**-0.5] * 3, [0.8, 0.6, 0]], atol=1e-7)
    assert track.starts == (0, 1)


def test_a_table_as_a_spreadsheet_saves_it(read):
    text = "\ufeffMy grade\n\nFrame;R;G;B;Note\n1;0,8;0,6;0;warm\n;;;;\n0;1;1;1\n"
    np.testing.assert_allclose(read(text), read(VERSION_1), atol=1e-7)


def test_keys_blend_within_a_shot_and_hold_elsewhere(read):
    rows = [
        {"frame": f, **dict(zip("rgb", cast(w), strict=True)), "shot": s}
        for f, w, s in [(1, 0, 0), (3, 0.2, 0), (6, -0.2, 1)]
    ]
    track = read(json.dumps(rows), 8, "track.json")
    assert recovery_error(track, cast([0, 0, 0.1, 0.2, 0.2, 0.2, -0.2, -0.2])).max() < 1e-6


def test_kelvin_counts_where_there_is_no_rgb(read):
    assert read("frame,kelvin\n0,3200\n")[0].kelvin == pytest.approx(3200, abs=5)
    with pytest.warns(sw.Notice, match="kelvin"):
        assert read(VERSION_1.replace("6504", "3200"))[0].kelvin > 6000


def test_a_table_of_several_videos_gives_the_rows_of_this_one(read):
    other = "b.mp4,0,auto,1,0,0,,,1.0,srgb,0.0,0,1\n"
    np.testing.assert_array_equal(read(VERSION_1 + other), read(VERSION_1))
    with pytest.raises(sw.FileError, match="single out"):
        read(VERSION_1.replace("a.mp4", "c.mp4") + other)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("frame,r,g,b\n", "no light"),
        ("frame,r,g,b\n0,1,1,1\n0,1,1,2\n", "line 2 and line 3"),
        ("frame,r,g,b\n-1,1,1,1\n", "from 0"),
        ("frame,r,g,b\n0,0,0,0\n", "line 2"),
        ("frame,r,g\n0,1,1\n", "b must be a number"),
        ("frame,r,g,b,version\n0,1,1,1,2\n", "newer"),
        ("frame,r,g,b,space\n0,1,1,1,camera\n", "camera"),
        ("frame,r,g,b\n9,1,1,1\n", "ends at frame 9"),
        ("frame,r,g,b\n0,1,1,1\n1,1,1,1\n2,1,1,1\n", "ends at frame 2"),
    ],
)
def test_errors_name_the_cause(read, text, cause):
    with pytest.raises(sw.SteadywhiteError, match=cause):
        read(text, 5)


CELLS = st.one_of(st.integers(-1, 4), st.floats(), st.text(max_size=3), st.none(), st.just([]))


@given(
    st.lists(
        st.fixed_dictionaries(
            {"frame": st.integers(0, 4)},
            optional=dict.fromkeys(["r", "g", "b", "kelvin", "tint", "shot", "space"], CELLS),
        )
    )
)
def test_any_json_is_a_track_or_a_clear_error(read, rows):
    try:
        assert np.isfinite(read(json.dumps(rows), 5, "track.json").lights).all()
    except sw.SteadywhiteError as error:
        assert "track" in str(error)  # noqa: PT017
