"""One pass over a data set, after which every table and every training is arithmetic on small arrays."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice

import numpy as np

from steadywhite._parallel.jobs import run_jobs
from steadywhite.arrays import Array, Floats
from steadywhite.datasets import Dataset, Sample
from steadywhite.datasets.stage_labels import Label, Labels, find_labels
from steadywhite.errors import UsageError, notify
from steadywhite.estimators.classical.edge_based import PAPER_SIDE
from steadywhite.estimators.combining.candidates import Candidates
from steadywhite.estimators.combining.indoor_outdoor import IndoorOutdoor
from steadywhite.estimators.combining.natural_statistics import statistics
from steadywhite.estimators.combining.stage_evidence import (
    SEGMENTATIONS,
    segment_masks,
    slot_lights,
    slot_sizes,
)
from steadywhite.evaluation.geometry.thinning import Thinner, thinned
from steadywhite.geometry.classifier import Classifier, Scene
from steadywhite.geometry.templates import CLASSES, Layout
from steadywhite.pixels.picture import Picture

_BY_PLACE = Candidates((IndoorOutdoor.indoor, IndoorOutdoor.outdoor))


@dataclass(frozen=True)
class Evidence:
    """Of one picture under one layout: its `slot_lights` by segmentation, and the fitted segments' sizes."""

    layout: Layout
    lights: Mapping[str, Floats]
    sizes: Floats


@dataclass(frozen=True)
class Observation:
    """`given` is by the picture's label, and without one is `predicted`. `truth` is linear."""

    sample: Sample
    frame: int
    truth: Floats | None
    label: Label | None
    scene: Scene
    predicted: Evidence
    given: Evidence
    by_place: Floats
    statistics: Floats

    def picture(self, max_side: int) -> Picture:
        return next(islice(self.sample.pictures(), self.frame, None)).within(max_side)


@dataclass(frozen=True)
class Stacked:
    """The `Evidence` of many pictures; `stages` are places in `CLASSES`."""

    stages: Array
    lights: Mapping[str, Floats]
    sizes: Floats

    @classmethod
    def of(cls, evidence: Sequence[Evidence]) -> "Stacked":
        return cls(
            np.array([CLASSES.index(one.layout.stage) for one in evidence]),
            {name: np.array([one.lights[name] for one in evidence]) for name in SEGMENTATIONS},
            np.array([one.sizes for one in evidence]),
        )


def labels_of(dataset: Dataset, table: Labels | None = None) -> list[Label | None]:
    """Of each sample: from this table, or else from a stages.csv or labels.csv in the data set's folder."""
    paths = [sample.path for sample in dataset.samples]
    if table is None and paths:
        table = find_labels(paths[0], dataset.samples[0].name)
    return table.of_each(paths) if table and paths else [None] * len(paths)


def observe(
    dataset: Dataset,
    candidates: Candidates,
    classifier: Classifier,
    *,
    table: Labels | None = None,
    thin: bool = False,
    workers: int = 0,
    progress: Callable[[int, int], object] = lambda done, total: None,
) -> tuple[list[Observation], list[str]]:
    """Of each photo and frame that can be read, and what is wrong with the others."""
    _ = classifier.model  # a wrong file is told once, and not for every image
    dataset = thinned(dataset) if thin else dataset
    jobs = list(zip(dataset.samples, labels_of(dataset, table), strict=True))
    work = partial(
        _observe, candidates=candidates, classifier=classifier, gamma=dataset.truth_gamma, thin=thin
    )
    found, problems = [], []
    for done, outcome in enumerate(run_jobs(work, jobs, workers=workers), 1):
        if isinstance(outcome.error, UsageError):
            raise outcome.error
        if outcome.value is None:
            problems.append(str(outcome.error))
        else:
            found += outcome.value
        for notice in outcome.notices:
            notify(notice)
        progress(done, len(jobs))
    return found, problems


def _observe(
    job: tuple[Sample, Label | None], candidates: Candidates, classifier: Classifier, gamma: float, thin: bool
) -> list[Observation]:
    (sample, label), thinner = job, Thinner()
    truth = None if sample.truth is None else np.power(sample.truth, gamma)
    return [
        _observation(sample, frame, picture.within(PAPER_SIDE), truth, label, candidates, classifier)
        for frame, picture in enumerate(sample.pictures())
        if not thin or thinner.keeps(picture)
    ]


def _observation(
    sample: Sample,
    frame: int,
    picture: Picture,
    truth: Floats | None,
    label: Label | None,
    candidates: Candidates,
    classifier: Classifier,
) -> Observation:
    scene = classifier(picture)

    def evidence(layout: Layout) -> Evidence:
        masks = {name: segment_masks(picture, layout, name, classifier) for name in SEGMENTATIONS}
        lights: dict[str, Floats] = {
            name: slot_lights(picture, masks[name], candidates) for name in SEGMENTATIONS
        }
        return Evidence(layout, lights, slot_sizes(picture, masks["fitted"]))

    given = predicted = evidence(scene.layout)
    if label is not None and label.layout is not None and truth is not None:
        given = evidence(label.layout if label.placed else scene.layouts[label.layout.stage])
    by_place = _BY_PLACE.estimates(picture)[0]
    return Observation(sample, frame, truth, label, scene, predicted, given, by_place, statistics(picture))
