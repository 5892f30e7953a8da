"""Where each value lies in a TIFF structure, which EXIF and the multi-picture index also are.

Pillow gives values, but neither their places nor, for a tag of an unexpected type, all their bytes.
"""

import struct
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from mmap import mmap
from typing import NamedTuple

_TYPE_SIZES = dict(enumerate((1, 1, 2, 4, 8, 1, 1, 2, 4, 8, 4, 8, 4, 0, 0, 8, 8, 8), 1))
_INTEGERS = {1: "B", 3: "H", 4: "I", 8: "h", 9: "i", 16: "Q"}
_MOST_DIRECTORIES, _MOST_FIELDS = 64, 4096


class Field(NamedTuple):
    kind: int
    position: int
    size: int


@dataclass(frozen=True)
class Directory:
    """`order` is "<" or ">". `link` is where the next directory's position is stored."""

    data: bytes | mmap
    order: str
    fields: dict[int, Field]
    link: int

    def raw(self, tag: int) -> bytes | None:
        field = self.fields.get(tag)
        return self.data[field.position : field.position + field.size] if field else None

    def number(self, tag: int, default: int = 0) -> int:
        """The first value of a tag of integers."""
        field = self.fields.get(tag)
        if field is None or field.kind not in _INTEGERS:
            return default
        return int(struct.unpack_from(self.order + _INTEGERS[field.kind], self.data, field.position)[0])


def directories(data: bytes | mmap) -> Iterator[Directory]:
    """The chain of directories, as far as it is whole."""
    order, big = "<" if data[:2] == b"II" else ">", b"+" in data[2:4]
    count_type, offset_type, width = ("Q", "Q", 8) if big else ("H", "I", 4)
    link, seen = width, {0}
    with suppress(struct.error, OverflowError):
        while len(seen) <= _MOST_DIRECTORIES:
            (start,) = struct.unpack_from(order + offset_type, data, link)
            if start in seen:
                return
            seen.add(start)
            (count,) = struct.unpack_from(order + count_type, data, start)
            fields, link = {}, start + struct.calcsize(count_type)
            for _ in range(min(count, _MOST_FIELDS, (len(data) - link) // (4 + 2 * width))):
                tag, kind, length, offset = struct.unpack_from(f"{order}HH2{offset_type}", data, link)
                size = length * _TYPE_SIZES.get(kind, 0)
                position = link + 4 + width if size <= width else offset
                if size and position + size <= len(data):
                    fields[tag] = Field(kind, position, size)
                link += 4 + 2 * width
            yield Directory(data, order, fields, link)
