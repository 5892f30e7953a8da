"""How much of an estimated cast to believe. This is what lets `auto` leave a good photo alone.

The surer it is of a cast, the larger a change it may make: none at first, then one that is hardly seen,
and soon any. The constants were chosen on photos that neither train the model nor give its figures.
"""

import math
from dataclasses import replace

import numpy as np

from steadywhite.arrays import Floats
from steadywhite.choices import Caution
from steadywhite.color.illuminant import Illuminant
from steadywhite.color.spaces import SRGB
from steadywhite.color.virtual_camera import rendered_light, sensor_light

# The log odds of a cast at which a change begins.
_BEGINS = {Caution.HIGH: 2.5, Caution.NORMAL: 0.9}
# Past that by x, the change may be _SCALE (exp(_GROWTH x) - 1) degrees on the virtual sensor.
_SCALE, _GROWTH = 4.0, 0.9
# An estimate with twice the usual uncertainty, in degrees, loses about 0.7 times _DOUBT of its log odds.
_USUAL_UNCERTAINTY, _DOUBT = 4.4, 0.5
# In degrees on the sensor: a change that is not worth making, and a cast that is plain to see.
_UNSEEN, _PLAIN = 0.5, 3.0
_CERTAIN = 50


def believed_share(light: Illuminant, caution: str) -> float:
    """From exactly 0, on a picture that looks right, to 1. An estimate without odds is believed in full."""
    if light.cast_odds is None or caution == Caution.NONE:
        return 1.0
    doubt = _DOUBT * math.log(max(light.uncertainty or _USUAL_UNCERTAINTY, 1) / _USUAL_UNCERTAINTY)
    certainty = min(light.cast_odds - doubt - _BEGINS[Caution(caution)], _CERTAIN)
    allowed = _SCALE * math.expm1(_GROWTH * certainty)
    return 0.0 if allowed < _UNSEEN else allowed / max(_size(light), allowed)


def believed(light: Illuminant, caution: str) -> Illuminant:
    """The light, held back towards grey."""
    if (share := believed_share(light, caution)) == 1:
        return light
    if share == 0:
        return replace(light, rgb=Illuminant.unknown(light.space).rgb)
    held = Illuminant.of(rendered_light(np.exp(share * _log_gains(light)), SRGB))
    return replace(light, rgb=held.in_space(light.space).rgb)


def leaves_likely_cast(light: Illuminant, caution: str) -> bool:
    """Whether most of a cast stays in, although it is plain to see and more likely than not."""
    likely = light.cast_odds is not None and light.cast_odds > 0
    return likely and _size(light) > _PLAIN and believed_share(light, caution) < 0.5


def _log_gains(light: Illuminant) -> Floats:
    logs = np.log(sensor_light(light.in_space(SRGB).rgb, SRGB))
    return np.asarray(logs - logs.mean())


def _size(light: Illuminant) -> float:
    """The cast in degrees on the virtual sensor, which follow what is seen better than those of sRGB."""
    return math.degrees(float(_log_gains(light).std()))
