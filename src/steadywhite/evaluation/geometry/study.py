"""One data set's results."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np

from steadywhite.arrays import Array, Floats
from steadywhite.datasets import Dataset
from steadywhite.errors import FileError
from steadywhite.estimators.combining.candidates import Candidates
from steadywhite.estimators.combining.stage_choices import candidate_errors
from steadywhite.evaluation.geometry.observations import Observation, observe
from steadywhite.evaluation.geometry.precision import precisions
from steadywhite.evaluation.geometry.validation import cameras_of, validated_estimates
from steadywhite.evaluation.metrics.statistics import summarize
from steadywhite.geometry.classifier import Classifier

# Each picture's scores for all classes, by the name of the classifier.
Rankings = Mapping[str, Floats]


@dataclass(frozen=True)
class Study:
    """`labelled` are the pictures with a given stage, of which `rankings` has the scores.

    `measured` are those with a known light, of which `estimates` has one for each row of Table 2.
    """

    dataset: Dataset
    candidates: Candidates
    classifier: Classifier
    observations: Sequence[Observation]
    labelled: Sequence[Observation]
    rankings: Rankings
    measured: Sequence[Observation]
    estimates: Mapping[str, Floats]
    problems: Sequence[str]

    @cached_property
    def given_stages(self) -> list[str]:
        return [one.label.stage for one in self.labelled if one.label and one.label.stage]

    @cached_property
    def precisions(self) -> dict[str, dict[str, float]]:
        return {name: precisions(scores, self.given_stages) for name, scores in self.rankings.items()}

    @cached_property
    def errors(self) -> dict[str, Floats]:
        truths = np.array([one.truth for one in self.measured])
        return {
            name: candidate_errors(lights[:, None], truths)[:, 0] for name, lights in self.estimates.items()
        }

    @cached_property
    def scenes(self) -> Array:
        """The number of each measured picture's scene. The frames of a clip share one."""
        numbers = np.empty(len(self.measured), int)
        for number, scene in enumerate(chain.from_iterable(cameras_of(self.measured))):
            numbers[scene] = number
        return numbers

    @cached_property
    def baseline(self) -> str:
        """The single estimator that the paper compares with."""
        return self.best("median")

    def best(self, statistic: str) -> str:
        """The single estimator whose "mean" or "median" error is lowest."""
        return min(self.candidates.names, key=lambda name: summarize(self.errors[name])[statistic])

    @property
    def classifier_has_seen_it(self) -> bool:
        # Many a folder is called "photos", so the name alone shows nothing.
        tags = self.dataset.tags
        return bool(tags & set(self.classifier.model.settings.get("trained_on", ())))


def study(dataset: Dataset, candidates: Candidates, classifier: Classifier, **options: Any) -> Study:
    """The options are those of `observe`."""
    found, problems = observe(dataset, candidates, classifier, **options)
    problems = [*map(str, dataset.problems), *problems]
    if not found:
        raise FileError(dataset.name, f"no image could be read{''.join(f': {p}' for p in problems[:1])}")
    labelled = [one for one in found if one.label and one.label.stage]
    scores = np.array([list(one.scene.scores.values()) for one in labelled])
    lit, measured = [one for one in found if one.truth is not None], []
    for scenes in cameras_of(lit):
        if len(scenes) > 1:
            measured += [lit[place] for scene in scenes for place in scene]
        else:
            name = lit[scenes[0][0]].sample.name
            problems.append(f"{name}: its camera has one scene or clip, so none is left to learn from")
    estimates = validated_estimates(measured, candidates.names) if measured else {}
    rankings = {classifier.model.kind: scores} if labelled else {}
    return Study(dataset, candidates, classifier, found, labelled, rankings, measured, estimates, problems)
