"""A RAW file, opened for correction."""

import io
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np
import rawpy
from PIL import Image
from PIL.ExifTags import Base

from steadywhite.arrays import Array, Floats
from steadywhite.color import curves
from steadywhite.color.calibration import CameraSpace
from steadywhite.color.illuminant import Illuminant
from steadywhite.color.spaces import SRGB, ColorSpace, color_space
from steadywhite.correction.value import Correction
from steadywhite.errors import UsageError
from steadywhite.io.formats import WRITABLE_FORMATS
from steadywhite.io.metadata.exif import Tags
from steadywhite.io.photo.raster import Raster
from steadywhite.io.photo.raw import description
from steadywhite.io.photo.raw.colors import SensorColors
from steadywhite.io.photo.raw.rendering import USUAL_STOPS, Rendering, stops_to_match
from steadywhite.io.photo.raw.sensor import Sensor
from steadywhite.io.photo.settings import PhotoSettings
from steadywhite.io.photo.still import write_raster
from steadywhite.pixels.picture import Picture

# Sensors stop being linear just below their white level.
_LINEAR_LIMIT = 0.98
# The formats that hold 16 bits or more, and so are for editing.
_FLAT_FORMATS = ("tiff", "png", "exr")


class RawPhoto:
    """`picture` is upright linear camera RGB at half size, which needs no demosaicing.

    `ceilings` is the share of the stated range at which each channel clips.
    """

    has_profile = True

    def __init__(self, path: Path) -> None:
        self.path, self._content = path, path.read_bytes()
        self._sensor = sensor = Sensor(path, self._content)
        self.dng, self.is_gray = sensor.dng, sensor.colors == 1
        self.colors = colors = SensorColors.read(sensor.libraw, sensor.dng)
        own, ceilings = sensor.first_look(colors.neutral)
        self.ceilings = ceilings if sensor.colors == 3 else np.full(3, ceilings.min())
        # A sensor that lies at 45 degrees gives a picture of another shape than LibRaw tells.
        turned = abs(own.shape[0] / sensor.size[0] - own.shape[1] / sensor.size[1]) > 0.05
        self.size = (2 * own.shape[0], 2 * own.shape[1]) if turned else sensor.size
        linear = sensor.dng.numbers(Base.LinearResponseLimit, 1)[0] if sensor.dng else 1
        white = 65535 * float(np.clip(linear, 0.5, _LINEAR_LIMIT))
        if ceilings.min() < 1:
            own = np.where(own >= white * ceilings, np.uint16(65535), own)
        pixels = np.ascontiguousarray(own) if sensor.colors == 3 else _mixed(own, colors.to_rgb)
        if sensor.colors == 4:
            pixels[own.max(axis=2) >= white] = 65535
        self._light = light = Illuminant.of(np.maximum(colors.to_rgb @ colors.neutral, 1e-4), colors.space)
        self.starting_light: Illuminant | None = light
        as_shot = light.rgb if colors.is_as_shot else None
        self.picture = Picture(pixels, colors.space, levels=(0, white), as_shot=as_shot)

    @cached_property
    def tags(self) -> Tags:
        """Its EXIF, as `read_tags` gives it."""
        return description.read_tags(self._content, self._embedded, self._sensor.libraw)

    @property
    def own_xmp(self) -> bytes | None:
        return description.own_xmp(self._content)

    def sensor(self, max_side: int) -> Floats:
        """Upright linear sensor RGB as float32, averaged down to a size. 1 is the stated white level."""
        pixels = self.picture.pixels
        scale = min(1, max_side / max(pixels.shape[:2]))
        size = (max(1, round(pixels.shape[1] * scale)), max(1, round(pixels.shape[0] * scale)))
        return cv2.resize(pixels, size, interpolation=cv2.INTER_AREA) / np.float32(65535)

    def rendering(self, correction: Correction | None, *, finished: bool = True) -> Rendering:
        """How it is developed with a correction, or else with the balance that it starts with."""
        light = np.array(self._light) if correction is None else 1 / correction.matrix.diagonal()
        # Gains alone keep the luminance of grey, so the rest is a change of exposure.
        exposure = 1.0 if correction is None else 1 / float(light @ self.picture.space.luminance)
        gains = self.colors.own_colors(light).max() / light
        clip = min(1.0, float((self.ceilings * gains / gains.min()).min()))
        exposure *= 2**self._stops if finished else 1
        space = self.picture.space
        matrix = space.balanced_to_srgb(light) if isinstance(space, CameraSpace) else self._built_in_matrix
        return Rendering(gains, clip, matrix, exposure, finished)

    def preview(self, correction: Correction | None) -> Picture:
        rendering = self.rendering(correction)
        balanced = _mixed(self.picture.pixels, np.diag(rendering.gains))
        return Picture(self._developed(balanced, rendering, correction, SRGB), SRGB)

    def write(self, target: Path, correction: Correction, settings: PhotoSettings) -> None:
        finished = WRITABLE_FORMATS[target.suffix.lower()] not in _FLAT_FORMATS
        space = _output_space(settings.output_space, finished)
        rendering = self.rendering(correction, finished=finished)
        own = self.colors.own_colors(1 / rendering.gains)
        balanced = self._sensor.balanced(own.max() / own)
        if len(own) != 3:
            to_rgb = self.colors.to_rgb * own
            balanced = _mixed(balanced, to_rgb / to_rgb.sum(axis=1, keepdims=True))
        pixels = self._developed(balanced, rendering, correction, space)
        colors = 1 if self.is_gray and space == SRGB else 3
        raster = Raster(
            format="raw",
            pixels=pixels[..., :colors],
            colors=colors,
            space=space,
            exif=description.exif_block(self.tags, space),
            iptc=description.iptc_block(self._content),
            xmp=description.xmp_packet(self.path, self.own_xmp),
        )
        write_raster(raster, Picture(raster.rgb, space), target, settings.quality)

    def _developed(
        self, balanced: Array, rendering: Rendering, correction: Correction | None, space: ColorSpace
    ) -> Array:
        if correction is not None and correction.gain_map is not None:
            picture = Picture(balanced, correction.space, levels=(0, 65535 * rendering.clip))
            balanced = replace(correction, matrix=np.eye(3))(picture, in_place=True)
        return rendering.encoded(balanced, space)

    @cached_property
    def _built_in_matrix(self) -> Floats:
        return np.eye(3) if self.is_gray or self.dng else self._sensor.built_in_matrix()

    @cached_property
    def _embedded(self) -> Image.Image | None:
        """The camera's own JPEG, not yet decoded."""
        with suppress(rawpy.LibRawError, OSError, Image.DecompressionBombError):
            preview = self._sensor.libraw.extract_thumb()
            if preview.format == rawpy.ThumbFormat.JPEG:
                return Image.open(io.BytesIO(preview.data))
        return None

    @cached_property
    def _stops(self) -> float:
        """The exposure of a finished picture. It does not depend on the correction."""
        if self.dng is not None and self.dng.exposure is not None:
            return float(np.clip(self.dng.exposure, -4, 8))
        if (embedded := self._embedded) is not None:
            with suppress(OSError):
                embedded.draft("RGB", (128, 128))
                preview = SRGB.curve.decode(np.asarray(embedded.convert("RGB")) / np.float32(255))
                flat = self.rendering(None, finished=False)
                return stops_to_match(SRGB.curve.decode(flat(self.sensor(256))), preview)
        return USUAL_STOPS


def _mixed(pixels: Array, matrix: Floats) -> Array:
    """RGB from uint16 of any number of colours. It clips at both ends."""
    return np.asarray(cv2.transform(np.ascontiguousarray(pixels), matrix))


def _output_space(name: str | None, finished: bool) -> ColorSpace:
    space = color_space(name or SRGB)
    if not (space.is_standard_range or (space.domain == "rendered" and space.curve == curves.LINEAR)):
        raise UsageError(
            f"a RAW file is not developed to {space.name}; try srgb, display-p3, adobe-rgb or prophoto"
        )
    if finished and not space.is_standard_range:
        raise UsageError(f"{space.name} would band in 8 bits; write a TIFF, or choose a space with a curve")
    return space
