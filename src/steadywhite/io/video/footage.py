"""All that a writer must know about the frames that it will be given."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import Any, Self, cast

from av import Packet, VideoFrame
from av.filter import Graph

from steadywhite.color.spaces import ColorSpace
from steadywhite.io.video.camera_tags import camcorder_message
from steadywhite.io.video.coding import coding_of
from steadywhite.io.video.containers import codec_of
from steadywhite.io.video.matroska import Crop
from steadywhite.io.video.planes import has_alpha
from steadywhite.io.video.reader import Video, open_video
from steadywhite.io.video.side_data import turn_of
from steadywhite.pixels.planes import DisplayMatrix

PROGRESSIVE = 1
# Enough for any decoder to give a frame, even after a run of hidden ones.
_FIRST_PACKETS = 40


@dataclass(frozen=True)
class Footage:
    """`first` is one of the frames. The codec, its profile and the stored layout are kept where they can be.

    Attributes:
        start: The time of the first frame, in seconds.
        aspect: The width of a pixel over its height.
        filters: What has been done to `first`, and is still to be done to each frame.
    """

    first: VideoFrame
    space: ColorSpace
    rate: Fraction
    time_base: Fraction
    codec: str
    layout: str
    profile: str = ""
    start: Fraction = Fraction(0)
    aspect: Fraction = Fraction(1)
    display_matrix: DisplayMatrix = None
    crop: Crop = field(default_factory=Crop)
    field_order: int = PROGRESSIVE
    chroma_location: str | None = None
    is_dolby_vision_8: bool = False
    camcorder_message: bytes = b""
    filters: tuple[tuple[str, str], ...] = ()

    @classmethod
    def of(cls, video: Video) -> Self:
        """It reads the file apart, and leaves `video` unread."""
        with open_video(video.path, video.span) as probe:
            probe.decoder.thread_type = "SLICE"
            first, stored = next(probe.frames()), probe.stream.codec_context
            assert first.pts is not None
            is_avchd = probe.demuxer == "mpegts" and codec_of(probe.stream) == "h264"
            return cls(
                first,
                probe.coding.space,
                probe.rate,
                probe.time_base,
                codec_of(probe.stream),
                probe.decoder.pix_fmt or first.format.name,
                stored.profile or "",
                first.pts * probe.time_base,
                probe.aspect,
                probe.display_matrix,
                probe.crop,
                stored.field_order if first.interlaced_frame else PROGRESSIVE,
                probe.header.chroma_location,
                probe.header.is_dolby_vision_8,
                camcorder_message(b"".join(map(bytes, first_packets(video)))) if is_avchd else b"",
            )

    @property
    def bits(self) -> int:
        return coding_of(self.first).bits

    @property
    def has_alpha(self) -> bool:
        return has_alpha(self.first.format)

    @property
    def display_aspect(self) -> Fraction:
        """The shown width over the height, before any turn."""
        left, top, right, bottom = self.crop
        return self.aspect * Fraction(self.first.width - left - right, self.first.height - top - bottom)

    def cropped(self) -> Self:
        """With the hidden edges cut off."""
        if not any(self.crop):
            return self
        left, top, right, bottom = self.crop
        box = f"iw-{left + right}:ih-{top + bottom}:{left}:{top}:exact=1"
        return replace(self._filtered([("crop", box)]), crop=Crop())

    def upright(self) -> Self:
        """As it is shown: cropped, and with the pixels themselves turned."""
        swapped, down, across = turn_of(self.display_matrix)
        turns = [("transpose", "cclock_flip")] * swapped + [("vflip", "")] * down + [("hflip", "")] * across
        if not turns:
            return replace(self.cropped(), display_matrix=None)
        # A vertical flip only points at the last row, and a copy puts the rows in order again.
        turned = self.cropped()._filtered([*turns, ("copy", ""), ("sidedata", "delete:DISPLAYMATRIX")])
        return replace(turned, display_matrix=None, aspect=1 / self.aspect if swapped else self.aspect)

    def filterer(self) -> Callable[[VideoFrame], VideoFrame]:
        """What applies `filters` to one frame after another."""
        graph: Graph | None = None

        def filtered(frame: VideoFrame) -> VideoFrame:
            nonlocal graph
            if not self.filters:
                return frame
            # Without the tag, players would assume a matrix by the new size.
            frame.colorspace = coding_of(frame).matrix
            graph = graph or _graph(frame, self.filters)
            graph.push(frame)
            return cast(VideoFrame, graph.pull())

        return filtered

    def _filtered(self, filters: list[tuple[str, str]]) -> Self:
        first = replace(self, filters=tuple(filters)).filterer()(self.first)
        return replace(self, first=first, filters=(*self.filters, *filters))


def first_packets(video: Video) -> "list[Packet[Any]]":
    """Of the main stream, from its first keyframe. It reads the file apart."""
    packets: list[Packet[Any]] = []
    with open_video(video.path) as probe:
        wanted = _FIRST_PACKETS if probe.stream.codec_context.has_b_frames else 2
        for packet in probe.packets():
            if packet.stream is probe.stream and packet.size and (packets or packet.is_keyframe):
                packets.append(packet)
                if len(packets) == wanted:
                    break
    return packets


def _graph(frame: VideoFrame, filters: tuple[tuple[str, str], ...]) -> Graph:
    graph = Graph()
    source = graph.add(
        "buffer",
        video_size=f"{frame.width}x{frame.height}",
        pix_fmt=frame.format.name,
        time_base=str(frame.time_base.numerator) + f"/{frame.time_base.denominator}"
        if frame.time_base
        else "1",
        colorspace=str(frame.colorspace),
        range=str(frame.color_range),
    )
    steps = [graph.add(name, arguments or None) for name, arguments in filters]
    graph.link_nodes(source, *steps, graph.add("buffersink")).configure()
    return graph
