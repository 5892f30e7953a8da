"""Read a video's frames in order, and refuse one that is damaged or cut short."""

import io
import math
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from typing import Any, TypeAlias, cast

import av
from av import Packet, VideoCodecContext, VideoFrame, VideoStream
from av.container import InputContainer
from av.stream import Disposition, Stream

from steadywhite.errors import FileError, SteadywhiteError
from steadywhite.io.video.camera_tags import log_space
from steadywhite.io.video.clock import Clock
from steadywhite.io.video.coding import coding_of
from steadywhite.io.video.containers import codec_of, demuxer_of
from steadywhite.io.video.library import ANY_TEXT, fraction, stream_of
from steadywhite.io.video.matroska import Crop, TrackHeader
from steadywhite.io.video.planes import converted, cropped, planar_layout, planes_of
from steadywhite.io.video.quicktime import Movie
from steadywhite.io.video.settings import WHOLE, Span
from steadywhite.io.video.side_data import display_matrix, kinds_of
from steadywhite.pixels.planes import UNSPECIFIED, Coding, DisplayMatrix, Planes

Item: TypeAlias = "VideoFrame | Packet[Any]"

# 16K x 9K, and more than 23 hours at 60 frames a second.
MAX_FRAME_PIXELS = 150_000_000
MAX_FRAMES = 5_000_000
# A playlist that is named like a video must not make FFmpeg open other files or addresses.
_OPTIONS = {
    "format_whitelist": "mov,matroska,avi,mpegts,mpeg,mpegvideo,mxf,flv,asf,yuv4mpegpipe,h264,hevc",
    "protocol_whitelist": "file",
    "max_pixels": str(MAX_FRAME_PIXELS),
    "export_xmp": "1",
}
# FFmpeg's own decoders for these pass over the alpha.
_ALPHA_DECODERS = {"vp8": "libvpx", "vp9": "libvpx-vp9"}
# In seconds: what may be missing at the end; the rounding of a time; how far before a span to seek; and how
# far after its picture a file may store the sound.
_MISSING, _ROUNDING, _RUN_UP, _SOUND_LAG = 0.2, 0.0006, 10, 3
_MOST_HELD_BYTES = 1 << 27


