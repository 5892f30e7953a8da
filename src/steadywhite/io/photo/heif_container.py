"""The items of a HEIF file (ISO/IEC 23008-12), which an AVIF file also is.

No library replaces one picture of such a file and keeps the rest: gain map, depth map, metadata and video.
"""

import io
import struct
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

from steadywhite.io.photo.boxes import Box, boxes, joined

_REWRITTEN = (b"pitm", b"iinf", b"iloc", b"iprp", b"iref", b"idat")
_VERSION_0 = bytes(4)
_MOST_ITEMS = 20_000


class Property(NamedTuple):
    box: Box
    essential: bool = False


class Reference(NamedTuple):
    kind: bytes
    source: int
    targets: tuple[int, ...]


@dataclass
class Item:
    """`label` is its name and any content type. An `inline` item is stored within the file's header."""

    kind: bytes
    data: bytes = b""
    label: bytes = b"\0"
    hidden: bool = False
    inline: bool = False
    properties: list[Property] = field(default_factory=list)

    def find(self, name: bytes, start: bytes | tuple[bytes, ...] = b"") -> bytes | None:
        """The body of its first such property."""
        return next(
            (box.body for box, _ in self.properties if box.name == name and box.body.startswith(start)), None
        )


class _Reader(io.BytesIO):
    """Of a box that starts with a version and flags."""

    def __init__(self, body: bytes) -> None:
        super().__init__(body)
        self.version, self.flags = self.number(1), self.number(3)

    def number(self, size: int) -> int:
        if len(octets := self.read(size)) < size:
            raise ValueError("its header is cut short")
        return int.from_bytes(octets)

    def short_before(self, version: int) -> int:
        """A number that later versions of the box made longer."""
        return self.number(2 if self.version < version else 4)


@dataclass
class Container:
    """`header` is the other boxes within `meta`, and `trailer` the other boxes beside it."""

    brands: bytes
    primary: int
    items: dict[int, Item]
    references: list[Reference]
    header: list[Box]
    trailer: list[Box]
    unused_bytes: int = 0

    @classmethod
    def parse(cls, content: bytes) -> Self:
        outer = list(boxes(content))
        if b"meta" not in (top := dict(outer)):
            raise ValueError("it holds no still picture")
        inner = list(boxes(top[b"meta"][4:]))
        meta = dict(inner)
        items = _items(meta[b"iinf"])
        _read_data(items, meta[b"iloc"], content, meta.get(b"idat", b""))
        _read_properties(items, meta[b"iprp"])
        stored = sum(len(box.body) for box in outer if box.name == b"mdat")
        return cls(
            top[b"ftyp"],
            _Reader(meta[b"pitm"]).short_before(1),
            items,
            _references(meta.get(b"iref", _VERSION_0)),
            [box for box in inner if box.name not in _REWRITTEN],
            [box for box in outer if box.name not in (b"ftyp", b"meta", b"mdat", b"free", b"skip")],
            stored - sum(len(item.data) for item in items.values() if not item.inline),
        )

    def sources(self, kind: bytes, target: int) -> list[int]:
        """The items that refer to the target in this way."""
        found = (link.source for link in self.references if link.kind == kind and target in link.targets)
        return [number for number in found if number in self.items]

    def with_parts(self, numbers: list[int]) -> set[int]:
        """The items, and all that they are derived from, such as a grid's tiles."""
        found, size = set(numbers), 0
        while size < (size := len(found)):
            parts = (
                link.targets for link in self.references if link.kind == b"dimg" and link.source in found
            )
            found |= {number for targets in parts for number in targets if number in self.items}
        return found

    def without(self, numbers: set[int]) -> Self:
        links = (
            link._replace(targets=tuple(number for number in link.targets if number not in numbers))
            for link in self.references
            if link.source not in numbers
        )
        items = {number: item for number, item in self.items.items() if number not in numbers}
        return replace(self, items=items, references=[link for link in links if link.targets])

    def free_number(self) -> int:
        """Groups of items are numbered from the same range."""
        groups = (group for box in self.header if box.name == b"grpl" for group in boxes(box.body))
        return 1 + max([*self.items, *(int.from_bytes(group.body[4:8]) for group in groups)])

    def __bytes__(self) -> bytes:
        start = len(self._head(0)) + 8
        stored = b"".join(item.data for item in self.items.values() if not item.inline)
        return b"".join([self._head(start), bytes(Box(b"mdat", stored)), joined(self.trailer)])

    def _head(self, data_start: int) -> bytes:
        infos, places, uses, known, ends = [], b"", b"", dict[Box, int](), [data_start, 0]
        for number, item in self.items.items():
            infos += [Box(b"infe", struct.pack(">B2x?H2x4s", 2, item.hidden, number, item.kind) + item.label)]
            places += struct.pack(">HH2xHII", number, item.inline, 1, ends[item.inline], len(item.data))
            ends[item.inline] += len(item.data)
        described = {number: item for number, item in sorted(self.items.items()) if item.properties}
        for number, item in described.items():
            indices = [
                known.setdefault(box, len(known) + 1) | 0x8000 * needed for box, needed in item.properties
            ]
            uses += struct.pack(f">HB{len(indices)}H", number, len(indices), *indices)
        count = len(self.items).to_bytes(2)
        links = [
            Box(kind, struct.pack(f">HH{len(targets)}H", source, len(targets), *targets))
            for kind, source, targets in self.references
        ]
        inline = b"".join(item.data for item in self.items.values() if item.inline)
        properties = [
            Box(b"ipco", joined(list(known))),
            Box(b"ipma", struct.pack(">II", 1, len(described)) + uses),
        ]
        meta = [
            *self.header[:1],
            Box(b"pitm", _VERSION_0 + self.primary.to_bytes(2)),
            Box(b"iloc", b"\1\0\0\0\x44\0" + count + places),
            Box(b"iinf", _VERSION_0 + count + joined(infos)),
            *[Box(b"iref", _VERSION_0 + joined(links))] * bool(links),
            Box(b"iprp", joined(properties)),
            *[Box(b"idat", inline)] * bool(inline),
            *self.header[1:],
        ]
        return joined([Box(b"ftyp", self.brands), Box(b"meta", _VERSION_0 + joined(meta))])


