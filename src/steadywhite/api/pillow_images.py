"""Pillow's images, in any mode."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image

from steadywhite.arrays import Array
from steadywhite.color.spaces import SRGB, ColorSpace
from steadywhite.correction.value import Correction
from steadywhite.io.metadata.icc import space_of_profile

if TYPE_CHECKING:
    from steadywhite.api.images import Images


def open_pillow(
    image: Image.Image,
    space: str | ColorSpace | None,
    open_array: Callable[[Array, str | ColorSpace], "Images"],
) -> "Images":
    """Its profile gives the space. The result has its mode, and its `info`."""
    is_gray = Image.getmodebase(image.mode) == "L"
    mode = "L" if is_gray else "RGBA" if image.has_transparency_data else "RGB"
    profile = None if is_gray or image.mode in ("CMYK", "LAB") else image.info.get("icc_profile")
    pixels = np.asarray(image if image.mode == mode else image.convert(mode))
    images = open_array(pixels, space or (profile and space_of_profile(profile)) or SRGB)

    def corrected(corrections: list[Correction]) -> Image.Image:
        if corrections[0].changes_nothing:
            return image.copy()
        if image.mode in ("P", "PA"):
            return _with_corrected_palette(image, replace(corrections[0], gain_map=None))
        keyed = image.mode == "RGB" and mode == "RGBA"
        result = Image.fromarray(images.corrected(corrections)).convert(mode if keyed else image.mode)
        # A colour that stood for transparency has moved, so alpha takes its place.
        result.info = {key: value for key, value in image.info.items() if key != "transparency"}
        return result

    return replace(images, corrected=corrected)


def _with_corrected_palette(image: Image.Image, correction: Correction) -> Image.Image:
    result = image.copy()
    mode = result.palette.mode if result.palette else "RGB"
    colors = np.array(result.getpalette(mode), np.uint8).reshape(1, -1, len(mode))
    colors[..., :3] = correction(colors[..., :3])
    result.putpalette(colors.tobytes(), mode)
    return result
