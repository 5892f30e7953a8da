"""Find where a sensor really clips, which is often below the level that its file states."""

import numpy as np

from steadywhite.arrays import Array, Floats

# Widths of the pile of clipped values and of the band below it, as shares of the stated range.
_PILE, _BAND = 0.004, 0.04
_LOWEST = 0.6
_FEWEST = 8


def find_ceilings(pixels: Array, as_shot: Floats) -> Floats:
    """The share of the stated range at which each channel of H x W x C uint16 sensor values clips.

    Clipped values pile up at a channel's highest level. So do those of a flat bright patch, so a pile counts
    only if it would tint the highlights, and either cuts off a slope or is there in several channels.
    """
    step = max(1, round((pixels[..., 0].size / 500_000) ** 0.5))
    sample = pixels[::step, ::step].reshape(-1, pixels.shape[2])
    channels = range(sample.shape[1])
    # The number of values at or above each level.
    above = [np.bincount(sample[:, channel], minlength=65536)[::-1].cumsum()[::-1] for channel in channels]
    # Hot pixels lie beyond the pile.
    tops = np.array([np.count_nonzero(counts >= _FEWEST) - 1 for counts in above]).clip(0)
    starts = (tops - _PILE * 65535).astype(int).clip(0)
    piles = np.array([above[channel][starts[channel]] for channel in channels])
    bands = np.array([above[c][max(0, starts[c] - int(_BAND * 65535))] for c in channels]) - piles
    piled = (tops > _LOWEST * 65535) & (piles >= 2 * _FEWEST) & (piles / _PILE > 4 * bands / _BAND)
    tinting = tops / as_shot * 1.05 < (tops / as_shot).max()
    alike = (piled & (np.abs(tops - tops[:, None]) < 0.03 * 65535)).sum(axis=1) > 1
    slopes = [len(np.unique(above[c][max(0, starts[c] - int(_BAND * 65535)) : starts[c]])) for c in channels]
    clips = (
        piled
        & ((np.array(slopes) > _FEWEST) | alike | (piled.all() and tops.min() > 0.7 * tops.max()))
        & (tops < 0.99 * 65535)
    )
    return np.where(clips & (clips & tinting).any(), starts / 65535, 1.0)
