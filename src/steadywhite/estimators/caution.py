"""How much of an estimated cast to believe. This is what lets `auto` leave a good photo alone."""

import math
from dataclasses import replace

import numpy as np

from steadywhite.choices import Caution
from steadywhite.color.angles import recovery_error
from steadywhite.color.illuminant import Illuminant
from steadywhite.color.spaces import SRGB

# The log odds of a cast at which half of it is removed, and how sharply that share rises.
_GATE_CENTRES, _GATE_SLOPE = {Caution.HIGH: 2.5, Caution.NORMAL: 1.1}, 3.0
_PLAIN_CAST = 5.0


def believed_share(light: Illuminant, caution: str) -> float:
    """From 0, on a picture that looks right, to 1. An estimate without odds is believed in full."""
    if light.cast_odds is None or caution == Caution.NONE:
        return 1.0
    return 0.5 + 0.5 * math.tanh(_GATE_SLOPE / 2 * (light.cast_odds - _GATE_CENTRES[Caution(caution)]))


def believed(light: Illuminant, caution: str) -> Illuminant:
    """The light, held back towards grey."""
    if (share := believed_share(light, caution)) == 1:
        return light
    held = Illuminant.of(np.power(light.in_space(SRGB).rgb, share)).in_space(light.space)
    return replace(light, rgb=held.rgb)


def leaves_likely_cast(light: Illuminant, caution: str) -> bool:
    """Whether most of a cast stays in, although it is plain to see and more likely than not."""
    likely = light.cast_odds is not None and light.cast_odds > 0
    plain = float(recovery_error(light, (1, 1, 1))) > _PLAIN_CAST
    return likely and plain and believed_share(light, caution) < 0.5
