"""Fit a raster to another format, and say what that costs."""

from dataclasses import replace

import numpy as np

from steadywhite.arrays import Array
from steadywhite.color import curves
from steadywhite.color.spaces import SRGB, ColorSpace
from steadywhite.errors import notify
from steadywhite.io.metadata import exif, icc
from steadywhite.io.photo.raster import Raster, full_scale, upright
from steadywhite.pixels.encoding import TABLE_TYPES, Encoding, row_chunks

# Where BT.2408 puts diffuse white, in each curve's linear light.
_HDR_WHITE: dict[curves.Curve, float] = {curves.PQ: 0.0203, curves.HLG: 0.265}
_EIGHT_BIT = ("jpeg", "webp")


def converted(raster: Raster, space: ColorSpace, encoding: Encoding, format_name: str) -> Raster:
    """An upright raster that `format_name` can hold. `space` and `encoding` say how to read the pixels."""
    kind, old = format_name.upper(), raster.pixels.dtype
    dtype = _stored_type(old, format_name)
    new_space = _stored_space(space, old, dtype, format_name)
    colors = 3 if format_name in ("webp", "exr") or new_space != space else raster.colors
    has_alpha, premultiplied = raster.has_alpha and format_name != "jpeg", format_name == "exr"

    lost = [*raster.extras, *["EXIF and XMP"] * bool(format_name == "exr" and (raster.exif or raster.xmp))]
    if lost:
        notify(f"not carried over to {kind}: its {', '.join(lost)}")
    if raster.has_alpha and not has_alpha:
        notify(f"{kind} has no alpha, so it was laid on white")
    if new_space != space and format_name != "exr":
        notify(f"converted from {space.name} to sRGB for {kind}; brighter or purer colours are clipped")
    elif dtype.itemsize < old.itemsize and raster.format != "raw":
        notify(f"{kind} holds {8 * dtype.itemsize} bits a channel, not {8 * old.itemsize}")

    pixels = raster.pixels[..., : raster.colors + raster.has_alpha]
    same_alpha = not raster.has_alpha or (has_alpha and premultiplied == raster.premultiplied)
    if (dtype, new_space, colors) != (old, space, raster.colors) or not same_alpha:
        pixels = np.empty((*pixels.shape[:2], colors + has_alpha), dtype)
        for rows in row_chunks(0, len(pixels), pixels[0].size):
            part = replace(raster, pixels=raster.pixels[rows])
            _convert_rows(part, space, encoding, new_space, colors, premultiplied, pixels[rows])
    block, xmp = exif.marked_upright(raster.exif, raster.xmp)
    profile = raster.icc if (new_space, colors) == (raster.space, raster.colors) else None
    if (
        not profile
        and colors == 3
        and new_space.domain == "rendered"
        and new_space.curve not in curves.HDR_CURVES
    ):
        profile = icc.profile_of_space(new_space) if raster.space or new_space != SRGB else None
    return Raster(
        format=format_name,
        pixels=upright(pixels, raster.orientation),
        colors=colors,
        has_alpha=has_alpha,
        premultiplied=premultiplied,
        space=new_space,
        icc=profile,
        exif=block,
        xmp=xmp,
        dpi=raster.dpi,
        # Deflate saves little on 16-bit sensor noise, and takes seconds.
        native={"compressed": False} if (raster.format, format_name) == ("raw", "tiff") else {},
    )


def _stored_type(old: np.dtype[np.generic], format_name: str) -> np.dtype[np.generic]:
    if format_name in _EIGHT_BIT:
        return np.dtype(np.uint8)
    if format_name == "exr":
        return np.dtype(np.float16 if old == np.uint8 else np.float32)
    return old if format_name == "tiff" or old in TABLE_TYPES else np.dtype(np.uint16)


def _stored_space(
    space: ColorSpace, old: np.dtype[np.generic], new: np.dtype[np.generic], format_name: str
) -> ColorSpace:
    if format_name == "exr":
        return SRGB.linear
    # Linear light would band in fewer bits, and only PNG can mark an HDR curve.
    if (space.curve == curves.LINEAR and new != old) or (
        space.curve in curves.HDR_CURVES and format_name != "png"
    ):
        return SRGB
    return space


def _convert_rows(
    raster: Raster,
    space: ColorSpace,
    encoding: Encoding,
    new_space: ColorSpace,
    colors: int,
    premultiplied: bool,
    out: Array,
) -> None:
    top, values = full_scale(raster.pixels.dtype), np.nan_to_num(raster.rgb.astype(np.float32))
    alpha = np.float32(1) if raster.alpha is None else raster.alpha[..., None].astype(np.float32) / top
    if raster.premultiplied:
        values /= np.where(alpha > 0, alpha, 1)
    if new_space == space:
        values /= top
    else:
        light = encoding.decode(values) / _HDR_WHITE.get(space.curve, 1.0)
        values = new_space.curve.encode(
            light @ space.matrix_to(new_space).T if space.domain == "rendered" else light
        )
    values = values[..., :colors]
    if out.shape[2] > colors:
        values = np.dstack([values * alpha if premultiplied else values, alpha])
    elif raster.has_alpha:
        values = values * alpha + (1 - alpha)
    out[:] = values if out.dtype.kind == "f" else np.rint(np.clip(values, 0, 1) * full_scale(out.dtype))
