"""Read a video's frames in order, and refuse one that is damaged or cut short."""

from collections.abc import Generator, Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
from av import Packet, VideoFrame, VideoStream
from av.container import InputContainer
from av.stream import Disposition, Stream

from steadywhite.errors import FileError, SteadywhiteError, notify
from steadywhite.io.video.coding import coding_of
from steadywhite.io.video.planes import EXACT, planar, planes_of
from steadywhite.pixels.planes import Planes

# 16K x 9K, and more than 23 hours at 60 frames a second.
MAX_FRAME_PIXELS = 150_000_000
MAX_FRAMES = 5_000_000
# A playlist that is named like a video must not make FFmpeg open other files or addresses.
_OPTIONS = {
    "format_whitelist": "mov,matroska,avi,mpegts,mpeg,mpegvideo,mxf,flv,asf,yuv4mpegpipe,h264,hevc",
    "protocol_whitelist": "file",
    "max_pixels": str(MAX_FRAME_PIXELS),
}
_MISSING_SECONDS = 0.2


class Video:
    """The main video track of an open file. It can be read once."""

    def __init__(self, path: Path, container: InputContainer) -> None:
        self.path, self.container = path, container
        self.stream = _main_stream(path, container)
        self.rate = Fraction(self.stream.guessed_rate or self.stream.average_rate or 25)
        self.time_base = Fraction(self.stream.time_base or 1 / self.rate)
        self.count = 0
        self._size, self._delay = (0, 0), 0
        self._last_time: int | None = None
        decoder = self.stream.codec_context
        if decoder.width * decoder.height > MAX_FRAME_PIXELS:
            raise FileError(path, f"has frames of more than the limit of {MAX_FRAME_PIXELS:,} pixels")
        self._refuse_too_long(self.expected_count or 0)
        self._refuse_short_file()
        decoder.thread_type = "AUTO"
        decoder.options = {"max_pixels": str(MAX_FRAME_PIXELS)}

    @property
    def expected_count(self) -> int | None:
        """The number of frames according to the header, which may be a little off."""
        seconds = (self.container.duration or 0) / av.time_base
        listed = 0 if self.container.format.name == "avi" else self.stream.frames
        return listed or round(seconds * (self.stream.average_rate or self.rate)) or None

    def frames(self) -> Iterator[VideoFrame]:
        """The frames that a player shows, in a planar layout and with rising timestamps."""
        return (item for item in self.contents() if isinstance(item, VideoFrame))

    def contents(self) -> Iterator["VideoFrame | Packet[Any]"]:
        """Those frames, and between them the packets of every other stream."""
        end = Fraction(0)
        try:
            for packet in self.container.demux():
                if packet.pts is not None or packet.dts is not None:
                    start = max(time for time in (packet.pts, packet.dts) if time is not None)
                    end = max(end, (start + (packet.duration or 0)) * packet.time_base)
                if packet.stream is self.stream:
                    yield from map(self._accepted, self._decoded(packet))
                elif packet.size:
                    packet.duration = self._within_edit(packet.stream, packet.pts, packet.duration or 0)
                    yield packet
        except av.FFmpegError as error:
            raise self._damaged(error.strerror or "it does not decode") from error
        if not self.count:
            raise FileError(self.path, "holds no frame that can be decoded")
        if end < self._promised_seconds() - _MISSING_SECONDS - 2 / self.rate:
            raise self._damaged(f"it ends at {float(end):.1f} s of {self._promised_seconds():.1f} s")

    def _decoded(self, packet: "Packet[Any]") -> list[VideoFrame]:
        try:
            if packet.is_corrupt and self.container.format.name != "mpegts":
                raise self._damaged("a packet is incomplete")
            return self.stream.decode(packet)
        except av.InvalidDataError:
            # A recording of a broadcast begins at any byte.
            if self.count or self.container.format.name not in ("mpegts", "mpeg"):
                raise
            return []

    def _accepted(self, frame: VideoFrame) -> VideoFrame:
        if frame.is_corrupt:
            raise self._damaged("a frame does not decode whole")
        self._refuse_too_long(self.count + 1)
        if not self.count:
            self._size = frame.width, frame.height
        elif (frame.width, frame.height) != self._size:
            notify("the frame size changes midway: all frames get the size of the first")
            frame = frame.reformat(*self._size, interpolation=EXACT)
        frame = planar(frame)
        try:
            coding_of(frame)
        except SteadywhiteError as error:
            raise FileError(self.path, str(error)) from None
        period = max(1, round(1 / (self.rate * self.time_base)))
        time, last = frame.best_effort_timestamp, self._last_time
        if time is not None and self.container.format.name == "avi":
            # AVI's times are those of decoding, and run ahead where frames are reordered.
            self._delay = time - (self.stream.start_time or 0) if last is None else self._delay
            time -= self._delay
        if time is None:
            time = 0 if last is None else last + period
        frame.pts = self._last_time = time if last is None else max(time, last + 1)
        frame.time_base = self.time_base
        frame.duration = self._within_edit(self.stream, frame.pts, frame.duration or period)
        self.count += 1
        return frame

    def _within_edit(self, stream: Stream, time: int | None, duration: int) -> int:
        """An edit list can end in the middle of a frame."""
        if time is None or not stream.duration or not self.container.format.name.startswith("mov"):
            return duration
        left = (stream.start_time or 0) + stream.duration - time
        return left if 0 < left < duration else duration

    def _promised_seconds(self) -> float:
        """The length in the header, for the containers that state one and that have no full index."""
        if self.container.format.name == "avi":
            return float(self.stream.frames * self.time_base)
        stated = self.container.format.name.startswith("matroska") and self.stream.duration is None
        return (self.container.duration or 0) / av.time_base if stated else 0.0

    def _refuse_short_file(self) -> None:
        if len(entries := self.stream.index_entries):
            last = entries[len(entries) - 1]
            if last is not None and last.pos + last.size > self.path.stat().st_size:
                raise FileError(self.path, "is cut short: its index lists frames past the end of the file")

    def _refuse_too_long(self, count: int) -> None:
        if count > MAX_FRAMES:
            raise FileError(self.path, f"has more frames than the limit of {MAX_FRAMES:,}")

    def _damaged(self, cause: str) -> FileError:
        return FileError(self.path, f"is damaged or cut short after {self.count} frames: {cause}")


