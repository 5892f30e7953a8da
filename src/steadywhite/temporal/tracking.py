"""From a sequence of pictures to its light track, for any estimator."""

from array import array
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial

from steadywhite.arrays import Floats
from steadywhite.choices import Caution, Mode
from steadywhite.color.illuminant import Illuminant
from steadywhite.color.spaces import ColorSpace
from steadywhite.errors import UsageError, checks_keywords
from steadywhite.estimators.base import Estimator, Method
from steadywhite.estimators.registry import make_estimator
from steadywhite.pixels.picture import Picture
from steadywhite.temporal.change import ChangeMeter, as_changes
from steadywhite.temporal.estimates import ESTIMATE_EVERY, NOT_ASKED, Schedule, as_estimates, row_of
from steadywhite.temporal.solving import Analysis, Policy
from steadywhite.temporal.track import LightTrack


@checks_keywords
def light_track(
    pictures: Iterable[Picture],
    method: str | Method = "auto",
    *,
    mode: str = Mode.FOLLOW,
    caution: str = Caution.NORMAL,
    deflicker_exposure: bool = False,
    adaptation: str | None = None,
    every: int = ESTIMATE_EVERY,
    all_estimates: bool = False,
) -> LightTrack:
    """The light of each picture. They are read once, in order, and none is kept.

    Args:
        pictures: The frames, all in one colour space.
        method: A name from `steadywhite methods`, or a callable that takes a `Picture`.
        mode: "follow" the light, one balance for each "shot" or for the "file", "deflicker" only, or
            "per-frame" estimates.
        caution: How sure the method must be before a scene is changed: "high", "normal" or "none".
        deflicker_exposure: Also find the `exposures` that remove flicker of brightness.
        adaptation: The correction that the lights are for. By default each shot's change of light decides.
        every: Ask the method about at least one frame in this many.
        all_estimates: Ask about the other frames too, only to fill `LightTrack.estimates`.

    >>> import numpy as np
    >>> scene = np.random.default_rng(0).uniform(0.1, 0.5, (9, 16, 3)).repeat(10, 0).repeat(10, 1)
    >>> frames = [Picture(scene * [red, 1, 1], "linear-srgb") for red in (1, 1, 1.5)]
    >>> lights = light_track(frames, "gray-world").lights
    >>> round(float(lights[2, 0] / lights[2, 1] * lights[0, 1] / lights[0, 0]), 2)
    1.5
    """
    policy = Policy(
        mode=Mode.of(mode),
        caution=Caution.of(caution),
        deflicker_exposure=deflicker_exposure,
        adaptation=adaptation,
    )
    return analyse(pictures, make_estimator(method), policy, every=every, all_estimates=all_estimates).track()


def analyse(
    pictures: Iterable[Picture],
    estimator: Estimator,
    policy: Policy,
    *,
    meter: ChangeMeter | None = None,
    every: int = ESTIMATE_EVERY,
    all_estimates: bool = False,
) -> Analysis:
    """All that a track is made from."""
    meter, record = meter or ChangeMeter(), None
    for picture in pictures:
        record = record or Record(picture.space, estimator, policy, every, all_estimates)
        record.add(meter(picture), partial(estimator.measure, picture))
    if record is None:
        raise UsageError("a light track needs at least one frame")
    return record.analysis()


def stabilise(
    changes: Floats,
    estimates: Sequence[Illuminant],
    *,
    estimator: Estimator | None = None,
    mode: str = Mode.FOLLOW,
    caution: str = Caution.NORMAL,
    deflicker_exposure: bool = False,
    adaptation: str | None = None,
) -> LightTrack:
    """Exactly what `light_track` gives, from `measure_changes` and the `estimator`'s measure of each frame.

    Many methods can share the former.
    """
    if len(changes) != len(estimates) or not estimates:
        raise UsageError(f"give one estimate for each frame; got {len(estimates)} for {len(changes)} frames")
    policy = Policy(
        mode=Mode.of(mode), caution=caution, deflicker_exposure=deflicker_exposure, adaptation=adaptation
    )
    return replay(changes, estimates, estimator, policy).track()


def replay(
    changes: Iterable[Floats], estimates: Sequence[Illuminant], estimator: Estimator | None, policy: Policy
) -> Analysis:
    """`analyse` from a meter's rows and each frame's estimate."""
    record = Record(estimates[0].space, estimator, policy, all_estimates=True)
    for frame, change in enumerate(changes):
        record.add(change, partial(estimates.__getitem__, frame))
    return record.analysis()


class Record:
    """A meter's rows and the estimates that are due with them, as plain numbers."""

    def __init__(
        self,
        space: ColorSpace,
        estimator: Estimator | None,
        policy: Policy,
        every: int = ESTIMATE_EVERY,
        all_estimates: bool = False,
    ) -> None:
        self.space, self.policy = space, _suited(policy, estimator, space)
        self._schedule, self._asks_all = Schedule(every), all_estimates or self.policy.mode == Mode.PER_FRAME
        self.changes, self.estimates = array("f"), array("d")

    def add(self, row: Floats, estimate: Callable[[], Illuminant]) -> bool:
        """Whether the frame's estimate was due."""
        frames = self._schedule.is_due(row)
        self.changes.frombytes(as_changes(row).tobytes())
        self.estimates.extend(
            row_of(estimate().in_space(self.space), frames) if frames or self._asks_all else NOT_ASKED
        )
        return frames > 0

    def analysis(self) -> Analysis:
        return Analysis(as_changes(self.changes), as_estimates(self.estimates), self.space, self.policy)


def _suited(policy: Policy, estimator: Estimator | None, space: ColorSpace) -> Policy:
    if estimator is None:
        return policy
    # A method that asks for no change is taken at its word, and no change of light is followed.
    silent = estimator.asks_no_change(space)
    mode = Mode.PER_FRAME if silent and policy.mode != Mode.DEFLICKER else policy.mode
    return replace(policy, mode=mode, veto=estimator.reads_pixels and not silent)
