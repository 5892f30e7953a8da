"""Find the photos that share a light. Each is compared with a few neighbours only, so time stays linear.

Photos that overlap form a scene, in which the steps between their lights are measured. Scenes then merge,
the likeliest pair first, for as long as one light explains two groups better than two lights do.
benchmarks/together.py shows what the constants achieve.
"""

import heapq
import math
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from steadywhite.arrays import Floats
from steadywhite.pipeline.groups.overlap import step_between
from steadywhite.pipeline.groups.plane import point_of, widening
from steadywhite.pipeline.groups.sighting import Sighting

# Distances and deviations are in the plane's degrees, and deviations are along one axis.
_NEIGHBOURS, _OVERLAPPING_NEIGHBOURS = 8, 5
_LONGEST_PAUSE = 1800
# Overlapping photos that are further apart than this have different lights; and nearer, the very same.
_OTHER_LIGHT, _SAME_LIGHT = 3.5, 0.6
# A camera that balances each photo by itself can move this far while the light stays.
_OTHER_BALANCE = 8.0
# The deviations of such a balance between scenes, in warmth and in tint.
_BALANCE_STRAYS = np.array([4.0, 1.5])
# The log odds that photos which do not say so have a fixed balance.
_ODDS_OF_A_FIXED_BALANCE = 1.0
# The deviation of a method that tells no uncertainty, the least of any, and that of no evidence.
_USUAL_DEVIATION, _LEAST_DEVIATION, _NO_EVIDENCE = 3.0, 0.6, 1e3
# The share of an estimate's variance that no number of scenes averages away.
_SHARED_ERROR = 0.2
# How far two unrelated lights lie apart, and how heavy the tails of the errors are.
_LIGHTS_APART, _FREEDOM = 12.0, 6.0
# The log odds of one light: for neighbours with no times, and for those of one moment.
_ODDS_WITHOUT_TIMES, _ODDS_AT_ONCE = 0.0, 2.0


@dataclass(eq=False)
class Scene:
    """`steps` lead from the scene's light to that of each photo, by its number among the sightings."""

    steps: dict[int, Floats]
    point: Floats = field(default_factory=lambda: np.zeros(2))
    variance: float = math.inf


@dataclass(eq=False)
class Group:
    """`weight` and `total` sum the scenes' precisions, and their points times those."""

    scenes: list[Scene]
    weight: float
    total: Floats
    # The log odds of sharing a light with each neighbour, before the estimates are seen.
    neighbours: "dict[Group, float]" = field(default_factory=dict)
    # The share of its outing's photos that it holds.
    share: float = 1.0
    # The variance of the balance between its scenes: 0 unless the camera balanced each by itself.
    straying: Floats = field(default_factory=lambda: np.zeros(2))

    @property
    def variance(self) -> float:
        return (1 + _SHARED_ERROR * (len(self.scenes) - 1)) / self.weight


def variance_of(sighting: Sighting) -> float:
    light = sighting.estimate
    if not light.confidence:
        return _NO_EVIDENCE**2
    if light.uncertainty is None:
        return _USUAL_DEVIATION**2 / light.confidence
    # An uncertainty is a mean distance in two dimensions.
    return max(light.uncertainty / widening(light.space) / math.sqrt(math.pi / 2), _LEAST_DEVIATION) ** 2


def find_groups(sightings: Sequence[Sighting]) -> Iterator[Group]:
    for outing in _outings(sightings):
        scene_of, apart = _scenes(outing, sightings)
        alone = {
            scene: Group([scene], 1 / scene.variance, scene.point / scene.variance)
            for scene in scene_of.values()
        }
        for first, second in _neighbours(outing, _NEIGHBOURS):
            one, other = alone[scene_of[first]], alone[scene_of[second]]
            odds = -math.inf if (first, second) in apart else _prior_odds(sightings[first], sightings[second])
            if one is not other and odds is not None:
                _link(one, other, odds)
        groups, told = _merged(list(alone.values())), sightings[outing[0]].own_balance
        own_balance = _look_balanced_singly(groups) if told is None else told
        for group in groups:
            group.share = sum(len(scene.steps) for scene in group.scenes) / len(outing)
            group.straying = _BALANCE_STRAYS**2 * own_balance
            yield group


