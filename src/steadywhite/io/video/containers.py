"""What each container holds. Several muxers accept any codec, and then write what no player can read."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from av.container import InputContainer
from av.stream import Stream

from steadywhite.io.video import CONTAINERS


@dataclass(frozen=True)
class Container:
    """Codecs go by FFmpeg's names.

    Attributes:
        video, sound, subtitles: What to encode to if the input's codec does not fit, from the best choice on.
        only: For a type of stream, all the codecs that fit, where the muxer takes more than players read.
    """

    muxer: str
    demuxer: str
    video: tuple[str, ...] = ("h264",)
    sound: tuple[str, ...] = ("aac",)
    only: dict[str, str] = field(default_factory=dict)
    options: dict[str, str] = field(default_factory=dict)
    subtitles: str | None = None

    @property
    def is_quicktime(self) -> bool:
        return self.demuxer == "mov"

    @property
    def is_matroska(self) -> bool:
        return self.demuxer == "matroska"

    @property
    def has_rich_header(self) -> bool:
        """Whether it holds a rotation, chapters, and tags of any name."""
        return self.is_quicktime or self.is_matroska

    @property
    def counts_frames(self) -> bool:
        """Whether it stores a rate in place of each frame's time."""
        return self.muxer in ("avi", "mxf", "yuv4mpegpipe")

    def may_hold(self, kind: str, codec: str) -> bool:
        return kind not in self.only or codec in self.only[kind].split()


_MPEG = "mpeg1video mpeg2video"
_BLU_RAY_SOUND = "ac3 eac3 dts truehd pcm_bluray"
_BROADCAST_SOUND = "aac aac_latm mp2 mp3 opus s302m"
_PCM = "pcm_u8 pcm_s16le pcm_s24le pcm_s32le pcm_f32le pcm_alaw pcm_mulaw"
_ONLY = {
    "mp4": {"video": f"{_MPEG} mpeg4 h264 hevc vvc vp9 av1", "audio": "aac mp2 mp3 ac3 eac3 opus flac alac"},
    "avi": {"audio": f"aac mp2 mp3 ac3 dts {_PCM}"},
    "flv": {"video": "h264 flv1", "audio": "aac mp3"},
    "asf": {"video": "wmv1 wmv2 wmv3 vc1 msmpeg4v3 mpeg4 h264", "audio": f"wmav1 wmav2 aac mp3 ac3 {_PCM}"},
    "mxf": {"video": "mpeg2video h264 dnxhd prores dvvideo", "audio": "pcm_s16le pcm_s24le"},
    "mpeg": {"video": _MPEG, "audio": "mp2 mp3 ac3 dts pcm_dvd", "subtitle": "dvd_subtitle"},
    "mpegts": {
        "video": f"{_MPEG} mpeg4 h264 hevc vvc",
        "audio": f"{_BROADCAST_SOUND} ac3 eac3 dts truehd",
        "subtitle": "dvb_subtitle dvb_teletext",
        "data": "klv timed_id3 smpte_2038 bin_data",
    },
}
_BY_MUXER = {
    container.muxer: replace(container, only=_ONLY.get(container.muxer, {}))
    for container in [
        Container("3gp", "mov", subtitles="mov_text"),
        Container("mov", "mov", ("h264", "prores"), subtitles="mov_text"),
        # If strict, the muxer leaves out the boxes of Dolby Vision and of 360-degree video.
        Container("mp4", "mov", options={"strict": "unofficial"}, subtitles="mov_text"),
        # A checksum would not survive the changes that are made to the finished header.
        Container("matroska", "matroska", ("h264", "ffv1"), options={"write_crc32": "0"}, subtitles="subrip"),
        Container("webm", "matroska", ("vp9", "av1"), ("libopus",), subtitles="webvtt"),
        Container("avi", "avi", ("h264", "ffv1"), ("ac3",)),
        Container("flv", "flv"),
        Container("asf", "asf", ("h264", "wmv2"), ("wmav2",)),
        Container("mpeg", "mpeg", ("mpeg2video",), ("mp2", "ac3")),
        Container("mpegts", "mpegts", options={"mpegts_m2ts_mode": "0"}),
        Container("mxf", "mxf", ("mpeg2video", "prores"), ("pcm_s24le",)),
        Container("yuv4mpegpipe", "yuv4mpegpipe", ("rawvideo",), (), options={"strict": "unofficial"}),
    ]
}
# The transport stream of camcorders and discs has longer packets, and its own numbers for the codecs.
_BLU_RAY = Container(
    "mpegts",
    "mpegts",
    sound=("ac3",),
    only={
        "video": "mpeg2video h264 hevc",
        "audio": _BLU_RAY_SOUND,
        "subtitle": "hdmv_pgs_subtitle",
        "data": "",
    },
    options={"mpegts_m2ts_mode": "1"},
)


def container_for(target: Path, source: Path | None = None, file: InputContainer | None = None) -> Container:
    """By the target's suffix. `file` is the open `source`, whose streams are to go into it."""
    container = _BY_MUXER[CONTAINERS[target.suffix.lower()]]
    if source is None or file is None:
        return container
    if container.muxer == "mpegts":
        codecs = {codec_of(stream) for stream in file.streams}
        disc_only = codecs & {"pcm_bluray", "hdmv_pgs_subtitle"}
        is_disc = disc_only or target.suffix.lower() != ".ts"
        return _BLU_RAY if is_disc and codecs.isdisjoint(_BROADCAST_SOUND.split()) else container
    same = CONTAINERS.get(source.suffix.lower()) == container.muxer and demuxer_of(file) == container.demuxer
    # What was in such a file may go into one again.
    return replace(container, only={}) if same else container


def demuxer_of(file: InputContainer) -> str:
    return file.format.name.partition(",")[0]


def codec_of(stream: Stream) -> str:
    """Empty if FFmpeg does not know it."""
    if stream.codec_context is not None:
        return stream.codec_context.codec.canonical_name
    return (stream.name or "") if stream.type == "data" else ""