class Video:
    """The main video track of an open file, or a span of it. It can be read once.

    Attributes:
        count: The frames so far.
        is_uniform: False once a frame had to be brought to the size or the coding of the first.
        losses: What the frames so far lack of the file.
    """

    def __init__(
        self, path: Path, container: InputContainer, span: Span = WHOLE, movie: Movie | None = None
    ) -> None:
        self.path, self.container, self.span = path, container, span
        self.demuxer, self.movie = demuxer_of(container), movie or Movie(path)
        self.stream = _main_stream(path, container)
        self.rate = fraction(self.stream.guessed_rate or self.stream.average_rate) or Fraction(25)
        self.time_base = fraction(self.stream.time_base) or 1 / self.rate
        self.count, self.is_uniform, self.losses = 0, True, set[str]()
        self.origin = Fraction(container.start_time or 0, av.time_base)
        self._begin = float(self.origin) + span.start - _ROUNDING if span.start else -math.inf
        self._end = float(self.origin) + (span.start or 0) + (span.duration or math.inf) - _ROUNDING
        self._last_time: int | None = None
        self._first_decoded: int | None = None
        self._delay = 0
        stored = self.stream.codec_context
        if stored.width * stored.height > MAX_FRAME_PIXELS:
            raise FileError(path, f"has frames of more than the limit of {MAX_FRAME_PIXELS:,} pixels")
        self._refuse_too_long(0 if self.is_broadcast else self.expected_count or 0)
        self._refuse_short_file()
        self.header = TrackHeader.of(self.stream)
        self.decoder = _decoder(self.stream)
        # These come of the first frame.
        self.coding: Coding
        self.display_matrix: DisplayMatrix = None
        self.crop, self.aspect = Crop(), Fraction(1)

    @property
    def is_broadcast(self) -> bool:
        """Such a stream begins at any byte and any time, and its clock may jump."""
        return self.demuxer in ("mpegts", "mpeg")

    @property
    def expected_count(self) -> int | None:
        """The number of frames according to the header, which may be a little off."""
        seconds = (self.container.duration or 0) / av.time_base - (self.span.start or 0)
        listed = self.stream.frames if self.span.is_whole and self.demuxer != "avi" else 0
        rate = fraction(self.stream.average_rate) or self.rate
        return listed or max(0, round(min(seconds, self.span.duration or seconds) * rate)) or None

    @property
    def hides_frames(self) -> bool:
        """Whether an edit list passes over some of the stored frames."""
        return any(entry.is_discard for entry in self.stream.index_entries)

    @property
    def has_second_view(self) -> bool:
        """Whether it is a stereo pair in two layers, of which only the first is decoded."""
        return bool(self.stream.disposition & Disposition.multilayer)

    def frames(self) -> Iterator[VideoFrame]:
        """The frames that a player shows, all in one planar layout and coding, and with rising timestamps."""
        return (item for item in self.contents() if isinstance(item, VideoFrame))

    def contents(self) -> Iterator[Item]:
        """Those frames, and between them the packets of every other stream."""
        is_over = False
        for packet in self._from_keyframe(self.packets()):
            if packet.stream is not self.stream:
                yield packet
            elif not is_over:
                for frame in map(self._timed, self._decoded(packet)):
                    time = frame.time or 0.0
                    is_over = time >= self._end
                    if self._begin <= time < self._end:
                        yield self._accepted(frame)
            elif self._time_of(packet) > self._end + _SOUND_LAG:
                break
        if not self.count:
            part = "" if self.span.is_whole else " between --start and the end of --duration"
            length = f" (it lasts {(self.container.duration or 0) / av.time_base:.2f} s)" if part else ""
            raise FileError(self.path, f"holds no frame{part or ' that can be decoded'}{length}")

    def packets(self) -> Iterator["Packet[Any]"]:
        """Of all streams. The main one ends with an empty packet, which drains its decoder."""
        end, clock = 0.0, Clock() if self.is_broadcast else None
        try:
            if self._begin > _RUN_UP and self.demuxer in ("mov", "matroska", "mxf"):
                self.container.seek(round((self._begin - _RUN_UP) / self.time_base), stream=self.stream)
            for packet in self.container.demux():
                if (clock and not clock.mend(packet)) or not (packet.size or packet.stream is self.stream):
                    continue
                if packet.pts is not None or packet.dts is not None:
                    start = max(time for time in (packet.pts, packet.dts) if time is not None)
                    end = max(end, (start + (packet.duration or 0)) * float(packet.time_base))
                if packet.stream is not self.stream:
                    packet.duration = self._within_edit(stream_of(packet), packet.pts, packet.duration or 0)
                elif packet.is_corrupt and self.demuxer != "mpegts":
                    raise self._damaged("a packet is incomplete")
                yield packet
        except av.FFmpegError as error:
            raise self._damaged(error.strerror or "it cannot be read") from error
        if clock and clock.goes_on_elsewhere(self.stream.index, self.container.size or 0):
            raise FileError(
                self.path, "goes on in other streams than it begins with; split it where they change"
            )
        if end < self._promised_seconds() - _MISSING - 2 / self.rate:
            raise self._damaged(f"it ends at {end:.1f} s of {self._promised_seconds():.1f} s")

    def seconds(self, frame: VideoFrame) -> float:
        """When a player shows one of its frames."""
        return (frame.time or 0.0) - (float(self.origin) if self.is_broadcast else 0)

    def planes(self, frame: VideoFrame) -> Planes:
        """Views of one of its frames, whole, in the colour space that the file states."""
        time = self.seconds(frame)
        return replace(planes_of(frame), coding=self.coding, display_matrix=self.display_matrix, time=time)

    def shown(self, frame: VideoFrame, max_side: int | None = None) -> Planes:
        """The part of a frame that a player shows. `max_side` picks pixels evenly."""
        planes = cropped(self.planes(frame), self.crop)
        return planes if max_side is None else planes.sampled(max_side)

    def hurry(self, max_side: int | None) -> None:
        """Decode only as exactly as frames need that are reduced to this size."""
        if max_side and self.decoder.width >= 4 * max_side:
            # Block edges do not show at that size, and no other frame is predicted from these.
            self.decoder.options["skip_loop_filter"] = "noref"

    def _from_keyframe(self, packets: Iterator["Packet[Any]"]) -> Iterator["Packet[Any]"]:
        """The video starts two keyframes ahead of the span, as not every keyframe stands alone."""
        if self.span.start and not (self.demuxer == "avi" and self.stream.codec_context.has_b_frames):
            earlier: list[Packet[Any]] = []
            held, size = earlier.copy(), 0
            for packet in packets:
                if packet.stream is not self.stream:
                    yield packet
                    continue
                is_early = self._time_of(packet) < self._begin and size < _MOST_HELD_BYTES
                if is_early and packet.is_keyframe:
                    earlier, held, size = held, [], 0
                held.append(packet)
                size += packet.size
                if not is_early:
                    break
            yield from (*earlier, *held)
        yield from packets

    def _time_of(self, packet: "Packet[Any]") -> float:
        """NaN if it has no time."""
        time = packet.dts if packet.pts is None else packet.pts
        return math.nan if time is None else float(time * self.time_base)

    def _decoded(self, packet: "Packet[Any]") -> list[VideoFrame]:
        if self._first_decoded is None:
            self._first_decoded = packet.dts
        try:
            return self.decoder.decode(packet)
        except av.FFmpegError as error:
            begins_midway = self.is_broadcast or self._time_of(packet) < self._begin
            if isinstance(error, av.InvalidDataError) and begins_midway and not self.count:
                return []
            raise self._damaged(error.strerror or "it does not decode") from error

    def _timed(self, frame: VideoFrame) -> VideoFrame:
        period = max(1, round(1 / (self.rate * self.time_base)))
        time, last = frame.best_effort_timestamp, self._last_time
        if time is not None and self.demuxer == "avi":
            # AVI's times are those of decoding, and run ahead where frames are reordered.
            self._delay = time - (self._first_decoded or 0) if last is None else self._delay
            time -= self._delay
        if time is None:
            time = 0 if last is None else last + period
        frame.pts = self._last_time = time if last is None else max(time, last + 1)
        frame.time_base = self.time_base
        frame.duration = self._within_edit(self.stream, frame.pts, frame.duration or period)
        return frame

    def _accepted(self, frame: VideoFrame) -> VideoFrame:
        if frame.is_corrupt:
            raise self._damaged("a frame does not decode whole")
        self._refuse_too_long(self.count + 1)
        try:
            coding = coding_of(frame)
        except SteadywhiteError as error:
            raise FileError(self.path, str(error)) from None
        form = (
            frame.width,
            frame.height,
            frame.format.name,
            coding,
            fraction(self.decoder.sample_aspect_ratio) or 1,
        )
        if not self.count:
            self._first = form
            self._learn_from(frame, coding)
        elif form != self._first:
            self._accept_change(frame, coding)
        width, height, layout, coding, _ = self._first
        self.count += 1
        return converted(frame, planar_layout(layout), coding, (width, height))

    def _learn_from(self, first: VideoFrame, coding: Coding) -> None:
        if "DOVI_METADATA" in kinds_of(first) and first.color_trc == UNSPECIFIED:
            raise FileError(self.path, "is Dolby Vision profile 5, whose colours need Dolby's decoder")
        tags = "".join(self.container.metadata.values()).encode(errors="replace")
        boxes = (box.content for box in self.movie.video_boxes(self.stream.id))
        space = log_space(b"".join((tags, *boxes, *self.movie.notes)), coding.full_range)
        self.coding = coding_of(converted(first, planar_layout(first.format.name)))
        if space and coding.space.is_standard_range:
            self.coding = replace(self.coding, space=space)
        self.display_matrix, crop = display_matrix(first), self.header.crop
        if crop.left + crop.right < first.width and crop.top + crop.bottom < first.height:
            self.crop = crop
        self.aspect = fraction(self.stream.sample_aspect_ratio) or Fraction(1)

    def _accept_change(self, frame: VideoFrame, coding: Coding) -> None:
        width, height, _, first, aspect = self._first
        self.is_uniform = False
        if (coding.space.curve, coding.space.matrix) != (first.space.curve, first.space.matrix):
            time = (frame.time or 0.0) - self.origin
            raise FileError(
                self.path,
                f"changes from {first.space.name} to {coding.space.name} at {time:.3f} s; "
                "take each part by itself, with --start and --duration",
            )
        if (frame.width, frame.height) != (width, height):
            self.losses.add("the frame size changes midway: all frames get the size of the first")
        elif (fraction(self.decoder.sample_aspect_ratio) or 1) != aspect:
            self.losses.add("the shape of the picture changes midway: all frames get that of the first")
        if coding.bits > first.bits:
            self.losses.add(f"the depth changes midway: all frames get the {first.bits} bits of the first")

    def _within_edit(self, stream: Stream, time: int | None, duration: int) -> int:
        """An edit list can end in the middle of a frame."""
        if time is None or not stream.duration or self.demuxer != "mov":
            return duration
        left = (stream.start_time or 0) + stream.duration - time
        return left if 0 < left < duration else duration

    def _promised_seconds(self) -> float:
        """The length in the header, for the containers that state one and that have no full index."""
        if self.demuxer == "avi":
            return float(self.stream.frames * self.time_base)
        stated = self.demuxer == "matroska" and self.stream.duration is None
        return (self.container.duration or 0) / av.time_base if stated else 0.0

    def _refuse_short_file(self) -> None:
        if len(entries := self.stream.index_entries):
            last = entries[len(entries) - 1]
            if last is not None and last.pos + last.size > (self.container.size or math.inf):
                raise FileError(self.path, "is cut short: its index lists frames past the end of the file")

    def _refuse_too_long(self, count: int) -> None:
        if count > MAX_FRAMES:
            raise FileError(self.path, f"has more frames than the limit of {MAX_FRAMES:,}")

    def _damaged(self, cause: str) -> FileError:
        return FileError(self.path, f"is damaged or cut short after {self.count} frames: {cause}")