def _look_balanced_singly(groups: list[Group]) -> bool:
    """Whether the estimates are one wide cloud, as an automatic balance leaves them, and not these groups."""

    def evidence(scenes: list[Scene], straying: Floats) -> float:
        points = np.array([scene.point for scene in scenes])
        variances = np.array([[scene.variance] for scene in scenes]) + straying
        squares = ((points - robust_mean(points, variances)) ** 2 / variances).sum(axis=1)
        round_variances = np.sqrt(variances.prod(axis=1))
        fit = sum(map(_log_density, squares * round_variances, round_variances))
        return fit - math.log1p(_LIGHTS_APART**2 * (1 / round_variances).sum())

    scenes = [scene for group in groups for scene in group.scenes]
    fixed = sum(
        evidence(g.scenes, np.zeros(2)) + len(g.scenes) * math.log(len(g.scenes) / len(scenes))
        for g in groups
    )
    return evidence(scenes, _BALANCE_STRAYS**2) > fixed + _ODDS_OF_A_FIXED_BALANCE


def _log_density(squared_distance: float, variance: float) -> float:
    """Of Student's t in two dimensions, but for a constant."""
    return -math.log(variance) - (_FREEDOM / 2 + 1) * math.log1p(squared_distance / (_FREEDOM * variance))


def _outings(sightings: Sequence[Sighting]) -> Iterator[list[int]]:
    """The photos of one camera, in order of capture, between long pauses."""
    cameras = defaultdict[Hashable, list[int]](list)
    for number, one in enumerate(sightings):
        cameras[one.camera, one.folder if one.time is None else None].append(number)
    times = [one.time or 0.0 for one in sightings]
    for numbers in cameras.values():
        numbers.sort(key=times.__getitem__)
        pauses = [
            at for at, (a, b) in enumerate(pairwise(numbers), 1) if times[b] - times[a] > _LONGEST_PAUSE
        ]
        yield from (numbers[start:stop] for start, stop in pairwise([0, *pauses, len(numbers)]))


def _neighbours(outing: list[int], reach: int) -> Iterator[tuple[int, int]]:
    for at, second in enumerate(outing):
        yield from ((first, second) for first in reversed(outing[max(0, at - reach) : at]))


def _scenes(
    outing: list[int], sightings: Sequence[Sighting]
) -> tuple[dict[int, Scene], set[tuple[int, int]]]:
    """Each photo's scene, and the pairs that show the same things under different lights."""
    scene_of, apart = {number: Scene({number: np.zeros(2)}) for number in outing}, set()
    limit = _OTHER_BALANCE if sightings[outing[0]].own_balance else _OTHER_LIGHT
    for first, second in _neighbours(outing, _OVERLAPPING_NEIGHBOURS):
        kept, joining = scene_of[first], scene_of[second]
        if (
            kept is joining
            or (step := step_between(sightings[first].landmarks, sightings[second].landmarks)) is None
        ):
            continue
        shift = kept.steps[first] + step - joining.steps[second]
        if max(np.linalg.norm(step), np.linalg.norm(shift)) > limit:
            apart.add((first, second))
            continue
        if len(kept.steps) < len(joining.steps):
            kept, joining, shift = joining, kept, -shift
        for number, own in joining.steps.items():
            kept.steps[number], scene_of[number] = own + shift, kept
    for scene in dict.fromkeys(scene_of.values()):
        _settle(scene, sightings)
    return scene_of, apart


