"""Write a video again with changed frames, and with all else as it was."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
from av import Packet, VideoFrame, VideoStream
from av.container import OutputContainer
from av.video.frame import PictureType

from steadywhite.errors import FileError, notify
from steadywhite.io.video import CONTAINERS
from steadywhite.io.video.encoder import Encoder, choose_encoder
from steadywhite.io.video.matroska import PADDING, set_display_size
from steadywhite.io.video.passthrough_streams import (
    QUICKTIME,
    Carrier,
    add_companion,
    copy_labels,
    fresh_tags,
    needs_free_form_tags,
)
from steadywhite.io.video.reader import Video, open_video
from steadywhite.io.video.settings import EncoderSettings
from steadywhite.io.video.side_data import display_matrix


@dataclass(frozen=True)
class Rewrite:
    """`frames()` yields each planar frame to be edited in place, and writes it before the next."""

    first: VideoFrame
    expected_count: int | None
    frames: Callable[[], Iterator[VideoFrame]]


@contextmanager
def rewriting(source: Path, target: Path, settings: EncoderSettings) -> Iterator[Rewrite]:
    """The target is whole when the block ends without an error."""
    muxer = CONTAINERS[target.suffix.lower()]
    with open_video(source) as video:
        with open_video(source) as probe:
            first = next(probe.frames())
        encoder = choose_encoder(video, first, muxer, settings)
        if encoder is None:
            kind = f"{settings.codec or 'this'} video of {first.width} x {first.height}"
            raise FileError(target, f"cannot hold {kind}; try .mkv")
        options = _muxer_options(video, muxer)
        try:
            with av.open(
                f"file:{target}", "w", muxer, container_options=options, metadata_errors="surrogateescape"
            ) as output:
                yield Rewrite(first, video.expected_count, lambda: _passing_frames(video, output, encoder))
        except av.FFmpegError as error:
            raise FileError(target, f"cannot be written: {error.strerror}") from error
        if aspect := _matroska_aspect(encoder, muxer):
            set_display_size(target, aspect)


def _matroska_aspect(encoder: Encoder, muxer: str) -> Fraction | None:
    """The display aspect, where pixels are not square and the container is Matroska."""
    pixel, first = encoder.video.stream.sample_aspect_ratio, encoder.first
    if muxer not in ("matroska", "webm") or not pixel or pixel == 1:
        return None
    return (pixel * Fraction(first.width, first.height)).limit_denominator(1 << 16)


def _muxer_options(video: Video, muxer: str) -> dict[str, str]:
    if muxer in QUICKTIME:
        flags = "+faststart+use_metadata_tags" if needs_free_form_tags(video.container) else "+faststart"
        # In the default milliseconds, an edit list would round the time of the first frame.
        return {"movflags": flags, "movie_timescale": str(video.time_base.denominator)}
    if muxer == "matroska":
        # A checksum would not survive `set_display_size`.
        return {"write_crc32": "0"}
    return {"mpegts_copyts": "1"} if muxer == "mpegts" and video.container.format.name == muxer else {}


def _passing_frames(video: Video, output: OutputContainer, encoder: Encoder) -> Iterator[VideoFrame]:
    stream, carriers = _add_streams(video, output, encoder)
    track = _Track(stream, encoder)
    # A broadcast's clock starts anywhere. In another container that would be a long blank.
    clocked = video.container.format.name in ("mpegts", "mpeg") and output.format.name != "mpegts"
    start = Fraction(video.container.start_time or 0, av.time_base) if clocked else 0
    for item in video.contents():
        if start and item.time_base:
            shift = round(start / item.time_base)
            item.pts, item.dts = (None if time is None else time - shift for time in (item.pts, item.dts))
        if isinstance(item, VideoFrame):
            yield item
            output.mux(track.encode(item))
        elif carry := carriers.get(item.stream.index):
            output.mux(carry(item))
    output.mux(track.encode(None))
    for carry in carriers.values():
        output.mux(carry(None))


class _Track:
    """Encodes frames, and gives each packet its frame's time and duration, which encoders lose."""

    def __init__(self, stream: VideoStream, encoder: Encoder) -> None:
        self.stream, self.encoder = stream, encoder
        self.time_base = stream.time_base or encoder.video.time_base
        self.scale = encoder.video.time_base / self.time_base
        self.waiting: dict[int | None, tuple[int, int]] = {}
        self.count, self.last = 0, 0

    def encode(self, source: VideoFrame | None) -> "list[Packet[Any]]":
        packets = self.stream.encode(None if source is None else self._prepared(source))
        for packet in packets:
            time, packet.duration = self.waiting.pop(packet.pts)
            if self.encoder.counts_frames:
                packet.time_base, packet.pts, packet.dts = self.time_base, time, time
        return packets

    def _prepared(self, source: VideoFrame) -> VideoFrame:
        time = round((source.pts or 0) * self.scale)
        self.last = max(time, self.last + 1) if self.count else time
        frame = self.encoder.converted(source)
        frame.pts = self.count if self.encoder.counts_frames else self.last
        frame.time_base, frame.pict_type = self.stream.codec_context.time_base, PictureType.NONE
        self.waiting[frame.pts] = self.last, max(1, round(source.duration * self.scale))
        self.count += 1
        return frame


def _add_streams(
    video: Video, output: OutputContainer, encoder: Encoder
) -> tuple[VideoStream, dict[int, Carrier]]:
    carriers = {}
    for stream in video.container.streams:
        if stream is video.stream:
            main = encoder.add_to(output)
            copy_labels(stream, main)
            if _matroska_aspect(encoder, output.format.name):
                main.metadata["title"] = main.metadata.get("title", "") + PADDING
        elif carry := add_companion(stream, output):
            carriers[stream.index] = carry
    output.metadata.update(fresh_tags(video.container.metadata))
    output.set_chapters(video.container.chapters())
    if output.format.name not in (*QUICKTIME, "matroska", "webm"):
        if display_matrix(encoder.first) is not None:
            notify("this container cannot hold the rotation; .mp4, .mov and .mkv can")
        if video.container.chapters():
            notify("this container cannot hold chapters; .mp4, .mov and .mkv can")
    return main, carriers
