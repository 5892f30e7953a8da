"""EXIF blocks. They are carried as bytes wherever possible, as rewriting one breaks its maker note."""

import re
import struct
import threading
import warnings
from collections.abc import Container, Iterator
from contextlib import contextmanager
from typing import IO, Any

from PIL import Image
from PIL.ExifTags import IFD, Base

from steadywhite.io.metadata.directories import directories

MARKER = b"Exif\0\0"
DESCRIPTIVE_TAGS = frozenset(
    (
        *(Base.Make, Base.Model, Base.Software, Base.DateTime, Base.Orientation, Base.Rating),
        *(Base.DocumentName, Base.ImageDescription, Base.Artist, Base.Copyright, Base.HostComputer),
        *(Base.XPTitle, Base.XPComment, Base.XPAuthor, Base.XPKeywords, Base.XPSubject),
        *(IFD.Exif, IFD.GPSInfo),
    )
)
_XMP_ORIENTATION = re.compile(rb"""(tiff:Orientation(?:=["']|>))[2-8]""")

# The filters are the process's own, and two threads would restore each other's.
_WARNING_FILTERS = threading.RLock()

Tags = dict[int, Any]


@contextmanager
def _quietly() -> Iterator[None]:
    # Pillow warns of each odd tag, and cameras write many.
    with _WARNING_FILTERS, warnings.catch_warnings():
        warnings.filterwarnings("ignore", module=r"PIL\.")
        yield


def read_tags(source: bytes | IO[bytes] | None) -> Tags:
    """The first directory of an EXIF block or a TIFF file, with the EXIF and GPS directories as dicts."""
    exif = Image.Exif()
    try:
        with _quietly():
            if source is None or isinstance(source, bytes):
                exif.load(source or b"")
            else:
                exif.load_from_fp(source)
            tags: Tags = dict(exif)
            tags |= {key: dict(exif.get_ifd(key)) for key in (IFD.Exif, IFD.GPSInfo) if key in tags}
            if IFD.Interop in tags.get(IFD.Exif, ()):
                tags[IFD.Exif][IFD.Interop] = dict(exif.get_ifd(IFD.Interop))
    except (SyntaxError, ValueError, TypeError, KeyError, OSError, struct.error):
        return {}
    return tags


def block_of(tags: Tags, keep: Container[int] = DESCRIPTIVE_TAGS) -> bytes | None:
    exif = Image.Exif()
    exif.update(writable({key: value for key, value in tags.items() if key in keep}))
    with _quietly():
        return exif.tobytes().removeprefix(MARKER) if len(exif) else None


def writable(tags: Tags, group: int | None = None, types: dict[int, int] | None = None) -> Tags:
    """The tags without those whose value does not suit their type, which would fail the whole block."""
    from PIL.TiffImagePlugin import ImageFileDirectory_v2

    kept: Tags = {}
    for key, value in tags.items():
        directory = ImageFileDirectory_v2(group=group)
        directory.tagtype.update(types or {})
        try:
            with _quietly():
                directory[key] = checked = writable(value, key) if isinstance(value, dict) else value
                directory.tobytes()
        except (TypeError, ValueError, OverflowError, ZeroDivisionError, struct.error):
            continue
        if checked != {}:
            kept[key] = checked
    return kept


def orientation_of(block: bytes | None) -> int:
    first = next(directories(block or b""), None)
    return first.number(Base.Orientation, 1) if first else 1


def marked_upright(block: bytes | None, xmp: bytes | None) -> tuple[bytes | None, bytes | None]:
    """EXIF and XMP for pixels that have been turned upright."""
    if block and (first := next(directories(block), None)) and first.number(Base.Orientation, 1) != 1:
        field = first.fields[Base.Orientation]
        one = (1).to_bytes(field.size, "little" if first.order == "<" else "big")
        block = block[: field.position] + one + block[field.position + field.size :]
    return block, xmp and _XMP_ORIENTATION.sub(rb"\g<1>1", xmp)


def from_box(body: bytes) -> bytes:
    """The block in a HEIF item or a JPEG XL box, which starts with the distance to it."""
    return body[4 + int.from_bytes(body[:4]) :].removeprefix(MARKER)
