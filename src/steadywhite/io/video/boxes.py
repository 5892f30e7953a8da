"""The boxes that MP4, MOV and 3GP files are made of."""

import io
from collections.abc import Callable, Iterable, Iterator
from typing import BinaryIO, NamedTuple


class Box(NamedTuple):
    kind: bytes
    content: bytes


class Place(NamedTuple):
    """Where a box starts in a file, where its content does, and where it ends."""

    kind: bytes
    start: int
    inside: int
    end: int


def places(file: BinaryIO) -> Iterator[Place]:
    """Of the outermost boxes, up to the first that is not whole."""
    start, length = 0, file.seek(0, io.SEEK_END)
    while start + 8 <= length:
        file.seek(start)
        header = file.read(16)
        size, inside = int.from_bytes(header[:4]), start + 8
        if size == 1:
            size, inside = int.from_bytes(header[8:]), start + 16
        end = start + size if size else length
        if not inside <= end <= length or not any(header[4:8]):
            return
        yield Place(header[4:8], start, inside, end)
        start = end


def children(content: bytes) -> list[Box]:
    return [Box(place.kind, content[place.inside : place.end]) for place in places(io.BytesIO(content))]


def joined(boxes: Iterable[Box]) -> bytes:
    return b"".join((len(box.content) + 8).to_bytes(4) + box.kind + box.content for box in boxes)


def found(content: bytes, path: str) -> bytes:
    """The content of the first box on a path such as "mdia/hdlr". Empty if there is none."""
    for kind in path.encode().split(b"/"):
        content = next((box.content for box in children(content) if box.kind == kind), b"")
    return content


def edited(content: bytes, path: str, edit: Callable[[bytes], bytes]) -> bytes:
    """With `edit` applied to the content of each box on the path."""
    if not path:
        return edit(content)
    kind, _, rest = path.partition("/")
    return joined(
        Box(box.kind, edited(box.content, rest, edit)) if box.kind == kind.encode() else box
        for box in children(content)
    )
