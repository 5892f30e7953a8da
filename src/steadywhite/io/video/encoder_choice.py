"""Choose the encoder that loses least of the footage in a container, and say what it does lose."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import av
from av import VideoFormat
from av.container import OutputContainer

from steadywhite.errors import FileError, notify, notify_loss
from steadywhite.io.video.coding import coding_of
from steadywhite.io.video.containers import Container
from steadywhite.io.video.encoder import DEFAULT_CRF, Encoder
from steadywhite.io.video.footage import Footage
from steadywhite.io.video.planes import EXACT, has_alpha, nearest_layout
from steadywhite.io.video.playback import Playback, played_back
from steadywhite.io.video.settings import EncoderSettings
from steadywhite.pixels.planes import BT709, RGB

_LIBRARIES = {
    "h264": "libx264",
    "hevc": "libx265",
    "vp8": "libvpx",
    "vp9": "libvpx-vp9",
    "av1": "libsvtav1",
    "prores": "prores_ks",
    "flv1": "flv",
}
# These flag the full range themselves. With others, too many players overlook the container's flag.
_FLAG_RANGE = ("libx264", "libx265", "libvpx-vp9", "libsvtav1", "mjpeg")
# What a converter makes of these is coarse.
_FEW_COLORS = ("pal8", "monob", "monow", "rgb8", "bgr8", "rgb4_byte", "bgr4_byte")
# The slow encoders are tried on a frame of this size.
_TRIAL_SIDE = 128


@dataclass(frozen=True)
class Choice:
    encoder: Encoder
    playback: Playback

    def tell_changes(self) -> None:
        encoder, footage, settings = self.encoder, self.encoder.footage, self.encoder.settings
        if not settings.codec and encoder.name != _library(footage.codec):
            new = av.Codec(encoder.name, "w").canonical_name
            notify(f"this {footage.codec} video cannot be written to this file: it becomes {new}")
        before, after = VideoFormat(footage.layout), VideoFormat(encoder.layout)
        if footage.has_alpha and not has_alpha(after):
            notify_loss("its alpha cannot be carried over; .mov, .mkv and .webm can hold it")
        if _bits(after) < _bits(before) or _chroma_samples(after) < _chroma_samples(before):
            notify_loss(f"the encoder does not take these {before.name} frames: they become {after.name}")
        elif _chroma_samples(after) > _chroma_samples(before) and settings.codec != "prores":
            notify(f"the encoder does not take these {before.name} frames: they become {after.name}")
        if (space := coding_of(footage.first).space) != self.playback.coding.space:
            notify_loss(f"this file cannot say that it is {space.name}; .mp4, .mov and .mkv can")
        if footage.first.interlaced_frame and not self.playback.is_interlaced:
            notify_loss(
                "this codec stores the interlaced frames whole, and a player may not deinterlace them"
            )
        if not (encoder.container.is_matroska or 0.97 < self.playback.aspect / footage.aspect < 1.03):
            notify_loss("this file cannot say that its pixels are not square; .mp4, .mov and .mkv can")
        if settings.preset and encoder.name not in DEFAULT_CRF:
            notify("--preset has no effect on this codec")
        if settings.crf and encoder.name in ("prores_ks", "dnxhd", "ffv1"):
            notify("--crf has no effect on this codec")


def choose_encoder(
    footage: Footage, target: Path, container: Container, settings: EncoderSettings, tags: dict[str, str]
) -> Choice:
    """The footage's own codec, unless another is wanted, or keeps alpha or depth that it would lose."""
    if not container.has_rich_header:
        footage = footage.upright()
    codecs = dict.fromkeys([settings.codec] if settings.codec else [footage.codec, *container.video])
    candidates = [
        encoder
        for codec in codecs
        # A codec that is asked for may be an unusual one, if the container can at least name it.
        if container.may_hold("video", codec) or (settings.codec and not container.muxer.startswith("mpeg"))
        for encoder in _candidates(codec, footage, container, settings)
    ]

    def lacks_depth(encoder: Encoder) -> bool:
        return _bits(VideoFormat(encoder.layout)) < min(_bits(VideoFormat(footage.layout)), 10)

    def lacks_alpha(encoder: Encoder) -> bool:
        return footage.has_alpha and not has_alpha(VideoFormat(encoder.layout))

    # In 8 bits, HDR and log footage would band.
    needs_depth = bool(settings.codec) or footage.space.curve.diffuse_white < 1
    for encoder in sorted(candidates, key=lambda encoder: (lacks_alpha(encoder), lacks_depth(encoder))):
        if not (needs_depth and lacks_depth(encoder)) and (choice := _tried(encoder, tags)):
            return choice
    first, codec = footage.first, settings.codec or "this"
    if candidates and all(map(lacks_depth, candidates)):
        remedy = "--codec av1 or hevc" if settings.codec else ".mp4, .mov or .mkv"
        raise FileError(target, f"would hold 8 of the video's {footage.bits} bits; try {remedy}")
    raise FileError(target, f"cannot hold {codec} video of {first.width} x {first.height}; try .mkv")


