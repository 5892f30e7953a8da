import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import pytest
from footage import add_tone, cast, decoded, flicker, lit, packets, pan, wander, window, write_video
from PIL import Image
from scenes import to_linear

import steadywhite as sw
from steadywhite.color.angles import recovery_error
from steadywhite.errors import collect_notices
from steadywhite.io.video import reader

QUICK = {"method": "gray-world", "preset": "veryfast"}


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def warm(count=10):
    return lit(pan(count), cast(0.25))


def correct(source, target, **options):
    given = any(options.get(name) for name in ("illuminant", "kelvin", "gray_card", "track"))
    with collect_notices():
        return sw.correct_file(source, target, **({"preset": "veryfast"} if given else QUICK) | options)


def mean_colors(path):
    return to_linear(decoded(path)).mean(axis=(1, 2))


def names():
    return sorted(path.name for path in Path().iterdir())


def facts(path):
    """What must not change."""
    with av.open(str(path)) as file:
        stream = file.streams.video[0]
        frames = [
            (
                round(f.time, 4),
                f.width,
                f.height,
                f.format.name.replace("yuvj", "yuv"),
                f.rotation,
                f.interlaced_frame,
            )
            for f in file.decode(stream)
        ]
        codec, tags = stream.codec_context, {key.lower(): value for key, value in file.metadata.items()}
        return {
            "frames": frames,
            "codec": codec.codec.canonical_name,
            "colour": (codec.colorspace, codec.color_range or 1, codec.color_primaries, codec.color_trc),
            "aspect": round(float(stream.sample_aspect_ratio or 1), 3),
            "tags": [tags.get(key) for key in ("title", "creation_time", "com.apple.quicktime.model")],
            "chapters": [
                (c["metadata"], round(float(c["start"] * c["time_base"]), 2)) for c in file.chapters()
            ],
            "sound": [(s.name, s.metadata.get("language", "und")) for s in file.streams.audio],
        }


def test_a_flickering_cast_goes():
    # The cast is an editor's. In frames this small, compression makes its flicker look like a camera's.
    result = correct(write_video("in.mp4", lit(pan(30), flicker(30))), "out.mp4", adaptation="von-kries")
    left = mean_colors("out.mp4") / mean_colors(write_video("clean.mp4", lit(pan(30))))
    assert wander(left) < 0.5
    assert recovery_error(left, [1, 1, 1]).max() < 1.5
    assert len(result.track) == 30


@pytest.mark.parametrize("options", [{"strength": 0}, {"method": "none"}])
def test_no_correction_changes_no_code(options):
    correct(write_video("in.mkv", warm()), "out.mkv", crf=0, **options)
    np.testing.assert_array_equal(decoded("out.mkv", "yuv420p"), decoded("in.mkv", "yuv420p"))


@pytest.mark.parametrize("suffix", [".mp4", ".mov", ".mkv"])
def test_all_but_the_colour_is_kept(suffix):
    def prepare(file, stream):
        stream.set_display_rotation(90)
        context = stream.codec_context
        context.sample_aspect_ratio = Fraction(4, 3)
        context.colorspace = context.color_primaries = context.color_trc = context.color_range = 1
        file.metadata["title"] = "Été"
        chapter = {
            "id": 1,
            "start": 0,
            "end": 300,
            "time_base": Fraction(1, 1000),
            "metadata": {"title": "One"},
        }
        file.set_chapters([chapter])
        return add_tone(file)

    source = write_video(f"in{suffix}", warm(6), times=[40, 60, 130, 140, 290, 330], prepare=prepare)
    assert correct(source, f"out{suffix}").notices == ()
    assert facts(f"out{suffix}") == facts(source)
    assert packets(f"out{suffix}", "audio") == packets(source, "audio")


@pytest.mark.parametrize(
    ("name", "codec", "layout"),
    [
        ("a.mp4", "libx265", "yuv420p10le"),
        ("a.webm", "libvpx-vp9", "yuv420p"),
        ("a.mov", "prores_ks", "yuv422p10le"),
        ("a.mov", "png", "rgb24"),
        ("a.avi", "mjpeg", "yuvj422p"),
        ("a.avi", "mpeg4", "yuv420p"),
        ("a.avi", "rawvideo", "yuyv422"),
        ("a.ts", "mpeg2video", "yuv420p"),
        ("a.mkv", "ffv1", "yuva420p"),
    ],
)
def test_the_codec_and_layout_stay(name, codec, layout):
    correct(write_video(name, warm(4), codec, layout), f"out-{name}")
    before, after = facts(name), facts(f"out-{name}")
    assert (after["codec"], after["frames"]) == (before["codec"], before["frames"])
    assert recovery_error(mean_colors(f"out-{name}"), [1, 1, 1]).max() < 2.5


