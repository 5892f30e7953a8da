"""Choose and set up the encoder: the input's codec family, layout and colour tags."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from typing import cast

import av
from av import VideoFrame, VideoStream
from av.codec.context import Flags
from av.container import OutputContainer

from steadywhite.errors import notify
from steadywhite.io.video.coding import FULL_RANGE, LIMITED_RANGE, coding_of
from steadywhite.io.video.muxer_probe import starts
from steadywhite.io.video.planes import EXACT, nearest_layout
from steadywhite.io.video.reader import Video
from steadywhite.io.video.settings import PRESETS, EncoderSettings
from steadywhite.io.video.side_data import display_matrix, hdr10_parameters, notify_lost
from steadywhite.pixels.planes import BT709

_LIBRARIES = {
    "h264": "libx264",
    "hevc": "libx265",
    "vp8": "libvpx",
    "vp9": "libvpx-vp9",
    "av1": "libsvtav1",
    "prores": "prores_ks",
}
_FALLBACKS = ("h264", "vp9", "mpeg2video", "rawvideo")
_DEFAULT_CRF = {"libx264": 16, "libx265": 18, "libvpx": 8, "libvpx-vp9": 18, "libsvtav1": 22}
_DEFAULT_PRESET = "fast"
_PARAMETERS = {"libx264": "x264-params", "libx265": "x265-params", "libsvtav1": "svtav1-params"}
_PRORES_PROFILES = {"Proxy": 0, "LT": 1, "Standard": 2, "HQ": 3, "4444": 4, "XQ": 5}
_INTERLACING = ("libx264", "mpeg2video", "mpeg4", "prores_ks", "dnxhd", "dvvideo")
_PROGRESSIVE = 1
# FFmpeg's scale for the quantiser of the older codecs.
_LAMBDA = 118


@dataclass(frozen=True)
class Encoder:
    """How the frames of `video`, of which `first` is one, are written."""

    name: str
    layout: str
    video: Video
    first: VideoFrame
    settings: EncoderSettings

    @property
    def counts_frames(self) -> bool:
        """The older encoders know only a constant rate. They are given frame numbers, and reorder none."""
        return self.name not in _DEFAULT_CRF

    def add_to(self, output: OutputContainer) -> VideoStream:
        video, first = self.video, self.converted(self.first)
        time_base = video.time_base
        if output.format.name in ("avi", "mxf", "yuv4mpegpipe") and video.container.format.name != "avi":
            time_base = 1 / video.rate
        stream = cast(
            VideoStream, output.add_stream(self.name, video.rate, self._options(), time_base=time_base)
        )
        context = stream.codec_context
        if self.counts_frames:
            context.time_base = 1 / video.rate
        context.width, context.height, context.pix_fmt = first.width, first.height, self.layout
        context.thread_type = "AUTO"
        context.colorspace, context.color_range = first.colorspace, first.color_range
        context.color_primaries, context.color_trc = first.color_primaries, first.color_trc
        if video.stream.sample_aspect_ratio:
            context.sample_aspect_ratio = video.stream.sample_aspect_ratio
        if self.name in ("libsvtav1", "libvpx-vp9") and "420" in self.layout:
            context.options["chroma_sample_location"] = "left"
        context.field_order = (
            video.stream.codec_context.field_order if first.interlaced_frame else _PROGRESSIVE
        )
        if first.interlaced_frame and self.name in _INTERLACING:
            context.flags |= Flags.interlaced_dct | Flags.interlaced_me
        if output.format.name == "avi":
            # AVI stores no times, so reordered frames would be shown late.
            context.options["bf"] = "0"
        if self.name == "libx265" and output.format.name in ("mp4", "mov"):
            # Apple's players open no other tag.
            context.codec_tag = "hvc1"
        stream.set_display_matrix(display_matrix(self.first))
        return stream

    def converted(self, frame: VideoFrame) -> VideoFrame:
        """The frame in the encoder's layout."""
        if frame.format.name == self.layout:
            return frame
        to_yuv = frame.format.is_rgb and not av.VideoFormat(self.layout).is_rgb
        if not to_yuv:
            return frame.reformat(format=self.layout, interpolation=EXACT)
        levels = FULL_RANGE if self.layout.startswith("yuvj") else LIMITED_RANGE
        return frame.reformat(
            format=self.layout, dst_colorspace=BT709, dst_color_range=levels, interpolation=EXACT
        )

    def _options(self) -> dict[str, str]:
        name, decoder = self.name, self.video.stream.codec_context
        crf = _DEFAULT_CRF.get(name, 0) if self.settings.crf is None else self.settings.crf
        preset = self.settings.preset or _DEFAULT_PRESET
        haste = len(PRESETS) - 1 - PRESETS.index(preset)
        if name in _PARAMETERS:
            parameters = hdr10_parameters(self.first, name)
            if name == "libsvtav1":
                os.environ.setdefault("SVT_LOG", "1")
                options = {"crf": str(max(1, round(crf))), "preset": str(4 + haste)}
            else:
                options = {"crf": f"{crf:g}", "preset": preset}
            if name == "libx265":
                parameters += ["log-level=none", *(["lossless=1"] if crf == 0 else [])]
            return options | ({_PARAMETERS[name]: ":".join(parameters)} if parameters else {})
        if name in _DEFAULT_CRF:
            # VP8 treats the bit rate as a ceiling even at constant quality.
            rate = {"b": "1G", "qmin": "0"} if name == "libvpx" else {"b": "0", "row-mt": "1"}
            return {"crf": str(round(crf)), "cpu-used": str(haste), **rate}
        if name == "prores_ks":
            profile = _PRORES_PROFILES.get(decoder.profile or "", 4 if "444" in self.layout else 3)
            return {"profile": str(profile), "vendor": "apl0"}
        if name == "dnxhd":
            profile_name = (decoder.profile or "").lower().replace(" ", "_")
            deep = coding_of(self.first).bits > 8
            return {
                "profile": profile_name if "dnxhr" in profile_name else "dnxhr_hqx" if deep else "dnxhr_hq"
            }
        quantiser = max(1, round(crf / 6)) if self.settings.crf is not None else 2
        return {
            "flags": "+qscale",
            "global_quality": str(quantiser * _LAMBDA),
            "qmin": str(quantiser),
            "qmax": str(quantiser),
        }


