"""What a video keeps on its way through, for each kind of file that people have."""

import struct
from fractions import Fraction
from itertools import pairwise
from pathlib import Path

import av
import numpy as np
import pytest
from footage import BARS, add_tone, bar_error, bars, decoded, packets, played, write_coded

import steadywhite as sw
from steadywhite.errors import collect_notices
from steadywhite.io.video import CONTAINERS, boxes, matroska
from steadywhite.io.video.boxes import Box
from steadywhite.io.video.camera_tags import with_message
from steadywhite.io.video.packets import like
from steadywhite.io.video.quicktime import Movie
from steadywhite.io.video.reader import open_video
from steadywhite.io.video.tags import fresh_tags

# So slight a correction changes no code by more than one, and yet the video is encoded again.
ENCODED = {"kelvin": 6000, "strength": 0.001}
COPIED = {"kelvin": 6000, "strength": 0}
BOTH_WAYS = pytest.mark.parametrize("way", [ENCODED, COPIED], ids=["encoded", "copied"])


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def convert(source, target, way=ENCODED, **options):
    """Its notices."""
    with collect_notices():
        return " ".join(sw.correct_file(source, target, **way, **options).notices)


def codecs(path):
    with av.open(str(path)) as file:
        return [stream.codec_context and stream.codec_context.codec.canonical_name for stream in file.streams]


def with_tone(codec="aac"):
    return lambda file, _: add_tone(file, codec)


def header_of(path):
    with open_video(Path(path)) as video:
        return video.header


def amend(path, *, description=(), user_data=(), outermost=()):
    """Add boxes to a file whose header comes last."""
    *start, header = boxes.children(Path(path).read_bytes())

    def described(old):
        ((kind, content),) = boxes.children(old[8:])
        return old[:8] + boxes.joined([Box(kind, content + boxes.joined(description) * (kind == b"avc1"))])

    content = boxes.edited(header.content, "trak/mdia/minf/stbl/stsd", described)
    content = boxes.edited(content, "udta", lambda old: old + boxes.joined(user_data))
    Path(path).write_bytes(boxes.joined([*start, Box(b"moov", content), *outermost]))
    return path


@pytest.mark.parametrize(
    ("name", "codec", "layout", "sound", "suffix", "expected"),
    [
        ("a.mov", "prores_ks", "yuv422p10le", "pcm_s16le", ".ts", ["h264", "aac"]),
        ("a.mov", "libx264", "yuv420p", "pcm_s16le", ".mpg", ["mpeg2video", "mp2"]),
        ("a.webm", "libvpx-vp9", "yuv420p", "libopus", ".mpg", ["mpeg2video", "mp2"]),
        ("a.mkv", "ffv1", "yuv420p", "flac", ".m2ts", ["h264", "ac3"]),
        ("a.mkv", "ffv1", "yuv420p", "pcm_s16le", ".mp4", ["h264", "aac"]),
    ],
)
@BOTH_WAYS
def test_a_container_gets_only_codecs_that_it_holds(name, codec, layout, sound, suffix, expected, way):
    notices = convert(write_coded(name, bars(), codec, layout, prepare=with_tone(sound)), f"b{suffix}", way)
    assert codecs(f"b{suffix}") == expected
    assert all(f"becomes {new}" in notices for new in expected)
    assert bar_error(f"b{suffix}") < 4


@pytest.mark.parametrize("full", [False, True])
@pytest.mark.parametrize(
    ("name", "codec"),
    [
        ("b.mov", "prores"),
        ("b.avi", "ffv1"),
        ("b.mkv", "ffv1"),
        ("b.y4m", None),
        ("b.webm", None),
        ("b.mxf", None),
    ],
)
def test_range_and_matrix_are_flagged_or_converted(name, codec, full):
    convert(write_coded("a.mp4", bars(), full=full), name, codec=codec)
    assert bar_error(name) < 3.5


