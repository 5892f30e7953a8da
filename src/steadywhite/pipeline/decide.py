"""All policy for one picture: which light to remove, and the correction that does so."""

from dataclasses import dataclass, replace

import numpy as np

from steadywhite.arrays import Floats
from steadywhite.choices import Caution
from steadywhite.color.adaptation import MAX_GAIN
from steadywhite.color.illuminant import Illuminant
from steadywhite.color.nudging import nudged
from steadywhite.color.spaces import ColorSpace
from steadywhite.correction.value import Correction
from steadywhite.errors import UsageError
from steadywhite.estimators.caution import believed, leaves_likely_cast
from steadywhite.pipeline.options import Settings
from steadywhite.pixels.picture import Picture

NO_EVIDENCE = "no evidence of the light (black, clipped, masked, tiny or one flat colour): left as it is"
LIKELY_CAST = "left as it is, though it likely has a cast; --caution none corrects it"
# A sensor's channels are far apart to begin with, and under water a measured light needs five stops.
_MAX_SENSOR_GAIN = 64.0


@dataclass(frozen=True)
class Decision:
    """The light to remove.

    Attributes:
        variation: h x w x 3 factors on the light, where it varies over the picture.
        exposure: A factor on the brightness.
        strength: For this picture, in place of the job's.
        estimate: What the method measured, before any caution.
        remark: What the user should be told about it.
    """

    light: Illuminant
    variation: Floats | None = None
    exposure: float = 1.0
    strength: float | None = None
    estimate: Illuminant | None = None
    remark: str | None = None


def decide(picture: Picture, settings: Settings, estimate: Illuminant | None = None) -> Decision:
    """For a picture by itself. `estimate` is the method's answer, if it has been asked already."""
    known = known_light(settings, picture.space)
    if known and not settings.local:
        return Decision(with_nudges(known, settings))
    estimator = settings.estimator

    def measure(scene: Picture) -> Illuminant:
        if settings.caution != Caution.NONE and not estimator.has_evidence(scene):
            return known or Illuminant.unknown(scene.space)
        return known or (estimate if estimate and scene is picture else estimator(scene))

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
    if starting_light is not None:
        if adaptation != "von-kries":
            raise UsageError(
                f"a RAW file is balanced by gains on its sensor; leave out --adaptation {adaptation}"
            )
        start = np.array(starting_light)
        change = np.maximum(light, 1e-4) / start if light.confidence else np.array(light) / light.rgb[1]
        light = Illuminant.of(start * change**strength, space)
        variation = None if variation is None or not strength else variation**strength
        strength = 1.0
        estimated = decision.estimate is not None and settings.estimator.reads_pixels
        max_gain = MAX_GAIN if estimated else _MAX_SENSOR_GAIN
    correction = Correction.removing(
        light, space, strength=strength, adaptation=adaptation, variation=variation, max_gain=max_gain
    )
    return correction if decision.exposure == 1 else correction.scaled(decision.exposure**strength)
