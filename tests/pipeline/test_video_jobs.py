"""Copying, trimming, nudges, log footage, previews, and folders of frames."""

from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import pytest
from footage import (
    BARS,
    add_tone,
    bar_error,
    bars,
    cast,
    decoded,
    flicker,
    lit,
    packets,
    pan,
    played,
    wander,
    write_coded,
    write_video,
)
from PIL import Image
from scenes import to_linear

import steadywhite as sw
from steadywhite.color.angles import recovery_error
from steadywhite.color.spaces import color_space
from steadywhite.errors import collect_notices
from steadywhite.temporal.track import LightTrack


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def correct(source, target, **options):
    with collect_notices():
        (result,) = sw.correct_files(source, target, workers=0, **options)
    if result.error:
        raise result.error
    return result


def warm_clip(name="a.mp4", count=6, **options):
    return write_video(name, lit(pan(count), cast(0.25)), **options)


def frames_in(folder="frames", count=6, lights=None):
    Path(folder).mkdir()
    for number, pixels in enumerate(lit(pan(count), cast(0.25) if lights is None else lights)):
        Image.fromarray(pixels).save(f"{folder}/{number + 8}.png")
    return folder


@pytest.mark.parametrize(
    "options", [{"method": "none"}, {"illuminant": (1, 1, 1)}, {"kelvin": 3000, "strength": 0}]
)
def test_a_clip_that_needs_no_change_is_copied(options):
    source = warm_clip(prepare=lambda file, _: add_tone(file))
    assert not correct(source, "b.mp4", **options).changed
    assert Path("b.mp4").read_bytes() == Path(source).read_bytes()
    correct(source, "b.mkv", **options)
    correct("b.mkv", "c.mov", **options)
    assert packets("c.mov", "video") == packets(source, "video")
    # The first is hidden by an edit list, which Matroska lacks.
    assert packets("c.mov", "audio") == packets(source, "audio")[1:]
    np.testing.assert_array_equal(decoded("c.mov"), decoded(source))


def test_a_copy_shows_no_frame_that_was_hidden():
    source = warm_clip(count=10, times=list(range(-120, 280, 40)))
    correct(source, "b.mkv", method="none")
    assert len(decoded("b.mkv")) == 7


def counting_clip(name, sound):
    """14 s. Each frame's grey tells its number, and the sound is silent but from 12.2 to 12.4 s."""

    def prepare(file, stream):
        stream.codec_context.gop_size, stream.metadata["timecode"] = 12, "10:00:00:00"
        file.set_chapters(
            [
                {
                    "id": n,
                    "start": 6 * n,
                    "end": 6 * n + 6,
                    "time_base": Fraction(1),
                    "metadata": {"title": str(n)},
                }
                for n in range(3)
            ]
        )
        track = file.add_stream(sound, 8000 if sound.startswith("pcm") else 16000, layout="mono")
        times = np.arange(14 * track.codec_context.rate, dtype=np.float32) / track.codec_context.rate
        samples = np.sin(3000 * times) * (np.abs(times - 12.3) < 0.1) / 2
        coded = []
        for start in range(0, len(samples), 2000):
            frame = av.AudioFrame.from_ndarray(samples[None, start : start + 2000], "flt", "mono")
            frame.sample_rate, frame.pts = track.codec_context.rate, start
            coded += track.encode(frame)
        return coded + track.encode(None)

    frames = [np.full((16, 16, 3), (number % 50 * 4 + 20) / 255) for number in range(350)]
    return write_coded(name, frames, prepare=prepare)


@pytest.mark.parametrize(
    ("suffix", "sound"),
    [(".mp4", "aac"), (".mov", "pcm_s16le"), (".mkv", "pcm_s16le"), (".avi", "pcm_s16le")],
)
def test_start_and_duration_cut_picture_and_sound_alike(suffix, sound):
    source = counting_clip(f"a{suffix}", sound)
    result = correct(source, f"b{suffix}", start=12.08, duration=0.6, illuminant=(1, 1, 1))
    assert np.rint((255 * played(f"b{suffix}")[:, 8, 8, 1] - 20) / 4).tolist() == list(range(2, 17))
    assert result.track.times[0] == pytest.approx(12.08)
    with av.open(f"b{suffix}") as file:
        assert file.duration / 1e6 == pytest.approx(0.6, abs=0.01)
        loud = [
            frame.time + place / frame.sample_rate
            for frame in file.decode(audio=0)
            for place in np.flatnonzero(np.abs(frame.to_ndarray()[0]) > (0.2 if sound == "aac" else 6000))
        ]
        if suffix == ".mov":
            assert file.streams.video[0].metadata["timecode"] == "10:00:12:02"
        if suffix != ".avi":
            assert [chapter["metadata"]["title"] for chapter in file.chapters()] == ["2"]
    assert (loud[0], loud[-1]) == pytest.approx((0.12, 0.32), abs=0.005)


