import av
import numpy as np
import pytest
from labelled import save, write_dataset
from PIL import Image
from scenes import WARM, patchwork, to_srgb8

import steadywhite as sw
from steadywhite.color.angles import recovery_error, reproduction_error
from steadywhite.datasets import Sample, open_dataset
from steadywhite.evaluation.metrics.boxes import window_boxes
from steadywhite.evaluation.report.blocks import Table
from steadywhite.evaluation.report.sections import report_sections
from steadywhite.io.tables import read_table
from steadywhite.temporal.stability import max_illuminant_change, standard_distance
from steadywhite.temporal.tracking import light_track

pytestmark = pytest.mark.filterwarnings("ignore::steadywhite.Notice")


@pytest.fixture
def decoded(monkeypatch):
    """The names of the samples that get decoded."""
    names, load = [], Sample.load
    monkeypatch.setattr(Sample, "load", lambda sample: names.append(sample.name) or load(sample))
    return names


def figures(evaluation):
    rows = evaluation.summary
    return [[v for key, v in row.items() if isinstance(v, float) and key != "milliseconds"] for row in rows]


def test_the_figures_are_those_of_a_plain_loop(tmp_path, decoded):
    samples = open_dataset(write_dataset(tmp_path, 7, 4)).samples
    found, nothing = sw.evaluate(tmp_path, "gray-edge-2").summary
    assert decoded == [sample.name for sample in samples] * 2  # the second time for the tracks

    def estimate(picture):
        return sw.estimate(picture.pixels, "gray-edge-2", space="camera").rgb

    pictures, truth = [sample.load() for sample in samples], np.array([sample.truth for sample in samples])
    lights, shots = np.array(list(map(estimate, pictures))), (np.s_[:4], np.s_[4:])
    windows = [[estimate(picture.cropped(*box)) for box in window_boxes(48, 64)[20:]] for picture in pictures]
    tracks = [light_track(pictures[shot], "gray-edge-2").lights for shot in shots]
    expected = {
        "recovery": np.mean([recovery_error(lights, truth)[shot].mean() for shot in shots]),
        "reproduction_mean": reproduction_error(lights, truth).mean(),
        "mic": np.mean([max_illuminant_change(lights[shot]) for shot in shots]),
        "std": np.mean([standard_distance(lights[shot]) for shot in shots]),
        "tracked_std": np.mean(list(map(standard_distance, tracks))),
        "spatial_std": np.mean(list(map(standard_distance, windows))),
        "spatial_recovery": recovery_error(windows, truth[:, None]).mean(),
    }
    assert {name: found[name] for name in expected} == pytest.approx(expected, abs=1e-4)
    assert found["milliseconds"] > 0
    assert (nothing["method"], nothing["mic"]) == ("none", 0)


def test_only_stable_sequences_count_for_temporal_figures_but_all_for_spatial_ones(tmp_path):
    write_dataset(tmp_path, 12, 3)
    every, half = (sw.evaluate(tmp_path, "gray-world", stable=rule).datasets[0] for rule in ("all", "median"))
    assert half.kept.tolist() == [True, True, False, False]
    assert half.summary[0]["recovery"] == pytest.approx(every.errors("gray-world")[:6].mean())
    assert half.summary[0]["spatial_std"] == every.summary[0]["spatial_std"]


def test_cuts_are_found_when_asked_for(tmp_path):
    table = write_dataset(tmp_path, 10, 5) / "ground_truth.csv"
    table.write_text(table.read_text().replace(",s1,", ",s0,"))
    for cuts, lengths in ((None, [10]), ("auto", [5, 5])):
        (scores,) = sw.evaluate(tmp_path, "gray-world", cuts=cuts, windows=False).datasets
        assert [len(shot) for shot in scores.shots] == lengths


def test_photos_without_a_ground_truth_get_stability_alone(tmp_path):
    (write_dataset(tmp_path, 4, 4) / "ground_truth.csv").unlink()
    photos, timelapse = (sw.evaluate(tmp_path, "pca", timelapse=flag).summary[0] for flag in (False, True))
    assert np.isnan([photos["recovery"], photos["mic"]]).all()
    assert min(photos["spatial_std"], timelapse["mic"]) > 0


def write_clip(path, views):
    with av.open(path, "w") as video:
        stream = video.add_stream("ffv1", 25, width=views[0].shape[1], height=views[0].shape[0])
        for view in views:
            video.mux(stream.encode(av.VideoFrame.from_ndarray(view, "rgb24")))
        video.mux(stream.encode())
    return path


