"""Photoshop's image resources, and the IPTC block that JPEG files keep among them."""

import struct
from collections import defaultdict
from collections.abc import Iterator

_IPTC = 1028
_THUMBNAILS = (1033, 1036)
_PATHS = range(2000, 3000)
# IPTC's datasets of record 2, by their names in XMP.
_IN_XMP = {
    5: "dc:title",
    25: "dc:subject",
    40: "photoshop:Instructions",
    80: "dc:creator",
    85: "photoshop:AuthorsPosition",
    90: "photoshop:City",
    95: "photoshop:State",
    101: "photoshop:Country",
    103: "photoshop:TransmissionReference",
    105: "photoshop:Headline",
    110: "photoshop:Credit",
    115: "photoshop:Source",
    116: "dc:rights",
    120: "dc:description",
    122: "photoshop:CaptionWriter",
}


def _resources(block: bytes) -> Iterator[tuple[int, bytes, bytes]]:
    """The number, the data and the whole of each. What cannot be read comes last, with the number 0."""
    position = 0
    while position + 12 <= len(block) and block[position : position + 4].isalnum():
        start = position + 12 + block[position + 6] // 2 * 2
        size = int.from_bytes(block[start - 4 : start])
        end = start + size + size % 2
        yield (
            int.from_bytes(block[position + 4 : position + 6]),
            block[start : start + size],
            block[position:end],
        )
        position = end
    yield 0, b"", block[position:]


def iptc_in(block: bytes | None) -> bytes | None:
    return next((data for number, data, _ in _resources(block or b"") if number == _IPTC), None)


def has_paths(block: bytes | None) -> bool:
    return any(number in _PATHS for number, _, _ in _resources(block or b""))


def without_thumbnails(block: bytes | None) -> bytes | None:
    return block and b"".join(whole for number, _, whole in _resources(block) if number not in _THUMBNAILS)


def with_iptc(block: bytes | None, iptc: bytes | None) -> bytes | None:
    if not iptc or iptc_in(block) == iptc:
        return block
    others = b"".join(whole for number, _, whole in _resources(block or b"") if number != _IPTC)
    return struct.pack(">4sH2xI", b"8BIM", _IPTC, len(iptc)) + iptc + bytes(len(iptc) % 2) + others


def iptc_as_xmp(iptc: bytes) -> tuple[dict[str, list[str]], bool]:
    """The properties, and whether they hold all of it."""
    properties, whole, position = defaultdict[str, list[str]](list), True, 0
    while position + 5 <= len(iptc) and iptc[position] == 0x1C:
        record, dataset, size = struct.unpack_from(">xBBH", iptc, position)
        value, position = iptc[position + 5 : position + 5 + size], position + 5 + size
        if record == 2 and dataset in _IN_XMP:
            try:
                properties[_IN_XMP[dataset]].append(value.decode())
            except UnicodeDecodeError:
                properties[_IN_XMP[dataset]].append(value.decode("cp1252", "replace"))
        elif record != 1 and dataset:
            whole = False
    return properties, whole
