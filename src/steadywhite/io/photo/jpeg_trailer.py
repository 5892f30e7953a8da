"""What follows a JPEG's main picture: previews, other views, gain and depth maps, or a video."""

import io
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from PIL.JpegImagePlugin import JpegImageFile

from steadywhite.arrays import Array
from steadywhite.io.metadata.directories import directories
from steadywhite.io.photo.jpeg_segments import APP2, SIGNATURE, Parts
from steadywhite.io.photo.raster import GAIN_MAP, present

INDEX = b"MPF\0"
_ENTRIES = 0xB002
# The classes of CIPA DC-007 that show the scene: large thumbnails, and frames such as a stereo pair.
_VIEWS = (1, 2)
_GAIN_MAPS = (b"hdrgm:", b"HDRGainMap", b"urn:iso:std:iso:ts:21496")
_OTHER_MAPS = (b"apdi:", b"depthData:", b"GDepth:")
_PADDING = 4096


def _entries(index: bytes) -> tuple[int, Array]:
    """Where they are in the index; and a row for each picture: type, size, offset and dependants."""
    for directory in directories(index):
        if (raw := directory.raw(_ENTRIES)) and len(raw) % 16 == 0:
            rows = np.frombuffer(raw, f"{directory.order}u4").reshape(-1, 4)
            return directory.fields[_ENTRIES].position, rows
    return 0, np.empty((0, 4), np.uint32)


@dataclass(frozen=True)
class Trailer:
    """`pictures` has the class, start and size in `content` of each that the multi-picture index lists."""

    content: bytes = b""
    pictures: tuple[tuple[int, int, int], ...] = ()

    @classmethod
    def of(cls, file: bytes, parts: Parts) -> Self:
        end = parts.end or len(file)
        index = next((segment for segment in parts.metadata if segment.is_a(APP2, INDEX)), None)
        if index is None:
            return cls(file[end:])
        rows, base = _entries(index.body[len(INDEX) :])[1][1:].tolist(), index.position + len(INDEX) - end
        return cls(file[end:], tuple((kind >> 16 & 0xFF, base + at, size) for kind, size, at, _ in rows))

    @property
    def extras(self) -> tuple[str, ...]:
        has_gain_map = any(word in self.content for word in _GAIN_MAPS)
        others = len(self.pictures) > has_gain_map or self.has_unlisted
        return present({GAIN_MAP: has_gain_map, "attached pictures or video": others})

    @property
    def has_unlisted(self) -> bool:
        """Whether it holds more than the index lists, such as a motion photo's video."""
        listed = sum(size for _, _, size in self.pictures)
        return len(self.content.rstrip(b"\0\xff")) - listed > _PADDING or b"ftyp" in self.content[listed:]

    def with_views(self, redone: Callable[[bytes], bytes]) -> Self:
        """With `redone` applied to each JPEG that shows the scene."""
        pieces, pictures, taken, shift = [], list(self.pictures), 0, 0
        for number, (kind, start, size) in sorted(enumerate(self.pictures), key=lambda entry: entry[1][1]):
            picture = self.content[start : start + size]
            pictures[number] = kind, start + shift, size
            if start >= taken and picture.startswith(SIGNATURE) and _is_view(kind, picture):
                fresh = redone(picture)
                pieces += [self.content[taken:start], fresh]
                pictures[number] = kind, start + shift, len(fresh)
                taken, shift = start + size, shift + len(fresh) - size
        return replace(self, content=b"".join([*pieces, self.content[taken:]]), pictures=tuple(pictures))

    def after(self, main: bytes, index: bytes, position: int) -> bytes:
        """The whole file, with the offsets mended in the index, whose body is at `position` in `main`."""
        base = position + len(INDEX)
        start, rows = _entries(index[len(INDEX) :])
        rows = rows.copy()
        rows[:1, 1] = len(main)
        for row, (_, at, size) in zip(rows[1:], self.pictures, strict=True):
            row[1:3] = size, (len(main) + at - base) % 2**32 if row[2] else 0
        return b"".join(
            [main[: base + start], rows.tobytes(), main[base + start + rows.nbytes :], self.content]
        )


def _is_view(kind: int, picture: bytes) -> bool:
    """A picture of no stated class is one too, if it has colours and does not call itself a map."""
    if kind or any(word in picture for word in (*_GAIN_MAPS, *_OTHER_MAPS)):
        return kind in _VIEWS
    try:
        image = JpegImageFile(io.BytesIO(picture))
        image.draft("RGB", (1, 1))
        return bool(np.ptp(np.array(image.convert("RGB")), axis=2).mean() > 1)
    except (ValueError, SyntaxError, OSError):
        return False
