import shutil
from pathlib import Path

import numpy as np
import pytest
from dng_files import SIGNED_RATIONAL, write_dng
from footage import cast, lit, pan, write_video
from hypothesis import given
from hypothesis import strategies as st
from PIL.ExifTags import Base
from scenes import WARM, patchwork
from shoots import GRAY_WORLD, estimated, photograph, pixels, run, save_table

import steadywhite as sw
from steadywhite.color.angles import recovery_error
from steadywhite.color.spaces import SRGB
from steadywhite.io.tables import Row
from steadywhite.pipeline.light_rows import light_of
from steadywhite.pipeline.records import record
from steadywhite.pipeline.row_matching import match_names

NAMES = ("=a.png", "b é.png", "more/b é.png")


@pytest.fixture(autouse=True)
def _shoot(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for seed, (name, light) in enumerate(zip(NAMES, (WARM, WARM[::-1], (0.8, 1, 0.8)), strict=True)):
        photograph(f"shoot/{name}", light, seed)


def lights(rows, folder="shoot", **options):
    results = sw.correct_files(folder, lights=save_table(rows), dry_run=True, workers=0, **options)
    return [result.light or result.error for result in results]


@pytest.mark.parametrize("form", ["csv", "json"])
@pytest.mark.parametrize("options", [GRAY_WORLD, ("--gray-card", "0,0,9,9", "--warmer", "20")])
def test_estimate_and_then_lights_gives_the_pixels_of_correct(form, options):
    Path(f"lights.{form}").write_text(run("estimate", "shoot", *options, "-f", form).stdout, "utf-8")
    run("correct", "shoot", "-o", "direct", *options)
    Path("shoot").rename("moved")
    run("correct", "moved", "-o", "tabled", "--lights", f"lights.{form}")
    for name in NAMES:
        np.testing.assert_array_equal(pixels(f"tabled/{name}"), pixels(f"direct/{name}"))
        assert np.abs(pixels(f"tabled/{name}") - pixels(f"moved/{name}")).max() > 5


@given(
    st.floats(2500, 20000),
    st.floats(-40, 40),
    st.integers(2, 8),
    st.sampled_from(["", "kelvin", "tint", "r"]),
)
def test_the_edited_cell_wins_however_the_rest_is_rounded(kelvin, tint, decimals, edited):
    light = sw.Illuminant.from_kelvin(kelvin, tint)
    cells = record(Path("a.jpg"), 0, "auto", light)
    cells |= {name: f"{cells[name]:.{decimals}f}" for name in "rgb"} | {"tint": round(cells["tint"])}
    if edited:
        cells[edited] = round(float(cells[edited]) + {"kelvin": 37, "tint": 2, "r": 0.02}[edited], decimals)
    row = Row(
        Path("t.csv"), 2, {name: "" if cell is None else str(cell) for name, cell in cells.items()}, ","
    )
    typed = [float(cells[name]) for name in "rgb"]
    expected = {"": light, "r": typed}.get(edited) or sw.Illuminant.from_kelvin(
        cells["kelvin"], cells["tint"]
    )
    assert recovery_error(light_of(row, SRGB), expected) < 1e-8


def test_two_edits_of_one_light_must_agree():
    rows = estimated("shoot", *GRAY_WORLD)
    rows[1] |= {name: rows[0][name] for name in ("r", "g", "b", "kelvin", "tint")}
    first, pasted, _ = lights(rows)
    assert recovery_error(first, pasted) < 1e-5
    rows[1]["kelvin"] = "9000"
    with pytest.raises(sw.FileError, match="line 3: both r, g, b and kelvin"):
        lights(rows)


def test_keep_and_strength():
    rows = estimated("shoot", *GRAY_WORLD)
    rows[0]["keep"], rows[1]["strength"] = "Yes", "50%"
    run(
        "correct", "shoot", "-o", "tabled", "--lights", save_table(rows), "--strength", "0.8", "--warmer", "9"
    )
    assert Path("tabled", NAMES[0]).read_bytes() == Path("shoot", NAMES[0]).read_bytes()
    for name, strength in zip(NAMES[1:], ("0.5", "0.8"), strict=True):
        run(
            "correct",
            f"shoot/{name}",
            "-o",
            f"{strength}.png",
            *GRAY_WORLD,
            "--strength",
            strength,
            "--warmer",
            "9",
        )
        assert np.abs(pixels(f"tabled/{name}") - pixels(f"{strength}.png")).max() == 0
    rows[2]["strength"] = "1"
    with pytest.raises(sw.UsageError, match="--strength would have no effect"):
        lights(rows, strength=0.5)


def test_a_table_typed_by_hand():
    rows = [{"File": "=A.PNG", "Kelvin": 3200}, {"File": "C:\\more\\b e\u0301.png", "Kelvin": 9000}]
    first, missing, last = lights(rows)
    assert (round(first.kelvin, -1), round(last.kelvin, -1)) == (3200, 9000)
    assert str(missing) == f"{Path('shoot/b é.png')}: has no row in lights.csv"


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        ({"strength": "3"}, "line 4: strength runs from 0"),
        ({"keep": "perhaps"}, "line 4: keep is yes, no or empty"),
        ({"kelvin": "32"}, "line 4: kelvin runs from"),
        ({"as_written": "0.5"}, "line 4: as_written"),
        ({"file": ""}, "line 4: names no file"),
        ({"file": str(Path("shoot/=a.png"))}, "line 4: .* is on line 2 too"),
    ],
)
def test_a_wrong_cell_stops_the_job_before_it_writes(cells, cause):
    rows = estimated("shoot", *GRAY_WORLD)
    rows[2] |= cells
    with pytest.raises(sw.FileError, match=cause):
        sw.correct_files("shoot", "out", lights=save_table(rows), workers=0)
    assert not Path("out").exists()


