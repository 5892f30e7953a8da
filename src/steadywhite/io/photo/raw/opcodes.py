"""A DNG's opcodes: the steps that its maker left to the reader, such as shading maps and lens corrections."""

import struct
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import cv2
import numpy as np
from numpy.polynomial.polynomial import polyval

from steadywhite.arrays import Array, Floats, Mask
from steadywhite.errors import notify
from steadywhite.pixels.encoding import row_chunks

TOP = 65535
TRIM_BOUNDS, MAP_POLYNOMIAL = 6, 8
_OPTIONAL = 1


class Opcode(NamedTuple):
    number: int
    parameters: bytes


@dataclass(frozen=True)
class Stage:
    """The pixels that a list of opcodes works on, in place.

    Attributes:
        pixels: H x W x planes of uint16. They may be reduced or stretched.
        size: The height and width that the opcodes' coordinates refer to.
        ys, xs: The position of each row and column in those coordinates.
        unit: The value that stands for 1 in the opcodes' numbers.
        gains: What each plane has been multiplied by already.
    """

    pixels: Array
    size: tuple[int, int]
    ys: Floats
    xs: Floats
    unit: float = TOP
    gains: Floats = field(default_factory=lambda: np.ones(4))

    def change(
        self, new: Callable[[Floats, Floats, Floats], Floats], plane: int, rows: slice, columns: slice
    ) -> None:
        """`new` takes values, a column of their y and a row of their x. What was clipped stays clipped."""
        part, ys, xs = self.pixels[rows, columns, plane], self.ys[rows], self.xs[columns]
        scale = np.float32(self.unit * self.gains[plane])
        for band in row_chunks(0, len(part) if part.size else 0, max(1, len(xs))):
            changed = np.clip(new(part[band] / scale, ys[band, None], xs) * scale + 0.5, 0, TOP)
            np.copyto(part[band], changed, casting="unsafe", where=part[band] < TOP)

    def radial(self, center: tuple[float, float]) -> tuple[float, float, float]:
        """The x and y of an optical centre, and its distance from the farthest corner."""
        (right, bottom), (x, y) = (self.size[1] - 1, self.size[0] - 1), center
        return x * right, y * bottom, float(np.hypot(max(x, 1 - x) * right, max(y, 1 - y) * bottom))


def read_opcodes(block: bytes | None) -> list[Opcode]:
    """Those of a list that are known. They are big-endian in every file."""
    if not block:
        return []
    opcodes, position = [], 4
    for _ in range(struct.unpack_from(">I", block)[0]):
        number, _, flags, length = struct.unpack_from(">4I", block, position)
        position += 16 + length
        if number in _STEPS:
            opcodes.append(Opcode(number, block[position - length : position]))
        elif not flags & _OPTIONAL:
            notify(f"it asks for a step that is not known (DNG opcode {number}), which was left out")
    return opcodes


def apply_opcodes(opcodes: list[Opcode], stage: Stage) -> None:
    for opcode in opcodes:
        _STEPS[opcode.number](stage, opcode.parameters)


def _area(stage: Stage, parameters: bytes) -> Iterator[tuple[int, slice, slice]]:
    """Each plane that an opcode names, with its rows and columns."""
    top, left, bottom, right, first, planes, row_pitch, column_pitch = struct.unpack_from(">4i4I", parameters)
    if top >= bottom or left >= right:
        top, left, (bottom, right) = 0, 0, stage.size
    top, bottom = np.searchsorted(stage.ys + 0.5, (top, bottom))
    left, right = np.searchsorted(stage.xs + 0.5, (left, right))
    for plane in range(first, min(first + planes, stage.pixels.shape[2])):
        yield plane, slice(top, bottom, row_pitch), slice(left, right, column_pitch)


def _counted(parameters: bytes, kind: str, more: int = 0) -> Array:
    """The list that follows an area."""
    values = np.frombuffer(parameters, kind, struct.unpack_from(">I", parameters, 32)[0] + more, offset=36)
    return values.astype(np.float32)


def _map_table(stage: Stage, parameters: bytes) -> None:
    table = _counted(parameters, ">u2") / stage.unit
    for area in _area(stage, parameters):
        stage.change(lambda v, y, x: table.take(np.rint(v * stage.unit).astype(int), mode="clip"), *area)


def _map_polynomial(stage: Stage, parameters: bytes) -> None:
    coefficients = _counted(parameters, ">f8", more=1)
    for area in _area(stage, parameters):
        stage.change(lambda v, y, x: polyval(v, coefficients), *area)


def _per_line(axis: int, combine: np.ufunc, stage: Stage, parameters: bytes) -> None:
    amounts, layout = _counted(parameters, ">f4"), struct.unpack_from(">4i4I", parameters)
    start, pitch = layout[axis], layout[6 + axis]

    def changed(values: Floats, *positions: Floats) -> Floats:
        lines = np.rint((positions[axis] - start) / pitch).astype(int)
        return np.asarray(combine(values, amounts.take(lines, mode="clip")))

    for area in _area(stage, parameters):
        stage.change(changed, *area)


