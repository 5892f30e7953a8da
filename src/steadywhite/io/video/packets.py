"""Cut and split the packets of a stream that is not encoded again."""

import math
from collections.abc import Callable
from typing import Any, TypeAlias

from av import Packet

from steadywhite.io.video.containers import codec_of
from steadywhite.io.video.library import fraction, stream_of
from steadywhite.io.video.settings import Span

Packets: TypeAlias = "list[Packet[Any]]"
# It turns a stream's packets, and a final None, into those of the output.
Carry: TypeAlias = Callable[["Packet[Any] | None"], Packets]

# The bytes of a frame of 20 ms, by the type in its first byte.
AMR_SIZES = {
    "amr_nb": (13, 14, 16, 18, 20, 21, 27, 32, 6),
    "amr_wb": (18, 24, 33, 37, 41, 47, 51, 59, 61, 6),
}
# The seconds of sound that a decoder needs before the first that is heard.
_PRE_ROLL = 0.1


def like(packet: "Packet[Any]", content: bytes) -> "Packet[Any]":
    """A packet of the same stream and times, with other content."""
    other: Packet[Any] = Packet(len(content))
    other.update(content)
    other.stream, other.time_base, other.is_keyframe = packet.stream, packet.time_base, packet.is_keyframe
    other.pts, other.dts, other.duration = packet.pts, packet.dts, packet.duration or 0
    return other


def amr_frames(packet: "Packet[Any]") -> Packets:
    """Phones store several frames as one sample, and the muxer takes only single ones."""
    sizes, content = AMR_SIZES[codec_of(stream_of(packet))], bytes(packet)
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


def trimmed(carry: Carry, span: Span, has_edit_lists: bool) -> Carry:
    """`carry`, for what lies within a span. Times count from the span's first frame."""
    if span.is_whole:
        return carry
    length = span.duration or math.inf

    def carry_within(packet: "Packet[Any] | None") -> Packets:
        if packet is None or packet.pts is None:
            return carry(packet)
        tick, kind, start = fraction(packet.time_base), stream_of(packet).type, packet.pts
        end, limit = start + (packet.duration or 0), length / tick
        first, last = max(start, 0), round(min(end, limit))
        if kind == "audio" and not codec_of(stream_of(packet)).startswith(("pcm_s", "pcm_u", "pcm_f")):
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
    context = stream_of(packet).codec_context
    each_tick = context.sample_rate * fraction(packet.time_base)
    size = context.channels * int("".join(filter(str.isdigit, codec_of(stream_of(packet))))) // 8
    return like(packet, bytes(packet)[size * round(first * each_tick) : size * round(last * each_tick)])
