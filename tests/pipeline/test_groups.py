import csv
import io
from pathlib import Path

import numpy as np
import pytest
from dng_files import write_dng
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw
from PIL.ExifTags import IFD, Base
from scenes import WARM, patchwork, portrait, to_linear, to_srgb8
from shoots import GRAY_WORLD, estimated, photograph, pixels, run, save_table

import steadywhite as sw
from steadywhite.color.angles import recovery_error
from steadywhite.color.spaces import CAMERA
from steadywhite.pipeline.groups import grouping
from steadywhite.pipeline.groups.grouping import find_groups
from steadywhite.pipeline.groups.overlap import landmarks_of, step_between
from steadywhite.pipeline.groups.plane import moved_to, point_of
from steadywhite.pipeline.groups.pooling import pooled
from steadywhite.pipeline.groups.sighting import Sighting

LAMP, DAY = np.array([0.8, 1, 0.3]), np.array([0.45, 1, 0.7])


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in").mkdir()


def together(**options):
    results = sw.estimate_files("in", together=True, workers=0, **{"method": "gray-world"} | options)
    return [result.group for result in results], np.array([result.light for result in results])


def exif(minute=0, automatic=False, model="One"):
    tags = Image.Exif()
    tags[Base.Model] = model
    taken = f"2024:05:04 {10 + minute // 60}:{minute % 60:02}:00"
    tags.get_ifd(IFD.Exif).update({Base.DateTimeOriginal: taken, Base.WhiteBalance: int(not automatic)})
    return tags


def seen(points, **facts):
    light = sw.Illuminant.of((1, 1, 1), CAMERA, uncertainty=2)
    return [Sighting(moved_to(light, np.array(point, float)), **facts) for point in points]


@pytest.mark.parametrize("method", ["auto", "gray-world"])
def test_six_crops_of_one_photo_agree(method):
    photo = to_srgb8(to_linear(portrait()) * WARM)
    for number, (top, left) in enumerate([(0, 0), (220, 170), (0, 170), (110, 80), (220, 0), (60, 120)]):
        Image.fromarray(photo[top : top + 380, left : left + 340]).save(
            f"in/{number}.jpg", exif=exif(0, True)
        )
    groups, lights = together(method=method)
    assert groups == [1] * 6
    assert recovery_error(lights[:, None], lights).max() < 0.5


def test_daylight_and_a_lamp_make_two_groups_without_exif_and_the_table_repeats_them():
    for number in range(6):
        photograph(f"in/{number}.png", (1, 0.55, 0.2) if number % 2 else (1, 1, 1), number)
    rows = estimated("in", "--together", *GRAY_WORLD)
    assert [row["group"] for row in rows] == ["1", "2"] * 3
    assert len({row["as_written"] for row in rows}) == 2
    run("correct", "in", "-o", "direct", "--together", *GRAY_WORLD)
    run("correct", "in", "-o", "tabled", "--lights", save_table(rows))
    np.testing.assert_array_equal(pixels("direct/1.png"), pixels("tabled/1.png"))


def test_a_pause_or_another_camera_starts_a_group():
    for number, tags in enumerate([exif(0), exif(200), exif(1), exif(1, model="Two"), exif(202)]):
        photograph(f"in/{number}.jpg", WARM, number, exif=tags)
    assert together()[0] == [1, 2, 1, 3, 2]


