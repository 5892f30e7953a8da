"""Keep clipped highlights white.

A clipped channel is only a lower bound on the light. Scaling it down would tint every highlight, so it
stays as high as the pixel's brightest corrected channel, but never rises above where it was.

With blue clipped and red raised by the correction, that alone leaves green behind, and white turns pink. So
behind a camera's tone curve, which makes highlights pale, the other channels rise in proportion.
"""

from collections.abc import Sequence
from functools import lru_cache, reduce
from typing import Any, NamedTuple

import numpy as np

from steadywhite.pixels.encoding import Encoding

# As shares of the light at the white level. The effect fades in between the two, as compression scatters
# clipped values downwards.
HIGHLIGHT_RAMP = (0.90, 0.98)


class Ramp(NamedTuple):
    """The stored value at which the effect starts, and how fast it grows."""

    low: Any
    slope: Any


@lru_cache(maxsize=32)
def stored_ramp(encoding: Encoding) -> Ramp | None:
    """None without a white level, as nothing is clipped then."""
    if encoding.white is None:
        return None
    brightest = round(float(encoding.curve.decode(1.0)), 6)
    low, high = encoding.encode(brightest * np.array(HIGHLIGHT_RAMP))
    return Ramp(np.float32(low), np.float32(1 / (high - low)))


def kept_highlights(before: Sequence[Any], after: Sequence[Any], ramp: Ramp, *, paler: bool) -> list[Any]:
    """The final red, green and blue from their stored values, which are arrays or a kernel's vectors."""
    top = reduce(np.maximum, after)
    lifts = [
        np.minimum(np.maximum((old - ramp.low) * ramp.slope, 0), 1)
        * np.maximum(np.minimum(old, top) - new, 0)
        for old, new in zip(before, after, strict=True)
    ]
    if not paler:
        return [new + lift for new, lift in zip(after, lifts, strict=True)]
    growth = reduce(np.maximum, lifts) / np.maximum(top, 1e-9)
    return [
        np.minimum(new + np.maximum(lift, growth * new), top) for new, lift in zip(after, lifts, strict=True)
    ]
