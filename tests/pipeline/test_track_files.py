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
from steadywhite.pipeline.records import records
from steadywhite.pipeline.result import Result
from steadywhite.pipeline.track_files import keys_of
from steadywhite.temporal.track import LightTrack

# As version 1 wrote it. It must open in every later release.
VERSION_1 = """file,frame,method,r,g,b,kelvin,tint,confidence,space,time,shot,version
a.mp4,0,auto,0.57735027,0.57735027,0.57735027,6504,9.6,1.0,srgb,0.0,0,1
a.mp4,1,auto,0.8,0.6,0.0,,,1.0,srgb,0.04,1,1
"""


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tracks")

    def read(text, count=None, name="track.csv"):
        (folder / name).write_text(text, "utf-8")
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


@pytest.mark.parametrize("typed", ["3200", "3200.000", "3200K", "3,200 K", "3.200", "3\N{NO-BREAK SPACE}200"])
def test_kelvin_counts_where_there_is_no_rgb(read, typed):
    assert read(f'frame,kelvin\n0,"{typed}"\n')[0].kelvin == pytest.approx(3200, abs=5)


@pytest.mark.parametrize("rgb", ["0.57735027", "0.5774", "0.58"])
def test_what_was_edited_in_version_1_wins(read, rgb):
    table = VERSION_1.replace("0.57735027", rgb)
    assert read(table)[0].kelvin == pytest.approx(6504, abs=2)
    assert read(table.replace("6504", "3217"))[0].kelvin == pytest.approx(3217, abs=2)
    assert read(table.replace("9.6", "-20"))[0].tint == pytest.approx(-20, abs=0.1)
    assert read(table.replace("6504,9.6", "3200,0"))[0].kelvin == pytest.approx(3200, abs=2)
    assert recovery_error(read(table.replace(rgb, "0.7", 1))[0], [0.7, float(rgb), float(rgb)]) < 1e-6


def test_a_new_rgb_of_unit_length_wins_in_version_1(read):
    with pytest.warns(sw.Notice, match="r, g, b, which were used"):
        light = read(VERSION_1.replace("0.57735027,0.57735027,0.57735027", "0.64,0.6,0.48"))[0]
    assert recovery_error(light, [0.64, 0.6, 0.48]) < 1e-6


def test_a_saved_track_keeps_its_grey_its_exposure_and_its_adaptation(read):
    lights = np.array([[3**-0.5] * 3, [0.8, 0.6, 0]])
    track = LightTrack(lights, SRGB, (0, 1), exposures=np.array([1, 1.25]), adaptations=(None, "von-kries"))
    saved = read(json.dumps(list(records(Result(Path("a.mp4"), track=track), "auto"))), name="track.json")
    assert np.ptp(saved.lights[0]) == 0
    assert (saved.exposures.tolist(), saved.adaptations) == ([1, 1.25], track.adaptations)


def test_a_column_without_effect_is_named(read):
    with pytest.warns(sw.Notice, match="'temperature' has no effect"):
        read("frame,r,g,b,temperature\n0,1,1,1,3200\n")


def test_a_misspelt_key_is_refused_in_json(read):
    with pytest.raises(sw.FileError, match="'tnit' meant to be 'tint'"):
        read('[{"frame": 0, "kelvin": 3200, "tnit": 20}]', name="track.json")


def test_the_tracks_of_a_release(data):
    folder = data / "released/578368f"
    saved = [
        [entry[channel] for channel in "rgb"] for entry in json.loads((folder / "track.json").read_text())
    ]
    for name in ("track.csv", "track.json"):
        np.testing.assert_allclose(keys_of(folder / name, [Path("clip.mp4")], SRGB).lights, saved, atol=1e-7)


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
        ("frame,r,g,b,version\n0,1,1,1,3\n", "newer"),
        ("frame,kelvin,tnit\n0,3200,20\n", "'tnit' meant to be 'tint'"),
        ("frame,kelvin,strength\n0,3200,0.5\n", "strength and keep are for photos"),
        ("frame,kelvin,exposure\n0,3200,0\n", "line 2: exposure is a factor"),
        ("frame,kelvin,adaptation\n0,3200,kries\n", "line 2: unknown adaptation"),
        ("frame,r,kelvin\n0,,\n", "no light"),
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
