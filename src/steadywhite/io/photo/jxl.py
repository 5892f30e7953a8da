"""JPEG XL of any depth. A lossless file stays lossless."""

import tempfile
from pathlib import Path

import numpy as np
import OpenImageIO

from steadywhite.color.code_points import code_points_of
from steadywhite.errors import FileError
from steadywhite.io.formats import check_size
from steadywhite.io.metadata import exif, icc
from steadywhite.io.photo import oiio
from steadywhite.io.photo.boxes import Box, boxes, joined
from steadywhite.io.photo.jxl_header import read_header
from steadywhite.io.photo.raster import (
    ANIMATION,
    CREDENTIALS,
    GAIN_MAP,
    Raster,
    present,
    rescaled,
)
from steadywhite.io.photo.values import ruling_profile

# The format's own "visually lossless". A file does not record the quality that it was written with.
DEFAULT_QUALITY = 90
_EFFORT = 5
_START = [Box(b"JXL ", b"\r\n\x87\n"), Box(b"ftyp", b"jxl \0\0\0\0jxl ")]
_OF_THE_CODING = (b"JXL ", b"ftyp", b"jxll", b"jxlc", b"jxlp", b"jxli", b"jbrd", b"free", b"")
_LARGEST_METADATA = 1 << 26
# Those of H.273's primaries and curves that the format has names for.
_NAMED_PRIMARIES, _NAMED_CURVES = (1, 9, 12), (1, 8, 13, 16, 18)


def _check_support(path: Path) -> None:
    if "jpegxl" not in OpenImageIO.get_string_attribute("format_list"):
        raise FileError(path, "JPEG XL needs a newer OpenImageIO: pip install 'openimageio>=3.2'")


def _codestream(parts: list[Box]) -> bytes:
    return b"".join(body[4 * (name == b"jxlp") :] for name, body in parts if name in (b"jxlc", b"jxlp"))


def _unpacked(box: Box) -> Box:
    if box.name != b"brob":
        return box
    import imagecodecs

    return Box(box.body[:4], bytes(imagecodecs.brotli_decode(box.body[4:], out=_LARGEST_METADATA)))


def read(path: Path) -> Raster:
    _check_support(path)
    content = path.read_bytes()
    parts = [Box(b"jxlc", content)] if content.startswith(b"\xff\x0a") else list(boxes(content))
    header = read_header(codestream := _codestream(parts))
    check_size(path, header.width, header.height)
    if header.animated or header.other_channels:
        raise FileError(path, ANIMATION if header.animated else "has channels besides colour and alpha")
    with tempfile.TemporaryDirectory() as folder:
        # OpenImageIO refuses a file of less than 128 bytes.
        (padded := Path(folder, "a.jxl")).write_bytes(
            joined([*_START, Box(b"jxlc", codestream), Box(b"free", bytes(128))])
        )
        with oiio.opened(padded) as source:
            pixels, profile = oiio.read_pixels(source), bytes(source.spec().getattribute("ICCProfile"))
    others = [_unpacked(box) for box in parts if box.name not in _OF_THE_CODING]
    first = dict(reversed(others))
    signed = [box for box in others if box.name == b"jumb" and b"c2pa" in box.body[:64]]
    block, packet = exif.marked_upright(exif.from_box(first.get(b"Exif", b"")) or None, first.get(b"xml "))
    taken = [*signed, *(Box(name, first[name]) for name in (b"Exif", b"xml ") if name in first)]
    narrowed = header.xyb and header.has_icc and pixels.dtype.kind == "u"
    bits = 8 * pixels.itemsize
    losses = {
        CREDENTIALS: signed,
        f"it could be decoded only as {bits}-bit linear sRGB, not in its own profile": narrowed,
    }
    return Raster(
        format="jxl",
        pixels=rescaled(pixels, bits, 16) if narrowed else pixels,
        colors=1 if pixels.shape[2] < 3 else 3,
        has_alpha=pixels.shape[2] in (2, 4),
        premultiplied=header.premultiplied,
        # A repacked JPEG is not in XYB either.
        lossless=not (header.xyb or any(box.name == b"jbrd" for box in parts)),
        space=icc.space_of_profile(profile),
        icc=profile,
        exif=block,
        xmp=packet,
        native={"boxes": [box for box in others if box not in taken]},
        extras=present({GAIN_MAP: b"jhgm" in first}),
        losses=present(losses),
    )


def write(raster: Raster, path: Path, quality: int | None) -> None:
    _check_support(path)
    pixels, lossless = raster.pixels, quality == 100 or (raster.lossless and not quality)
    if premultiplied := raster.premultiplied and raster.has_alpha:
        # The encoder takes alpha for straight, and with any loss would spoil what glows where alpha is 0.
        pixels, lossless = rescaled(pixels, 8, 16) if pixels.dtype == np.uint8 else pixels, True
    profile = ruling_profile(raster)
    codes = raster.space and not (profile and profile.mapping) and code_points_of(raster.space)
    named = codes and codes[0] in _NAMED_PRIMARIES and codes[1] in _NAMED_CURVES
    spec = oiio.spec_for(pixels)
    spec.attribute("compression", f"jpegxl:{100 if lossless else quality or DEFAULT_QUALITY}")
    spec.attribute("jpegxl:effort", _EFFORT)
    if named and codes:
        spec.attribute("CICP", "int[4]", (*codes, 0, 1))
    elif raster.icc:
        spec.attribute("ICCProfile", f"uint8[{len(raster.icc)}]", np.frombuffer(raster.icc, np.uint8))
    oiio.write_pixels("jxl", path, spec, pixels)
    encoded = path.read_bytes()
    coded = [Box(b"jxlc", encoded)] if encoded.startswith(b"\xff\x0a") else list(boxes(encoded))
    codestream = _codestream(coded)
    if premultiplied:
        byte, bit = divmod(read_header(codestream).premultiplied_at, 8)
        codestream = codestream[:byte] + bytes([codestream[byte] | 1 << bit]) + codestream[byte + 1 :]
    metadata = {b"Exif": raster.exif and bytes(4) + raster.exif, b"xml ": raster.xmp}
    parts = [
        *_START,
        *(box for box in coded if box.name == b"jxll"),
        *(Box(name, body) for name, body in metadata.items() if body),
        Box(b"jxlc", codestream),
        *raster.native.get("boxes", ()),
    ]
    path.write_bytes(joined(parts))
