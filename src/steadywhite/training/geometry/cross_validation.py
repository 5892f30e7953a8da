"""Scores for Table 1 from classifiers that never saw the photo, its crops or its mirror image."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import torch

from steadywhite.arrays import Array, Floats
from steadywhite.errors import UsageError, notify
from steadywhite.evaluation.geometry.study import Study
from steadywhite.geometry.classifier import NETWORK, SIFT
from steadywhite.geometry.templates import CLASSES
from steadywhite.training.geometry.bag_of_words import Bags, SiftRecipe
from steadywhite.training.geometry.classifier import NetworkRecipe, head_task
from steadywhite.training.geometry.network import StageNetwork
from steadywhite.training.geometry.objectives import Lessons
from steadywhite.training.geometry.photos import LabelledPhotos
from steadywhite.training.loop import fit

FOLDS = 5

Progress = Callable[[int, int], object]


def with_cross_validation(study: Study, progress: Progress) -> Study:
    """With RGB-SIFT's scores, and the network's if the data set is what it learned from."""
    samples, labels = (
        [one.sample for one in study.labelled],
        [one.label for one in study.labelled if one.label],
    )
    known = set(samples)
    others = [one.sample for one in study.observations if one.sample not in known and not one.sample.is_video]
    labelled, rankings = LabelledPhotos.of(samples, labels, others), dict(study.rankings)
    try:
        if any(sample.is_video for sample in samples):
            raise UsageError("the classifiers learn from stills, and it has labelled videos")
        folds = folds_of(labelled)
        if study.classifier_has_seen_it and rankings.pop(NETWORK, None) is not None:
            torch.manual_seed(0)
            recipe = NetworkRecipe()
            network = recipe.network()
            lessons = Lessons(labelled, network, recipe.scenes(labelled), progress)
            rankings[f"{NETWORK}, cross-validated"] = network_answers(network, lessons, folds)[0].numpy()
        rankings[f"{SIFT}, cross-validated"] = sift_scores(labelled, folds, progress)
    except UsageError as error:
        notify(f"{study.dataset.name} is not cross-validated: {error}")
    return replace(study, rankings=rankings)


def folds_of(labelled: LabelledPhotos) -> Array:
    """Each photo's fold. Every stage is spread evenly, and a sequence stays in one fold."""
    order = np.lexsort(
        (
            np.random.default_rng(0).random(len(labelled.labels)),
            np.array([str(one.stage) for one in labelled.labels]),
        )
    )
    scenes: dict[object, int] = {}
    folds = np.zeros(len(order), int)
    for place in order:
        folds[place] = scenes.setdefault(labelled.samples[place].sequence or place, len(scenes)) % FOLDS
    if len(scenes) < FOLDS:
        raise UsageError(f"it has fewer than {FOLDS} labelled scenes")
    return folds


def network_answers(network: StageNetwork, lessons: Lessons, folds: Array) -> list[torch.Tensor]:
    """Each photo's scores, points and probability of being indoors."""
    places, parts = [], []
    for fold in range(FOLDS):
        tested = torch.from_numpy(folds == fold)
        fit(replace(head_task(network, lessons, ~tested), validate=dict), seed=fold)
        with torch.no_grad():
            rows, answers = lessons.answers(network, tested)
        places.append(lessons.photos[rows])
        parts.append(answers)
    order = torch.cat(places).argsort()
    return [torch.cat(column)[order] for column in zip(*parts, strict=True)]


def sift_scores(labelled: LabelledPhotos, folds: Array, progress: Progress) -> Floats:
    bags, scores = Bags(labelled, SiftRecipe.words, progress), np.zeros((len(folds), len(CLASSES)))
    for fold in range(FOLDS):
        held = folds[bags.photos] == fold
        tested = held & bags.originals
        scores[bags.photos[tested]] = bags.scores(tested, *bags.fit(~held))
    return scores
