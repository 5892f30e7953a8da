"""ICC profiles that one curve and a matrix cannot express: a curve for each channel, or a table.

Their values are mapped to a plain space for the correction, and back after it. The file keeps its profile.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from steadywhite.arrays import Floats
from steadywhite.color.curves import Curve

_CORNERS = np.vstack([np.eye(3), np.zeros(3), np.ones(3)])
_GRID = np.mgrid[0:1:7j, 0:1:7j, 0:1:7j].reshape(3, -1).T
# Each step of the inversion leaves a small share of the error before it.
_STEPS = 5


def _looked_up(profile: bytes, stored: Floats) -> Floats:
    import imagecodecs

    xyz = imagecodecs.cms_transform(
        np.ascontiguousarray(stored.reshape(1, -1, 3), np.float32),
        profile,
        imagecodecs.cms_profile("xyz"),
        colorspace="rgb",
        outcolorspace="xyz",
        intent=imagecodecs.CMS.INTENT.PERCEPTUAL,
    )
    return np.asarray(xyz).reshape(stored.shape)


def _decoded(channels: Sequence[Curve], stored: Floats) -> Floats:
    return np.stack([curve.decode(stored[..., c]) for c, curve in enumerate(channels)], axis=-1)


@dataclass(frozen=True, eq=False)
class ProfileTable:
    """A profile's table, as linear light in its own primaries, with black at 0 and white's luminance at 1."""

    profile: bytes
    to_xyz: Floats
    black: Floats
    span: float

    @classmethod
    def of(cls, profile: bytes, neutral: Floats) -> Self:
        *corners, black, white = _looked_up(profile, _CORNERS)
        primaries = (np.array(corners) - black).T
        return cls(profile, primaries * np.linalg.solve(primaries, neutral), black, white[1] - black[1])

    def light(self, stored: Floats) -> Floats:
        from_xyz = np.linalg.inv(self.span * self.to_xyz).astype(np.float32)
        return np.asarray((_looked_up(self.profile, stored) - self.black) @ from_xyz.T)

    def ramps(self, stored: Floats) -> Floats:
        """The light of each channel along the greys."""
        return np.maximum(self.light(np.repeat(stored[:, None], 3, axis=1)).T, 0).astype(np.float64)

    def follows(self, channels: Sequence[Curve]) -> bool:
        """Whether these curves and the primaries are all that the table holds."""
        return bool(np.abs(self.light(_GRID) - _decoded(channels, _GRID)).max() < 1e-3)


@dataclass(frozen=True)
class ProfileMapping:
    """Between stored values and values under the `plain` curve, both from 0 to 1."""

    plain: Curve
    channels: tuple[Curve, ...]
    table: ProfileTable | None

    def to_plain(self, stored: Floats) -> Floats:
        return self.plain.encode(self.table.light(stored) if self.table else _decoded(self.channels, stored))

    def to_stored(self, plain: Floats, near: Floats) -> Floats:
        """Few profiles hold an exact inverse of their table, so it is found in steps, starting `near` it."""
        wanted, stored = self.plain.decode(plain), near
        if self.table is None:
            return self._encoded(wanted)
        for _ in range(_STEPS):
            missing = wanted - self.table.light(stored)
            stored = np.clip(self._encoded(_decoded(self.channels, stored) + missing), 0, 1)
        return stored

    def _encoded(self, light: Floats) -> Floats:
        return np.stack([curve.encode(light[..., c]) for c, curve in enumerate(self.channels)], axis=-1)
