"""The light of each segment of a scene, from near to far."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from steadywhite.arrays import Floats
from steadywhite.color.illuminant import Illuminant
from steadywhite.geometry.classifier import Classifier, Scene
from steadywhite.geometry.templates import stage_name
from steadywhite.pixels.picture import Picture

_SIDE = 360


@dataclass(frozen=True)
class SegmentLight:
    """`share` is of the picture's area. A segment that is out of frame, or shows nothing, has no `light`."""

    name: str
    share: float
    light: Illuminant | None


@dataclass(frozen=True)
class Staging:
    """A picture's stage, the `light` of the whole, and that of its `segments` from near to far."""

    light: Illuminant
    scene: Scene
    segments: tuple[SegmentLight, ...]

    @property
    def stage(self) -> str:
        return self.scene.stage


def staging(
    picture: Picture,
    estimator: Callable[[Picture], Illuminant],
    classifier: Classifier,
    stage: str | None = None,
) -> Staging:
    """A given `stage` replaces the likeliest one, and is fitted to the picture likewise."""
    scene, small = classifier(picture), picture.within(getattr(estimator, "max_side", None) or _SIDE)
    if stage is not None:
        scene = replace(scene, stage=stage_name(stage))
    whole, segments = replace(estimator(picture), evidence=None), []
    for name, mask in zip(scene.layout.segments, scene.layout.masks(small.height, small.width), strict=True):
        light = whole if mask.all() else estimator(within_mask(small, mask)) if mask.any() else None
        shown = replace(light, evidence=None) if light and light.confidence else None
        segments.append(SegmentLight(name, float(mask.mean()), shown))
    return Staging(whole, scene, tuple(segments))


def within_mask(picture: Picture, mask: Floats) -> Picture:
    if picture.has_masked:
        _ = picture.filled  # so that all masks share it
    return picture.weighted(mask if picture.weights is None else mask * picture.weights)
