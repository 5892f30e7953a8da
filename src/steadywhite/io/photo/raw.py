"""Camera RAW through LibRaw: estimated on the sensor's own values, then developed with that balance."""

import io
import os
import re
import threading
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

import numpy as np
import rawpy
from PIL import Image
from PIL.ExifTags import IFD, Base

from steadywhite.arrays import Array, Floats
from steadywhite.color import curves
from steadywhite.color.adaptation import MAX_GAIN
from steadywhite.color.illuminant import Illuminant
from steadywhite.color.spaces import CAMERA, SRGB, ColorSpace, xy_to_xyz
from steadywhite.correction.value import Correction
from steadywhite.io.formats import check_size
from steadywhite.io.metadata import exif
from steadywhite.io.photo.raster import Raster
from steadywhite.io.photo.settings import PhotoSettings
from steadywhite.io.photo.still import write_raster
from steadywhite.pixels.picture import Picture

# Sensors stop being linear just below their stated white level.
_LINEAR_LIMIT = 0.98 * 65535
# A sensor with four colours is presented as this ordinary RGB camera, the Canon EOS 6D.
_XYZ_TO_ORDINARY_CAMERA = np.array([[0.703, -0.080, -0.101], [-0.442, 1.256, 0.206], [-0.085, 0.199, 0.576]])
_AS_SHOT_WHITE_XY = 50729
_COMPLAINT = re.compile(
    rb"(?:unknown file: )?(Unexpected end of file|data corrupted.*|Premature end.*|Corrupt JPEG.*)\s*"
)
_STANDARD_ERROR = threading.Lock()


def _as_rgb(pixels: Array) -> Array:
    """A monochrome sensor gives one channel."""
    return np.broadcast_to(pixels, (*pixels.shape[:2], 3))


def _unpack(raw: Any) -> None:
    """LibRaw tells of damage only on standard error, and may go on as if there were none."""
    with _STANDARD_ERROR, TemporaryFile() as heard:
        original = os.dup(2)
        os.dup2(heard.fileno(), 2)
        try:
            raw.unpack()
        finally:
            os.dup2(original, 2)
            os.close(original)
            heard.seek(0)
            said = heard.read()
            complaint = _COMPLAINT.search(said)
            # Whatever else was written meanwhile is another thread's.
            os.write(2, _COMPLAINT.sub(b"", said))
            if complaint:
                raise ValueError(complaint[1].decode(errors="replace"))


