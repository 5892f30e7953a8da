"""A data set's pictures with their stage labels."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from steadywhite.arrays import Array
from steadywhite.datasets import Sample
from steadywhite.datasets.stage_labels import Label
from steadywhite.errors import FileError, UsageError, notify
from steadywhite.evaluation.geometry.observations import labels_of
from steadywhite.geometry.view import stage_view
from steadywhite.training.examples import Sources

_MOST_UNLABELLED = 300
_MOST_LAYOUTS = 500


@dataclass(frozen=True)
class LabelledPhotos:
    """`unlabelled` are a few hundred other pictures of the data sets, or else some of the labelled ones."""

    samples: Sequence[Sample]
    labels: Sequence[Label]
    unlabelled: Sequence[Sample]

    @classmethod
    def of(
        cls, samples: Sequence[Sample], labels: Sequence[Label], others: Sequence[Sample]
    ) -> "LabelledPhotos":
        spare = others or samples
        return cls(samples, labels, spare[:: -(-len(spare) // _MOST_UNLABELLED)])


def labelled_photos(sources: Sources) -> tuple[LabelledPhotos, list[bool]]:
    """The photos, and which of them validate."""
    samples, labels, held, others = [], [], [], []
    for place, dataset in enumerate([*sources.datasets, *sources.held_out]):
        held_out = place >= len(sources.datasets)
        for sample, label in zip(dataset.samples, labels_of(dataset), strict=True):
            if label is not None and (label.stage or label.indoor is not None):
                samples.append(sample)
                labels.append(label)
                held.append(held_out if sources.held_out else sources.validates(sample))
            elif not held_out:
                others.append(sample)
    if all(held):
        raise UsageError(
            "no labelled image is left to train on: the folder needs a stages.csv or labels.csv with the "
            "columns file, and stage or place"
        )
    return LabelledPhotos.of(samples, labels, others), held


def views_of(
    samples: Sequence[Sample], progress: Callable[[int, int], object] = lambda done, total: None
) -> Iterator[tuple[int, Array]]:
    """The place and the `stage_view` of each sample that can be read."""
    readable = False
    for place, sample in enumerate(samples):
        progress(place, len(samples))
        try:
            yield place, stage_view(sample.load())
            readable = True
        except FileError as error:
            notify(f"left out {error}")
    if not readable:
        raise UsageError("none of the images can be read")


def points_by_stage(labels: Sequence[Label]) -> dict[str, list[list[float]]]:
    """What a model keeps for the soft masks: the labels' points, and those of their mirror images."""
    points = defaultdict[str, list[list[float]]](list)
    for label in labels:
        for layout in (label.layout, label.layout.mirrored()) if label.layout and label.placed else ():
            points[layout.stage].append([round(point, 2) for point in layout.points])
    return {stage: rows[:_MOST_LAYOUTS] for stage, rows in points.items()}