def test_another_container_says_what_it_changes():
    source = write_video(
        "in.mp4", [frame[:, :150] for frame in warm()], prepare=lambda file, _: add_tone(file)
    )
    notices = " ".join(correct(source, "out.webm").notices)
    assert "becomes vp9" in notices
    assert "becomes opus" in notices
    assert packets("out.webm", "audio")


def test_an_odd_size_is_kept_where_the_codec_cannot_subsample_it():
    source = write_video("in.webm", [frame[:89, :159].copy() for frame in warm(2)], "libvpx-vp9")
    assert "yuv444p" in correct(source, "out.mp4", codec="h264").notices[0]
    assert decoded("out.mp4").shape == (2, 89, 159, 3)


def test_frames_that_an_edit_list_hides_stay_hidden():
    source = write_video("in.mp4", warm(), times=list(range(-120, 280, 40)))
    correct(source, "out.mp4")
    assert len(decoded(source)) == 7
    assert facts("out.mp4") == facts(source)


def test_a_second_video_track_is_copied():
    def prepare(file, _):
        small = file.add_stream("mpeg4", 25, width=32, height=32)
        return [*small.encode(av.VideoFrame.from_ndarray(warm()[0], "rgb24")), *small.encode(None)]

    correct(write_video("in.mkv", warm(), prepare=prepare), "out.mkv")
    with av.open("in.mkv") as before, av.open("out.mkv") as after:
        assert [bytes(p) for p in after.demux(video=1)] == [bytes(p) for p in before.demux(video=1)]


@pytest.mark.skipif(not shutil.which("ffmpeg"), reason="needs ffmpeg to make the file")
def test_subtitles_and_hdr10_metadata_are_kept():
    Path("a.srt").write_text("1\n00:00:00,000 --> 00:00:00,100\nHello\n")
    display = "G(13250,34500)B(7500,3000)R(34000,16000)WP(15635,16450)L(10000000,50)"
    hdr10 = f"master-display={display}:max-cll=1000,400"
    encoding = f"-c:v libx265 -preset ultrafast -pix_fmt yuv420p10le -x265-params {hdr10}:log-level=none"
    source = write_video("plain.mp4", warm(3))
    subprocess.run(f"ffmpeg -v error -i {source} -i a.srt {encoding} in.mkv".split(), check=True)
    correct("in.mkv", "out.mkv")
    assert packets("out.mkv", "subtitles") == packets("in.mkv", "subtitles")
    with av.open("in.mkv") as before, av.open("out.mkv") as after:
        old, new = (next(file.decode(video=0)).side_data for file in (before, after))
        for kind in ("MASTERING_DISPLAY_METADATA", "CONTENT_LIGHT_LEVEL"):
            assert bytes(new[kind]) == bytes(old[kind])


def test_real_files_come_out_as_they_went_in(data):
    """All but those that are slow to encode."""
    for source in sorted((data / "files/video").iterdir()):
        if not source.name.startswith(("av1", "h264_4k", "hevc_hlg", "prores")):
            notices = correct(source, source.name, preset="ultrafast", kelvin=5000).notices
            assert facts(source.name) == facts(source), source.name
            assert all("--preset" in notice for notice in notices), source.name


def test_one_frame_and_a_flat_video():
    assert len(correct(write_video("one.mp4", warm(1)), "a.mp4").track) == 1
    flat = write_video("flat.mp4", lit([0 * window() + [0.5, 0.2, 0.1]] * 3))
    assert "no evidence" in correct(flat, "b.mp4", crf=0).notices[0]
    np.testing.assert_array_equal(decoded("b.mp4"), decoded(flat))


