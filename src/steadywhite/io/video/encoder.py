"""Set up one encoder, with the footage's layout and colour tags, and feed it."""

import os
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, cast

from av import Packet, VideoFrame, VideoStream
from av.codec.context import Flags
from av.container import OutputContainer
from av.video.frame import PictureType

from steadywhite.io.video.camera_tags import with_message
from steadywhite.io.video.containers import Container
from steadywhite.io.video.footage import Footage
from steadywhite.io.video.library import fraction
from steadywhite.io.video.packets import like
from steadywhite.io.video.planes import converted
from steadywhite.io.video.settings import PRESETS, EncoderSettings
from steadywhite.io.video.side_data import hdr10_parameters
from steadywhite.pixels.planes import Coding

DEFAULT_CRF = {"libx264": 16, "libx265": 18, "libvpx": 8, "libvpx-vp9": 18, "libsvtav1": 22}
_DEFAULT_PRESET = "fast"
_PARAMETERS = {"libx264": "x264-params", "libx265": "x265-params", "libsvtav1": "svtav1-params"}
_PRORES_PROFILES = {"Proxy": 0, "LT": 1, "Standard": 2, "HQ": 3, "4444": 4, "XQ": 5}
_INTERLACING = ("libx264", "mpeg2video", "mpeg4", "prores_ks", "dnxhd", "dvvideo")
# FFmpeg's scale for the quantiser of the older codecs.
_LAMBDA = 118
# Dolby Vision demands a ceiling on the bit rate. This one is three times what a phone records.
_MOST_BITS_A_PIXEL = 0.5


@dataclass(frozen=True)
class Encoder:
    """How `footage` is written: by the encoder `name`, in `layout`, with the matrix and range of `coding`."""

    name: str
    layout: str
    coding: Coding
    footage: Footage
    container: Container
    settings: EncoderSettings
    keeps_dolby_vision: bool = False

    @property
    def counts_frames(self) -> bool:
        """The older encoders know only a constant rate. They are given frame numbers, and reorder none."""
        return self.name not in DEFAULT_CRF

    @property
    def time_base(self) -> Fraction:
        own, period = self.footage.time_base, 1 / self.footage.rate
        # An AVI's own ticks are frames too, of which it may leave some out.
        is_kept = not self.container.counts_frames or (self.container.muxer == "avi" and period / own <= 4)
        return own if is_kept else period

    def add_to(self, output: OutputContainer) -> "Track":
        footage = self.footage
        first = converted(footage.first, self.layout, self.coding)
        stream = cast(
            VideoStream, output.add_stream(self.name, footage.rate, self._options(), time_base=self.time_base)
        )
        context = stream.codec_context
        if self.counts_frames:
            context.time_base = 1 / footage.rate
        context.width, context.height, context.pix_fmt = first.width, first.height, self.layout
        context.thread_type = "AUTO"
        context.colorspace, context.color_range = first.colorspace, first.color_range
        context.color_primaries, context.color_trc = first.color_primaries, first.color_trc
        context.sample_aspect_ratio, context.field_order = footage.aspect, footage.field_order
        if "420" in self.layout and (footage.chroma_location or self.name in ("libsvtav1", "libvpx-vp9")):
            context.options["chroma_sample_location"] = footage.chroma_location or "left"
        if first.interlaced_frame and self.name in _INTERLACING:
            context.flags |= Flags.interlaced_dct | Flags.interlaced_me
        if self.container.muxer in ("avi", "asf"):
            # These store no times of showing, so reordered frames would be shown late.
            context.options["bf"] = "0"
        if self.name == "libx265" and self.container.is_quicktime:
            # Apple's players open no other tag.
            context.codec_tag = "hvc1"
        stream.set_display_matrix(footage.display_matrix)
        return Track(stream, self)

    def _options(self) -> dict[str, str]:
        name, profile = self.name, self.footage.profile
        crf = DEFAULT_CRF.get(name, 0) if self.settings.crf is None else self.settings.crf
        preset = self.settings.preset or _DEFAULT_PRESET
        haste = len(PRESETS) - 1 - PRESETS.index(preset)
        if name in _PARAMETERS:
            return self._modern_options(crf, preset, haste)
        if name in DEFAULT_CRF:
            # VP8 takes the bit rate as a ceiling even at constant quality. Its alpha has no hidden frames.
            vp8 = {"b": "1G", "qmin": "0", "auto-alt-ref": "0"}
            vp9 = {"b": "0", "row-mt": "1", "lossless": str(int(crf == 0))}
            return {"crf": str(round(crf)), "cpu-used": str(haste), **(vp8 if name == "libvpx" else vp9)}
        if name == "prores_ks":
            own = _PRORES_PROFILES.get(profile, 3) if self.footage.codec == "prores" else 3
            return {"profile": str(max(own, 4) if "444" in self.layout else min(own, 3)), "vendor": "apl0"}
        if name == "dnxhd":
            own_name, deep = profile.lower().replace(" ", "_"), self.footage.bits > 8
            return {"profile": own_name if "dnxhr" in own_name else "dnxhr_hqx" if deep else "dnxhr_hq"}
        quantiser = max(1, round(crf / 6)) if self.settings.crf is not None else 2
        return {
            "flags": "+qscale",
            "global_quality": str(quantiser * _LAMBDA),
            "qmin": str(quantiser),
            "qmax": str(quantiser),
        }

    def _modern_options(self, crf: float, preset: str, haste: int) -> dict[str, str]:
        name, first = self.name, self.footage.first
        options, parameters = {"crf": f"{crf:g}", "preset": preset}, hdr10_parameters(first, name)
        if name == "libsvtav1":
            os.environ.setdefault("SVT_LOG", "1")
            options = {"crf": str(max(1, round(crf))), "preset": str(4 + haste)}
        elif name == "libx265":
            options["a53cc"] = "1"
            parameters += ["log-level=none", *(["lossless=1"] if crf == 0 else [])]
        elif self.footage.camcorder_message:
            options["udu_sei"] = "1"
        if self.keeps_dolby_vision:
            options["dolbyvision"] = "1"
            kilobits = max(
                2000, round(_MOST_BITS_A_PIXEL * first.width * first.height * self.footage.rate / 1000)
            )
            parameters += [f"vbv-maxrate={kilobits}", f"vbv-bufsize={kilobits}"]
        return options | ({_PARAMETERS[name]: ":".join(parameters)} if parameters else {})


