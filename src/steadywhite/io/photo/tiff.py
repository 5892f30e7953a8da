"""TIFF of any depth and layout, keeping its tags."""

from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from PIL.ExifTags import Base
from PIL.TiffImagePlugin import ImageFileDirectory_v2
from PIL.TiffTags import ASCII, BYTE, DOUBLE, LONG, SHORT, UNDEFINED

from steadywhite.arrays import Array
from steadywhite.color.spaces import SPACES, SRGB
from steadywhite.errors import FileError, notify
from steadywhite.io.metadata import exif, icc
from steadywhite.io.photo import deflate, oiio
from steadywhite.io.photo.raster import Raster, full_scale
from steadywhite.pixels.encoding import row_chunks

_WHITE_IS_ZERO, _GREY, _RGB, _CMYK, _LAB = 0, 1, 2, 5, 8
_UNCOMPRESSED, _DEFLATE = 1, 8
_PHOTOSHOP_LAYERS = 37724
# Beside the descriptive tags: IPTC, Photoshop's resources, and the GeoTIFF and GDAL tags, with their types.
_CARRIED = {33723: UNDEFINED, 34377: BYTE, 34735: SHORT} | dict.fromkeys((33550, 33922, 34264, 34736), DOUBLE)
_CARRIED |= dict.fromkeys((34737, 42112, 42113), ASCII)


def read(path: Path) -> Raster:
    with path.open("rb") as file:
        tags = exif.read_tags(file)
    photometric, profile = tags.get(Base.PhotometricInterpretation, _RGB), tags.get(Base.InterColorProfile)
    with oiio.opened(path, raw_color=photometric in (_CMYK, _LAB)) as source:
        width, pixels = source.spec().width, oiio.read_pixels(source)
        # A much smaller second image is a thumbnail.
        if source.seek_subimage(1, 0) and 2 * source.spec().width > width:
            raise FileError(path, "holds several pages; split it into single pictures")
        source.geterror()
    if _PHOTOSHOP_LAYERS in tags:
        notify("its Photoshop layers were flattened")
    if photometric in (_CMYK, _LAB):
        pixels, profile = _from_cmyk(pixels, profile) if photometric == _CMYK else _from_lab(pixels)
    colors = 1 if photometric in (_WHITE_IS_ZERO, _GREY) or pixels.shape[2] < 3 else 3
    extra_samples = np.atleast_1d(tags.get(Base.ExtraSamples, ())).tolist()
    extra_samples = [*extra_samples, 2, *[0] * pixels.shape[2]][: pixels.shape[2] - colors]
    inches = {2: 1.0, 3: 2.54}.get(tags.get(Base.ResolutionUnit, 2), 0.0)
    dpi = tuple(inches * float(tags.get(key, 0)) for key in (Base.XResolution, Base.YResolution))
    xmp = tags.get(Base.XMLPacket)
    return Raster(
        format="tiff",
        pixels=pixels,
        colors=colors,
        has_alpha=extra_samples[:1] in ([1], [2]),
        premultiplied=extra_samples[:1] == [1],
        space=icc.space_of_profile(profile),
        orientation=tags.get(Base.Orientation, 1),
        icc=profile,
        exif=exif.block_of(tags),
        xmp=xmp.encode("latin-1")
        if isinstance(xmp, str)
        else xmp and bytes(xmp[0] if len(xmp) == 1 else xmp),
        dpi=(dpi[0], dpi[1]) if all(dots > 0 for dots in dpi) else None,
        native={
            "tags": {key: value for key, value in tags.items() if key in _CARRIED},
            "compressed": tags.get(Base.Compression, _UNCOMPRESSED) != _UNCOMPRESSED,
            "extra samples": extra_samples,
        },
        converted=photometric in (_CMYK, _LAB),
    )