@pytest.mark.parametrize("way", [COPIED, ENCODED | {"crf": 0}])
def test_tags_that_change_midway(way):
    first, second = write_coded("1.ts", bars(5)), write_coded("2.ts", bars(5), matrix=6, full=True)
    Path("a.ts").write_bytes(Path(first).read_bytes() + Path(second).read_bytes())
    convert("a.ts", "b.mp4", way)
    with av.open("b.mp4") as file:
        found = [
            (round(25 * frame.time, 2), frame.colorspace, frame.color_range) for frame in file.decode(video=0)
        ]
    assert found == [(number, 1, 1) for number in range(10)]
    assert way is COPIED or bar_error("b.mp4") < 4


def test_an_edit_list_with_a_cut_in_the_middle():
    source = write_coded("a.mov", bars(10), prepare=with_tone())
    *start, header = boxes.children(Path(source).read_bytes())

    def cut(track):
        scale = int.from_bytes(boxes.found(track, "mdia/mdhd")[12:16])
        frame = int.from_bytes(boxes.found(header.content, "mvhd")[12:16]) // 25
        edits = struct.pack(">8i", 0, 2, 2 * frame, 0, 1 << 16, 4 * frame, scale * 6 // 25, 1 << 16)
        return boxes.edited(track, "edts/elst", lambda _: edits)

    Path(source).write_bytes(boxes.joined([*start, Box(b"moov", boxes.edited(header.content, "trak", cut))]))
    for way, target in ((ENCODED, "b.mov"), (COPIED, "b.mp4")):
        convert(source, target, way)
        with av.open(target) as file:
            assert [round(25 * frame.time) for frame in file.decode(video=0)] == list(range(6))
            assert file.duration / 1e6 == pytest.approx(0.24, abs=0.03)


def test_a_recording_that_goes_on_in_other_streams_is_refused():
    second = write_coded(
        "2.ts", bars(9), prepare=lambda file, _: file.container_options.update(mpegts_start_pid="777")
    )
    Path("a.ts").write_bytes(Path(write_coded("1.ts", bars(9))).read_bytes() + Path(second).read_bytes())
    with pytest.raises(sw.FileError, match="goes on in other streams"):
        convert("a.ts", "b.ts")


@pytest.mark.parametrize("degrees", [0, 90])
def test_an_untagged_video_keeps_its_colours_at_another_size(degrees):
    frames = [frame[:32].repeat(5, axis=1) for frame in bars(12)]

    def prepare(_, stream):
        stream.codec_context.colorspace = 2
        stream.set_display_rotation(degrees)

    convert(write_coded("a.mov", frames, matrix=6, prepare=prepare), "b.ts")
    with open_video(Path("b.ts")) as video:
        assert video.shown(next(video.frames())).coding.matrix == 6


@pytest.mark.parametrize("suffix", CONTAINERS)
def test_every_container_takes_a_video_that_begins_black(suffix):
    convert(write_coded("a.mp4", [0 * bars()[0], *bars(11)]), f"b{suffix}")
    assert np.abs(255 * played(f"b{suffix}")[11, 20, 8::16] - BARS).max() < 5


def test_a_change_to_hdr_midway_is_refused():
    hlg = write_coded(
        "2.ts", bars(), prepare=lambda _, stream: setattr(stream.codec_context, "color_trc", 18)
    )
    Path("a.ts").write_bytes(Path(write_coded("1.ts", bars(5))).read_bytes() + Path(hlg).read_bytes())
    with pytest.raises(sw.FileError, match=r"changes from srgb to .* at 0\.200 s"):
        convert("a.ts", "b.mp4")


@BOTH_WAYS
def test_joined_recordings_follow_one_another(way):
    Path("a.ts").write_bytes(3 * Path(write_coded("1.ts", bars(10), prepare=with_tone("ac3"))).read_bytes())
    convert("a.ts", "b.mp4", way)
    with av.open("b.mp4") as file:
        steps = np.diff([frame.time for frame in file.decode(video=0)])
        assert float(file.streams.audio[0].duration * file.streams.audio[0].time_base) == pytest.approx(
            1.2, abs=0.06
        )
    assert len(steps) == 29
    assert 0.039 < steps.min() <= steps.max() < 0.07


@pytest.mark.parametrize("suffix", [".webm", ".mov"])
def test_the_alpha_of_vp9_is_kept(suffix):
    convert(write_coded("a.webm", bars(alpha=True), "libvpx-vp9", "yuva420p"), f"b{suffix}")
    with open_video(Path(f"b{suffix}")) as video:
        alpha = next(video.frames()).to_ndarray(format="rgba")[..., 3]
    assert (alpha[:24].min(), alpha[40:].max()) == (255, 0)


def test_alpha_that_cannot_be_kept_is_told():
    assert "alpha" in convert(write_coded("a.webm", bars(alpha=True), "libvpx-vp9", "yuva420p"), "b.mp4")


def with_elements(path, elements):
    additions = matroska.Additions(elements)

    def prepare(file, stream):
        file.container_options["write_crc32"] = "0"
        stream.metadata["title"] = additions.padding

    additions.write_into(Path(write_coded(path, bars(), prepare=prepare)))
    return path


@BOTH_WAYS
def test_a_crop_is_kept_or_carried_out(way):
    source = with_elements("a.mkv", {0x54CC: b"\x20", 0x54AA: b"\x08"})
    assert not convert(source, "b.mkv", way) + convert(source, "b.mp4", way)
    assert header_of("b.mkv").crop == (32, 0, 0, 8)
    np.testing.assert_allclose(played("b.mp4"), played(source)[:, :-8, 32:], atol=0.06)
    assert sw.estimate_file(source, gray_card=(0, 0, 16, 16)).kelvin == pytest.approx(6504, abs=50)


@pytest.mark.parametrize("location", ["topleft", "center"])
@pytest.mark.parametrize("suffix", [".mp4", ".mkv"])
def test_the_chroma_location_is_kept(location, suffix):
    def prepare(_, stream):
        stream.codec_context.options["chroma_sample_location"] = location

    convert(write_coded("a.mp4", bars(), prepare=prepare), f"b{suffix}")
    assert header_of(f"b{suffix}").chroma_location == location


def test_amr_sound_with_several_frames_in_a_packet():
    frames = [b"\x3c" + bytes([number]) * 31 for number in range(6)]
    Path("a.amr").write_bytes(b"#!AMR\n" + b"".join(frames))

    def prepare(file, _):
        with av.open("a.amr") as sound:
            stream = file.add_stream_from_template(sound.streams[0], opaque=True)
            packet = next(sound.demux())
            packet.stream = stream
            return [like(packet, b"".join(frames))]

    assert not convert(write_coded("a.avi", bars(), prepare=prepare), "b.3gp")
    assert packets("b.3gp", "audio") == frames


@BOTH_WAYS
def test_text_subtitles_go_from_container_to_container(way):
    Path("a.srt").write_text("1\n00:00:00,040 --> 00:00:00,100\nÉté\n", encoding="utf-8")

    def prepare(file, _):
        with av.open("a.srt") as lines:
            stream, packet = file.add_stream_from_template(lines.streams[0], opaque=True), next(lines.demux())
            packet.stream = stream
            return [packet]

    names = [write_coded("a.mkv", bars(), prepare=prepare), "b.mp4", "c.webm", "d.mov", "e.mkv"]
    for source, target in pairwise(names):
        assert "subtitles: they become" in convert(source, target, way)
    with av.open("e.mkv") as file:
        lines = [(p.pts, p.duration, bytes(p).decode()) for p in file.demux(subtitles=0) if p.size]
    assert lines == [(40, 60, "Été")]


def test_a_camcorders_date_is_kept():
    data = (
        bytes.fromhex("17ee8c60f84d11d98cd60800200c9a66")
        + b"MDPM"
        + bytes.fromhex("02 1804201904 1924222407")
    )
    message = bytes([6, 5, len(data)]) + data + b"\x80"
    with av.open(write_coded("plain.ts", bars(12))) as plain, av.open("a.mts", "w") as file:
        stream = file.add_stream_from_template(plain.streams[0], opaque=True)
        for packet in filter(lambda packet: packet.size, plain.demux()):
            packet.stream = stream
            file.mux(like(packet, with_message(bytes(packet), message)) if packet.is_keyframe else packet)
    assert not convert("a.mts", "b.mts") + convert("a.mts", "b.mp4")
    assert message in packets("b.mts", "video")[0]
    with av.open("b.mp4") as file:
        assert file.metadata["creation_time"].startswith("2019-04-24T20:24:07")


SPHERE = Box(
    b"sv3d",
    boxes.joined(
        [
            Box(b"svhd", bytes(5)),
            Box(b"proj", boxes.joined([Box(b"prhd", bytes(16)), Box(b"equi", bytes(20))])),
        ]
    ),
)
XMP = Box(b"XMP_", "<x:xmpmeta>Été</x:xmpmeta>".encode())


@pytest.mark.parametrize(("suffix", "way"), [(".mov", ENCODED), (".mp4", ENCODED), (".mp4", COPIED)])
def test_xmp_a_sphere_and_a_cameras_boxes_are_kept(suffix, way):
    maker, note = Box(b"CNTH", bytes(range(256)) * 40), Box(b"uuid", bytes(range(40)))
    source = write_coded("a.mov", bars(), prepare=with_tone())
    amend(source, description=[SPHERE], user_data=[XMP, maker], outermost=[note])
    trailer = b"\xff" * 100
    Path(source).write_bytes(Path(source).read_bytes() + trailer)
    assert not convert(source, f"b{suffix}", way)
    content = Path(f"b{suffix}").read_bytes()
    assert all(boxes.joined([box]) in content for box in (XMP, maker, note))
    assert content.endswith(trailer)
    assert content.index(b"moov") < content.index(b"mdat")
    with av.open(f"b{suffix}") as file:
        assert "SPHERICAL" in next(file.decode(video=0)).side_data
    assert packets(f"b{suffix}", "audio") == packets(source, "audio")
    assert bar_error(f"b{suffix}") < 3


def test_another_container_keeps_what_it_can_and_tells_the_rest():
    source = amend(write_coded("a.mp4", bars()), description=[SPHERE], user_data=[XMP])
    assert not convert(source, "b.mkv") + convert("b.mkv", "c.mkv")
    with av.open("c.mkv") as file:
        assert file.metadata["XMP"] == XMP.content.decode()
        assert "SPHERICAL" in next(file.decode(video=0)).side_data
    notices = convert(source, "b.ts")
    assert "360-degree" in notices
    assert "(xmp)" in notices


def test_an_original_survives_if_the_result_would_lack_something():
    credentials = Box(b"uuid", bytes.fromhex("d8fec3d61b0e483c92975828877ec481") + b"signed")
    before = Path(amend(write_coded("a.mp4", bars()), outermost=[credentials])).read_bytes()
    with pytest.raises(sw.FileError, match=r"was not replaced.*Content Credentials"):
        convert("a.mp4", "a.mp4", overwrite=True)
    assert not convert("a.mp4", "a.mp4", COPIED, overwrite=True)
    assert Path("a.mp4").read_bytes() == before


def test_a_data_track_keeps_its_description():
    def prepare(file, _):
        stream = file.add_data_stream("bin_data")
        stream.time_base = Fraction(1, 1000)
        packet = av.Packet(b"gyroscope")
        packet.stream, packet.time_base, packet.pts, packet.dts, packet.duration = (
            stream,
            Fraction(1, 1000),
            0,
            0,
            120,
        )
        return [packet]

    content = Path(write_coded("a.mp4", bars(), prepare=prepare)).read_bytes()
    Path("a.mp4").write_bytes(content.replace(b"gpmd", b"camm"))
    for name in ("b.mp4", "b.mov"):
        assert not convert("a.mp4", name)
        assert Movie.of(Path(name)).formats(2) == [b"camm"]
        assert packets(name, "data") == [b"gyroscope"]
    assert "data track 1" in convert("a.mp4", "b.mkv")


def test_ten_bits_stay_ten_or_are_refused():
    source = write_coded("a.mp4", bars(1), layout="yuv420p10le")
    convert(source, "b.webm", preset="ultrafast")
    with av.open("b.webm") as file:
        assert file.streams.video[0].codec_context.pix_fmt == "yuv420p10le"
    (result,) = sw.correct_files(source, "c.webm", codec="vp9", **ENCODED)
    if result.error is None:
        with av.open("c.webm") as file:
            assert file.streams.video[0].codec_context.pix_fmt == "yuv420p10le"
    else:
        assert "8 of the video's 10 bits" in str(result.error)
    with pytest.raises(sw.FileError, match="10 bits"):
        convert(source, "b.mpg", space="s-log3")


@pytest.mark.parametrize(("degrees", "flipped"), [(90, False), (180, False), (270, False), (90, True)])
@BOTH_WAYS
def test_a_container_without_rotation_gets_upright_frames(degrees, flipped, way):
    frames = [frame * np.linspace(0.5, 1, 64)[:, None, None] for frame in bars()]
    source = write_coded(
        "a.mov", frames, prepare=lambda _, stream: stream.set_display_rotation(degrees, flipped)
    )
    assert not convert(source, "b.ts", way)
    shown = np.rot90(played(source), degrees // 90, (1, 2))
    assert np.abs(played("b.ts") - (shown[:, :, ::-1] if flipped else shown)).mean() < 0.01


def test_tags_that_are_not_utf_8_are_kept():
    source = write_coded("a.mkv", bars(), prepare=lambda file, _: file.metadata.update(artist="Andre!"))
    Path(source).write_bytes(Path(source).read_bytes().replace(b"Andre!", b"Andr\xe9!"))
    convert(source, "b.mkv")
    assert b"Andr\xe9!" in Path("b.mkv").read_bytes()


@pytest.mark.parametrize(
    ("timecode", "frames", "rate", "later"),
    [
        ("00:59:59:24", 1, 25, "01:00:00:00"),
        ("00:00:59;29", 1, 29.97, "00:01:00;02"),
        ("00:09:59;29", 1, 29.97, "00:10:00;00"),
        ("01:00:00;00", 107892, 29.97, "02:00:00;00"),
    ],
)
def test_a_timecode_moves_on_with_the_start(timecode, frames, rate, later):
    assert fresh_tags({"timecode": timecode}, frames, Fraction(rate)) == {"timecode": later}


@pytest.mark.parametrize(
    ("box", "space"),
    [
        ({"description": [Box(b"logs", b"com.apple.rec2020.apple-log")]}, "apple-log"),
        (
            {
                "outermost": [
                    Box(b"meta", bytes(4) + b'<Item name="CaptureGammaEquation" value="s-log3-cine"/>')
                ]
            },
            "s-log3",
        ),
    ],
)
def test_a_log_curve_that_the_camera_names_is_used_and_stays_named(box, space):
    convert(amend(write_coded("a.mov", bars()), **box), "b.mov")
    assert sw.estimate_file("b.mov", method="gray-world").space.name == space


def test_a_damaged_header_gives_a_video_or_a_clear_error():
    source = amend(write_coded("a.mp4", bars(1)), description=[SPHERE], user_data=[XMP])
    content, rng = Path(source).read_bytes(), np.random.default_rng(0)
    for _ in range(25):
        damaged = bytearray(content)
        place = rng.integers(content.index(b"moov"), len(content) - 4)
        damaged[place : place + 4] = struct.pack(">I", rng.choice([0, 1, 9, 2**32 - 1]))
        Path(source).write_bytes(damaged)
        (result,) = sw.correct_files(source, "b.mp4", overwrite=True, preset="ultrafast", **ENCODED)
        assert result.error or len(decoded("b.mp4")) == 1


def test_a_phones_dolby_vision_and_data_tracks_are_kept(data):
    source = data / "files/video/dolbyvision_hlg10_rot.mov"
    assert not convert(source, "b.mov", preset="ultrafast")
    with av.open("b.mov") as file:
        assert all("DOVI_METADATA" in frame.side_data for frame in file.decode(video=0))
    assert header_of("b.mov").is_dolby_vision_8
    assert packets("b.mov", "data") == packets(source, "data")
    assert "Dolby Vision" in convert(source, "c.mov", codec="h264", preset="ultrafast")
