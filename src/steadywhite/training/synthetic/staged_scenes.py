"""Made-up scenes of any stage: textured planes in perspective, with clutter, exact masks and depth."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from steadywhite.arrays import Array, Floats
from steadywhite.geometry.templates import Layout, mirrored_stage
from steadywhite.training.synthetic.textures import patch, sky, surface

# A plane's inverse depth is linear in the picture: x and y times the first two numbers, plus the third.
_Plane = tuple[float, float, float]
_FARTHEST = 0.03
_OVERSAMPLING = 1.5


@dataclass(frozen=True)
class Rendering:
    """`light` is H x W x 3 linear sRGB under white light. `nearness` is the inverse depth, at most 1."""

    light: Floats
    layout: Layout
    nearness: Floats


def render(stage: str, photos: Sequence[Floats], side: int, random: Generator) -> Rendering:
    """A square scene whose surfaces and clutter are cut from `photos`, which are linear sRGB."""
    if stage.endswith("RL"):
        scene = render(mirrored_stage(stage), photos, side, random)
        light, nearness = (np.ascontiguousarray(part[:, ::-1]) for part in (scene.light, scene.nearness))
        return Rendering(light, scene.layout.mirrored(), nearness)
    points, planes = _geometry(stage, random)
    layout, size = Layout(stage, points), round(side * _OVERSAMPLING)
    segments, outdoors = layout.segment_map(size, size), random.random() < 0.5
    x, y = np.meshgrid(*[(np.arange(size, dtype=np.float32) + 0.5) * (10 / size)] * 2)
    light, nearness = np.zeros((size, size, 3), np.float32), np.zeros((size, size), np.float32)
    lens = random.uniform(7, 13), random.choice([0.75, 1.33, 1.33, 1.5])
    for number, (name, plane) in enumerate(zip(layout.segments, planes, strict=True)):
        inside = (segments == number).view(np.uint8)
        if name == "sky" or (name == "ceiling" and outdoors):
            cv2.copyTo(sky(size, random), inside, light)
            continue
        near = np.maximum(plane[0] * x + plane[1] * y + plane[2], _FARTHEST, dtype=np.float32)
        u, v = _on_plane(plane, x, y, near, lens, random)
        texture = surface(photos, random, upright=not plane[1], plain=name == "ceiling")
        cv2.copyTo(cv2.remap(texture, u, v, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP), inside, light)
        cv2.copyTo(near, inside, nearness)
    _add_clutter(light, nearness, photos, random)
    light, nearness = (
        np.asarray(cv2.resize(a, (side, side), interpolation=cv2.INTER_AREA), np.float32)
        for a in (light, nearness)
    )
    shading = cv2.resize(random.uniform(0.5, 1, (3, 3)).astype(np.float32), (side, side))
    return Rendering(light * shading[..., None], layout, nearness / max(float(nearness.max()), _FARTHEST))


def _geometry(stage: str, random: Generator) -> tuple[tuple[float, ...], list[_Plane]]:
    """Random points, and for each segment a plane such that the planes meet at the template's borders."""
    between = random.uniform
    horizon, foot, middle = between(2, 5.5), between(6, 8.5), between(3, 7)

    def level(vanishing: float, edge: float) -> _Plane:
        return 0, 1 / (edge - vanishing), -vanishing / (edge - vanishing)

    def wall(x: float, y: float, slope: float) -> _Plane:
        """The upright plane that meets the floor along the line through (x, y)."""
        return slope / (10 - horizon), 0, (y - slope * x - horizon) / (10 - horizon)

    def side(vanishing: float, edge: float) -> _Plane:
        return level(vanishing, edge)[1], 0, level(vanishing, edge)[2]

    floor, frontal = level(horizon, 10), wall(0, foot, 0)
    match stage:
        case "skyBkgGnd":
            return (between(1, 4.5), foot), [floor, frontal, frontal]
        case "bkgGnd":
            return (foot,), [floor, frontal]
        case "skyGnd":
            return (middle,), [level(middle - 0.2, 10), frontal]
        case "gnd":
            return (), [level(between(-8, -1), 10)]
        case "gndDiagBkgLR":
            right = horizon + between(1, 3)
            left = right + between(2, 5.5)
            return (left, right), [floor, wall(0, left, (right - left) / 10)]
        case "diagBkgLR":
            return (), [side(between(12, 24), 0)]
        case "box":
            a, b = middle, between(3.5, 6.5)
            return (a, b), [level(b, 10), side(a, 0), side(a, 10), level(b, 0), (0, 0, 1 / 3)]
        case "1side-wallLR":
            a, b = between(6.5, 15), between(3.5, 8)
            return (a, b), [level(b, 10), side(a, 0), level(b, 0)]
        case "corner":
            return (middle, foot), [floor, wall(middle, foot, -1 / 3), wall(middle, foot, 1 / 3)]
        case "persBkg":
            half = between(2, 3.5)
            return (middle - half, middle + half, between(0.5, 3)), [(0, 0, 1), (0, 0, 0.3)]
    return (), [(0, 0, 0.6)]


def _on_plane(
    plane: _Plane, x: Floats, y: Floats, near: Floats, lens: tuple[float, float], random: Generator
) -> tuple[Array, Array]:
    """Where each pixel falls on the plane, in texture pixels. `lens` is the focal length and the aspect."""
    focal, aspect = lens
    right, ahead = (x - 5) * aspect / near, focal / near
    if plane[1]:
        turn = random.choice([0, random.uniform(0, np.pi)])
        u, v = right * np.cos(turn) + ahead * np.sin(turn), ahead * np.cos(turn) - right * np.sin(turn)
    else:
        along = np.array([plane[2] + 5 * plane[0], -focal * plane[0] / aspect])
        along /= np.hypot(*along)
        u, v = right * along[0] + ahead * along[1], (y - random.uniform(3, 7)) / near
    scale = random.uniform(5, 12)
    u, v = ((scale * axis + random.uniform(0, 128)).astype(np.float32) for axis in (u, v))
    return u, v


def _add_clutter(light: Floats, nearness: Floats, photos: Sequence[Floats], random: Generator) -> None:
    """Upright things, smaller with distance."""
    size = len(light)
    for _ in range(random.integers(0, 6)):
        x, foot = random.integers(0, size - 4), random.integers(size // 2, size)
        near = float(nearness[foot, x])
        width, height = (4 + size * min(near, 1) * random.uniform(0.05, [0.3, 0.5])).astype(int)
        box = np.s_[max(foot - height, 0) : foot, x : x + width]
        height, width = nearness[box].shape
        shape = np.zeros((height, width), np.uint8)
        cv2.fillConvexPoly(shape, cv2.convexHull(random.integers(0, (width, height), (12, 2), np.int32)), 1)
        light[box][shape > 0], nearness[box][shape > 0] = (
            patch(photos, height, width, random)[shape > 0],
            near,
        )