def test_views_that_the_camera_balanced_differently_come_out_alike():
    camera = sw.Correction.removing((1, 1, 1))
    for number, kelvin in enumerate((6000, 6500, 7100)):
        matrix = np.linalg.inv(sw.Correction.removing(sw.Illuminant.from_kelvin(kelvin)).matrix)
        view = sw.Correction(camera.space, matrix, True)(portrait() // 5 * 4)[60 * number :][:480]
        Image.fromarray(view).save(f"in/{number}.png", exif=exif(number, True))
    results = sw.correct_files("in", "out", together=True, method="gray-world", workers=0)
    assert [result.group for result in results] == [1, 1, 1]

    def apart(folder):
        return np.abs(pixels(f"{folder}/0.png")[120:] - pixels(f"{folder}/2.png")[:360]).mean()

    assert apart("out") < 0.25 * apart("in")


@pytest.mark.parametrize("automatic", [False, True])
def test_only_a_fixed_balance_gives_other_scenes_one_correction(automatic):
    for number, red in enumerate((1, 0.92, 0.85)):
        photograph(f"in/{number}.jpg", (red, 0.8, 0.6), number, exif=exif(number, automatic))
    groups, lights = together()
    assert groups == [1, 1, 1]
    assert (recovery_error(lights[0], lights[2]) > 0.5) == automatic


def test_a_watermark_does_not_make_two_photos_one_scene():
    def marked(codes):
        photo = Image.fromarray(codes).resize((288, 200))
        ImageDraw.Draw(photo).text(
            (10, 165), "© A. Photographer 2024", "white", font_size=22, stroke_width=3, stroke_fill="black"
        )
        return landmarks_of(sw.Picture(np.array(photo)))

    assert step_between(marked(portrait()), marked(to_srgb8(patchwork()))) is None
    assert step_between(marked(portrait()), marked(portrait()[20:, 20:])) is not None


def test_raw_files_pool_on_the_sensor_and_a_card_balances_its_own_group():
    for number, light in enumerate([DAY, DAY, DAY, LAMP, LAMP]):
        scene = patchwork(seed=number) * (1.05, 1, 1)
        scene[:32, :32] = 0.4
        scene[:] = 0.4 if number == 2 else scene
        taken = f"2024:05:04 10:0{number}:00"
        write_dng(Path(f"in/{number}.dng"), scene * light, neutral=DAY * (1 + number / 50, 1, 1), taken=taken)
    groups, lights = together()
    assert groups[:2] + groups[3:] == [1, 1, 2, 2]
    assert recovery_error(lights[1], DAY) > 0.5
    assert recovery_error(lights[[0, 3]], lights[[1, 4]]).max() < 1e-6
    with pytest.warns(sw.Notice, match="group 2 only"):
        _, carded = together(gray_card=(4, 4, 20, 20), reference="in/4.dng")
    assert recovery_error(carded[3:], LAMP).max() < 0.1
    np.testing.assert_allclose(carded[:2], lights[:2])


def test_a_card_that_fills_a_frame_kept_elsewhere():
    Image.fromarray(to_srgb8(np.full((40, 40, 3), 0.25) * WARM)).save("card.png")
    for number in range(2):
        photograph(f"in/{number}.png", WARM, number)
    assert recovery_error(together(reference="card.png")[1], WARM).max() < 1.5


def test_what_cannot_be_grouped_is_left_to_itself():
    photograph("in/0.png", WARM)
    photograph("in/1.png", (0, 0, 0))
    Image.new("L", (9, 9)).save("in/2.png")
    Image.new("L", (9, 9), 99).save("grey.png")
    Path("in/3.png").write_text("damaged")
    said = run("estimate", "in", "--together", *GRAY_WORLD, "-f", "csv", status=1)
    rows = list(csv.DictReader(io.StringIO(said.stdout)))
    assert [(row["group"], float(row["confidence"])) for row in rows] == [("1", 1), ("2", 0), ("", 0)]
    assert "3.png" in said.stderr
    with pytest.raises(sw.FileError, match="no colour"):
        together(reference="grey.png")


def test_pooling_lowers_the_error_and_the_uncertainty():
    points = np.random.default_rng(0).normal(0, 1.5, (12, 2))
    sightings = seen(points)
    (group,) = find_groups(sightings)
    light = pooled(group, sightings)[0]
    assert np.linalg.norm(point_of(light)) < 0.5 * np.linalg.norm(points, axis=1).mean()
    assert 0.5 < light.uncertainty < 1.5


@given(st.lists(st.tuples(st.floats(-25, 25), st.floats(-8, 8)), min_size=1, max_size=12), st.booleans())
def test_each_photo_gets_one_light_from_among_those_of_its_group(points, own_balance):
    sightings = seen(points, own_balance=own_balance)
    groups = [pooled(group, sightings) for group in find_groups(sightings)]
    assert sorted(number for lights in groups for number in lights) == list(range(len(points)))
    for lights in groups:
        before, after = np.array(points)[list(lights)], np.array(list(map(point_of, lights.values())))
        assert (before.min(axis=0) - 1e-6 <= after).all()
        assert (after <= before.max(axis=0) + 1e-6).all()


def test_the_work_grows_with_the_number_of_photos(monkeypatch):
    calls, odds = [], grouping._odds
    monkeypatch.setattr(grouping, "_odds", lambda *pair: calls.append(0) or odds(*pair))
    work = []
    for count in (200, 800):
        points = np.random.default_rng(0).normal(0, 1.5, (count, 2)) + np.arange(count)[:, None] % 2 * (15, 0)
        assert len(list(find_groups(seen(points)))) < count / 20
        work.append(len(calls) - sum(work))
    assert work[1] < 6 * work[0]