@contextmanager
def open_video(path: Path) -> Iterator[Video]:
    try:
        container = av.open(f"file:{path}", "r", options=_OPTIONS, metadata_errors="surrogateescape")
    except OSError as error:
        raise FileError(path, error.strerror or "cannot be read") from error
    except av.FFmpegError as error:
        raise FileError(path, "is not a video, or is damaged or cut short") from error
    with container:
        yield Video(path, container)


def read_planes(path: Path, max_side: int | None = None) -> Generator[Planes, None, None]:
    with open_video(path) as video:
        if max_side is not None and video.stream.width >= 4 * max_side:
            # Block edges do not show at that size, and no other frame is predicted from these.
            video.stream.codec_context.options["skip_loop_filter"] = "noref"
        for frame in video.frames():
            yield planes_of(frame) if max_side is None else planes_of(frame).sampled(max_side)


def _main_stream(path: Path, container: InputContainer) -> VideoStream:
    """The largest of the default tracks, and no cover picture."""
    tracks = [
        stream for stream in container.streams.video if not stream.disposition & Disposition.attached_pic
    ]
    if not tracks:
        raise FileError(path, "holds no video track")
    readable = [stream for stream in tracks if stream.codec_context is not None]
    if not readable:
        raise FileError(path, "holds video in a codec that FFmpeg cannot decode")
    return max(readable, key=lambda s: (bool(s.disposition & Disposition.default), s.width * s.height))