def _items(body: bytes) -> dict[int, Item]:
    reader, items = _Reader(body), {}
    reader.short_before(1)
    for box in boxes(reader.read()):
        info = _Reader(box.body)
        number, _, kind = info.short_before(3), info.number(2), info.read(4)
        items[number] = Item(kind, label=info.read(), hidden=bool(info.flags & 1))
    if len(items) > _MOST_ITEMS:
        raise ValueError(f"it has more than {_MOST_ITEMS} parts")
    return items


def _read_data(items: dict[int, Item], body: bytes, content: bytes, inline: bytes) -> None:
    reader, allowance = _Reader(body), 4 * len(content)
    (offset_size, length_size), (base_size, index_size) = (divmod(reader.number(1), 16) for _ in range(2))
    for _ in range(reader.short_before(2)):
        item = items.get(reader.short_before(2), Item(b""))
        method = reader.number(2) & 15 if reader.version else 0
        if reader.number(2) or method > 1:
            raise ValueError("a part of it is stored elsewhere")
        item.inline, source, base = bool(method), inline if method else content, reader.number(base_size)
        pieces = []
        for _ in range(reader.number(2)):
            reader.number(index_size if reader.version else 0)
            start = base + reader.number(offset_size)
            end = start + (reader.number(length_size) or max(1, len(source) - start))
            # A decoder would fill missing tiles with black.
            if end > len(source) or (allowance := allowance - (end - start)) < 0:
                raise ValueError("the file ends early")
            pieces.append(source[start:end])
        item.data = b"".join(pieces)


def _read_properties(items: dict[int, Item], body: bytes) -> None:
    known, *tables = boxes(body)
    properties = list(boxes(known.body))
    for reader in (_Reader(box.body) for box in tables if box.name == b"ipma"):
        size = 1 + (reader.flags & 1)
        for _ in range(reader.number(4)):
            item = items.get(reader.short_before(1), Item(b""))
            uses = [divmod(reader.number(size), 1 << (8 * size - 1)) for _ in range(reader.number(1))]
            item.properties += [
                Property(properties[index - 1], bool(needed)) for needed, index in uses if index
            ]


def _references(body: bytes) -> list[Reference]:
    references = []
    for box in boxes(body[4:]):
        reader = _Reader(body[:4] + box.body)
        source = reader.short_before(1)
        references += [
            Reference(box.name, source, tuple(reader.short_before(1) for _ in range(reader.number(2))))
        ]
    return references
