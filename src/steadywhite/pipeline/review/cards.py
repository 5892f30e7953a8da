"""What the page needs of one photo: a small copy of it, and the numbers by which color.js corrects that."""

import io
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, cast

import numpy as np
from PIL import Image

from steadywhite.arrays import Floats
from steadywhite.color import curves
from steadywhite.color.angles import reproduction_error
from steadywhite.color.calibration import CameraSpace
from steadywhite.color.cones import CONES
from steadywhite.color.spaces import SRGB, ColorSpace
from steadywhite.color.virtual_camera import sensor_matrix
from steadywhite.correction.value import Correction
from steadywhite.io.photo.read import Photo
from steadywhite.pipeline.decide import LIKELY_CAST, Decision, correction_for
from steadywhite.pipeline.options import Settings
from steadywhite.pipeline.reducing import reduced
from steadywhite.pixels.picture import Picture

if TYPE_CHECKING:
    from steadywhite.io.photo.raw import RawPhoto

SIDE = 640
# A busy picture gets the lower quality, which it hides well.
_QUALITIES, _LARGE_JPEG = (85, 75), 80_000
# A picture that is small or plain is stored without loss.
_SMALL_JPEG, _SMALL_PNG = 24_000, 64_000
# Of a picture that has no white, so many times the displayed white is stored.
_HEADROOM = 3.0
# The degrees of doubt about an estimate that has no confidence at all, and no uncertainty to tell.
_MOST_DOUBT = 5.0


@dataclass(frozen=True)
class Card:
    """`picture` is a file of `media_type`. `attention` is the change and the doubt about it, in degrees.

    `cells` are those that its row needs, beyond its light, to give the same result again.
    """

    picture: bytes
    media_type: str
    attention: float
    space: dict[str, object]
    facts: dict[str, object]
    cells: dict[str, str]


def review_card(photo: Photo, decision: Decision, settings: Settings) -> Card:
    space, start = photo.picture.space, photo.starting_light
    strength = settings.strength if decision.strength is None else decision.strength
    in_full = correction_for(replace(decision, strength=1, exposure=1), space, settings, start, photo.picture)
    adaptation = "camera" if in_full.behind_tone_curve else "von-kries"
    if in_full.gains is None:
        adaptation = settings.adaptation or decision.adaptation or adaptation
    light = np.array(decision.light.in_space(space))
    if start is None:
        untouched, (shown, facts) = np.ones(3), _rendered(photo.picture)
    else:
        untouched, (shown, facts) = np.array(start), _raw(cast("RawPhoto", photo), in_full)
        light = 1 / in_full.matrix.diagonal()
    estimate, doubt, measured = decision.estimate, 0.0, None
    if estimate is not None and estimate.confidence:
        doubt = estimate.uncertainty or _MOST_DOUBT * (1 - estimate.confidence)
        measured = np.array(estimate.in_space(space))
    change = strength * float(reproduction_error(light, untouched))
    if measured is not None and decision.remark == LIKELY_CAST:
        doubt += float(reproduction_error(light, measured))
    facts |= {"light": light, "untouched": untouched, "measured": measured, "adaptation": adaptation}
    facts |= {"strength": strength, "exposure": decision.exposure, "remark": decision.remark}
    facts |= {"doubt": doubt, "gray": photo.is_gray}
    cells = {"adaptation": settings.adaptation or decision.adaptation or ""}
    cells |= {"exposure": "" if decision.exposure == 1 else f"{decision.exposure:.10f}"}
    return Card(*_encoded(shown), change + doubt, _described(space), facts, cells)


def _rendered(picture: Picture) -> tuple[Floats, dict[str, object]]:
    """In its own primaries, as a wide gamut is corrected in those."""
    space, clips = picture.space, picture.encoding.white is not None
    light = reduced(picture, SIDE)
    finished = (
        clips and space.domain == "rendered" and (space.is_standard_range or space.curve == curves.LINEAR)
    )
    white = 1.0 if finished else max(float(np.quantile(light, 0.99)), 1e-9)
    top = min(_HEADROOM * white, 1.0 if clips else np.inf)
    to_srgb = space.matrix_to(SRGB) if space.domain == "rendered" else np.eye(3)
    return light / top, {"scale": [top] * 3, "clips": clips and top == 1, "toDisplay": to_srgb * top / white}


def _raw(photo: "RawPhoto", correction: Correction) -> tuple[Floats, dict[str, object]]:
    sensor, rendering = photo.sensor(SIDE), photo.rendering(None)
    # A channel is stored on the scale at which it can still show, under a light that is two stops away.
    top = np.clip(np.minimum(sensor.max(axis=(0, 1)), 4 / (rendering.gains * rendering.exposure)), 1e-6, None)
    raw: dict[str, object] = {
        "exposure": rendering.exposure,
        "ceilings": photo.ceilings,
        "matrix": rendering.matrix,
    }
    # Before and after. It is 1 unless the sensor has four colours.
    raw["leastGains"] = [float(one.gains.min()) for one in (rendering, photo.rendering(correction))]
    return sensor / top, {"scale": top, "raw": raw}


def _encoded(light: Floats) -> tuple[bytes, str]:
    picture = Image.fromarray(np.rint(255 * curves.SRGB.encode(np.clip(light, 0, 1))).astype(np.uint8))
    for quality in _QUALITIES:
        picture.save(lossy := io.BytesIO(), "JPEG", quality=quality, subsampling=0)
        if lossy.tell() <= _LARGE_JPEG:
            break
    if lossy.tell() <= _SMALL_JPEG:
        picture.save(exact := io.BytesIO(), "PNG")
        if exact.tell() <= _SMALL_PNG:
            return exact.getvalue(), "image/png"
    return lossy.getvalue(), "image/jpeg"


def _described(space: ColorSpace) -> dict[str, object]:
    """Only a camera has matrices that depend on the light. Data from an unknown one has none."""
    described: dict[str, object] = {"domain": space.domain, "luminance": space.luminance, "calibrations": []}
    if isinstance(space, CameraSpace):
        described["calibrations"] = [
            {"mired": each.mired, "fromXyz": each.from_xyz, "toSrgb": each.to_srgb}
            for each in space.calibrations
        ]
    elif space.matrix is not None:
        described["calibrations"] = [{"mired": 0, "fromXyz": np.linalg.inv(space.to_xyz)}]
    if space.domain == "rendered":
        described["bases"] = {name: cones @ space.to_xyz for name, cones in CONES.items()}
        described["fromSensor"] = sensor_matrix(space)
    return described
