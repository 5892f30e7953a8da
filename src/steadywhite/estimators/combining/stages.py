"""Colour constancy from the scene's rough 3D geometry.

R. Lu, A. Gijsenij, T. Gevers, V. Nedović, D. Xu and J.-M. Geusebroek, "Color constancy using 3D scene
geometry", ICCV 2009.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from steadywhite.arrays import Floats
from steadywhite.errors import FileError
from steadywhite.estimators.base import Estimator
from steadywhite.estimators.classical.edge_based import PAPER_SIDE
from steadywhite.estimators.combining.candidates import Candidates
from steadywhite.estimators.combining.stage_blend import CUES, Opinions
from steadywhite.estimators.combining.stage_choices import combine
from steadywhite.estimators.combining.stage_evidence import (
    PAPER_SEGMENTATIONS,
    SLOTS,
    Segmentation,
    segment_masks,
    slot_lights,
    slot_sizes,
)
from steadywhite.geometry.classifier import Classifier
from steadywhite.geometry.templates import CLASSES, stage_name
from steadywhite.model_files import load_model
from steadywhite.pixels.picture import Picture

KIND = "stages"


@dataclass(frozen=True, kw_only=True)
class Stages(Estimator):
    """`segmentation` none, hard or soft is the paper's; fitted moves the borders and blends all candidates.

    `stage` gives the stage. `model` is from `steadywhite train stages`, and `classifier` from `stage-network`
    or `stage-sift`.
    """

    segmentation: Segmentation = "fitted"
    stage: str = "predicted"
    model: Path | None = None
    classifier: Path | None = None
    max_side: int | None = PAPER_SIDE

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.stage != "predicted":
            object.__setattr__(self, "stage", stage_name(self.stage))

    @property
    def trained_on(self) -> tuple[str, ...]:
        model = load_model(self.model, KIND)
        return (*model.settings.get("trained_on", ()), *Candidates.of(model).trained_on)

    def estimate(self, picture: Picture) -> Floats:
        model, classifier = load_model(self.model, KIND), Classifier(self.classifier)
        candidates, scene = Candidates.of(model), classifier(picture)
        layout = scene.layout if self.stage == "predicted" else scene.layouts[self.stage]
        tables = model(stage=np.array([CLASSES.index(layout.stage)]))
        shape = (SLOTS, len(candidates.names))
        if [table.shape for table in tables] != [(1, len(PAPER_SEGMENTATIONS), *shape), (1, *shape, CUES)]:
            raise FileError(model.path, "is damaged: its weights do not match its candidates")
        choices, coefficients = tables
        masks = segment_masks(picture, layout, self.segmentation, classifier)
        lights = slot_lights(picture, masks, candidates)[None]
        if self.segmentation == "fitted":
            light = Opinions(lights, slot_sizes(picture, masks)[None]).blend(coefficients)
        else:
            light = combine(lights, choices[:, PAPER_SEGMENTATIONS.index(self.segmentation)])
        # A channel that is 0 throughout has no logarithm to blend.
        return np.asarray(light[0] if light.any() else lights[0, 0].sum(axis=0))