def _settle(scene: Scene, sightings: Sequence[Sighting]) -> None:
    """Make equal the steps that differ only by noise, count them from their mean, and pool the estimates."""
    numbers, steps = list(scene.steps), np.array(list(scene.steps.values()))
    waiting = np.ones(len(steps), bool)
    while waiting.any():
        distances = np.linalg.norm(steps[waiting] - np.median(steps[waiting], axis=0), axis=1)
        same = waiting & (np.linalg.norm(steps - steps[waiting][distances.argmin()], axis=1) < _SAME_LIGHT)
        steps[same], waiting = steps[same].mean(axis=0), waiting & ~same
    steps -= steps.mean(axis=0)
    scene.steps = dict(zip(numbers, steps, strict=True))
    points = np.array([point_of(sightings[number].estimate) for number in numbers]) - steps
    variances = np.array([[variance_of(sightings[number])] for number in numbers])
    # Views of the same things err alike, so many are little surer than one.
    scene.point, scene.variance = robust_mean(points, variances), 1 / float(np.mean(1 / variances))


def robust_mean(points: Floats, variances: Floats) -> Floats:
    """Weighted by precision, with less say for those that lie further out than their variance allows."""
    weights = 1 / variances
    for _ in range(4):
        mean = (weights * points).sum(axis=0) / weights.sum(axis=0)
        weights = 1 / variances / (_FREEDOM + ((points - mean) ** 2 / variances).sum(axis=1, keepdims=True))
    return np.asarray(mean)


def _prior_odds(first: Sighting, second: Sighting) -> float | None:
    """None where nothing ties two photos. One that shows no light needs its time, and a fixed balance."""
    blind = not (first.estimate.confidence and second.estimate.confidence)
    if first.time is None or second.time is None:
        odds = None if blind else _ODDS_WITHOUT_TIMES
    else:
        # The odds are even after ten minutes.
        odds = (
            None
            if blind and first.own_balance
            else _ODDS_AT_ONCE - 0.54 * math.log1p(abs(second.time - first.time) / 15)
        )
    if odds is not None and first.as_shot is not None and second.as_shot is not None:
        # A camera that changed its balance may have seen the light change, or been set by hand.
        odds -= min(float(np.linalg.norm(first.as_shot - second.as_shot)) / 3, 2)
    return odds


def _link(one: Group, other: Group, odds: float) -> None:
    """The closest tie between two groups counts, unless they are known to differ."""
    earlier = one.neighbours.get(other, odds)
    one.neighbours[other] = other.neighbours[one] = (
        -math.inf if -math.inf in (earlier, odds) else max(earlier, odds)
    )


def _odds(one: Group, other: Group) -> float:
    squared = math.dist(one.total / one.weight, other.total / other.weight) ** 2
    variance = one.variance + other.variance
    one_light, two_lights = (_log_density(squared, variance + apart**2) for apart in (0, _LIGHTS_APART))
    # A stray estimate beside a large group is likelier an error than a light of its own.
    outnumbered = min(abs(math.log(len(one.scenes) / len(other.scenes))), 1)
    return one.neighbours[other] + outnumbered + one_light - two_lights


def _merged(groups: list[Group]) -> list[Group]:
    """An offer is checked again when its turn comes, as either group may have grown since it was made."""
    places = {group: place for place, group in enumerate(groups)}
    offers: list[tuple[float, int, int]] = []

    def offer(one: Group, other: Group) -> None:
        if (odds := _odds(one, other)) > 0:
            heapq.heappush(offers, (-odds, places[one], places[other]))

    while True:
        for one, place in places.items():
            for other in (other for other in one.neighbours if places[other] > place):
                offer(one, other)
        if not offers:
            return list(places)
        while offers:
            promised, first, second = heapq.heappop(offers)
            kept, joining = sorted((groups[first], groups[second]), key=lambda group: -len(group.scenes))
            if kept not in places or joining not in places:
                continue
            if _odds(kept, joining) < -promised:
                offer(kept, joining)
                continue
            kept.scenes += joining.scenes
            kept.weight, kept.total = kept.weight + joining.weight, kept.total + joining.total
            del places[joining]
            for other, odds in joining.neighbours.items():
                del other.neighbours[joining]
                if other is not kept:
                    _link(kept, other, odds)
                    offer(kept, other)