class Track:
    """Encodes frames, and gives each packet its frame's time and duration, which encoders lose."""

    def __init__(self, stream: VideoStream, encoder: Encoder) -> None:
        self.stream, self._encoder, self._filtered = stream, encoder, encoder.footage.filterer()
        self._scale = encoder.footage.time_base / encoder.time_base
        self._waiting: dict[int | None, tuple[int, int]] = {}
        self._count, self._last = 0, 0
        is_avchd = encoder.name == "libx264" and encoder.container.muxer == "mpegts"
        self._message = encoder.footage.camcorder_message if is_avchd else b""

    def encode(self, source: VideoFrame | None) -> "list[Packet[Any]]":
        """None ends the track."""
        packets = self.stream.encode(None if source is None else self._prepared(source))
        for packet in packets:
            time, packet.duration = self._waiting.pop(packet.pts)
            if source is None and self._count <= 2:
                # x265 leaves this unset if it ends before it has frames to reorder.
                packet.dts = packet.pts
            if self._encoder.counts_frames:
                packet.time_base, packet.pts, packet.dts = self._encoder.time_base, time, time
        if packets and self._message:
            # The date is looked for in the first packet, and the camera's first was not the first shown.
            packets[0], self._message = like(packets[0], with_message(bytes(packets[0]), self._message)), b""
        return packets

    def _prepared(self, source: VideoFrame) -> VideoFrame:
        encoder, time = self._encoder, round((source.pts or 0) * self._scale)
        self._last = max(time, self._last + 1) if self._count else time
        duration = max(1, round(source.duration * self._scale))
        frame = converted(self._filtered(source), encoder.layout, encoder.coding)
        frame.pts = self._count if encoder.counts_frames else self._last
        frame.time_base, frame.pict_type = fraction(self.stream.codec_context.time_base), PictureType.NONE
        self._waiting[frame.pts] = self._last, duration
        self._count += 1
        return frame