@pytest.mark.parametrize(
    ("target", "options", "words"),
    [
        ("a.mp4", {"start": 0.1, "overwrite": True}, "--start"),
        ("b.mp4", {"start": 9}, "lasts 0.24 s"),
        ("b.mp4", {"local": True}, "--local"),
        ("b.mp4", {"levels": (10, 200)}, "--levels"),
        ("b.mov", {"codec": "prores", "crf": 20}, "--crf"),
        ("out", {"to": "png", "crf": 20}, "--crf"),
    ],
)
def test_what_cannot_be_honoured_is_refused_by_name(target, options, words):
    before = Path(warm_clip()).read_bytes()
    with pytest.raises(sw.SteadywhiteError, match=words):
        correct("a.mp4", target, **options)
    assert [path.name for path in Path().iterdir()] == ["a.mp4"]
    assert Path("a.mp4").read_bytes() == before


@pytest.mark.parametrize(
    "light", [{"method": "gray-world"}, {"kelvin": 4000}, {"gray_card": (0, 0, 160, 90)}]
)
def test_a_nudge_is_applied_once(light):
    source = warm_clip()
    plain, nudged = (
        correct(source, "b.mp4", **light),
        correct(source, "c.mp4", warmer=20, tint_shift=5, **light),
    )
    assert 1e6 / plain.light.kelvin - 1e6 / nudged.light.kelvin == pytest.approx(20, abs=0.2)
    assert nudged.light.tint - plain.light.tint == pytest.approx(5, abs=0.2)
    assert decoded("c.mp4")[..., 2].mean() < decoded("b.mp4")[..., 2].mean() - 2
    assert sw.estimate_file(source, warmer=20, tint_shift=5, **light).rgb == pytest.approx(nudged.light.rgb)


def test_a_tracks_exposures_are_applied():
    track = LightTrack(np.ones((3, 3)), color_space("srgb"), exposures=np.array([1, 0.5, 1.5]))
    correct(write_coded("a.mp4", bars()), "b.mp4", track=track, adaptation="von-kries", crf=0)
    greys = color_space("srgb").curve.decode(played("b.mp4")[:, 20, 40, 1])
    np.testing.assert_allclose(greys / greys[0], track.exposures, rtol=0.02)


def log_scenes(name, light=(1, 1, 1)):
    """From noise below black to three times white."""
    curve = color_space(name).curve
    scenes = [scene * np.geomspace(0.03, 6, 160)[:, None] * light for scene in pan(3, speed=0)]
    for scene in scenes:
        scene[:4] = np.array(light) * -0.002
    return [curve.encode(scene * curve.diffuse_white) for scene in scenes]


@pytest.mark.parametrize(("name", "full"), [("s-log3", True), ("canon-log3", True), ("apple-log", False)])
def test_log_footage_is_balanced_in_linear_light_and_stays_log(name, full):
    light = cast(0.3) / (cast(0.3) @ color_space(name).luminance)
    source = write_coded("a.mkv", log_scenes(name, light), "ffv1", "yuv444p10le", full=full)
    correct(source, "b.mkv", space=name, illuminant=light)
    assert np.abs(played("b.mkv") - log_scenes(name)).max() < 5 / 1023
    assert recovery_error(sw.estimate_file(source, space=name, method="gray-world"), light) < 1.5


@pytest.mark.parametrize("name", ["s-log3", "v-log", "canon-log3", "logc3", "f-log", "apple-log"])
def test_log_arrays_stills_and_luts_agree(name):
    light = cast(0.3) / (cast(0.3) @ color_space(name).luminance)
    (before, *_), (after, *_) = log_scenes(name, light), log_scenes(name)
    for dtype, top in ((np.float32, 1), (np.float64, 1), (np.uint16, 65535), (np.uint8, 255)):
        stored = (before * top + (top > 1) / 2).astype(dtype)
        assert np.abs(sw.correct(stored, space=name, illuminant=light) / top - after).max() < max(
            1.5 / top * (top > 1), 2e-4
        )
    Image.fromarray(stored).save("a.png")
    correct("a.png", "b.tif", space=name, illuminant=light)
    with Image.open("b.tif") as still:
        assert np.abs(np.array(still) / 255 - after).max() < 1.5 / 255
    sw.estimate_files(write_coded("a.mp4", [before]), luts="luts", space=name, illuminant=light, workers=0)
    table, curve = (
        np.loadtxt("luts/a.mp4.shot-000.cube", skiprows=2).reshape(33, 33, 33, 3),
        color_space(name).curve,
    )
    greys = np.arange(2, 28)
    expected = curve.encode(curve.decode(greys[:, None] / 32) / light)
    np.testing.assert_allclose(table[greys, greys, greys], np.maximum(expected, 0), atol=2e-4)


def test_levels_overrule_a_wrong_range_flag():
    light = cast(0.3) / (cast(0.3) @ color_space("s-log3").luminance)
    right = write_coded("a.y4m", log_scenes("s-log3", light), "rawvideo", "yuv444p", matrix=6, full=True)
    Path("wrong.y4m").write_bytes(Path(right).read_bytes().replace(b"=FULL", b"=LIMITED"))
    correct(right, "b.y4m", space="s-log3", illuminant=light)
    correct("wrong.y4m", "c.y4m", space="s-log3", illuminant=light, levels=(0, 255))
    assert packets("c.y4m", "video") == packets("b.y4m", "video")


