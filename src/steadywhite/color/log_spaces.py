"""The log curves and gamuts of cameras, as their makers publish them. Every white is D65.

A stored value is the signal from 0 to 1, after a video's range has been undone. Sony, Panasonic, Canon and
Fujifilm define it on the full range of codes, and ARRI and Apple on the limited one; their files say so.
"""

import math
import re
from dataclasses import dataclass

import numpy as np

from steadywhite.arrays import Array
from steadywhite.color.curves import LogCurve


@dataclass(frozen=True)
class _CanonLog3(LogCurve):
    """Below its short straight part, it is the logarithm again, turned about black."""

    def _toe(self, x: Array) -> Array:
        turned = 2 * self.black - self._logarithm(np.maximum(-x, self.knee))
        return np.where(x < -self.knee, turned, super()._toe(x))

    def _from_toe(self, stored: Array) -> Array:
        straight = super()._from_toe(stored)
        return np.where(straight < -self.knee, -self._exponential(2 * self.black - stored), straight)


@dataclass(frozen=True)
class _AppleLog(LogCurve):
    """Its toe is the parabola `toe_slope * x ** 2`, moved left so far that no light gives `black`."""

    def _toe(self, x: Array) -> Array:
        return np.asarray((math.sqrt(self.toe_slope) * x + math.sqrt(self.black)) ** 2)

    def _from_toe(self, stored: Array) -> Array:
        return np.asarray((np.sqrt(stored) - math.sqrt(self.black)) / math.sqrt(self.toe_slope))


_S_LOG3 = LogCurve(261.5 / 1023, 1 / 0.19, 0.01 / 0.19, 420 / 1023, 0.01125, 6.62194371, 95 / 1023)
_V_LOG = LogCurve(0.241514, 1, 0.00873, 0.598206, 0.01, 5.6, 0.125)
# Canon's formula takes a white card of 90% as 1.
_CANON_LOG3 = _CanonLog3(0.36726845, 14.98325 / 0.9, 1, 0.12240537, 0.0126, 1.9754798 / 0.9, 0.12512219)
# At an exposure index of 800.
_LOG_C3 = LogCurve(0.247190, 5.555556, 0.052272, 0.385537, 0.010591, 5.367655, 0.092809)
_F_LOG = LogCurve(0.344676, 0.555556, 0.009468, 0.790453, 0.00089, 8.735631, 0.092864)
_F_LOG2 = LogCurve(0.245281, 5.555556, 0.064829, 0.384316, 0.000889, 8.799461, 0.092864)
_APPLE_LOG = _AppleLog(
    0.08550479 / math.log10(2), 1, 0.00964052, 0.69336945, 0.01, 47.28711236, 47.28711236 * 0.05641088**2
)

REC709 = (0.64, 0.33, 0.30, 0.60, 0.15, 0.06)
REC2020 = (0.708, 0.292, 0.170, 0.797, 0.131, 0.046)

# Each name's curve, its primaries, and how people name those. A curve alone has its usual gamut.
LOG_SPACES = {
    "s-log3": (_S_LOG3, (0.766, 0.275, 0.225, 0.800, 0.089, -0.087), "sgamut3cine"),
    "s-log3-s-gamut3": (_S_LOG3, (0.730, 0.280, 0.140, 0.855, 0.100, -0.050), "sgamut3"),
    "v-log": (_V_LOG, (0.730, 0.280, 0.165, 0.840, 0.100, -0.030), "vgamut"),
    "canon-log3": (_CANON_LOG3, (0.740, 0.270, 0.170, 1.140, 0.080, -0.100), "c(?:inema)?gamut"),
    "canon-log3-bt2020": (_CANON_LOG3, REC2020, "(?:bt|rec)2020"),
    "canon-log3-bt709": (_CANON_LOG3, REC709, "(?:bt|rec)709"),
    "logc3": (_LOG_C3, (0.684, 0.313, 0.221, 0.848, 0.0861, -0.102), "(?:awg|widegamut)3?"),
    "f-log": (_F_LOG, REC2020, "fgamut|(?:bt|rec)2020"),
    "f-log2": (_F_LOG2, REC2020, "fgamut|(?:bt|rec)2020"),
    "apple-log": (_APPLE_LOG, REC2020, "(?:bt|rec)2020"),
}
_SPELLINGS = {
    _S_LOG3: "slog3",
    _V_LOG: "vlogl?",
    _CANON_LOG3: "c(?:anon)?log3",
    _LOG_C3: "logc3?(?:ei800)?",
    _F_LOG: "flog",
    _F_LOG2: "flog2",
    _APPLE_LOG: "applelog",
}


def log_space_name(spelling: str) -> str | None:
    """Our name for a log space, however it is typed: with or without its maker, its gamut and punctuation.

    >>> log_space_name("S-Gamut3.Cine/S-Log3"), log_space_name("SLog3 SGamut3"), log_space_name("C-Log 3")
    ('s-log3', 's-log3-s-gamut3', 'canon-log3')
    """
    bare = re.sub(r"[^a-z0-9]|sony|panasonic|arri|alexa|fuji(film)?|canon(?=\W*c)", "", spelling.lower())
    for name, (curve, _, gamut) in LOG_SPACES.items():
        if re.fullmatch(f"{_SPELLINGS[curve]}(?:{gamut})?|(?:{gamut}){_SPELLINGS[curve]}", bare):
            return name
    return None
