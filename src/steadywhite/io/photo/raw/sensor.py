"""A RAW file's sensor values: unpacked and demosaiced by LibRaw, with the DNG steps that it leaves out."""

import io
import os
import re
import struct
import threading
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

import numpy as np
import rawpy
from PIL.ExifTags import Base

from steadywhite.arrays import Array, Floats
from steadywhite.errors import FileError
from steadywhite.io.formats import check_size
from steadywhite.io.photo.raster import upright
from steadywhite.io.photo.raw.clipping import find_ceilings
from steadywhite.io.photo.raw.dng import Dng
from steadywhite.io.photo.raw.opcodes import (
    MAP_POLYNOMIAL,
    TOP,
    TRIM_BOUNDS,
    Opcode,
    Stage,
    apply_opcodes,
    read_opcodes,
)
from steadywhite.pixels.encoding import row_chunks

_COMPLAINT = re.compile(
    rb"(?:unknown file: )?(Unexpected end of file|data corrupted.*|Premature end.*|Corrupt JPEG.*)\s*"
)
_STANDARD_ERROR = threading.Lock()
# EXIF's orientation for each of LibRaw's.
_ORIENTATIONS = (1, 2, 4, 3, 5, 8, 6, 7)
_JPEG_XL = 52546
_OPCODE_LISTS = (Base.OpcodeList1, Base.OpcodeList2, Base.OpcodeList3)


