"""The 13 stages, as templates whose points place the borders between their segments.

R. Lu, A. Gijsenij, T. Gevers, V. Nedović, D. Xu and J.-M. Geusebroek, "Color constancy using 3D scene
geometry", ICCV 2009.

Positions are in tenths of the picture, from its top left. "LR" is near at the left and recedes to the right.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from steadywhite.arrays import Array, Floats
from steadywhite.errors import UsageError, unknown_name

NO_STAGE = "none"
MOST_POINTS, MOST_SEGMENTS = 3, 5
_SLIVER = 0.05


@dataclass(frozen=True)
class Stage:
    """`segments` run from near to far. `axes` says whether each point is an x or a y.

    `divide(x, y, *points)` is the number of the segment at each position.
    """

    segments: tuple[str, ...]
    axes: str
    typical: tuple[float, ...]
    divide: Callable[..., Array]


def _one_plane(x: Floats, y: Floats) -> Array:
    return np.zeros(1, np.intp)


def _two_bands(x: Floats, y: Floats, border: float) -> Array:
    return y < border


def _three_bands(x: Floats, y: Floats, sky_ends: float, ground_starts: float) -> Array:
    return np.where(y >= ground_starts, 0, np.where(y >= sky_ends, 1, 2))


def _slanted_ground(x: Floats, y: Floats, left: float, right: float) -> Array:
    return y < left + (right - left) * x / 10


def _towards(position: Floats, vanishing: float, edge: float) -> Floats:
    """0 at the vanishing point and 1 at the frame's edge: the inverse depth of a plane through that edge."""
    inward = 1 if edge == 0 else -1
    return inward * (vanishing - position) / max(inward * (vanishing - edge), _SLIVER)


def _nearest(*planes: Floats | float) -> Array:
    return np.asarray(np.argmax(np.broadcast_arrays(*planes), axis=0))


def _box(x: Floats, y: Floats, a: float, b: float) -> Array:
    return _nearest(_towards(y, b, 10), _towards(x, a, 0), _towards(x, a, 10), _towards(y, b, 0), 1 / 3)


def _left_wall(x: Floats, y: Floats, a: float, b: float) -> Array:
    return _nearest(_towards(y, b, 10), _towards(x, a, 0), _towards(y, b, 0))


def _right_wall(x: Floats, y: Floats, a: float, b: float) -> Array:
    return _left_wall(10 - x, y, 10 - a, b)


def _corner(x: Floats, y: Floats, a: float, b: float) -> Array:
    return _nearest(y - b, (a - x) / 3, (x - a) / 3)


def _person(x: Floats, y: Floats, left: float, right: float, top: float) -> Array:
    across = (2 * x - left - right) / max(right - left, _SLIVER)
    down = (y - top) / max(10 - top, _SLIVER)
    head = (across / 0.5) ** 2 + ((down - 0.2) / 0.2) ** 2 <= 1
    shoulders = (np.abs(across) <= 1) & (across**2 + (np.minimum(down - 0.6, 0) / 0.25) ** 2 <= 1)
    return np.asarray(~(head | shoulders))


TEMPLATES = {
    "skyBkgGnd": Stage(("ground", "background", "sky"), "yy", (3, 6.5), _three_bands),
    "bkgGnd": Stage(("ground", "background"), "y", (6,), _two_bands),
    "skyGnd": Stage(("ground", "sky"), "y", (5,), _two_bands),
    "gnd": Stage(("ground",), "", (), _one_plane),
    "gndDiagBkgLR": Stage(("ground", "background"), "yy", (9.5, 6), _slanted_ground),
    "gndDiagBkgRL": Stage(("ground", "background"), "yy", (6, 9.5), _slanted_ground),
    "diagBkgLR": Stage(("background",), "", (), _one_plane),
    "diagBkgRL": Stage(("background",), "", (), _one_plane),
    "box": Stage(("floor", "left wall", "right wall", "ceiling", "back"), "xy", (5, 5), _box),
    "1side-wallLR": Stage(("floor", "wall", "ceiling"), "xy", (10, 5.5), _left_wall),
    "1side-wallRL": Stage(("floor", "wall", "ceiling"), "xy", (0, 5.5), _right_wall),
    "corner": Stage(("floor", "left wall", "right wall"), "xy", (5, 7), _corner),
    "persBkg": Stage(("person", "background"), "xxy", (2.5, 7.5, 1.5), _person),
    NO_STAGE: Stage(("whole",), "", (), _one_plane),
}
CLASSES = tuple(TEMPLATES)
STAGES = CLASSES[:-1]
COMMON_STAGES = tuple(name for name in STAGES if not name.endswith(("LR", "RL")))
_BY_LOWER_CASE = {name.lower(): name for name in CLASSES}


def stage_name(text: str) -> str:
    """The stage's own spelling, from any letter case."""
    if (name := _BY_LOWER_CASE.get(text.strip().lower())) is None:
        raise unknown_name("stage", text, CLASSES)
    return name


def mirrored_stage(name: str) -> str:
    return name[:-2] + name[:-3:-1] if name.endswith(("LR", "RL")) else name


@dataclass(frozen=True)
class Layout:
    """A stage with its points; without them, the typical ones.

    >>> Layout("skyGnd", (5,)).segment_map(4, 2).tolist()
    [[1, 1], [1, 1], [0, 0], [0, 0]]
    """

    stage: str
    points: tuple[float, ...] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "stage", stage_name(self.stage))
        template = TEMPLATES[self.stage]
        points = tuple(map(float, self.points or template.typical))
        if len(points) != len(template.axes) or not all(map(math.isfinite, points)):
            raise UsageError(f"{self.stage} takes {len(template.axes)} finite numbers; got {self.points}")
        object.__setattr__(self, "points", points)

    @property
    def segments(self) -> tuple[str, ...]:
        return TEMPLATES[self.stage].segments

    def segment_map(self, height: int, width: int) -> Array:
        """H x W uint8: each pixel's place in `segments`."""
        y, x = (((np.arange(n, dtype=np.float32) + 0.5) * (10 / n)) for n in (height, width))
        numbers = TEMPLATES[self.stage].divide(x[None], y[:, None], *self.points)
        return np.broadcast_to(numbers, (height, width)).astype(np.uint8)

    def masks(self, height: int, width: int) -> Floats:
        """Segments x H x W float32, 1 inside each segment and 0 outside."""
        return indicators(self.segment_map(height, width), len(self.segments))

    def mirrored(self) -> "Layout":
        axes = TEMPLATES[self.stage].axes
        points = [10 - point if axis == "x" else point for axis, point in zip(axes, self.points, strict=True)]
        if self.stage == "persBkg" or self.stage.startswith("gndDiag"):
            points[:2] = points[1::-1]
        return Layout(mirrored_stage(self.stage), tuple(points))

    def cropped(self, left: float, right: float, top: float, bottom: float) -> "Layout":
        """The same stage as seen in a part of the picture."""
        points = self.points
        if self.stage.startswith("gndDiag"):
            points = tuple(points[0] + (points[1] - points[0]) * x / 10 for x in (left, right))
        spans = {"x": (left, right - left), "y": (top, bottom - top)}
        moved = zip((spans[axis] for axis in TEMPLATES[self.stage].axes), points, strict=True)
        return Layout(self.stage, tuple(10 * (point - start) / size for (start, size), point in moved))


def indicators(segment_map: Array, count: int) -> Floats:
    return np.asarray(segment_map == np.arange(count)[:, None, None], np.float32)
