"""Sound and subtitles, encoded again for a container that cannot hold their codec."""

from contextlib import suppress
from fractions import Fraction
from functools import partial
from typing import Any, cast

import av
from av import AudioResampler, AudioStream, Packet
from av.container import OutputContainer
from av.stream import Stream
from av.subtitles.codeccontext import SubtitleCodecContext

from steadywhite.errors import notify, notify_loss
from steadywhite.io.video.containers import Container, codec_of
from steadywhite.io.video.muxer_probe import starts
from steadywhite.io.video.packets import Packets

TEXT_SUBTITLES = ("mov_text", "subrip", "webvtt", "ass")
_LAYOUTS = {1: "mono", 2: "stereo", 3: "3.0", 4: "quad", 5: "5.0", 6: "5.1", 7: "6.1", 8: "7.1"}


class SoundTranscoder:
    def __init__(self, stream: AudioStream, output: OutputContainer, container: Container) -> None:
        self._decoder = stream.codec_context
        channels = self._decoder.channels
        ways = [
            partial(_add_encoder, codec, layout)
            for layout in (self._decoder.layout.name, _LAYOUTS.get(channels, "stereo"), "stereo")
            for codec in container.sound
            if "channels" not in layout
        ]
        add = next((way for way in ways if starts(container, way)), ways[-1])
        self.encoded = add(output)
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


class SubtitleTranscoder:
    def __init__(self, stream: Stream, output: OutputContainer, codec: str) -> None:
        self._decoder = cast(SubtitleCodecContext, stream.codec_context)
        self._decoder.open(strict=False)
        self.encoded: Stream = output.add_stream(codec, time_base=Fraction(1, 1000))
        self.encoded.time_base = Fraction(1, 1000)
        self._encoder = cast(SubtitleCodecContext, self.encoded.codec_context)
        self._encoder.subtitle_header = self._decoder.subtitle_header
        # Only ASS has styles that the others lack.
        tell = notify_loss if codec_of(stream) == "ass" else notify
        tell(f"this container cannot hold {codec_of(stream)} subtitles: they become {codec}")

    def __call__(self, packet: "Packet[Any] | None") -> Packets:
        if packet is None or not (lines := self._decoder.decode2(packet)):
            return []
        coded = self._encoder.encode_subtitle(lines)
        coded.stream, coded.time_base = self.encoded, packet.time_base
        coded.pts, coded.dts, coded.duration = packet.pts, packet.pts, packet.duration or 0
        return [coded] if coded.size else []
