"""What lets `auto` leave a good photo alone."""

import numpy as np

from steadywhite.arrays import Floats

# The log odds of a cast at which half of it is removed, and how sharply that share rises.
_GATE_CENTRE, _GATE_SLOPE = 1.1, 3.0


def correction_share(log_odds: Floats) -> Floats:
    """How much of an estimated cast to believe: none on a photo that looks right, else all."""
    return np.asarray(0.5 + 0.5 * np.tanh(_GATE_SLOPE / 2 * (log_odds - _GATE_CENTRE)))