def test_a_mask_and_a_grey_card_lie_on_the_picture_as_it_is_shown():
    scene = window()
    scene[:, :80] *= [1.5, 0.4, 0.3]
    scene[:30, 130:] = 0.4
    source = write_video(
        "in.mp4", lit([scene] * 2, cast(0.2)), prepare=lambda _, stream: stream.set_display_rotation(90)
    )
    mask = np.zeros((160, 90), bool)
    mask[:70] = True
    for options in ({"mask": mask}, {"gray_card": (4, 4, 20, 20)}):
        result = correct(source, "out.mp4", preview="p.png", overwrite=True, **options)
        assert recovery_error(result.light, cast(0.2)) < 2.5
    with Image.open("p.png") as preview:
        assert preview.height == 160


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.avi"])
def test_a_truncated_video_is_refused_and_leaves_nothing(name):
    options = {"movflags": "+faststart"} if name == "a.mp4" else None
    content = Path(write_video(name, warm(40), "mpeg4", options=options)).read_bytes()
    Path(name).write_bytes(content[: len(content) * 2 // 3])
    for light in (None, (1, 1, 0.5)):
        with pytest.raises(sw.FileError, match="cut short"):
            correct(name, f"out-{name}", illuminant=light)
    assert names() == [name]


@pytest.mark.parametrize("seed", range(6))
def test_random_damage_gives_a_video_or_a_clear_error(seed):
    content, rng = bytearray(Path(write_video("a.mp4", warm())).read_bytes()), np.random.default_rng(seed)
    for place in rng.integers(len(content), size=1 + 10 * seed):
        content[place] = rng.integers(256)
    Path("a.mp4").write_bytes(content)
    (result,) = sw.correct_files("a.mp4", "b.mp4", **QUICK)
    assert names() == (["a.mp4"] if result.error else ["a.mp4", "b.mp4"])


def test_a_playlist_named_as_a_video_opens_no_other_file():
    write_video("private.mp4", warm(2))
    Path("a.mp4").write_text("ffconcat version 1.0\nfile private.mp4\n")
    with pytest.raises(sw.FileError, match="not a video"):
        correct("a.mp4", "b.mp4")


@pytest.mark.parametrize("limit", ["MAX_FRAMES", "MAX_FRAME_PIXELS"])
def test_limits(limit, monkeypatch):
    monkeypatch.setattr(reader, limit, 5)
    with pytest.raises(sw.FileError, match="limit"):
        correct(write_video("a.mp4", warm()), "b.mp4")


def test_odd_names_in_threads():
    sources = [
        write_video(name, warm(3)) for name in ("-a é.mp4", "pipe:1.mp4", "$x$ <b>%d.MP4", "\udcff.mp4")
    ]

    def run(source):
        return sw.estimate_track(source, method="gray-world"), correct(source, f"out/{source}").track

    with ThreadPoolExecutor(4) as pool:
        tracks = [track for pair in pool.map(run, sources) for track in pair]
    assert all(np.array_equal(track, tracks[0]) for track in tracks)
    assert sorted(path.name for path in Path("out").iterdir()) == sorted(sources)


def test_progress_rises_to_its_total():
    shown = []
    correct(write_video("a.mp4", warm()), "b.mp4", progress=lambda *step: shown.append(step))
    assert shown == sorted(shown)
    assert shown[-1] == pytest.approx((10, 10))


@pytest.mark.parametrize("moment", [1, 5])
def test_an_interrupt_in_either_reading_leaves_nothing(moment):
    def interrupt(done, total):
        if done >= moment:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        correct(write_video("a.mp4", warm()), "b.mp4", progress=interrupt, preview="p.jpg")
    assert names() == ["a.mp4"]


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on file size")
@pytest.mark.parametrize("name", ["b.mp4", "b.mkv", "b.ts"])
def test_a_full_disk_is_an_error_and_leaves_nothing(name):
    import resource

    correct(write_video("a.mp4", warm(30)), "fits.mp4")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (3000, limits[1]))
    try:
        (result,) = sw.correct_files("a.mp4", name, **QUICK)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert "cannot be written" in str(result.error)
    assert names() == ["a.mp4", "fits.mp4"]


def test_videos_in_a_folder_are_corrected_once():
    Path("in").mkdir()
    write_video("in/a.mp4", warm(3))
    Image.fromarray(warm(1)[0]).save("in/b.png")
    first, second = (sw.correct_files("in", "out", workers=0, to="mkv", **QUICK) for _ in range(2))
    assert [result.target.name for result in first if result.light] == ["a.mkv", "b.png"]
    assert not any(result.light or result.error for result in second)
