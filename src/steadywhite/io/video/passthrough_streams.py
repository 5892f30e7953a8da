"""The streams beside the main video: sound, subtitles, data, other pictures and attachments."""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeAlias, cast

import av
from av import AudioResampler, AudioStream, Packet
from av.container import OutputContainer
from av.stream import Discard, Disposition, Stream

from steadywhite.errors import notify_loss
from steadywhite.io.video.containers import Container, codec_of
from steadywhite.io.video.encoder import like
from steadywhite.io.video.library import fraction
from steadywhite.io.video.muxer_probe import trial_file
from steadywhite.io.video.reader import Video
from steadywhite.io.video.tags import fresh_tags

Packets: TypeAlias = "list[Packet[Any]]"

_LAYOUTS = {1: "mono", 2: "stereo", 3: "3.0", 4: "quad", 5: "5.0", 6: "5.1", 7: "6.1", 8: "7.1"}
# The bytes of a frame of 20 ms, by the type in its first byte.
_AMR_SIZES = {
    "amr_nb": (13, 14, 16, 18, 20, 21, 27, 32, 6),
    "amr_wb": (18, 24, 33, 37, 41, 47, 51, 59, 61, 6),
}
# The seconds of sound that a decoder needs before the first that is heard.
_PRE_ROLL = 0.1


@dataclass(frozen=True)
class Carrier:
    """`carry` turns a stream's packets, and a final None, into those of the output's `stream`."""

    stream: Stream
    carry: Callable[["Packet[Any] | None"], Packets]


def add_companion(
    stream: Stream, video: Video, output: OutputContainer, container: Container
) -> Carrier | None:
    """None if it is left out."""
    formats = video.movie.formats(stream.id)
    if stream.type == "data" and (formats in ([b"tmcd"], [b"rtp "]) or stream.discard == Discard.all):
        # The muxer makes timecode and chapter tracks anew. Hints for streaming point into the old bytes.
        return None
    if codec_of(stream) in ("dvd_nav_packet", "epg"):
        return None
    is_cover = bool(stream.disposition & Disposition.attached_pic)
    ways = [partial(_add_copy, stream)] if _may_be_copied(stream, video, container) else []
    if stream.type == "data" and len(formats) == 1 and container.is_quicktime:
        # As any data, since its own description is put back later.
        ways = [partial(_add_copy, stream), partial(_add_data, stream)]
    for add in ways:
        if stream.type == "attachment" or _starts(container, add):
            copy = add(output)
            carry = _copier(copy, container, splits=container.is_quicktime and codec_of(stream) in _AMR_SIZES)
            return Carrier(copy, carry if is_cover else _trimmed(carry, video, container.is_quicktime))
    if isinstance(stream, AudioStream) and stream.codec_context is not None and container.sound:
        transcoder = _Transcoder(stream, output, container)
        return Carrier(transcoder.encoded, _trimmed(transcoder, video, has_edit_lists=False))
    label = stream.metadata.get("handler_name") or codec_of(stream) or "unknown format"
    notify_loss(f"{stream.type} track {stream.index} ({label}) cannot be carried over")
    return None


def copy_labels(source: Stream, target: Stream) -> None:
    target.metadata.update(fresh_tags(source.metadata))
    target.disposition = source.disposition


def _starts(container: Container, add: Callable[[OutputContainer], object]) -> bool:
    # An MXF file starts only beside a video track, so it cannot be tried.
    return container.muxer == "mxf" or trial_file(container, add) is not None


def _may_be_copied(stream: Stream, video: Video, container: Container) -> bool:
    if stream.type == "attachment":
        return container.muxer == "matroska"
    if stream.type == "data":
        # Elsewhere its packets mean nothing.
        return container.muxer == "mpegts" and container.may_hold("data", codec_of(stream))
    if stream.disposition & Disposition.attached_pic:
        return container.muxer in ("mp4", "mov", "matroska")
    if stream.type == "video" and not video.span.is_whole:
        # It could be cut only at its keyframes.
        return False
    if container.muxer == "mxf":
        return isinstance(stream, AudioStream) and codec_of(stream) in ("pcm_s16le", "pcm_s24le") and (
            stream.codec_context.sample_rate == 48000
        )  # fmt: skip
    return container.may_hold(stream.type, codec_of(stream))


def _add_copy(stream: Stream, output: OutputContainer) -> Stream:
    copy = output.add_stream_from_template(stream, opaque=True)
    copy_labels(stream, copy)
    return copy


def _add_data(stream: Stream, output: OutputContainer) -> Stream:
    copy = output.add_data_stream("bin_data")
    copy.time_base = stream.time_base
    copy_labels(stream, copy)
    return copy


