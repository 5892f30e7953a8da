"""The light of each segment of a scene, from near to far."""

from dataclasses import dataclass, replace

from steadywhite.color.illuminant import Illuminant
from steadywhite.estimators.base import Estimator
from steadywhite.estimators.candidates import within_mask
from steadywhite.estimators.edge_based import PAPER_SIDE
from steadywhite.pixels.picture import Picture
from steadywhite.stages.classifier import Classifier, Scene
from steadywhite.stages.templates import stage_name


@dataclass(frozen=True)
class SegmentLight:
    """`share` is of the picture's area. A segment that is out of frame, or shows nothing, has no `light`."""

    name: str
    share: float
    light: Illuminant | None


@dataclass(frozen=True, kw_only=True)
class Staging(Illuminant):
    """The light of a whole picture, with its stage and the light of its `segments` from near to far."""

    scene: Scene
    segments: tuple[SegmentLight, ...]

    @property
    def stage(self) -> str:
        return self.scene.stage


def staging(
    picture: Picture, estimator: Estimator, classifier: Classifier, stage: str | None = None
) -> Staging:
    """A given `stage` replaces the likeliest one, and is fitted to the picture likewise."""
    scene, small = classifier(picture), picture.within(estimator.max_side or PAPER_SIDE)
    if stage is not None:
        scene = replace(scene, stage=stage_name(stage))
    whole, segments = replace(estimator(picture), evidence=None), []
    for name, mask in zip(scene.layout.segments, scene.layout.masks(small.height, small.width), strict=True):
        light = whole if mask.all() else estimator(within_mask(small, mask)) if mask.any() else None
        shown = replace(light, evidence=None) if light and light.confidence else None
        segments.append(SegmentLight(name, float(mask.mean()), shown))
    return Staging(whole.rgb, whole.space, whole.confidence, scene=scene, segments=tuple(segments))