def test_a_second_card_does_not_get_the_lights_of_the_first():
    rows = estimated("shoot", *GRAY_WORLD)
    shutil.copytree("shoot", "copy")
    assert lights(rows, "copy") == lights(rows)
    photograph(f"copy/{NAMES[0]}", seed=9)
    assert "is another file" in str(lights(rows, "copy")[0])


@pytest.mark.parametrize(
    ("names", "sources", "expected"),
    [
        ("x/1/a x/2/a", "y/2/a y/1/a", ["x/2/a", "x/1/a"]),
        ("x/a x/2/a", "y/a y/2/a", ["x/a", "x/2/a"]),
        ("x/1/a", "y/1/a y/2/a", ["x/1/a", None]),
        ("x/1/a x/2/a", "y/a", [None]),
        ("a", "y/1/a y/2/a", [None, None]),
        ("a 2/a", "y/a", ["a"]),
        ("x/a x/A", "y/A y/a", ["x/A", "x/a"]),
    ],
)
def test_names_pair_off_by_their_ends(names, sources, expected):
    paths = list(map(Path, sources.split()))
    assert list(map(match_names(names.split(), paths, Path("t.csv")).names.get, paths)) == expected


def test_the_estimates_of_a_release(data, monkeypatch):
    monkeypatch.chdir(data / "released/578368f")
    (result,) = sw.correct_files("photo.jpg", lights="estimates.csv", dry_run=True)
    np.testing.assert_allclose(result.light, (0.28936972, 0.49597851, 0.81870048), atol=1e-7)
    results = sw.correct_files("set", lights="ffcc.csv", dry_run=True, workers=0)
    np.testing.assert_allclose(results[0].light, (0.35623078, 0.75412654, 0.55171804), atol=1e-7)
    assert all(result.changed for result in results)


def test_a_dry_run_says_what_would_change_and_writes_nothing():
    photograph("shoot/black.png", (0, 0, 0))
    before = sorted(Path().rglob("*"))
    said = run("correct", "shoot", "-o", "out", "--preview", "previews", "--dry-run", *GRAY_WORLD)
    assert sorted(Path().rglob("*")) == before
    assert f"{Path('shoot/black.png')}: left alone" in said.stdout
    assert said.stdout.count(": would change, from ") == 3
    assert "3 would change, 1 left alone" in said.stderr


def test_nudges_move_the_light_by_their_units_and_the_result_their_way():
    photo = f"shoot/{NAMES[0]}"
    (plain,), (moved,) = (
        estimated(photo, *GRAY_WORLD, *more) for more in ((), ("--warmer", "30", "--tint-shift", "-12"))
    )
    assert 1e6 / float(plain["kelvin"]) - 1e6 / float(moved["kelvin"]) == pytest.approx(30, abs=0.2)
    assert float(moved["tint"]) - float(plain["tint"]) == pytest.approx(-12, abs=0.15)
    means = []
    for name, more in enumerate(((), ("--warmer", "30"), ("--tint-shift", "15"))):
        run("correct", photo, "-o", f"{name}.png", *GRAY_WORLD, *more)
        means.append(pixels(f"{name}.png").mean(axis=(0, 1)))
    warmer, more_magenta = np.sign(means[1:] - means[0]).tolist()
    assert (warmer[::2], more_magenta) == ([1, -1], [1, -1, 1])


def test_estimate_gives_every_photo_the_light_of_the_gray_card():
    rows = estimated("shoot", "--gray-card", "2,2,10,8")
    assert len({row["as_written"] for row in rows}) == 1
    run("correct", "shoot", "-o", "out", "--lights", save_table(rows))
    assert np.ptp(pixels(f"out/{NAMES[0]}")[2:10, 2:12].mean(axis=(0, 1))) < 1


def test_each_camera_reads_a_row_on_its_own_sensor():
    Path("raw").mkdir()
    other = {Base.ColorMatrix1: (SIGNED_RATIONAL, [0.9, -0.3, -0.1, -0.3, 1.1, 0.2, 0.0, 0.1, 0.7])}
    write_dng(Path("raw/a.dng"), patchwork() * (0.7, 1, 0.4))
    write_dng(Path("raw/b.dng"), patchwork() * (0.7, 1, 0.4), model="Other", tags=other)
    write_dng(Path("raw/flat.dng"), np.full((96, 128, 3), 0.3))
    rows = estimated("raw", *GRAY_WORLD)
    assert rows[0]["kelvin"] != rows[1]["kelvin"]
    run("correct", "raw", "-o", "direct", "--to", "jpg", *GRAY_WORLD)
    run("correct", "raw", "-o", "tabled", "--to", "jpg", "--lights", save_table(rows))
    for name in ("a.jpg", "b.jpg", "flat.jpg"):
        np.testing.assert_array_equal(pixels(f"tabled/{name}"), pixels(f"direct/{name}"))
    found = lights([row | {"kelvin": 4000, "tint": 5} for row in rows], "raw")
    assert [light.kelvin for light in found] == pytest.approx([4000] * 3, abs=2)
    assert recovery_error(found[0], found[1]) > 1


def test_a_video_among_the_photos_follows_its_own_rows():
    write_video(Path("shoot/clip.mp4"), lit(pan(3), cast(0.3)))
    rows = [row | {"kelvin": 9000} if row["shot"] else row for row in estimated("shoot", *GRAY_WORLD)]
    results = sw.correct_files("shoot", "out", lights=save_table(rows), workers=0)
    assert [round(result.light.kelvin, -1) == 9000 for result in results] == [False, False, True, False]