@pytest.mark.parametrize("options", [{"method": "gray-world"}, {"method": "none"}])
def test_a_preview_is_a_video_of_before_and_after(options):
    source = warm_clip(times=[0, 40, 60, 130, 140, 290])
    correct(source, "b.mp4", preview="p.mp4", **options)
    for half, whole in zip(np.split(played("p.mp4"), 2, axis=2), (source, "b.mp4"), strict=True):
        assert np.abs((half - played(whole)).mean(axis=(1, 2))).max() < 0.006
    with av.open("p.mp4") as file:
        assert [round(1000 * frame.time) for frame in file.decode(video=0)] == [0, 40, 60, 130, 140, 290]


def test_a_video_becomes_frames_and_a_video_again():
    correct(write_coded("a.mp4", bars(12)), "out", to="png", method="none")
    assert sorted(path.name for path in Path("out/a").iterdir()) == [f"frame-{n:06}.png" for n in range(12)]
    with Image.open("out/a/frame-000011.png") as frame:
        assert np.abs(np.array(frame)[20, 8::16] - BARS).max() <= 1
    correct("out/a", "b.mp4", method="none", fps=29.97)
    assert bar_error("b.mp4") < 3
    with av.open("b.mp4") as file:
        assert (file.streams.video[0].frames, file.streams.video[0].average_rate) == (
            12,
            Fraction(30000, 1001),
        )


def test_frames_are_upright_with_square_pixels_and_keep_alpha():
    def prepare(_, stream):
        stream.set_display_rotation(90)
        stream.codec_context.sample_aspect_ratio = Fraction(3, 2)

    correct(
        write_coded("a.mov", bars(1, True), "prores_ks", "yuva444p10le", prepare=prepare),
        "out",
        to="png",
        kelvin=5000,
    )
    with Image.open("out/a/frame-000000.png") as frame:
        assert (frame.size, frame.getpixel((5, 5))[3], frame.getpixel((60, 5))[3]) == ((64, 192), 255, 0)


def test_frames_replace_only_frames():
    source = warm_clip()
    correct(source, "out", to="jpg", kelvin=4000)
    assert correct(source, "out", to="jpg", kelvin=4000).light is None
    with pytest.raises(sw.FileError, match="exists"):
        correct(source, "out", to="jpg", kelvin=5000)
    correct(source, "out", to="jpg", kelvin=5000, duration=0.08, overwrite=True)
    assert len(list(Path("out/a").iterdir())) == 2
    Path("out/a/mine.jpg").write_text("mine")
    with pytest.raises(sw.FileError, match=r"mine\.jpg"):
        correct(source, "out", to="jpg", kelvin=5000, overwrite=True)
    assert Path("out/a/mine.jpg").read_text() == "mine"


def test_frames_become_a_steady_video_in_natural_order():
    result = correct(frames_in(count=20, lights=flicker(20)), "a.mp4", method="gray-world", preview="p.mp4")
    clean = to_linear(np.array(lit(pan(20))))
    made = color_space("srgb").curve.decode(played("a.mp4"))
    assert wander(made.mean(axis=(1, 2)) / clean.mean(axis=(1, 2))) < 0.6
    assert np.abs(made[..., 1] - clean[..., 1]).mean() < 0.02
    assert (len(result.track), decoded("p.mp4").shape) == (20, (20, 90, 320, 3))


def test_a_video_of_frames_honours_the_options():
    folder = frames_in()
    assert correct(folder, "a.mp4", kelvin=4000, dry_run=True).light.kelvin == pytest.approx(4000, abs=1)
    assert not Path("a.mp4").exists()
    correct(folder, "a.mp4", gray_card=(0, 0, 160, 90), start=0.2, duration=0.3, fps=10)
    assert len(decoded("a.mp4")) == 3
    assert np.ptp(played("a.mp4").mean(axis=(0, 1, 2))) < 0.015
    with pytest.raises(sw.FileError, match="--overwrite"):
        correct(folder, "a.mp4", kelvin=4000)
    correct(folder, "a.mp4", kelvin=4000, overwrite=True)
    assert len(decoded("a.mp4")) == 6
    with pytest.raises(sw.UsageError, match="--quality"):
        correct(folder, "b.mp4", quality=90)


@pytest.mark.parametrize(
    "spoil", [lambda path: path.write_text("?"), lambda path: Image.new("RGB", (8, 8)).save(path)]
)
def test_a_frame_that_does_not_fit_fails_the_video(spoil):
    spoil(Path(frames_in(), "10.png"))
    with pytest.raises(sw.FileError, match=r"10\.png"):
        correct("frames", "a.mp4", kelvin=4000)
    assert [path.name for path in Path().iterdir()] == ["frames"]