@contextmanager
def open_video(path: Path, span: Span = WHOLE) -> Iterator[Video]:
    try:
        container = av.open(f"file:{path}", "r", options=_OPTIONS, **ANY_TEXT)
    except OSError as error:
        raise FileError(path, error.strerror or "cannot be read") from error
    except av.FFmpegError as error:
        raise FileError(path, "is not a video, or is damaged or cut short") from error
    with container:
        yield Video(path, container, span, Movie.of(path) if demuxer_of(container) == "mov" else None)


@contextmanager
def open_trial(content: bytes, demuxer: str) -> Iterator[Video]:
    """A file of our own making, in memory."""
    with av.open(io.BytesIO(content), "r", demuxer, options={"export_xmp": "1"}, **ANY_TEXT) as container:
        yield Video(Path("trial"), container)


def read_planes(path: Path, max_side: int | None = None, span: Span = WHOLE) -> Generator[Planes, None, None]:
    with open_video(path, span) as video:
        video.hurry(max_side)
        for frame in video.frames():
            yield video.shown(frame, max_side)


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
    return max(
        readable,
        key=lambda s: (
            bool(s.disposition & Disposition.default),
            s.codec_context.width * s.codec_context.height,
        ),
    )


def _decoder(stream: VideoStream) -> VideoCodecContext:
    decoder = stored = stream.codec_context
    tags = {key.lower(): value for key, value in stream.metadata.items()}
    if tags.get("alpha_mode") == "1" and codec_of(stream) in _ALPHA_DECODERS:
        decoder = cast(VideoCodecContext, av.CodecContext.create(_ALPHA_DECODERS[codec_of(stream)], "r"))
        for name in ("width", "height", "colorspace", "color_range", "color_primaries", "color_trc"):
            setattr(decoder, name, getattr(stored, name))
    decoder.thread_type = "AUTO"
    decoder.options = {"max_pixels": str(MAX_FRAME_PIXELS)}
    return decoder