def test_the_tracked_lights_of_auto_are_those_of_correct(tmp_path):
    scene = patchwork(240, 440, 1)
    views = [to_srgb8(scene[:, 2 * n : 2 * n + 400] * WARM ** (0.6 + n / 20)) for n in range(14)]
    (tmp_path / "frames").mkdir()
    for number, view in enumerate(views):
        Image.fromarray(view).save(tmp_path / f"frames/{number}.png", compress_level=1)
    for source in (write_clip(tmp_path / "clip.mkv", views), tmp_path / "frames"):
        (scores,) = sw.evaluate(source, "auto", windows=False, timelapse=True, workers=0).datasets
        expected = sw.estimate_track(source).lights
        assert recovery_error(expected, np.ones(3)).max() > 1
        assert recovery_error(scores.methods["auto"].tracked, expected).max() < 1e-3


@pytest.mark.parametrize("caution", ["normal", "none"])
def test_the_light_that_is_scored_is_that_of_estimate(tmp_path, caution):
    photos = [to_srgb8(patchwork(48, 64, n) * WARM ** (n / 3)) for n in range(3)]
    photos.append(np.full((48, 64, 3), (200, 150, 90), np.uint8))
    for number, photo in enumerate(photos):
        Image.fromarray(photo).save(tmp_path / f"{number}.png")
    evaluation = sw.evaluate(tmp_path, ["auto", "gray-world"], caution=caution, windows=False)
    for method in ("auto", "gray-world"):
        expected = [sw.estimate(photo, method, caution=caution).rgb for photo in photos]
        np.testing.assert_allclose(evaluation.datasets[0].methods[method].lights, expected, atol=1e-9)
    assert f"caution {caution}" in evaluation.facts["Estimates"]


def test_giving_up_on_hard_images_is_scored_as_no_correction_and_gains_no_rank(tmp_path):
    def picky(picture):
        if picture.width < 64 or picture.linear[..., 0].mean() > 0.56 * picture.linear[..., 1].mean():
            raise ValueError("too hard")
        return picture.linear.mean(axis=(0, 1))

    def idle(picture):
        try:
            return picky(picture)
        except ValueError:
            return 1, 1, 1

    write_dataset(tmp_path / "set", 8, 2)
    evaluation = sw.evaluate(tmp_path / "set", [picky, idle, "gray-world"])
    failing, same = evaluation.summary[:2]
    assert (0 < failing["failed"] < 8, failing["failed_windows"], same["failed"]) == (True, 200, 0)
    np.testing.assert_allclose(*figures(evaluation)[:2], atol=1e-6)
    assert evaluation.ranking[-1].method == "picky"
    assert "picky" not in evaluation.datasets[0].front("spatial_std")
    mark = f"failed on {failing['failed']} "
    for section in report_sections(evaluation, 0, ()):
        for table in (block for block in section.blocks if isinstance(block, Table)):
            notes = [cell.note for row in table.shown() for cell in row if cell.text == "picky"]
            assert all(mark in note for note in notes) or table.caption == "Parameters."


def test_a_mistyped_keyword_names_the_right_one(tmp_path):
    for call, typed, meant in (
        (sw.evaluate, "metods", "methods"),
        (sw.score, "cut", "cuts"),
        (open_dataset, "folds", "fold"),
    ):
        with pytest.raises(TypeError, match=f"Did you mean '{meant}'"):
            call(tmp_path, **{typed: 1})


