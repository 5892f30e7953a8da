"""Fit a raster to another format, and say what that costs."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from steadywhite.arrays import Array
from steadywhite.color import curves
from steadywhite.color.code_points import code_points_of
from steadywhite.color.spaces import SRGB, ColorSpace
from steadywhite.errors import notify_loss
from steadywhite.io.metadata import exif, icc, photoshop, xmp
from steadywhite.io.photo.raster import Raster, full_scale, present, upright
from steadywhite.io.photo.values import is_narrow, ruling_profile
from steadywhite.pixels.encoding import TABLE_TYPES, row_chunks
from steadywhite.pixels.picture import Picture


class _Format(NamedTuple):
    """What we can write in a format. `bits` is the most for integers."""

    name: str
    bits: int = 8
    gray: bool = False
    code_points: bool = False
    iptc: bool = False
    metadata: bool = True
    lossless: bool = False


_FORMATS = {
    "jpeg": _Format("JPEG", gray=True, iptc=True),
    "png": _Format("PNG", 16, gray=True, code_points=True, iptc=True),
    "tiff": _Format("TIFF", 64, gray=True, iptc=True),
    "webp": _Format("WebP"),
    "avif": _Format("AVIF", 12, code_points=True, lossless=True),
    "heif": _Format("HEIC", 12, code_points=True, lossless=True),
    "jxl": _Format("JPEG XL", 16, code_points=True, lossless=True),
    "exr": _Format("EXR", 64, metadata=False),
    "bmp": _Format("BMP", metadata=False),
}


def converted(raster: Raster, picture: Picture, format_name: str) -> Raster:
    """An upright raster that `format_name` can hold. `picture` is its colours, and says how to read them."""
    target, old, space = _FORMATS[format_name], raster.pixels.dtype, picture.space
    dtype = _stored_type(old, format_name)
    bits = min(raster.depth, target.bits) if dtype == np.uint16 else 8 * dtype.itemsize
    new_space = _stored_space(raster, space, bits, format_name)
    colors = raster.colors if target.gray and new_space == space else 3
    has_alpha, premultiplied = (
        raster.has_alpha and format_name != "jpeg",
        format_name == "exr" or (raster.premultiplied and format_name in ("tiff", "jxl")),
    )
    keeps_values = new_space == space and not is_narrow(raster)

    metadata = _fitted_metadata(raster, target)
    if raster.alpha is not None and not has_alpha and raster.alpha.min() < full_scale(old):
        notify_loss(f"{target.name} has no alpha, so it was laid on white")
    if new_space != space and format_name != "exr":
        notify_loss(
            f"converted from {space.name} to sRGB for {target.name}; brighter or purer colours are clipped"
        )
    elif (bits < raster.depth or (old.kind == "f" != dtype.kind)) and raster.format != "raw":
        notify_loss(
            f"{target.name} holds {bits} bits a channel, not {raster.depth}{' floating' * (old.kind == 'f')}"
        )

    pixels = raster.pixels[..., : raster.colors + raster.has_alpha]
    same_alpha = not raster.has_alpha or (has_alpha and premultiplied == raster.premultiplied)
    if (dtype, colors) != (old, raster.colors) or not (keeps_values and same_alpha):
        pixels = np.empty((*pixels.shape[:2], colors + has_alpha), dtype)
        for rows in row_chunks(0, len(pixels), pixels[0].size):
            _convert_rows(
                raster, rows, picture, None if keeps_values else new_space, premultiplied, pixels[rows]
            )
    own_profile = keeps_values and (new_space, colors) == (raster.space, raster.colors) and raster.icc
    needs_profile = colors == 3 and (raster.space or new_space != SRGB)
    return replace(
        metadata,
        format=format_name,
        pixels=upright(pixels, raster.orientation),
        colors=colors,
        has_alpha=has_alpha,
        premultiplied=premultiplied,
        bits=bits,
        lossless=raster.lossless and target.lossless,
        space=new_space,
        icc=own_profile or (_profile_for(new_space, raster) if needs_profile else None),
        # Deflate saves little on 16-bit sensor noise, and takes seconds.
        native={"compressed": False} if (raster.format, format_name) == ("raw", "tiff") else {},
    )


def _fitted_metadata(raster: Raster, target: _Format) -> Raster:
    """With the metadata of an upright picture, as far as the format holds it."""
    block, packet = exif.marked_upright(raster.exif, xmp.without(raster.xmp, xmp.ATTACHMENTS))
    iptc_is_kept = True
    if raster.iptc and not target.iptc:
        properties, iptc_is_kept = photoshop.iptc_as_xmp(raster.iptc)
        packet = xmp.with_missing(packet, properties)
    lost = {
        **dict.fromkeys(raster.extras, True),
        "EXIF": block and not target.metadata,
        "XMP": raster.xmp and not target.metadata,
        "IPTC": raster.iptc and not target.metadata,
        "rarer IPTC fields": target.metadata and not iptc_is_kept,
        "Photoshop paths": not target.iptc and photoshop.has_paths(raster.photoshop),
    }
    if names := present(lost):
        notify_loss(f"not carried over to {target.name}: its {', '.join(names)}")
    return replace(raster, exif=block, xmp=packet, orientation=1, narrow_range=False)


def _profile_for(space: ColorSpace, raster: Raster) -> bytes | None:
    """No profile describes log, HDR or camera values. Log values keep whichever they came with."""
    if isinstance(space.curve, curves.LogCurve):
        return raster.icc
    described = space.domain == "rendered" and space.curve not in curves.HDR_CURVES
    return icc.profile_of_space(space) if described else None


def _stored_type(old: np.dtype[np.generic], format_name: str) -> np.dtype[np.generic]:
    if _FORMATS[format_name].bits == 8:
        return np.dtype(np.uint8)
    if format_name == "exr":
        return np.dtype(np.float16 if old == np.uint8 else np.float32)
    holds = format_name == "tiff" or old in TABLE_TYPES or (format_name == "jxl" and old in ("f2", "f4"))
    return old if holds else np.dtype(np.uint16)


def _stored_space(raster: Raster, space: ColorSpace, bits: int, format_name: str) -> ColorSpace:
    if format_name == "exr":
        return SRGB.linear
    if space.curve in curves.HDR_CURVES:
        by_profile = format_name == "tiff" and ruling_profile(raster) and not is_narrow(raster)
        return space if by_profile or (_FORMATS[format_name].code_points and code_points_of(space)) else SRGB
    # Linear light would band in fewer bits.
    keeps_type = (
        bits >= raster.depth and _stored_type(raster.pixels.dtype, format_name) == raster.pixels.dtype
    )
    return SRGB if space.curve == curves.LINEAR and not keeps_type else space


def _convert_rows(
    raster: Raster,
    rows: slice,
    picture: Picture,
    new_space: ColorSpace | None,
    premultiplied: bool,
    out: Array,
) -> None:
    """With no `new_space`, the stored values are only scaled."""
    top, space, colors = full_scale(raster.pixels.dtype), picture.space, 1 if out.shape[2] < 3 else 3
    source = raster.rgb if new_space is None else picture.pixels
    values = np.nan_to_num(source[rows].astype(np.float32))
    alpha = np.float32(1) if raster.alpha is None else raster.alpha[rows, :, None].astype(np.float32) / top
    # A picture that is not a view of the raster has had its alpha divided out.
    if raster.premultiplied and np.may_share_memory(source, raster.pixels):
        values /= np.where(alpha > 0, alpha, 1)
    if new_space is None:
        values /= top
    elif new_space == space:
        values = (values - picture.encoding.black) / picture.encoding.span
    else:
        light = picture.encoding.decode(values) / space.curve.diffuse_white
        values = new_space.curve.encode(
            light @ space.matrix_to(new_space).T if space.domain == "rendered" else light
        )
    values = values[..., :colors]
    if out.shape[2] > colors:
        values = np.dstack([values * alpha if premultiplied else values, alpha])
    elif raster.has_alpha:
        values = values * alpha + (1 - alpha)
    out[:] = values if out.dtype.kind == "f" else np.rint(np.clip(values, 0, 1) * full_scale(out.dtype))