def _candidates(
    codec: str, footage: Footage, container: Container, settings: EncoderSettings
) -> Iterator[Encoder]:
    name, own = _library(codec), footage.layout
    if own in _FEW_COLORS:
        own = footage.first.format.name
    try:
        layouts = [layout.name for layout in av.Codec(name, "w").video_formats or ()]
    except ValueError:
        return
    layouts = [layout for layout in layouts or [own, "yuv444p", "yuv420p"] if layout not in _FEW_COLORS]
    if name.startswith("libvpx"):
        # Its decoder reads alpha in no other layout.
        layouts = [layout for layout in layouts if layout == "yuva420p" or not has_alpha(VideoFormat(layout))]
    if name in DEFAULT_CRF and codec != footage.codec:
        # Few players show RGB in these codecs.
        layouts = [layout for layout in layouts if not VideoFormat(layout).is_rgb]
    if codec != footage.codec and codec == "mpeg2video" and container.muxer != "mxf":
        layouts = ["yuv420p"]
    exact = [layout for layout in (own, own.replace("yuvj", "yuv")) if layout in layouts]
    opaque = [layout for layout in layouts if not has_alpha(VideoFormat(layout))]
    # x264 and x265 take an odd size only without subsampling.
    groups = (exact[:1] or layouts, opaque, [layout for layout in opaque if "444" in layout], layouts[:1])
    for layout in dict.fromkeys(nearest_layout(own, group) for group in groups if group):
        coding = coding_of(footage.first)
        if coding.matrix == RGB and not VideoFormat(layout).is_rgb:
            matrix = 9 if footage.first.color_primaries == 9 else BT709
            coding = replace(coding, matrix=matrix, full_range=False)
        flags_range = name in _FLAG_RANGE or container.muxer in ("matroska", "yuv4mpegpipe")
        is_full = layout.startswith(("yuvj", "gray")) or VideoFormat(layout).is_rgb or name == "mjpeg"
        coding = replace(coding, full_range=is_full or (coding.full_range and flags_range))
        encoder = Encoder(name, layout, coding, footage, container, settings)
        if footage.is_dolby_vision_8 and name == "libx265" and container.has_rich_header:
            yield replace(encoder, keeps_dolby_vision=True)
        yield encoder


def _tried(encoder: Encoder, tags: dict[str, str]) -> Choice | None:
    """With the matrix and range that players will take the output to have."""
    first = sample = encoder.footage.first
    if encoder.name in DEFAULT_CRF:
        sample = first.reformat(
            _TRIAL_SIDE + first.width % 2, _TRIAL_SIDE + first.height % 2, interpolation=EXACT
        )

    def fill(trial: OutputContainer) -> None:
        track = replace(encoder, footage=replace(encoder.footage, first=sample, filters=())).add_to(trial)
        sample.pts = 0
        trial.mux([*track.encode(sample), *track.encode(None)])

    playback = played_back(encoder.container, fill, tags, first)
    layout = VideoFormat(encoder.layout)
    if playback is None or (has_alpha(layout) and encoder.footage.has_alpha and not playback.has_alpha):
        return None
    read = playback.coding
    if layout.is_rgb or read.matrix == RGB:
        return Choice(encoder, playback)
    return Choice(replace(encoder, coding=replace(read, space=encoder.coding.space)), playback)


def _library(codec: str) -> str:
    return _LIBRARIES.get(codec, codec)


def _bits(layout: VideoFormat) -> int:
    return layout.components[0].bits


def _chroma_samples(layout: VideoFormat) -> int:
    """In a square of 4 x 4 pixels."""
    return (
        layout.chroma_width(4) * layout.chroma_height(4)
        if len(layout.components) > 2 or layout.has_palette
        else 0
    )
