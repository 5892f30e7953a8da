"""The boxes of the ISO base media format, in which HEIC, AVIF and JPEG XL keep their parts."""

from collections.abc import Iterator
from typing import NamedTuple


class Box(NamedTuple):
    """Bytes at the end that form no box come as one with an empty name."""

    name: bytes
    body: bytes

    def __bytes__(self) -> bytes:
        return (len(self.body) + 8).to_bytes(4) + self.name + self.body if self.name else self.body


def boxes(data: bytes) -> Iterator[Box]:
    position = 0
    while position < len(data):
        size, name = int.from_bytes(data[position : position + 4]), data[position + 4 : position + 8]
        head = 16 if size == 1 else 8
        size = (
            int.from_bytes(data[position + 8 : position + 16]) if size == 1 else size or len(data) - position
        )
        if not head <= size <= len(data) - position or not name.strip(b"\0"):
            yield Box(b"", data[position:])
            return
        yield Box(name, data[position + head : position + size])
        position += size


def joined(parts: list[Box]) -> bytes:
    return b"".join(map(bytes, parts))
