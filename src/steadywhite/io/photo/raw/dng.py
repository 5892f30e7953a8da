"""The tags of a DNG file that LibRaw leaves out, or reads only in part."""

import io
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from PIL.ExifTags import Base
from PIL.TiffImagePlugin import ImageFileDirectory_v2

from steadywhite.arrays import Floats
from steadywhite.color.spaces import D50, D65, Chromaticity
from steadywhite.io.metadata.exif import Tags

# The arguments of `Calibration.of`.
Stated: TypeAlias = tuple[Floats, Chromaticity, Floats | None]

_SENSOR_DATA = (32803, 34892)
_LOSSY_JPEG, _FLOATS = 34892, 3
_BASELINE_EXPOSURE_OFFSET = 51109
# The tags of each calibration: light, colour matrix, camera calibration, forward matrix, light's data.
_CALIBRATIONS = (
    (Base.CalibrationIlluminant1, Base.ColorMatrix1, Base.CameraCalibration1, Base.ForwardMatrix1, 52533),
    (Base.CalibrationIlluminant2, Base.ColorMatrix2, Base.CameraCalibration2, Base.ForwardMatrix2, 52534),
    (52529, 52531, 52530, 52532, 52535),
)
# EXIF's light sources. The fluorescent ones are the CIE's F1, F10, F2, F3 and F4.
_LIGHTS: dict[int, Chromaticity] = {
    **dict.fromkeys((3, 17), (0.44757, 0.40745)),
    **dict.fromkeys((1, 4, 9, 20), (0.33242, 0.34743)),
    **dict.fromkeys((11, 22), (0.29902, 0.31485)),
    **dict.fromkeys((2, 14), (0.37208, 0.37529)),
    12: (0.31310, 0.33727),
    13: (0.34609, 0.35986),
    15: (0.40910, 0.39430),
    16: (0.44018, 0.40329),
    18: (0.34842, 0.35161),
    19: (0.31006, 0.31616),
    23: D50,
    24: (0.42340, 0.39900),
}


@dataclass(frozen=True)
class Dng:
    """`tags` are those of the first directory, and over them those of the one with the sensor data."""

    tags: Tags
    byte_order: str

    @classmethod
    def read(cls, content: bytes) -> Self | None:
        """None for any other kind of file."""
        if content[:4] not in (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"):
            return None
        directories = _directories(content)
        first = next(directories)
        if Base.DNGVersion not in first:
            return None
        sensors = (
            tags
            for tags in (first, *directories)
            if tags.get(Base.PhotometricInterpretation) in _SENSOR_DATA and not tags.get(Base.NewSubfileType)
        )
        return cls(first | next(sensors, {}), "<" if content.startswith(b"II") else ">")

    def numbers(self, tag: int, default: ArrayLike = ()) -> Floats:
        """A tag that is missing or holds no numbers gives the default."""
        stated = self.tags.get(tag, ())
        try:
            values = np.array([float(part) for part in (stated if isinstance(stated, tuple) else (stated,))])
        except (TypeError, ValueError, ZeroDivisionError):
            values = np.empty(0)
        return values if values.size and np.isfinite(values).all() else np.ravel(default).astype(np.float64)

    @property
    def is_lossy(self) -> bool:
        return self.tags.get(Base.Compression) == _LOSSY_JPEG

    @property
    def keeps_its_levels(self) -> bool:
        """Whether the black and white levels still hold once LibRaw has unpacked the values."""
        return not self.is_lossy and self.numbers(Base.SampleFormat, 1)[0] != _FLOATS

    @property
    def active_area(self) -> tuple[int, int, int, int]:
        """Top, left, bottom and right."""
        whole = (0, 0, self.tags[Base.ImageLength], self.tags[Base.ImageWidth])
        top, left, bottom, right = self.numbers(Base.ActiveArea, whole).astype(int).tolist()
        return top, left, bottom, right

    @property
    def default_crop(self) -> Floats:
        """Top, left, bottom and right, within the active area."""
        top, left, bottom, right = self.active_area
        origin = self.numbers(Base.DefaultCropOrigin, (0, 0))[::-1]
        size = self.numbers(Base.DefaultCropSize, (right - left, bottom - top))[::-1]
        if origin.size != 2 or size.size != 2:
            return np.array([0.0, 0, bottom - top, right - left])
        return np.concatenate([origin, origin + size])

    @property
    def exposure(self) -> float | None:
        """The stops by which the maker would brighten the picture, if the file says."""
        stops = self.numbers(Base.BaselineExposure)
        return float(stops[0] + self.numbers(_BASELINE_EXPOSURE_OFFSET, 0)[0]) if stops.size else None

    def calibrations(self, colors: int) -> Iterator[Stated]:
        """Each, with the analog balance and this one camera's calibration in."""
        balance = self.numbers(Base.AnalogBalance, np.ones(colors))[:, None]
        signatures = (Base.CameraCalibrationSignature, Base.ProfileCalibrationSignature)
        calibrated = len({_text(self.tags.get(tag, "")) for tag in signatures}) == 1
        for light, color_matrix, calibration, forward_matrix, light_data in _CALIBRATIONS:
            if (matrix := self.numbers(color_matrix)).size != 3 * colors or not matrix.any():
                continue
            own = self.numbers(calibration).reshape(-1, colors)
            individual = balance * (own if calibrated and own.any() else np.eye(colors))
            white, forward = self._white(light, light_data), self.numbers(forward_matrix)
            # A forward matrix that comes with a table of hues and saturations is dull without that table.
            if (
                colors != 3
                or forward.size != 9
                or not forward.any()
                or Base.ProfileHueSatMapData1 in self.tags
            ):
                yield individual @ matrix.reshape(colors, 3), white, None
                continue
            reference = matrix.reshape(3, 3) @ (white[0], white[1], 1 - sum(white))
            to_xyz = forward.reshape(3, 3) / reference @ np.linalg.inv(individual) * (individual @ reference)
            yield individual @ matrix.reshape(3, 3), white, to_xyz

    def _white(self, light: int, light_data: int) -> Chromaticity:
        data = self.tags.get(light_data)
        if isinstance(data, bytes) and data.startswith(b"\0\0"):
            x, x_unit, y, y_unit = np.frombuffer(data, f"{self.byte_order}u4", 4, offset=2).tolist()
            return x / x_unit, y / y_unit
        code = self.tags.get(light, 0)
        return _LIGHTS.get(code, D65)


def _text(value: Any) -> bytes:
    return bytes(value.encode() if isinstance(value, str) else value).rstrip(b"\0")


def _directories(content: bytes) -> Iterator[Tags]:
    """The first directory of a TIFF file, then those below it."""
    file, header = io.BytesIO(content), content[: 16 if b"+" in content[2:4] else 8]

    def load(offset: int) -> Tags:
        directory = ImageFileDirectory_v2(header)
        file.seek(offset)
        with warnings.catch_warnings(action="ignore"):
            directory.load(file)
            return dict(directory)

    yield (first := load(ImageFileDirectory_v2(header).next))
    yield from map(load, np.ravel(first.get(Base.SubIFDs, ())).tolist())
