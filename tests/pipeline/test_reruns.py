"""What counts as done, and what must survive."""

import os
import shutil
import stat
from pathlib import Path

import numpy as np
import pytest
from photo_files import load, save, warm_photo
from PIL import Image

import steadywhite as sw
from steadywhite.pipeline.ledger import LEDGER

pytestmark = pytest.mark.filterwarnings("ignore::steadywhite.Notice")


@pytest.fixture(autouse=True)
def _in_a_folder_with_a_card(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("card").mkdir()
    for number in range(3):
        save(Path(f"card/{number}.png"), np.roll(warm_photo(), 9 * number, axis=1))


def outcomes(inputs="card", output="out", **options):
    options = options if {"gray_card", "method", "kelvin"} & set(options) else {"kelvin": 4000, **options}
    results = sw.correct_files(inputs, output, workers=0, **options)
    return ["failed" if result.error else "written" if result.light else "done" for result in results]


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in Path(folder).rglob("[!.]*.*")}


def test_an_output_is_done_whatever_its_time_and_wherever_it_has_moved():
    assert outcomes() == ["written"] * 3
    shutil.move("card", "moved card")
    shutil.copytree("out", "copy", copy_function=shutil.copyfile)
    os.utime("copy/1.png", (0, 0))
    assert outcomes("moved card", "copy", kelvin=4000.0) == ["done"] * 3


def test_another_input_other_options_or_an_edited_output_are_conflicts():
    outcomes()
    save(Path("card/0.png"), warm_photo()[::-1])
    os.utime("card/0.png", (0, 0))
    save(Path("out/1.png"), warm_photo())
    before = contents("out")
    assert outcomes() == ["failed", "failed", "done"]
    assert outcomes(strength=0.5) == ["failed"] * 3
    assert "out/0.png: already exists" in str(sw.correct_files("card", "out", workers=0)[0].error)
    assert contents("out") == before
    assert outcomes(overwrite=True) == ["written"] * 3


def test_the_content_of_a_file_that_an_option_names_counts():
    Image.fromarray(np.ones((48, 64), bool)).save("mask.png")
    assert outcomes(method="gray-world", mask="mask.png") == ["written"] * 3
    Image.fromarray(np.tri(48, 64, dtype=bool)).save("mask.png")
    assert outcomes(method="gray-world", mask="mask.png") == ["failed"] * 3


def test_a_preview_that_is_added_is_made():
    outcomes()
    made = Path("out/0.png").stat().st_ino
    assert outcomes(preview="card/previews") == ["written"] * 3
    assert (len(contents("card/previews")), Path("out/0.png").stat().st_ino) == (3, made)
    assert outcomes(preview="card/previews") == ["done"] * 3


def test_earlier_outputs_inside_the_input_are_no_inputs():
    outcomes(output="card/first", preview="card/previews")
    outcomes(output="card", to="tif")
    assert outcomes(output="card", to="tif") == ["done"] * 3
    assert outcomes(output="card/second") == ["written"] * 3
    assert outcomes("card/first", "elsewhere") == ["written"] * 3


@pytest.mark.parametrize(
    "options",
    [{}, {"gray_card": (5, 5, 20, 20)}, {"method": "gray-world", "sequence": True, "strength": 0.5}],
)
def test_an_interrupted_run_in_place_finishes_the_rest_and_touches_no_other(options):
    def interrupt(done, total):
        if contents("card") != original:
            raise KeyboardInterrupt

    original = contents(shutil.copytree("card", "whole"))
    outcomes("whole", "whole", overwrite=True, **options)
    with pytest.raises(KeyboardInterrupt):
        outcomes(output="card", overwrite=True, progress=interrupt, **options)
    assert outcomes(output="card", overwrite=True, **options) == ["done", "written", "written"]
    assert contents("card") == contents("whole") != original


def test_a_line_cut_short_by_a_crash_costs_only_itself():
    outcomes(["card/0.png"], "out/")
    with Path("out", LEDGER).open("a") as ledger:
        ledger.write('{"version": 1, "na')
    assert outcomes() == ["done", "written", "written"]
    assert outcomes() == ["done"] * 3


def test_an_original_that_the_result_cannot_hold_survives():
    Image.fromarray(warm_photo()).convert("CMYK").save("card/print.tif")
    original = Path("card/print.tif").read_bytes()
    assert outcomes(output="card", overwrite=True) == ["written"] * 3 + ["failed"]
    assert Path("card/print.tif").read_bytes() == original
    assert [path.name for path in Path("card").glob(".*")] == [LEDGER]


def test_what_is_made_of_a_private_file_is_private():
    Path("card/0.png").chmod(0o600)
    outcomes(preview="previews")
    modes = [stat.S_IMODE(Path(name).stat().st_mode) for name in ("out/0.png", "previews/0.png.preview.jpg")]
    assert modes == [0o600] * 2


def test_in_place_keeps_the_mode_times_attributes_and_links():
    real = Path(shutil.move("card/0.png", "elsewhere.png"))
    Path("card/0.png").symlink_to(real.absolute())
    real.chmod(0o464)
    os.utime(real, ns=(10**18, 10**18))
    try:
        os.setxattr(real, "user.rating", b"5")
    except (AttributeError, OSError):
        pytest.skip("this file system has no extended attributes")
    assert outcomes(output="card", overwrite=True) == ["written"] * 3
    assert (stat.S_IMODE(real.stat().st_mode), real.stat().st_mtime_ns) == (0o464, 10**18)
    assert (os.getxattr(real, "user.rating"), Path("card/0.png").is_symlink()) == (b"5", True)
    assert (load(real) != warm_photo()).any()
    assert outcomes(output="card", overwrite=True) == ["done"] * 3


def test_a_link_in_the_output_does_not_lead_to_the_original():
    Path("out").mkdir()
    Path("out/0.png").symlink_to("../card/0.png")
    original = contents("card")
    outcomes(overwrite=True)
    assert contents("card") == original


def test_links_are_followed_once():
    shutil.copytree("card", "outside")
    for name, place in {
        "linked": "../outside",
        "twice": "../outside",
        "loop": ".",
        "alias.png": "0.png",
    }.items():
        Path("card", name).symlink_to(place)
    Path("outside/back").symlink_to("../card")
    outcomes()
    assert sorted(map(str, contents("out"))) == [
        f"{folder}{n}.png" for folder in ("", "linked/") for n in range(3)
    ]


def test_a_dry_run_writes_nothing():
    results = sw.correct_files("card", "out", preview="previews", kelvin=4000, dry_run=True, workers=0)
    assert [result.changed for result in results] == [True] * 3
    assert list(Path().iterdir()) == [Path("card")]


def test_without_an_encoder_a_heic_that_needs_no_change_is_copied(monkeypatch):
    heif = pytest.importorskip("pillow_heif")
    Path("phone").mkdir()
    heif.from_pillow(Image.fromarray(warm_photo())).save("phone/a.heic")
    monkeypatch.setattr("steadywhite.io.photo.heif.suffix_to_write", lambda source: ".jpg")
    assert [*outcomes("phone", method="none"), *outcomes("phone", method="none")] == ["written", "done"]
    assert contents("out") == contents("phone")
    outcomes("phone", "changed")
    assert list(contents("changed")) == [Path("a.jpg")]