def _gain_map(stage: Stage, parameters: bytes) -> None:
    height, width, step_y, step_x, top, left, planes = struct.unpack_from(">2I4dI", parameters, 32)
    maps = np.frombuffer(parameters, ">f4", height * width * planes, offset=76).reshape(height, width, planes)

    def between(gains: Floats, positions: Floats, start: float, step: float) -> Floats:
        """Rows of gains at positions from 0 to 1."""
        places = np.clip((positions - start) / (step or 1), 0, len(gains) - 1)
        below, part = places.astype(int), (places % 1).astype(np.float32)[:, None]
        return np.asarray(gains[below] * (1 - part) + gains.take(below + 1, axis=0, mode="clip") * part)

    def gained(wide: Floats, values: Floats, ys: Floats, xs: Floats) -> Floats:
        return values * between(wide, (ys[:, 0] + 0.5) / stage.size[0], top, step_y)

    for index, (plane, rows, columns) in enumerate(_area(stage, parameters)):
        gains = maps[..., min(index, planes - 1)].astype(np.float32)
        wide = between(gains.T, (stage.xs[columns] + 0.5) / stage.size[1], left, step_x).T.copy()
        stage.change(partial(gained, wide), plane, rows, columns)


def _vignette(stage: Stage, parameters: bytes) -> None:
    *terms, center_x, center_y = struct.unpack_from(">7d", parameters)
    x0, y0, radius = stage.radial((center_x, center_y))

    def brightened(values: Floats, ys: Floats, xs: Floats) -> Floats:
        return np.asarray(values * polyval(((xs - x0) ** 2 + (ys - y0) ** 2) / radius**2, [1, *terms]))

    for plane in range(stage.pixels.shape[2]):
        stage.change(brightened, plane, slice(None), slice(None))


def _warp(fisheye: bool, stage: Stage, parameters: bytes) -> None:
    (sets,), count = struct.unpack_from(">I", parameters), 4 if fisheye else 6
    numbers = np.frombuffer(parameters, ">f8", sets * count + 2, offset=4).tolist()
    x0, y0, radius = stage.radial((numbers[-2], numbers[-1]))
    (height, width, planes), ys, xs = stage.pixels.shape, stage.ys, stage.xs
    step_y, step_x = (np.ptp(along) / max(1, len(along) - 1) or 1 for along in (ys, xs))
    dx = ((xs - x0) / radius).astype(np.float32)
    for plane in range(planes):
        terms = np.array(numbers[count * min(plane, sets - 1) :][:count], np.float32)
        source = stage.pixels[..., plane].copy()
        for rows in row_chunks(0, height, width):
            dy = ((ys[rows, None] - y0) / radius).astype(np.float32)
            squared = np.maximum(dx**2 + dy**2, 1e-12)
            if fisheye:
                angle = np.arctan(np.sqrt(squared))
                scale = angle * polyval(angle**2, terms) / np.sqrt(squared)
                x, y = scale * dx, scale * dy
            else:
                scale = polyval(squared, terms[:4])
                x = scale * dx + terms[4] * 2 * dx * dy + terms[5] * (squared + 2 * dx**2)
                y = scale * dy + terms[5] * 2 * dx * dy + terms[4] * (squared + 2 * dy**2)
            map_x = ((x * radius + (x0 - xs[0])) / step_x).astype(np.float32)
            map_y = ((y * radius + (y0 - ys[0])) / step_y).astype(np.float32)
            stage.pixels[rows, :, plane] = cv2.remap(
                source, map_x, map_y, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE
            )


def _bad_constant(stage: Stage, parameters: bytes) -> None:
    _mend(stage.pixels[..., 0], stage.pixels[..., 0] == struct.unpack_from(">I", parameters)[0])


def _bad_list(stage: Stage, parameters: bytes) -> None:
    _, points, boxes = struct.unpack_from(">3I", parameters)
    numbers = np.frombuffer(parameters, ">u4", 2 * points + 4 * boxes, offset=12)
    bad = np.zeros(stage.pixels.shape[:2], bool)
    places = numbers[: 2 * points].reshape(-1, 2)
    bad[tuple(places[(places < bad.shape).all(axis=1)].T)] = True
    for top, left, bottom, right in numbers[2 * points :].reshape(-1, 4):
        bad[top:bottom, left:right] = True
    _mend(stage.pixels[..., 0], bad)


def _mend(mosaic: Array, bad: Mask) -> None:
    """Each bad pixel of a Bayer mosaic becomes the mean of the good ones of its colour around it."""
    ys, xs = np.nonzero(bad)
    total, count = np.zeros(len(ys)), np.zeros(len(ys))
    for down, right in np.ndindex(3, 3):
        y, x = ys + 2 * down - 2, xs + 2 * right - 2
        y, x = np.where((y < 0) | (y >= bad.shape[0]), ys, y), np.where((x < 0) | (x >= bad.shape[1]), xs, x)
        total += mosaic[y, x] * ~bad[y, x]
        count += ~bad[y, x]
    mosaic[ys, xs] = np.where(count, total / np.maximum(count, 1) + 0.5, mosaic[ys, xs])


_STEPS: dict[int, Callable[[Stage, bytes], None]] = {
    1: partial(_warp, False),
    2: partial(_warp, True),
    3: _vignette,
    4: _bad_constant,
    5: _bad_list,
    # It moves no pixel, and is done with the final crop.
    TRIM_BOUNDS: lambda stage, parameters: None,
    7: _map_table,
    MAP_POLYNOMIAL: _map_polynomial,
    9: _gain_map,
    10: partial(_per_line, 0, np.add),
    11: partial(_per_line, 1, np.add),
    12: partial(_per_line, 0, np.multiply),
    13: partial(_per_line, 1, np.multiply),
}