def _from_cmyk(pixels: Array, profile: bytes | None) -> tuple[Array, bytes]:
    if pixels.dtype != np.uint8:
        notify("CMYK is converted with 8 bits of precision")
    top = full_scale(pixels.dtype)
    ink = np.rint(pixels[..., :4] * np.float32(255 / top)).astype(np.uint8)
    rgb = icc.cmyk_to_srgb(Image.frombytes("CMYK", ink.shape[1::-1], ink.tobytes()), profile)
    return np.dstack(
        [(rgb * np.float32(top / 255)).astype(pixels.dtype), pixels[..., 4:]]
    ), icc.profile_of_space(SRGB)


def _from_lab(pixels: Array) -> tuple[Array, bytes]:
    # Eight bits are too few for a gamut that holds all of Lab.
    space = SRGB if pixels.dtype == np.uint8 else SPACES["prophoto"]
    notify(f"Lab was converted to RGB ({space.name})")
    top, from_xyz = full_scale(pixels.dtype), np.linalg.inv(icc.to_profile_xyz(space))
    for rows in row_chunks(0, len(pixels), pixels[0].size):
        stored = pixels[rows, :, :3]
        opponents = stored[..., 1:].astype(f"i{pixels.itemsize}") * (256 / (top + 1))
        light = icc.lab_to_xyz(np.dstack([stored[..., 0] * (100 / top), opponents])) @ from_xyz.T
        stored[:] = np.rint(top * space.curve.encode(np.clip(light, 0, 1)))
    return pixels, icc.profile_of_space(space)


def write(raster: Raster, path: Path, quality: int | None) -> None:
    # No library writes 16-bit colour together with whole EXIF directories, so Pillow writes only the tags.
    pixels, (height, width, channels) = raster.pixels, raster.pixels.shape
    compressed = raster.native.get("compressed", True)
    differenced = compressed and pixels.dtype.kind != "f"
    row_bytes, step = pixels[0].nbytes, deflate.strip_height(pixels[0].nbytes)

    def strip(start: int, stop: int) -> bytes:
        rows = pixels[start:stop]
        if differenced:
            rows = np.diff(rows, axis=1, prepend=np.zeros_like(rows[:, :1]))
        plain = rows.astype(rows.dtype.newbyteorder("<"), copy=False).tobytes()
        return deflate.deflated(plain) if compressed else plain

    # The table of strips comes first. Uncompressed ones have known sizes, and need not be held.
    lazy = deflate.map_strips(strip, height, row_bytes)
    held = list(lazy) if compressed else []
    sizes = list(map(len, held)) or [
        row_bytes * min(step, height - start) for start in range(0, height, step)
    ]
    alpha = [1 if raster.premultiplied else 2] * raster.has_alpha
    tags: dict[int, Any] = {
        **exif.writable(
            {key: value for key, value in exif.read_tags(raster.exif).items() if key in exif.DESCRIPTIVE_TAGS}
        ),
        **raster.native.get("tags", {}),
        Base.ImageWidth: width,
        Base.ImageLength: height,
        Base.SamplesPerPixel: channels,
        Base.BitsPerSample: (8 * pixels.itemsize,) * channels,
        Base.SampleFormat: (" uif".index(pixels.dtype.kind),) * channels,
        Base.ExtraSamples: tuple(raster.native.get("extra samples", alpha)),
        Base.PhotometricInterpretation: _GREY if raster.colors == 1 else _RGB,
        Base.PlanarConfiguration: 1,
        Base.Compression: _DEFLATE if compressed else _UNCOMPRESSED,
        Base.Predictor: 2 if differenced else None,
        Base.RowsPerStrip: step,
        Base.StripByteCounts: tuple(sizes),
        Base.StripOffsets: (0, *accumulate(sizes[:-1])),
        Base.InterColorProfile: raster.icc,
        Base.XMLPacket: raster.xmp,
        Base.ResolutionUnit: 2 if raster.dpi else 1,
        **dict(zip((Base.XResolution, Base.YResolution), raster.dpi or (1, 1), strict=True)),
    }
    directory = ImageFileDirectory_v2()
    directory.tagtype.update(_CARRIED | {Base.StripOffsets: LONG, Base.StripByteCounts: LONG})
    directory.update({key: value for key, value in tags.items() if value not in (None, ())})
    with path.open("wb") as file:
        directory.save(file)
        file.writelines(held or lazy)
