"""Give a Matroska track its display size, which PyAV has no way to set.

VP9, AV1 and FFV1 carry no pixel aspect of their own. So the track's name is written with padding, and
afterwards the header is rewritten in place, with the display size where the padding was.
"""

from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path

PADDING = "#" * 48
_SEGMENT, _TRACKS, _ENTRY, _NAME, _VIDEO = (
    b"\x18\x53\x80\x67",
    b"\x16\x54\xae\x6b",
    b"\xae",
    b"\x53\x6e",
    b"\xe0",
)
_WIDTH, _HEIGHT, _UNIT, _VOID = b"\x54\xb0", b"\x54\xba", b"\x54\xb2", b"\xec"
_LONGEST_HEADER = 1 << 22


def set_display_size(path: Path, aspect: Fraction) -> None:
    """`aspect` is the displayed width over height of the track whose name ends in `PADDING`."""
    with path.open("rb+") as file:
        head, span = file.read(_LONGEST_HEADER), (0, _LONGEST_HEADER)
        for parent in (_SEGMENT, _TRACKS):
            span = next((start, end) for kind, start, end in _children(head, *span) if kind == parent)
        for kind, start, end in _children(head, *span):
            if kind == _ENTRY and PADDING.encode() in head[start:end]:
                entry = b"".join(_amended(head[start:end], aspect))
                file.seek(start)
                file.write(
                    entry + _element(_VOID, bytes(end - start - len(entry) - len(_element(_VOID, b""))))
                )


def _amended(entry: bytes, aspect: Fraction) -> Iterator[bytes]:
    previous = 0
    for kind, start, end in _children(entry, 0, len(entry)):
        content = entry[start:end]
        if kind == _NAME:
            name = content.removesuffix(PADDING.encode())
            yield _element(_NAME, name) if name else b""
        elif kind == _VIDEO:
            unitless = content.replace(_UNIT + b"\x81\x04", b"")
            width, height = (side.to_bytes(4) for side in aspect.as_integer_ratio())
            size = _element(_WIDTH, width) + _element(_HEIGHT, height) + _element(_UNIT, b"\x03")
            yield _element(_VIDEO, unitless + size)
        else:
            yield entry[previous:end]
        previous = end


def _children(data: bytes, at: int, stop: int) -> Iterator[tuple[bytes, int, int]]:
    """The identifier of each element, and where its content starts and ends."""
    while at < stop:
        size_at = at + 9 - data[at].bit_length()
        length = 9 - data[size_at].bit_length()
        start = size_at + length
        end = start + int.from_bytes(data[size_at:start]) - (1 << 7 * length)
        yield data[at:size_at], start, end
        at = end


def _element(kind: bytes, content: bytes) -> bytes:
    return kind + (1 << 21 | len(content)).to_bytes(3) + content
