"""What a RAW file says about colour: its sensor's matrices, and the light that the camera chose."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from PIL.ExifTags import Base

from steadywhite.arrays import Floats
from steadywhite.color.calibration import Calibration, CameraSpace
from steadywhite.color.spaces import CAMERA, D65, SRGB, ColorSpace, xy_to_xyz
from steadywhite.color.temperature import temperature_to_xyz
from steadywhite.io.photo.raw.dng import Dng, Stated

# A sensor with four colours is presented as this ordinary RGB camera, the Canon EOS 6D.
_XYZ_TO_ORDINARY_CAMERA = np.array([[0.703, -0.080, -0.101], [-0.442, 1.256, 0.206], [-0.085, 0.199, 0.576]])


@dataclass(frozen=True, eq=False)
class SensorColors:
    """A sensor has one, three or four colours of its own, and is presented as RGB.

    Attributes:
        space: That of the RGB.
        neutral: What its own colours read for grey, by the camera's balance or else by daylight.
        is_as_shot: Whether that is the camera's balance.
        to_rgb: From its own colours to the RGB.
    """

    space: ColorSpace
    neutral: Floats
    is_as_shot: bool
    to_rgb: Floats

    @classmethod
    def read(cls, raw: Any, dng: Dng | None) -> Self:
        """`raw` is the file as LibRaw has opened it."""
        count = raw.num_colors
        if count == 1:
            return cls(CAMERA, np.ones(1), True, np.ones((3, 1)))
        stated = [*(dng.calibrations(count) if dng else ())] or _known_to_libraw(raw)
        neutral = _as_shot(raw, dng)
        xy = dng.numbers(Base.AsShotWhiteXY) if dng and stated else np.empty(0)
        has_xy = xy.size == 2 and xy.min() > 0
        is_as_shot = neutral is not None or has_xy
        light = xy_to_xyz((xy[0], xy[1])) if has_xy else temperature_to_xyz(5500)
        if count == 4:
            if not stated:
                raise ValueError("its sensor has four colours and no known colour matrix")
            daylight = min(stated, key=lambda each: abs(each[1][0] - D65[0]))[0]
            neutral = daylight @ light if neutral is None else neutral
            to_rgb, forward = _as_ordinary_camera(daylight, neutral)
            space = _space([(to_rgb @ matrix, white, forward) for matrix, white, _ in stated])
        else:
            space, to_rgb = _space(stated), np.eye(3)
            if neutral is None:
                neutral = np.ones(3) if space.matrix is None else space.light_from_xyz(light)
        neutral = np.maximum(neutral / neutral.max(), 1e-4)
        return cls(space, neutral, bool(is_as_shot), to_rgb / (to_rgb @ neutral).max())

    def own_colors(self, light: Floats) -> Floats:
        """What the sensor's own colours read for a light in RGB: `to_rgb` gives the light back."""
        if len(self.neutral) != 4:
            return light[: len(self.neutral)]
        start = self.to_rgb @ self.neutral
        scale = light.sum() / start.sum()
        return np.asarray(
            np.maximum(
                self.neutral * scale + np.linalg.pinv(self.to_rgb) @ (light - start * scale), 1e-3 * scale
            )
        )


def _as_shot(raw: Any, dng: Dng | None) -> Floats | None:
    count = raw.num_colors
    if dng is not None:
        neutral = dng.numbers(Base.AsShotNeutral)
        return neutral if neutral.size == count and (neutral > 0).all() else None
    gains = np.array(raw.camera_whitebalance[:count])
    return 1 / gains if (gains > 0).all() else None


def _space(stated: list[Stated]) -> ColorSpace:
    calibrations = []
    for arguments in stated:
        # Converters that know no matrix write nonsense.
        with suppress(ValueError):
            calibrations.append(Calibration.of(*arguments))
    return CameraSpace.of(calibrations) if calibrations else CAMERA


def _known_to_libraw(raw: Any) -> list[Stated]:
    if raw.rgb_xyz_matrix.any():
        return [(np.array(raw.rgb_xyz_matrix[: raw.num_colors], np.float64), D65, None)]
    # A maker's own matrix starts from balanced values. It tells no temperature without daylight gains.
    daylight = np.array(raw.daylight_whitebalance[:3])
    has_own = raw.num_colors == 3 and np.allclose(raw.color_matrix.sum(axis=1), 1, atol=0.05)
    if has_own and daylight.min() > 0 and np.ptp(daylight):
        return [(np.linalg.inv(SRGB.to_xyz @ raw.color_matrix[:, :3] * daylight), D65, None)]
    return []


def _as_ordinary_camera(from_xyz: Floats, neutral: Floats) -> tuple[Floats, Floats]:
    """The matrix from four colours to RGB, and the forward matrix of that RGB.

    Together they develop the picture as balancing all four colours by `neutral` would.
    """
    daylight, ordinary = from_xyz @ xy_to_xyz(D65), _XYZ_TO_ORDINARY_CAMERA
    balanced_to_xyz = np.linalg.pinv(from_xyz / daylight[:, None])
    forward = np.linalg.inv(ordinary) * (ordinary @ xy_to_xyz(D65))
    mix = np.linalg.solve(forward, balanced_to_xyz)
    light = ordinary @ balanced_to_xyz @ (neutral / daylight)
    return (light / mix.sum(axis=1))[:, None] * mix / neutral, forward