def test_a_video_is_split_at_its_cuts_and_steadied_by_the_track(tmp_path, monkeypatch):
    write_clip(
        tmp_path / "clip.mkv",
        [to_srgb8(patchwork(64, 160, n // 12)[:, n : n + 96] * WARM) for n in range(24)],
    )
    (tmp_path / "broken.mp4").write_bytes(b"no video")
    first = sw.evaluate(tmp_path, "gray-world", cache=tmp_path / ".cache", workers=0)
    (scores,), row = first.datasets, first.summary[0]
    assert [len(shot) for shot in scores.shots] == [12, 12]
    assert row["tracked_std"] < row["std"] / 2
    assert np.flatnonzero(~np.isnan(scores.methods["gray-world"].windows[:, 0, 0])).tolist() == [0, 10, 20]
    assert ["broken.mp4" in str(problem) for problem in first.problems] == [True]

    monkeypatch.setattr(Sample, "pictures", None)
    again = sw.evaluate(tmp_path / "clip.mkv", "gray-world", cache=tmp_path / ".cache", workers=0)
    np.testing.assert_equal(figures(again), figures(first))


def test_a_bad_image_or_a_failing_method_costs_only_itself(tmp_path):
    write_dataset(tmp_path, 6, 3)
    (tmp_path / "1.png").write_bytes(b"\x89PNG broken")
    calls = iter(range(1000))
    evaluation = sw.evaluate(
        tmp_path, {"pca": "pca", "shaky": lambda _: (1 / next(calls), 1, 1)}, windows=False
    )
    assert [(row["images"], row["failed"]) for row in evaluation.summary] == [(5, 0), (5, 1), (5, 0)]
    failure, unreadable = map(str, evaluation.problems)
    assert "0.png: shaky failed: ZeroDivisionError" in failure
    assert "1.png" in unreadable
    assert not np.isnan(evaluation.summary[1]["tracked_mic"])


def test_workers_that_share_a_long_sequence_agree_with_one_process(tmp_path):
    write_dataset(tmp_path, 14, 10)
    pooled, alone = (sw.evaluate(tmp_path, "gray-world", workers=count, windows=False) for count in (2, 0))
    np.testing.assert_allclose(figures(pooled), figures(alone), atol=1e-6)


def test_a_file_that_takes_its_whole_job_down_costs_only_itself(tmp_path, monkeypatch):
    write_dataset(tmp_path, 6, 6)
    load = Sample.load
    monkeypatch.setattr(Sample, "load", lambda s: bytes(2**60) if s.name == "2.png" else load(s))
    survived = sw.evaluate(tmp_path, "gray-world", windows=False)
    assert ["2.png: not enough memory" in str(problem) for problem in survived.problems] == [True]
    (tmp_path / "2.png").unlink()
    np.testing.assert_equal(figures(survived), figures(sw.evaluate(tmp_path, "gray-world", windows=False)))


def test_a_rerun_decodes_only_what_changed_and_survives_a_torn_cache(tmp_path, decoded):
    folder, cache = write_dataset(tmp_path / "set", 6), tmp_path / "cache"
    first = figures(sw.evaluate(folder, "pca", cache=cache))
    decoded.clear()
    np.testing.assert_equal(
        figures(sw.evaluate(folder.rename(tmp_path / "moved"), "pca", cache=cache)), first
    )
    assert decoded == []
    torn = next(cache.rglob("*.jsonl"))
    torn.write_bytes(torn.read_bytes()[:100])
    for _ in range(2):
        np.testing.assert_equal(figures(sw.evaluate(tmp_path / "moved", "pca", cache=cache)), first)
        assert len(decoded) == 1
    assert figures(sw.evaluate(tmp_path / "moved", "pca", cache=cache, space="srgb"))[0][0] != first[0][0]
    assert figures(sw.evaluate(tmp_path / "moved", "pca:percent=20", cache=cache))[0][0] != first[0][0]


def test_an_interrupted_run_resumes_and_a_new_method_costs_only_itself(tmp_path, monkeypatch):
    from steadywhite.estimators.classical.pca import BrightDarkPCA

    folder, cache, calls, estimate = (
        write_dataset(tmp_path / "set", 4),
        tmp_path / "c",
        [],
        BrightDarkPCA.estimate,
    )

    def counted(self, picture):
        calls.append(1)
        if len(calls) == 7:  # three calls an image, of which two are timed
            raise KeyboardInterrupt
        return estimate(self, picture)

    monkeypatch.setattr(BrightDarkPCA, "estimate", counted)
    with pytest.raises(KeyboardInterrupt):
        sw.evaluate(folder, "pca", cache=cache, windows=False)
    for methods in (["pca"], ["pca", "gray-world"]):
        resumed = sw.evaluate(folder, methods, cache=cache, windows=False)
        assert len(calls) == 7 + 6
    np.testing.assert_equal(figures(resumed), figures(sw.evaluate(folder, methods, windows=False)))


def test_a_model_is_flagged_on_the_data_it_was_trained_on_under_any_folder_name(tmp_path):
    def model(picture):
        return 1, 1, 1

    model.trained_on = ("nus",)
    write_dataset(tmp_path / "renamed", names=["Canon600D_0001.png"])
    write_dataset(tmp_path / "other", 1)
    evaluation = sw.evaluate([tmp_path / "renamed", tmp_path / "other"], model, windows=False)
    assert [row["trained_on_test_set"] for row in evaluation.summary] == [True, False, False, False]


def test_gray_world_on_the_gehler_shi_thumbnails(data, tmp_path):
    """They come as one mosaic of 64 px tiles, which holds the square root of linear light."""
    packed = data / "thumbnails/gehler-shi"
    mosaic = (np.array(Image.open(packed / "0.webp").convert("RGB")) / 255) ** 2 * 65535
    tiles = mosaic.reshape(-1, 64, mosaic.shape[1] // 64, 64, 3).swapaxes(1, 2).reshape(-1, 64, 64, 3)
    lines = ["file,r,g,b"]
    for row, tile in zip(read_table(packed / "index.csv", "rgb"), tiles, strict=False):
        save(tmp_path / f"{row.line}.png", tile)
        lines.append(",".join([f"{row.line}.png", *map(row.text, "rgb")]))
    (tmp_path / "ground_truth.csv").write_text("\n".join(lines))
    row = sw.evaluate(tmp_path, "gray-world", windows=False, workers=0).summary[0]
    assert (row["recovery"], row["recovery_median"]) == pytest.approx((4.79, 3.59), abs=0.005)
