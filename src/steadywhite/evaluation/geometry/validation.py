"""The rows of Table 2: each picture's estimate by methods that learned from other scenes of its camera."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from steadywhite.arrays import Array, Floats
from steadywhite.estimators.combining.natural_statistics import Clusters
from steadywhite.estimators.combining.stage_blend import Opinions
from steadywhite.estimators.combining.stage_choices import candidate_errors, choose, combine, tally
from steadywhite.estimators.combining.stage_evidence import PAPER_SEGMENTATIONS
from steadywhite.evaluation.geometry.observations import Observation, Stacked

# The paper's rule leaves one scene out. What is fitted by iteration leaves a tenth of them out.
FOLDS = 10
_WORDS = {"none": "without segmentation", "hard": "hard segmentation", "soft": "soft segmentation"}

# With the improved row, these cross the two things that it adds: learned weights, and geometry.
EQUAL_WHOLE, EQUAL_SEGMENTS = "Equal weights, whole picture", "Equal weights, fitted segments"
LEARNED_WHOLE = "Improved (no stages): learned weights"
LEARNED_BY_STAGE = "Improved (predicted stages): learned weights, no segments"

Scenes = list[list[int]]


def paper_row(stages: str, segmentation: str) -> str:
    return f"Paper ({stages} stages): {_WORDS[segmentation]}"


def improved_row(stages: str) -> str:
    return f"Improved ({stages} stages): fitted segments, learned weights"


def cameras_of(observations: Sequence[Observation]) -> list[Scenes]:
    """The places of each camera's scenes. A clip is one scene."""
    cameras = defaultdict[str | None, dict[object, list[int]]](dict)
    for place, one in enumerate(observations):
        cameras[one.sample.camera].setdefault(one.sample.sequence or one.sample.run or place, []).append(
            place
        )
    return [list(scenes.values()) for scenes in cameras.values()]


def validated_estimates(observations: Sequence[Observation], names: Sequence[str]) -> dict[str, Floats]:
    """N x 3 for each row; 0 is no evidence. Every observation has a truth, and every camera two scenes."""
    cameras, truths = cameras_of(observations), np.array([one.truth for one in observations])
    predicted = Stacked.of([one.predicted for one in observations])
    given = Stacked.of([one.given for one in observations])
    sources = {"predicted": predicted}
    if any(one.label and one.label.stage for one in observations):
        sources["given"] = given
    whole = predicted.lights["none"][:, 0]
    rows = {name: whole[:, place] for place, name in enumerate(names)}
    rows |= _by_place(observations)
    rows["Natural image statistics"] = _by_statistics(observations, whole, truths, cameras)
    for source, tested in sources.items():
        for segmentation in PAPER_SEGMENTATIONS:
            rows[paper_row(source, segmentation)] = _by_choice(given, tested, segmentation, truths, cameras)
    unstaged = Stacked(0 * predicted.stages, predicted.lights, predicted.sizes)
    rows[EQUAL_WHOLE] = _by_equal_weights(predicted, "none")
    rows[EQUAL_SEGMENTS] = _by_equal_weights(predicted, "fitted")
    rows[LEARNED_WHOLE] = _by_blend(unstaged, "none", truths, cameras)
    rows[LEARNED_BY_STAGE] = _by_blend(predicted, "none", truths, cameras)
    for source, tested in sources.items():
        rows[improved_row(source)] = _by_blend(tested, "fitted", truths, cameras)
    return rows


def _by_place(observations: Sequence[Observation]) -> dict[str, Floats]:
    predicted = [None if one.scene.indoor is None else one.scene.indoor > 0.5 for one in observations]
    given = [one.label.indoor if one.label else None for one in observations]
    sources = {} if None in predicted else {"predicted": predicted}
    if any(place is not None for place in given):
        sources["given"] = [
            guess if place is None else place for guess, place in zip(predicted, given, strict=True)
        ]
    lights, rows = np.array([one.by_place for one in observations]), np.arange(len(observations))
    return {
        f"Indoor-outdoor ({source} places)": lights[rows, [int(not indoor) for indoor in places]]
        for source, places in sources.items()
    }


def _by_choice(taught: Stacked, tested: Stacked, name: str, truths: Floats, cameras: list[Scenes]) -> Floats:
    """As in the paper, the choices are learned from the given stages, whichever are then used."""
    weights = np.zeros(tested.lights[name].shape[:3])

    def tally_of(places: Sequence[int] | Array) -> Floats:
        return tally(taught.lights[name][places], truths[places], taught.stages[places])

    for scenes in cameras:
        totals = tally_of(np.concatenate(scenes))
        for scene in scenes:
            weights[scene] = choose(totals - tally_of(scene))[tested.stages[scene]]
    return combine(tested.lights[name], weights)


def _by_statistics(
    observations: Sequence[Observation], whole: Floats, truths: Floats, cameras: list[Scenes]
) -> Floats:
    features, errors = np.array([one.statistics for one in observations]), candidate_errors(whole, truths)
    lights = np.zeros(truths.shape)
    for taught, tested in _folds(cameras):
        lights[tested] = whole[
            tested, Clusters.fit(features[taught], errors[taught]).choose(features[tested])
        ]
    return lights


def _by_equal_weights(evidence: Stacked, name: str) -> Floats:
    opinions = Opinions(evidence.lights[name], evidence.sizes)
    return opinions.blend(np.zeros(opinions.cues.shape))


def _by_blend(evidence: Stacked, name: str, truths: Floats, cameras: list[Scenes]) -> Floats:
    opinions = Opinions(evidence.lights[name], evidence.sizes)
    coefficients = np.zeros(opinions.cues.shape)
    for taught, tested in _folds(cameras):
        coefficients[tested] = opinions.learn(truths, evidence.stages, taught)[evidence.stages[tested]]
    return opinions.blend(coefficients)


def _folds(cameras: list[Scenes]) -> Iterator[tuple[Array, Array]]:
    for scenes in cameras:
        for fold in range(min(FOLDS, len(scenes))):
            tested = np.concatenate(scenes[fold::FOLDS])
            yield np.setdiff1d(np.concatenate(scenes), tested), tested
