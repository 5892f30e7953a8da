"""The light of each photo of a group, from the evidence of all."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from steadywhite.arrays import Floats
from steadywhite.color.illuminant import Illuminant
from steadywhite.pipeline.groups.grouping import Group, robust_mean, variance_of
from steadywhite.pipeline.groups.plane import moved_to, point_of
from steadywhite.pipeline.groups.sighting import Sighting

# What scenes that agree on a cast add to its log odds: for each squared deviation from grey, and at most.
_AGREEMENT, _MOST_AGREEMENT = 0.25, 3.0


def pooled(group: Group, sightings: Sequence[Sighting]) -> dict[int, Illuminant]:
    """For each photo by its number, an estimate as a method gives one."""
    members = {number: sightings[number] for scene in group.scenes for number in scene.steps}
    seeing = [one for one in members.values() if one.estimate.confidence]
    if len(members) == 1 or not seeing:
        return {number: one.estimate for number, one in members.items()}
    estimates, weights = [one.estimate for one in seeing], np.array([1 / variance_of(one) for one in seeing])
    narrowing = min(1.0, math.sqrt(group.variance * weights.mean()))
    confidence = 1 - narrowing * (
        1 - float(np.average([one.confidence for one in estimates], weights=weights))
    )
    uncertainty = _mean([one.uncertainty for one in estimates], weights)
    odds, lights = _cast_odds(group, estimates, weights), {}
    for scene, (point, kept) in zip(group.scenes, _scene_points(group), strict=True):
        own = [members[number].estimate.cast_odds for number in scene.steps]
        own_odds = _mean(own, np.ones(len(own))) if kept else None
        for number, step in scene.steps.items():
            lights[number] = replace(
                moved_to(members[number].estimate, point + step),
                confidence=confidence,
                uncertainty=uncertainty and uncertainty * narrowing,
                cast_odds=odds if odds is None or own_odds is None else odds + kept * (own_odds - odds),
            )
    return lights


def from_card(group: Group, holder: int, card: Illuminant) -> dict[int, Illuminant]:
    """The card's light for the photo that holds it, and for each other what it is known to differ by."""
    points = {
        number: point + step
        for scene, (point, _) in zip(group.scenes, _scene_points(group), strict=True)
        for number, step in scene.steps.items()
    }
    steps = {number: point - points[holder] for number, point in points.items()}
    return {
        number: moved_to(card, point_of(card) + step) if step.any() else card
        for number, step in steps.items()
    }


def _scene_points(group: Group) -> list[tuple[Floats, float]]:
    """Each scene's light, and the share of its own difference that it keeps: none under a fixed balance."""
    points = np.array([scene.point for scene in group.scenes])
    variances = np.array([[scene.variance] for scene in group.scenes]) + group.straying
    shared = robust_mean(points, variances)
    return [
        (shared + kept * (point - shared), kept[0])
        for point, kept in zip(points, group.straying / variances, strict=True)
    ]


def _cast_odds(group: Group, estimates: list[Illuminant], weights: Floats) -> float | None:
    """Scenes that agree on a cast make it likelier, unless they were picked from many for agreeing."""
    if (odds := _mean([one.cast_odds for one in estimates], weights)) is None:
        return None
    point = group.total / group.weight
    precision_gained = 1 / group.variance - group.weight / len(group.scenes)
    return odds + group.share**2 * min(_AGREEMENT * float(point @ point) * precision_gained, _MOST_AGREEMENT)


def _mean(values: list[float | None], weights: Floats) -> float | None:
    return None if None in values else float(np.average(np.array(values), weights=weights))