class RawPhoto:
    """`picture` is upright linear camera RGB at half size, which needs no demosaicing."""

    has_profile, is_gray = True, False

    def __init__(self, path: Path) -> None:
        # rawpy lets go of these bytes once it has unpacked them, but reads the preview from them later.
        self._content = content = path.read_bytes()
        self._raw = raw = rawpy.RawPy()
        raw.open_buffer(io.BytesIO(content))
        self._tags = exif.read_tags(io.BytesIO(content))
        sizes = raw.sizes
        check_size(path, sizes.raw_width, sizes.raw_height)
        _unpack(raw)
        self.size = (sizes.width, sizes.height) if sizes.flip & 4 else (sizes.height, sizes.width)
        # Read now: processing changes what LibRaw reports.
        self._colors, self.is_gray = raw.num_colors, raw.num_colors == 1
        stated = [level for level in raw.camera_white_level_per_channel or () if level > raw.white_level / 2]
        # LibRaw takes a white level from which black has been removed.
        lower = [level for level in stated if level < raw.white_level]
        self._white = min(lower) - max(raw.black_level_per_channel) if lower else None
        self._from_xyz = self._xyz_to_sensor()
        self._as_shot = self._as_shot_light()
        sensor = self._process(
            half_size=True, user_wb=[1.0] * 4, output_color=rawpy.ColorSpace.raw, gamma=(1, 1)
        )
        self.picture = self._as_picture(sensor)
        self.starting_light: Illuminant | None = self._starting_light()

    def _process(self, **options: Any) -> Array:
        # Exposure is fixed by the white level alone, so that frames of one series match.
        fixed = {"no_auto_bright": True, "adjust_maximum_thr": 0, "user_sat": self._white, "output_bps": 16}
        return np.asarray(self._raw.postprocess(**fixed, **options))

    def _xyz_to_sensor(self) -> Floats | None:
        raw, colors = self._raw, self._colors
        if colors == 3 and raw.color_matrix.any():
            # A DNG's own matrix, from values balanced for daylight to sRGB.
            return np.linalg.inv(SRGB.to_xyz @ raw.color_matrix[:, :3] * raw.daylight_whitebalance[:3])
        return (
            np.array(raw.rgb_xyz_matrix[:colors], np.float64)
            if colors > 1 and raw.rgb_xyz_matrix.any()
            else None
        )

    def _as_shot_light(self) -> Floats | None:
        gains = np.array(self._raw.camera_whitebalance[: max(3, self._colors)])
        if (gains > 0).all():
            return np.asarray(1 / gains)
        if _AS_SHOT_WHITE_XY in self._tags and self._from_xyz is not None:
            x, y = self._tags[_AS_SHOT_WHITE_XY]
            return self._from_xyz @ xy_to_xyz((float(x), float(y)))
        return None

    def _as_picture(self, sensor: Array) -> Picture:
        from_xyz, light = self._from_xyz, self._as_shot
        if sensor.shape[2] == 4:
            if from_xyz is None:
                raise ValueError("its sensor has four colours and no known colour matrix")
            to_rgb, from_xyz = _XYZ_TO_ORDINARY_CAMERA @ np.linalg.pinv(from_xyz), _XYZ_TO_ORDINARY_CAMERA
            rgb = sensor @ (to_rgb / np.abs(to_rgb.sum(axis=1)).max()).T.astype(np.float32)
            rgb[(sensor >= _LINEAR_LIMIT).any(axis=2)] = 65535
            sensor, light = (
                np.clip(rgb, 0, 65535).astype(np.uint16),
                None if light is None else to_rgb @ light,
            )
        space = CAMERA
        if from_xyz is not None:
            space = ColorSpace(
                "camera", curves.LINEAR, tuple(np.linalg.inv(from_xyz).ravel().tolist()), "camera"
            )
        as_shot = None if light is None else Illuminant.of(np.maximum(light, 0), space).rgb
        return Picture(_as_rgb(sensor), space, levels=(0, _LINEAR_LIMIT), as_shot=as_shot)

    def _starting_light(self) -> Illuminant:
        """The camera's balance, or else daylight."""
        picture = self.picture
        if picture.as_shot is None and picture.space.matrix is not None:
            return Illuminant.from_kelvin(5500, space=picture.space)
        return Illuminant.of(picture.as_shot or (1, 1, 1), picture.space)

    def developed(self, correction: Correction | None, *, half_size: bool = False) -> Array:
        """16-bit sRGB. LibRaw balances before it demosaics, and clips so that highlights stay white."""
        space = self.picture.space
        as_shot = Correction.removing(self._starting_light(), space)
        correction = correction or as_shot
        color: Floats = 1 / correction.matrix.diagonal()
        if self._colors == 4 and self._from_xyz is not None:
            # Three numbers cannot hold the camera's own four exactly.
            exact = self._as_shot if np.allclose(correction.matrix, as_shot.matrix) else None
            color = np.maximum(self._from_xyz @ space.to_xyz @ color, 1e-3) if exact is None else exact
        gains = (1 / color).tolist()
        pixels = self._process(user_wb=[*gains, gains[1]][:4], gamma=(2.4, 12.92), half_size=half_size)
        if correction.gain_map is not None:
            _left_over(correction.gain_map, space)(pixels, in_place=True)
        return pixels

    def preview(self, correction: Correction | None) -> Picture:
        return Picture(_as_rgb(self.developed(correction, half_size=True)), SRGB)

    def write(self, target: Path, correction: Correction, settings: PhotoSettings) -> None:
        pixels = self.developed(correction)
        raster = Raster(format="raw", pixels=pixels, colors=pixels.shape[2], space=SRGB, exif=self._exif())
        write_raster(raster, Picture(raster.rgb, SRGB), target, settings.quality)

    def _exif(self) -> bytes | None:
        """The descriptive tags: of the file if it is a kind of TIFF, else of its embedded preview."""
        tags = self._tags
        if IFD.Exif not in tags:
            try:
                preview = self._raw.extract_thumb()
                if preview.format == rawpy.ThumbFormat.JPEG:
                    tags = exif.read_tags(Image.open(io.BytesIO(preview.data)).info.get("exif")) | tags
            except (rawpy.LibRawError, OSError):
                pass
        # The maker note describes the sensor data, and points into the RAW file.
        details = {
            key: value
            for key, value in tags.get(IFD.Exif, {}).items()
            if key not in (Base.MakerNote, IFD.Interop)
        }
        return exif.block_of(tags | {IFD.Exif: details | {Base.ColorSpace: 1}})


def _left_over(gain_map: Floats, space: ColorSpace) -> Correction:
    """What remains to do in sRGB about a varying light, once the sensor data is developed for its mean."""
    matrix = np.eye(3) if space.matrix is None else np.linalg.solve(SRGB.to_xyz, space.to_xyz)
    keeping_grey = matrix * np.linalg.solve(matrix, np.ones(3))
    variation = np.maximum(1 / gain_map @ keeping_grey.T, 1 / MAX_GAIN)
    return Correction.removing((1, 1, 1), SRGB, adaptation="von-kries", variation=variation)