class Sensor:
    """`libraw` is the open file. Read its colour data before any pixels, as processing changes them."""

    def __init__(self, path: Path, content: bytes) -> None:
        # rawpy lets go of these bytes once it has unpacked them, but reads the preview from them later.
        self._content = content
        self.dng = Dng.read(content)
        if self.dng is not None and self.dng.tags.get(Base.Compression) == _JPEG_XL:
            raise FileError(
                path, "is compressed with JPEG XL, which LibRaw cannot read; convert it to a DNG 1.6"
            )
        self.libraw = raw = rawpy.RawPy()
        raw.open_buffer(io.BytesIO(content))
        self._sizes = sizes = raw.sizes
        stretch = max(sizes.pixel_aspect, 1 / sizes.pixel_aspect)
        check_size(path, round(sizes.raw_width * stretch), sizes.raw_height)
        _unpack(raw)
        self.colors: int = raw.num_colors
        self._levels: dict[str, Any] = {}
        self._opcodes: list[list[Opcode]] = [[], [], []]
        # The part to keep: top, left, bottom and right, in the pixels of the area that LibRaw shows.
        self._crop = np.array([0.0, 0, sizes.height, sizes.width])
        if self.dng is None:
            self._take_stated_white()
        else:
            self._prepare(self.dng)

    def first_look(self, as_shot: Floats) -> tuple[Array, Floats]:
        """The unbalanced pixels at half size, and the share of the range at which each colour clips."""
        ones = np.ones(self.colors)
        # Clipping is seen before shading maps hide it.
        pixels = self._processed(ones, half_size=True)
        ceilings = find_ceilings(pixels[self._kept(*pixels.shape[:2])], as_shot)
        if self.dng is not None and self._opcodes[1]:
            active = self._active(self.dng)
            apply_opcodes(self._opcodes[1], _stage(active))
            pixels = self._processed(ones, half_size=True)
        return self._finished(pixels, ones), ceilings

    def balanced(self, gains: Floats) -> Array:
        """Upright H x W x colours uint16 at full size. The least gain is 1, and values clip at the top."""
        return self._finished(self._processed(gains, half_size=False), gains)

    def built_in_matrix(self) -> Floats:
        """From balanced RGB to linear sRGB. LibRaw knows it for some old cameras, but only uses it."""
        before, after = (
            self._processed(np.ones(3), half_size=True, space=space)[::4, ::4].reshape(-1, 3).astype(float)
            for space in (rawpy.ColorSpace.raw, rawpy.ColorSpace.sRGB)
        )
        whole = ((after > 0) & (after < TOP)).all(axis=1)
        change = np.linalg.lstsq(before[whole], (after - before)[whole], rcond=1e-3)[0].T
        return np.asarray(np.eye(3) + change - change.mean(axis=1, keepdims=True))

    @property
    def size(self) -> tuple[int, int]:
        """The height and width of `balanced`."""
        sizes = self._sizes
        aspect = sizes.pixel_aspect
        rows, columns = self._kept(
            int(sizes.height / min(aspect, 1) + 0.5), int(sizes.width * max(aspect, 1) + 0.5)
        )
        height, width = rows.stop - rows.start, columns.stop - columns.start
        return (width, height) if sizes.flip & 4 else (height, width)

    def _processed(self, gains: Floats, *, half_size: bool, space: Any = rawpy.ColorSpace.raw) -> Array:
        # Exposure is fixed by the white level alone, so that frames of one series match.
        fixed = {"no_auto_bright": True, "adjust_maximum_thr": 0, "output_bps": 16, "gamma": (1, 1)}
        four = [*gains.tolist(), *[gains[min(1, len(gains) - 1)]] * 3][:4]
        options = {"output_color": space, "user_flip": 0, "user_wb": four}
        return np.asarray(self.libraw.postprocess(half_size=half_size, **fixed, **options, **self._levels))

    def _finished(self, pixels: Array, gains: Floats) -> Array:
        sizes, (height, width) = self._sizes, pixels.shape[:2]
        if self.dng is not None and self._opcodes[2]:
            top, left, bottom, right = self.dng.active_area
            ys = (np.arange(height) + 0.5) * sizes.height / height - 0.5 + sizes.top_margin - top
            xs = (np.arange(width) + 0.5) * sizes.width / width - 0.5 + sizes.left_margin - left
            apply_opcodes(self._opcodes[2], Stage(pixels, (bottom - top, right - left), ys, xs, gains=gains))
        return upright(pixels[self._kept(height, width)], _ORIENTATIONS[sizes.flip & 7])

    def _kept(self, height: int, width: int) -> tuple[slice, slice]:
        scale = np.tile([height / self._sizes.height, width / self._sizes.width], 2)
        top, left, bottom, right = np.floor(self._crop * scale + 0.5).astype(int).tolist()
        return slice(top, bottom), slice(left, right)

    def _take_stated_white(self) -> None:
        """Some cameras record a white level below the one that LibRaw knows for their model."""
        raw = self.libraw
        stated = raw.camera_white_level_per_channel or ()
        if lower := [level for level in stated if raw.white_level / 2 < level < raw.white_level]:
            # LibRaw takes a white level from which black has been removed.
            self._levels = {"user_sat": min(lower) - max(raw.black_level_per_channel)}

    def _prepare(self, dng: Dng) -> None:
        self._opcodes = lists = [read_opcodes(dng.tags.get(tag)) for tag in _OPCODE_LISTS]
        if dng.is_lossy:
            # LibRaw applies these as it decodes.
            lists[1] = [opcode for opcode in lists[1] if opcode.number != MAP_POLYNOMIAL]
        if lists[0]:
            apply_opcodes(lists[0], _stage(np.atleast_3d(self.libraw.raw_image), unit=1))
        self._spread_levels(dng)
        trims = [op.parameters for op in (*lists[1], *lists[2]) if op.number == TRIM_BOUNDS]
        crop, sizes = dng.default_crop, self._sizes
        for bounds in (struct.unpack_from(">4i", parameters) for parameters in trims):
            crop = np.clip(crop, np.tile(bounds[:2], 2), np.tile(bounds[2:], 2))
        crop += np.tile(np.subtract(dng.active_area[:2], (sizes.top_margin, sizes.left_margin)), 2)
        crop = np.clip(crop, 0, np.tile(self._crop[2:], 2))
        # A sensor that lies at 45 degrees is turned by LibRaw, and its crop is not in those coordinates.
        if (crop[2:] - crop[:2] >= 4).all() and dng.tags.get(Base.CFALayout, 1) == 1:
            self._crop = crop

    def _active(self, dng: Dng) -> Array:
        top, left, bottom, right = dng.active_area
        return np.atleast_3d(self.libraw.raw_image)[top:bottom, left:right, : self.colors]

    def _spread_levels(self, dng: Dng) -> None:
        """Bring black to 0 and white to the top, if the levels are not uniform or opcodes need it."""
        pixels = self._active(dng)
        height, width, planes = pixels.shape
        if dng.keeps_its_levels:
            repeat = dng.numbers(Base.BlackLevelRepeatDim, (1, 1)).astype(int)
            black = np.resize(dng.numbers(Base.BlackLevel, 0), (*np.clip(repeat, 1, 8), planes))
            white = np.resize(dng.numbers(Base.WhiteLevel, self.libraw.white_level), planes)
        else:
            black = np.full((1, 1, planes), np.mean(self.libraw.black_level_per_channel[: self.colors]))
            white = np.full(planes, self.libraw.white_level)
        by_row = np.resize(dng.numbers(Base.BlackLevelDeltaV, 0), height).astype(np.float32)[:, None, None]
        by_column = np.resize(dng.numbers(Base.BlackLevelDeltaH, 0), width)[:, None]
        if not (self._opcodes[1] or np.ptp(black) or np.ptp(white) or by_row.any() or by_column.any()):
            return
        rows_of_black = (black[:, np.arange(width) % black.shape[1]] + by_column).astype(np.float32)
        span = white - rows_of_black.max(axis=(0, 1)) - by_row.max()
        if not (span > 0).all():
            raise ValueError("its white level is not above its black level")
        scale = (TOP / span).astype(np.float32)
        for rows in row_chunks(0, height, width * planes):
            level = rows_of_black[np.arange(rows.start, rows.stop) % len(black)] + by_row[rows]
            pixels[rows] = np.clip((pixels[rows] - level) * scale + 0.5, 0, TOP)
        self._levels = {"user_black": 0, "user_cblack": [0] * 4, "user_sat": TOP}


def _stage(pixels: Array, unit: float = TOP) -> Stage:
    height, width = pixels.shape[:2]
    return Stage(pixels, (height, width), np.arange(float(height)), np.arange(float(width)), unit)


def _unpack(raw: Any) -> None:
    """LibRaw tells of damage only on standard error, and may go on as if there were none."""
    with _STANDARD_ERROR, TemporaryFile() as heard:
        original = os.dup(2)
        os.dup2(heard.fileno(), 2)
        try:
            raw.unpack()
        finally:
            os.dup2(original, 2)
            os.close(original)
            heard.seek(0)
            said = heard.read()
            complaint = _COMPLAINT.search(said)
            # Whatever else was written meanwhile is another thread's.
            os.write(2, _COMPLAINT.sub(b"", said))
            if complaint:
                raise ValueError(complaint[1].decode(errors="replace"))
