"""The streams beside the main video: sound, subtitles, data, other pictures and attachments."""

import math
from dataclasses import dataclass
from functools import partial
from typing import Any

from av import AudioStream, Packet
from av.container import OutputContainer
from av.stream import Discard, Disposition, Stream

from steadywhite.errors import notify_loss
from steadywhite.io.video.containers import Container, codec_of
from steadywhite.io.video.muxer_probe import starts
from steadywhite.io.video.packets import AMR_SIZES, Carry, Packets, amr_frames, trimmed
from steadywhite.io.video.reader import Video
from steadywhite.io.video.tags import fresh_tags
from steadywhite.io.video.transcoding import TEXT_SUBTITLES, SoundTranscoder, SubtitleTranscoder


@dataclass(frozen=True)
class Carrier:
    """The output's stream, and what makes its packets."""

    stream: Stream
    carry: Carry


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
        if stream.type == "attachment" or starts(container, add):
            copy = add(output)
            carry = _copier(copy, container, splits=container.is_quicktime and codec_of(stream) in AMR_SIZES)
            return Carrier(copy, carry if is_cover else trimmed(carry, video.span, container.is_quicktime))
    transcoder: SoundTranscoder | SubtitleTranscoder | None = None
    if isinstance(stream, AudioStream) and stream.codec_context is not None and container.sound:
        transcoder = SoundTranscoder(stream, output, container)
    elif codec_of(stream) in TEXT_SUBTITLES and container.subtitles:
        transcoder = SubtitleTranscoder(stream, output, container.subtitles)
    if transcoder is not None:
        _copy_labels(stream, transcoder.encoded)
        return Carrier(transcoder.encoded, trimmed(transcoder, video.span, has_edit_lists=False))
    label = stream.metadata.get("handler_name") or codec_of(stream) or "unknown format"
    notify_loss(f"{stream.type} track {stream.index} ({label}) cannot be carried over")
    return None


def _copy_labels(source: Stream, target: Stream) -> None:
    target.metadata.update(fresh_tags(source.metadata))
    target.disposition = source.disposition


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
    _copy_labels(stream, copy)
    return copy


def _add_data(stream: Stream, output: OutputContainer) -> Stream:
    copy = output.add_data_stream("bin_data")
    copy.time_base = stream.time_base
    _copy_labels(stream, copy)
    return copy


def _copier(copy: Stream, container: Container, splits: bool) -> Carry:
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
        packets = amr_frames(packet) if splits else [packet]
        for each in packets:
            each.stream = copy
        return packets

    return carry