def choose_encoder(video: Video, first: VideoFrame, muxer: str, settings: EncoderSettings) -> Encoder | None:
    """The first that opens with this container. Says what will not be kept."""
    own = video.stream.codec_context.codec.canonical_name
    wanted = settings.codec or own
    for codec in dict.fromkeys([wanted] if settings.codec else [own, *_FALLBACKS]):
        for encoder in _candidates(codec, video, first, settings):
            if starts(muxer, encoder.add_to):
                if codec != wanted:
                    notify(f"{wanted} video cannot be written to this file: it becomes {codec}")
                _notify_changes(encoder)
                return encoder
    return None


def _candidates(codec: str, video: Video, first: VideoFrame, settings: EncoderSettings) -> Iterator[Encoder]:
    name = _LIBRARIES.get(codec, codec)
    try:
        layouts = [layout.name for layout in av.Codec(name, "w").video_formats or ()]
    except ValueError:
        return
    own = first.format.name
    stored = video.stream.codec_context.pix_fmt or own
    exact = [
        layout for layout in (stored, own, own.replace("yuvj", "yuv")) if layout in layouts or not layouts
    ]
    # x264 and x265 take an odd size only without subsampling.
    whole = [layout for layout in layouts if "444" in layout]
    for choices in (exact[:1] or layouts, whole):
        if choices:
            yield Encoder(name, nearest_layout(own, choices), video, first, settings)


def _notify_changes(encoder: Encoder) -> None:
    before, after = encoder.video.stream.codec_context.pix_fmt or "", encoder.layout
    if before.replace("yuvj", "yuv") != after.replace("yuvj", "yuv"):
        notify(f"the encoder does not take these {before} frames: they become {after}")
    if encoder.first.interlaced_frame and encoder.name not in _INTERLACING:
        notify("this codec stores the interlaced frames whole, and a player may not deinterlace them")
    if encoder.settings.preset and encoder.name not in _DEFAULT_CRF:
        notify("this codec has no presets")
    if encoder.settings.crf is not None and encoder.name in ("prores_ks", "dnxhd", "ffv1"):
        notify("this codec has a fixed quality, which crf does not change")
    notify_lost(encoder.first, encoder.name in _PARAMETERS)