def _copier(copy: Stream, container: Container, splits: bool) -> Callable[["Packet[Any] | None"], Packets]:
    last, is_heard = -math.inf, False

    def carry(packet: "Packet[Any] | None") -> Packets:
        nonlocal last, is_heard
        if packet is None:
            return []
        if copy.type == "audio" and packet.dts is not None:
            # Sound that an edit list hides is kept only at the start, where a new one can hide it again.
            if packet.dts < last or (packet.is_discard and (is_heard or not container.is_quicktime)):
                return []
            last, is_heard = packet.dts + container.is_quicktime, not packet.is_discard
        packets = _amr_frames(packet) if splits else [packet]
        for each in packets:
            each.stream = copy
        return packets

    return carry


def _amr_frames(packet: "Packet[Any]") -> Packets:
    """Phones store several frames as one sample, and the muxer takes only single ones."""
    sizes, content = _AMR_SIZES[codec_of(packet.stream)], bytes(packet)
    frames: Packets = []
    step = round(0.02 / fraction(packet.time_base))
    while content:
        kind = content[0] >> 3 & 15
        size = sizes[kind] if kind < len(sizes) else 1
        frame = like(packet, content[:size])
        frame.pts = frame.dts = (packet.pts or 0) + step * len(frames)
        frame.duration, content = step, content[size:]
        frames.append(frame)
    return frames


def _trimmed(
    carry: Callable[["Packet[Any] | None"], Packets], video: Video, has_edit_lists: bool
) -> Callable[["Packet[Any] | None"], Packets]:
    """`carry`, for what lies within the video's span. Times count from the span's first frame."""
    if video.span.is_whole:
        return carry
    length = video.span.duration or math.inf

    def carry_within(packet: "Packet[Any] | None") -> Packets:
        if packet is None or packet.pts is None:
            return carry(packet)
        tick, kind, start = fraction(packet.time_base), packet.stream.type, packet.pts
        end, limit = start + (packet.duration or 0), length / tick
        first, last = max(start, 0), round(min(end, limit))
        if kind == "audio" and not codec_of(packet.stream).startswith(("pcm_s", "pcm_u", "pcm_f")):
            # An edit list hides what lies before 0.
            if not (-_PRE_ROLL / tick if has_edit_lists else 0) <= start < limit:
                return []
            packet.duration = max(1, last - start) if has_edit_lists and end > limit else packet.duration
            return carry(packet)
        if start >= limit or (start < 0 and end <= 0):
            return []
        if kind == "audio" and (first, last) != (start, end):
            packet = _samples_within(packet, first - start, last - start)
        packet.pts = packet.dts = first
        packet.duration = last - first
        return carry(packet) if packet.size else []

    return carry_within


def _samples_within(packet: "Packet[Any]", first: int, last: int) -> "Packet[Any]":
    """Uncompressed sound comes in long packets, and can be cut at any sample."""
    context = packet.stream.codec_context
    each_tick = context.sample_rate * fraction(packet.time_base)
    size = context.channels * int("".join(filter(str.isdigit, codec_of(packet.stream)))) // 8
    return like(packet, bytes(packet)[size * round(first * each_tick) : size * round(last * each_tick)])


class _Transcoder:
    """Encodes sound again, for a container that cannot hold its codec."""

    def __init__(self, stream: AudioStream, output: OutputContainer, container: Container) -> None:
        self._decoder = stream.codec_context
        channels = self._decoder.channels
        ways = [
            partial(_add_encoder, codec, layout)
            for layout in (self._decoder.layout.name, _LAYOUTS.get(channels, "stereo"), "stereo")
            for codec in container.sound
            if "channels" not in layout
        ]
        add = next((way for way in ways if _starts(container, way)), ways[-1])
        self.encoded = add(output)
        copy_labels(stream, self.encoded)
        fewer = " in stereo" if self.encoded.codec_context.channels < channels else ""
        notify_loss(
            f"this container cannot hold {codec_of(stream)} sound: it becomes {codec_of(self.encoded)}{fewer}"
        )
        self._form: object = None
        self._resampler: AudioResampler | None = None

    def __call__(self, packet: "Packet[Any] | None") -> Packets:
        decoded, frames, context = [], [], self.encoded.codec_context
        # A broadcast may begin, or be joined, within a frame.
        with suppress(av.InvalidDataError):
            decoded = self._decoder.decode(packet)
        for frame in decoded:
            # A broadcast also goes from stereo to surround and back.
            if (form := (frame.format.name, frame.layout.name, frame.sample_rate)) != self._form:
                frames += self._resampler.resample(None) if self._resampler else []
                self._form, self._resampler = form, AudioResampler(context.format, context.layout, 48000)
            assert self._resampler is not None
            frames += self._resampler.resample(frame)
        if packet is None and self._resampler:
            frames += self._resampler.resample(None)
        return [
            coded for frame in (*frames, *[None] * (packet is None)) for coded in self.encoded.encode(frame)
        ]


def _add_encoder(codec: str, layout: str, output: OutputContainer) -> AudioStream:
    stream = cast(AudioStream, output.add_stream(codec, 48000))
    stream.codec_context.layout = layout
    stream.codec_context.bit_rate = min(96_000 * stream.codec_context.channels, 640_000)
    return stream
