"""The parts of a JPEG file around its coded pixels."""

import re
import struct
from collections.abc import Iterable
from typing import NamedTuple

SIGNATURE = b"\xff\xd8\xff"
APP0, APP1, APP2, APP11, APP13, APP14, COMMENT = 0xE0, 0xE1, 0xE2, 0xEB, 0xED, 0xEE, 0xFE
LARGEST_BODY = 65533
_END = 0xD9
_FRAMES = set(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}
_MARKER = re.compile(rb"\xff[\xc0-\xcf\xd9-\xfe]")


class Segment(NamedTuple):
    """`position` is that of the body in the file that it came from."""

    marker: int
    body: bytes
    position: int = 0

    def is_a(self, marker: int, name: bytes) -> bool:
        return self.marker == marker and self.body.startswith(name)


class Parts(NamedTuple):
    """`end` is where any trailer starts, and None if the picture has no end."""

    frame: Segment
    metadata: list[Segment]
    end: int | None


def parse(content: bytes) -> Parts:
    frame, metadata, position, end = None, [], 2, None
    while end is None and (found := _MARKER.search(content, position)):
        marker, start = content[found.end() - 1], found.end() + 2
        position = found.end() + max(2, int.from_bytes(content[found.end() : start]))
        if marker == _END:
            end = found.end()
        elif marker in _FRAMES:
            frame = frame or Segment(marker, content[start:position], start)
        elif marker >= APP0:
            metadata.append(Segment(marker, content[start:position], start))
    if frame is None or len(frame.body) < 6:
        raise ValueError("it holds no picture")
    return Parts(frame, metadata, end)


def without_metadata(content: bytes, parts: Parts) -> bytes:
    """Only what bears on the pixels, so that no decoder stumbles over the rest."""
    pieces, taken = [], 0
    for marker, body, position in parts.metadata:
        if marker not in (APP0, APP14):
            pieces.append(content[taken : position - 4])
            taken = position + len(body)
    return b"".join([*pieces, content[taken : parts.end]])


def packed(segments: Iterable[Segment]) -> bytes:
    return b"".join(struct.pack(">BBH", 0xFF, marker, len(body) + 2) + body for marker, body, _ in segments)


def assembled(segments: Iterable[Segment], encoded: bytes) -> bytes:
    """An encoder's output, with these segments in place of its JFIF header."""
    start = 4 + int.from_bytes(encoded[4:6]) if encoded[3] == APP0 else 2
    return b"".join([encoded[:2], packed(segments), memoryview(encoded)[start:]])
