"""More examples than there are photos: mirror images, crops, coarse copies, single walls, rendered scenes."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from steadywhite.arrays import Array, Floats
from steadywhite.datasets.stage_labels import Label
from steadywhite.geometry.templates import COMMON_STAGES, STAGES, Layout
from steadywhite.geometry.view import SIDE, normalised
from steadywhite.training.synthetic.staged_scenes import render

View = tuple[Array, Label]

_OBLIQUE = tuple(name for name in STAGES if name not in COMMON_STAGES)
# People and landscapes are plentiful, and do not render well.
_RENDERED = (*_OBLIQUE, "box", "corner", "bkgGnd", "none")
_NARROWEST_WALL = 4.0


def variations(light: Floats, label: Label, random: Generator) -> Iterator[View]:
    """Crops of a labelled photo in linear sRGB and of its mirror image; more of them for a rare stage."""
    sides = [(light, label), (light[:, ::-1], label.mirrored())]
    for (pixels, shown), coarse in zip(sides, random.permutation([True, False]), strict=True):
        for _ in range(4 if label.stage in _OBLIQUE else 1):
            left, right, top, bottom = random.uniform(0, 1.2, 4)
            box = left, 10 - right, top, 10 - bottom
            yield _view(pixels, box, coarse, random), shown.cropped(*box)
            coarse = random.random() < 0.3


def single_walls(light: Floats, label: Label, random: Generator) -> Iterator[View]:
    """The oblique stages within a photo: one side of a corner is a slanted wall, of a box a side wall."""
    if label.layout is None or not label.placed or label.layout.stage not in ("box", "corner"):
        return
    for pixels, layout in ((light, label.layout), (light[:, ::-1], label.layout.mirrored())):
        a, b = layout.points
        if not (a >= _NARROWEST_WALL and 3 <= b <= 10):
            continue
        if layout.stage == "box":
            right, whole = min(a + random.uniform(0, 1), 10), Layout("1side-wallLR", (a, b))
            top = random.uniform(0, 1.5)
            box = 0.0, right, top, 10 - random.uniform(0, 1.5)
        elif random.random() < 0.6:
            whole = Layout("gndDiagBkgLR", (b + a / 3, b + (a - 10) / 3))
            box = 0.0, min(a, 10), random.uniform(1.5, 3), 10.0
        else:
            whole, box = Layout("diagBkgLR"), (0.0, min(a, 10), random.uniform(0, 1), b)
        view, part = _view(pixels, box, random.random() < 0.2, random), whole.cropped(*box)
        yield view, replace(label, layout=part)
        yield np.ascontiguousarray(view[:, ::-1]), replace(label, layout=part.mirrored())


def rendered(photos: Sequence[Floats], count: int, random: Generator) -> Iterator[View]:
    for number in range(count):
        scene = render(_RENDERED[number % len(_RENDERED)], photos, SIDE, random)
        view = _view(scene.light, (0, 10, 0, 10), random.random() < 0.2, random)
        yield view, Label(scene.layout, placed=True)


def _view(light: Floats, box: Sequence[float], coarse: bool, random: Generator) -> Array:
    """A part of the picture, given in tenths. A `coarse` one is like the thumbnail of a camera's data."""
    height, width = light.shape[:2]
    left, right, top, bottom = (
        int(at * n / 10) for at, n in zip(box, (width, width, height, height), strict=True)
    )
    part: Array = np.ascontiguousarray(light[top : max(bottom, top + 1), left : max(right, left + 1)])
    if coarse:
        part = cv2.resize(part, (int(random.integers(56, 96)),) * 2)
    return normalised(part)
