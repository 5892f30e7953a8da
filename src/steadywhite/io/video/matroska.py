"""What a Matroska header says of a video track, and PyAV can neither read nor set.

To read it, from any container, the track's header is written as Matroska in memory. To set it, the track's
name is written with padding, and the finished header is rewritten in place, where the padding was.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple, Self

from av import VideoStream

from steadywhite.io.video.containers import container_for
from steadywhite.io.video.muxer_probe import trial_file

_SEGMENT, _TRACKS, _ENTRY, _NAME, _VIDEO, _VOID = 0x18538067, 0x1654AE6B, 0xAE, 0x536E, 0xE0, 0xEC
_WIDTH, _HEIGHT, _UNIT = 0x54B0, 0x54BA, 0x54B2
_COLOR, _SITING = 0x55B0, (0x55B7, 0x55B8)
_CROP = (0x54CC, 0x54BB, 0x54DD, 0x54AA)
_STEREO, _PROJECTION, _PROJECTION_TYPE = 0x53B8, 0x7670, 0x7671
_LOCATIONS = {(1, 2): "left", (2, 2): "center", (1, 1): "topleft", (2, 1): "top"}
_MARK, _LONGEST_HEADER = "\x7f", 1 << 24


class Crop(NamedTuple):
    """The pixels that a player hides at each edge of the stored frame."""

    left: int = 0
    top: int = 0
    right: int = 0
    bottom: int = 0


@dataclass(frozen=True)
class TrackHeader:
    """`video` holds the elements of the track's Video element, by their identifiers."""

    video: dict[int, bytes]
    is_dolby_vision_8: bool = False

    @classmethod
    def of(cls, stream: VideoStream) -> Self:
        file = trial_file(
            container_for(Path("a.mkv")), lambda trial: trial.add_stream_from_template(stream, opaque=True)
        )
        if file is None:
            return cls({})
        entry = _elements(file[slice(*_tracks(file))])[_ENTRY]
        return cls(_elements(_elements(entry)[_VIDEO]), b"dvvC" in entry)

    @property
    def crop(self) -> Crop:
        return Crop(*(int.from_bytes(self.video.get(kind, b"")) for kind in _CROP))

    @property
    def chroma_location(self) -> str | None:
        color = _elements(self.video.get(_COLOR, b""))
        across, down = (int.from_bytes(color.get(kind, b"")) for kind in _SITING)
        return _LOCATIONS.get((across, down))

    def additions(self, display_aspect: Fraction | None) -> "Additions":
        """`display_aspect` is given where pixels are not square: VP9, AV1 and FFV1 cannot say so."""
        elements = {kind: self.video[kind] for kind in (*_CROP, _STEREO) if kind in self.video}
        # A projection of no type only states a rotation, which the muxer writes.
        if any(_elements(self.video.get(_PROJECTION, b"")).get(_PROJECTION_TYPE, b"")):
            elements[_PROJECTION] = self.video[_PROJECTION]
        if display_aspect:
            width, height = display_aspect.limit_denominator(1 << 16).as_integer_ratio()
            elements |= {_WIDTH: width.to_bytes(4), _HEIGHT: height.to_bytes(4), _UNIT: b"\x03"}
        return Additions(elements)


@dataclass(frozen=True)
class Additions:
    """Elements for the Video element of the track whose name ends in `padding`."""

    elements: dict[int, bytes]

    @property
    def padding(self) -> str:
        return _MARK * (len(_joined(self.elements)) + 128) if self.elements else ""

    @property
    def side_data(self) -> set[str]:
        """The kinds that they carry."""
        return {
            name
            for kind, name in ((_STEREO, "STEREO3D"), (_PROJECTION, "SPHERICAL"))
            if kind in self.elements
        }

    def write_into(self, path: Path) -> None:
        if not self.elements:
            return
        with path.open("rb+") as file:
            head = file.read(_LONGEST_HEADER)
            for kind, start, end in _children(head, *_tracks(head)):
                if kind == _ENTRY and self.padding.encode() in head[start:end]:
                    entry = b"".join(self._amended(head[start:end]))
                    room = end - start - len(entry) - len(_joined({_VOID: b""}))
                    file.seek(start)
                    file.write(entry + _joined({_VOID: bytes(room)}))

    def _amended(self, entry: bytes) -> Iterator[bytes]:
        previous = 0
        for kind, start, end in _children(entry, 0, len(entry)):
            if kind == _NAME:
                name = entry[start:end].removesuffix(self.padding.encode())
                yield _joined({_NAME: name}) if name else b""
            elif kind == _VIDEO:
                yield _joined({_VIDEO: _joined(_elements(entry[start:end]) | self.elements)})
            else:
                yield entry[previous:end]
            previous = end


def _tracks(head: bytes) -> tuple[int, int]:
    span = 0, len(head)
    for parent in (_SEGMENT, _TRACKS):
        span = next((start, end) for kind, start, end in _children(head, *span) if kind == parent)
    return span


def _children(data: bytes, at: int, stop: int) -> Iterator[tuple[int, int, int]]:
    """The identifier of each element, and where its content starts and ends."""
    while at < stop:
        size_at = at + 9 - data[at].bit_length()
        length = 9 - data[size_at].bit_length()
        start = size_at + length
        end = start + int.from_bytes(data[size_at:start]) - (1 << 7 * length)
        yield int.from_bytes(data[at:size_at]), start, end
        at = end


def _elements(data: bytes) -> dict[int, bytes]:
    return {kind: data[start:end] for kind, start, end in _children(data, 0, len(data))}


def _joined(elements: dict[int, bytes]) -> bytes:
    return b"".join(
        kind.to_bytes((kind.bit_length() + 7) // 8) + (1 << 28 | len(content)).to_bytes(4) + content
        for kind, content in elements.items()
    )
