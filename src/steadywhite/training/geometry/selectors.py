"""`steadywhite train stages` and `natural-statistics`: which candidates to trust on which pictures."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from steadywhite.arrays import Floats, Mask
from steadywhite.errors import UsageError, notify
from steadywhite.estimators.combining import natural_statistics, stages
from steadywhite.estimators.combining.candidates import Candidates
from steadywhite.estimators.combining.natural_statistics import CLUSTERS, Clusters
from steadywhite.estimators.combining.stage_blend import Opinions
from steadywhite.estimators.combining.stage_choices import candidate_errors, choose, tally
from steadywhite.estimators.combining.stage_evidence import PAPER_SEGMENTATIONS
from steadywhite.evaluation.geometry.observations import Observation, Stacked, observe
from steadywhite.geometry.classifier import Classifier
from steadywhite.training.examples import Sources
from steadywhite.training.geometry.closed_form import finished, refuse_start
from steadywhite.training.objective import Objective, Recipe


class _ByStage(nn.Module):
    choices: Tensor
    coefficients: Tensor

    def __init__(self, choices: Floats, coefficients: Floats) -> None:
        super().__init__()
        self.register_buffer("choices", torch.tensor(choices).float())
        self.register_buffer("coefficients", torch.tensor(coefficients).float())

    def forward(self, stage: Tensor) -> tuple[Tensor, Tensor]:
        return self.choices[stage], self.coefficients[stage]


class _ByCluster(nn.Module):
    spread: Tensor
    centres: Tensor
    choices: Tensor

    def __init__(self, clusters: Clusters) -> None:
        super().__init__()
        for name, values in vars(clusters).items():
            self.register_buffer(name, torch.tensor(values))

    def forward(self, statistics: Tensor) -> Tensor:
        return self.choices[(statistics[:, None] / self.spread - self.centres).square().sum(2).argmin(1)]


@dataclass(frozen=True, kw_only=True)
class StagesRecipe(Recipe):
    """`candidates` are methods joined by +. The paper's rule learns from any given stages."""

    candidates: str | None = None
    classifier: str | None = None

    def prepare(self, sources: Sources, *, fine_tuning: bool) -> Objective:
        refuse_start(fine_tuning)
        candidates = Candidates.parse(self.candidates)
        found, truths, taught = _observed(sources, candidates, Classifier(self.classifier))
        given = Stacked.of([one.given for one, teaches in zip(found, taught, strict=True) if teaches])
        choices = [
            choose(tally(given.lights[name], truths[taught], given.stages)) for name in PAPER_SEGMENTATIONS
        ]
        predicted = Stacked.of([one.predicted for one in found])
        opinions = Opinions(predicted.lights["fitted"], predicted.sizes)
        coefficients = opinions.learn(truths, predicted.stages, np.flatnonzero(taught))
        return finished(
            stages.KIND,
            _ByStage(np.stack(choices, axis=1), coefficients),
            {"stage": torch.zeros(1, dtype=torch.int64)},
            ("choices", "coefficients"),
            {"candidates": candidates.names},
            _figures(opinions.blend(coefficients[predicted.stages]), truths, ~taught),
        )


@dataclass(frozen=True, kw_only=True)
class NaturalStatisticsRecipe(Recipe):
    """`candidates` are methods joined by +."""

    candidates: str | None = None
    clusters: int = CLUSTERS

    def prepare(self, sources: Sources, *, fine_tuning: bool) -> Objective:
        refuse_start(fine_tuning)
        if not 1 <= self.clusters <= 1000:
            raise UsageError(f"clusters is from 1 to 1000; got {self.clusters}")
        candidates = Candidates.parse(self.candidates)
        found, truths, taught = _observed(sources, candidates, Classifier())
        features = np.array([one.statistics for one in found])
        lights = np.array([one.predicted.lights["none"][0] for one in found])
        clusters = Clusters.fit(features[taught], candidate_errors(lights, truths)[taught], self.clusters)
        return finished(
            natural_statistics.KIND,
            _ByCluster(clusters),
            {"statistics": torch.tensor(features[:1])},
            ("candidate",),
            {"candidates": candidates.names},
            _figures(lights[np.arange(len(found)), clusters.choose(features)], truths, ~taught),
        )


def _observed(
    sources: Sources, candidates: Candidates, classifier: Classifier
) -> tuple[list[Observation], Floats, Mask]:
    """The pictures with a measured light, those lights, and which pictures teach."""
    found, taught = [], []
    for place, dataset in enumerate([*sources.datasets, *sources.held_out]):
        if not any(sample.truth for sample in dataset.samples):
            raise UsageError(f"{dataset.name} has no measured lights, which this method learns from")
        observations, problems = observe(dataset, candidates, classifier, progress=sources.on_read)
        for problem in problems:
            notify(f"left out {problem}")
        for one in observations:
            if one.truth is not None:
                found.append(one)
                taught.append(
                    place < len(sources.datasets) if sources.held_out else not sources.validates(one.sample)
                )
    if not any(taught):
        raise UsageError("no usable image is left to train on")
    return found, np.array([one.truth for one in found]), np.array(taught)


def _figures(lights: Floats, truths: Floats, held: Mask) -> dict[str, float]:
    errors = candidate_errors(lights[:, None], truths)[held]
    return {"mean": float(errors.mean()), "median": float(np.median(errors))} if held.any() else {}
