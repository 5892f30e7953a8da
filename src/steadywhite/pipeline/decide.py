"""All policy for one picture: which light to remove, and the correction that does so."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from steadywhite.arrays import Floats
from steadywhite.choices import Caution
from steadywhite.color.adaptation import MAX_GAIN
from steadywhite.color.illuminant import Illuminant
from steadywhite.color.nudging import nudged
from steadywhite.color.spaces import ColorSpace
from steadywhite.correction.value import Correction
from steadywhite.errors import UsageError
from steadywhite.estimators.base import Estimator
from steadywhite.estimators.caution import believed, leaves_likely_cast
from steadywhite.pipeline.options import Settings
from steadywhite.pixels.picture import Picture

NO_EVIDENCE = "no evidence of the light (black, clipped, masked, tiny or one flat colour): left as it is"
GRAYSCALE = "greyscale: there is no colour to correct"
LIKELY_CAST = "it likely has a cast, most or all of which was left in; --caution none corrects it"
# A sensor's channels are far apart to begin with, and under water a measured light needs five stops.
_MAX_SENSOR_GAIN = 64.0


@dataclass(frozen=True)
class Decision:
    """The light to remove.

    Attributes:
        variation: h x w x 3 factors on the light, where it varies over the picture.
        exposure: A factor on the brightness.
        strength: For this picture, in place of the job's.
        adaptation: "von-kries" where the cast is known not to lie behind a tone curve. The job's outranks it.
        estimate: What the method measured, before any caution.
        remark: What the user should be told about it.
    """

    light: Illuminant
    variation: Floats | None = None
    exposure: float = 1.0
    strength: float | None = None
    adaptation: str | None = None
    estimate: Illuminant | None = None
    remark: str | None = None


def decide_many(pictures: list[Picture], settings: Settings) -> list[Decision]:
    """For pictures that have nothing to do with each other. The method sees them as one batch."""
    if len(pictures) == 1:
        return [decide(pictures[0], settings)]
    estimator = settings.estimator
    shown = [picture for picture in pictures if _is_asked(estimator, picture, settings)]
    estimates = dict(zip(map(id, shown), estimator.many(shown), strict=True)) if shown else {}
    return [decide(picture, settings, estimates.get(id(picture))) for picture in pictures]


def _is_asked(estimator: Estimator, picture: Picture, settings: Settings) -> bool:
    return settings.caution == Caution.NONE or estimator.has_evidence(picture)


def decide(
    picture: Picture,
    settings: Settings,
    estimate: Illuminant | None = None,
    known: Illuminant | ArrayLike | None = None,
) -> Decision:
    """For a picture by itself. `estimate` is the method's answer, if it has one; `known` is the user's."""
    given = known_light(settings, picture.space) if known is None else Illuminant.given(known, picture.space)
    # What was measured on it before is no reason to doubt a light that is given.
    given = given and replace(given, cast_odds=None)
    if given and not settings.local:
        return Decision(with_nudges(given, settings))

    def measure(scene: Picture) -> Illuminant:
        if answer := given or (estimate if scene is picture else None):
            return answer
        estimator = settings.estimator
        return estimator(scene) if _is_asked(estimator, scene, settings) else Illuminant.unknown(scene.space)

    if not settings.local:
        return from_estimate(measure(picture), settings)
    from steadywhite.estimators.learned.light_map import local_light

    always = settings.local == "always"
    light, variation = local_light(picture, measure, settings.caution, settings.local_model, always=always)
    return Decision(with_nudges(light, settings), variation, remark=None if light.confidence else NO_EVIDENCE)


def from_estimate(estimate: Illuminant, settings: Settings) -> Decision:
    """How much of an estimate to act on, be it of one picture or pooled over many."""
    doubted = leaves_likely_cast(estimate, settings.caution)
    remark = NO_EVIDENCE if not estimate.confidence else LIKELY_CAST if doubted else None
    return Decision(
        with_nudges(believed(estimate, settings.caution), settings), estimate=estimate, remark=remark
    )


def known_light(settings: Settings, space: ColorSpace) -> Illuminant | None:
    """The light that the settings state, if they do."""
    if settings.kelvin is not None:
        return Illuminant.from_kelvin(settings.kelvin, settings.tint, space)
    return None if settings.illuminant is None else Illuminant.given(settings.illuminant, space)


def with_nudges(light: Illuminant, settings: Settings) -> Illuminant:
    """A warmer result comes of removing a cooler light, and a more magenta one of removing a greener."""
    if not (settings.warmer or settings.tint_shift):
        return light
    moved = nudged(light, -settings.warmer, settings.tint_shift)
    return replace(light, rgb=Illuminant.of(moved).rgb)


def adaptation_for(space: ColorSpace, settings: Settings, picture: Picture | None = None) -> str:
    """Values with no white level did not come through a camera's tone curve."""
    unbounded = picture is not None and picture.encoding.white is None
    return settings.adaptation or ("von-kries" if unbounded else space.usual_adaptation)


def correction_for(
    decision: Decision,
    space: ColorSpace,
    settings: Settings,
    starting_light: Illuminant | None = None,
    picture: Picture | None = None,
) -> Correction:
    """The one place where a job's correction is made. A RAW file's strength counts from `starting_light`."""
    light = decision.light.in_space(space)
    strength = settings.strength if decision.strength is None else decision.strength
    variation, adaptation, max_gain = decision.variation, adaptation_for(space, settings, picture), MAX_GAIN
    if decision.adaptation and adaptation == "camera" and settings.adaptation is None:
        adaptation = decision.adaptation
    if starting_light is not None:
        if adaptation != "von-kries":
            raise UsageError(
                f"a RAW file is balanced by gains on its sensor; leave out --adaptation {adaptation}"
            )
        start = np.array(starting_light)
        change = np.maximum(light, 1e-4) / start if light.confidence else np.array(light) / light.rgb[1]
        light = Illuminant.of(start * change**strength, space)
        variation = None if variation is None or not strength else variation**strength
        strength, max_gain = 1.0, _MAX_SENSOR_GAIN
    correction = Correction.removing(
        light, space, strength=strength, adaptation=adaptation, variation=variation, max_gain=max_gain
    )
    return correction if decision.exposure == 1 else correction.scaled(decision.exposure**strength)
