"""TIFF of any depth and layout, keeping its tags."""

from itertools import accumulate
from mmap import ACCESS_READ, mmap
from pathlib import Path
from typing import Any

import numpy as np
from PIL.ExifTags import Base
from PIL.TiffImagePlugin import ImageFileDirectory_v2, TiffImageFile
from PIL.TiffTags import BYTE, DOUBLE, LONG, UNDEFINED

from steadywhite.arrays import Array
from steadywhite.color.spaces import SPACES, SRGB
from steadywhite.errors import FileError
from steadywhite.io.formats import check_size
from steadywhite.io.metadata import exif, icc, photoshop, xmp
from steadywhite.io.metadata.directories import Directory, directories
from steadywhite.io.photo import deflate, oiio
from steadywhite.io.photo.raster import CREDENTIALS, Raster, as_stored, full_scale, present
from steadywhite.pixels.encoding import row_chunks

_WHITE_IS_ZERO, _GREY, _RGB, _PALETTE, _CMYK, _LAB, _ICC_LAB = 0, 1, 2, 3, 5, 8, 9
_UNCOMPRESSED, _DEFLATE = 1, 8
_JPEG = (6, 7)
# LERC, LZMA and Zstandard, which OpenImageIO is built without.
_NEWER_COMPRESSIONS = (34887, 34925, 50000)
_REDUCED = 1
_LAYERS, _C2PA, _GEO_KEYS = 37724, 52545, 34735
_BLOCKS = {Base.XMLPacket: BYTE, Base.IPTCNAA: UNDEFINED, Base.ImageResources: BYTE}
# Baseline TIFF ends with these. Later numbers describe the picture, but for some that lay out its pixels.
_FIRST_PRIVATE = 32768
_OF_THE_LAYOUT = {32995, 32996, 32997, 32998, 50674, _LAYERS, _C2PA, Base.InterColorProfile, *_BLOCKS}
_BASELINE_CARRIED = (
    Base.SMinSampleValue,
    Base.SMaxSampleValue,
    Base.PageName,
    Base.PageNumber,
    286,
    287,
    Base.WhitePoint,
    Base.PrimaryChromaticities,
)


def read(path: Path) -> Raster:
    with path.open("rb") as file, mmap(file.fileno(), 0, access=ACCESS_READ) as content:
        tags, pages = exif.read_tags(file), list(directories(content))
        if not pages:
            raise ValueError("the file ends early")
        first, others = (
            pages[0],
            [page for page in pages[1:] if not page.number(Base.NewSubfileType) & _REDUCED],
        )
        # A much smaller picture may be a thumbnail that is not marked as one.
        if any(2 * page.number(Base.ImageWidth) > first.number(Base.ImageWidth) for page in others):
            raise FileError(path, "holds several pages; split it into single pictures")
        photometric = first.number(Base.PhotometricInterpretation, _RGB)
        packet, iptc, resources, profile = map(first.raw, (*_BLOCKS, Base.InterColorProfile))
        pixels, compression = _pixels(path, first), first.number(Base.Compression, _UNCOMPRESSED)
        orientation = first.number(Base.Orientation, 1)
    losses = {
        "its Photoshop layers were flattened": _LAYERS in first.fields,
        "its smaller pages were left out": others,
        "its reduced copies were left out": len(pages) - len(others) > 2 or Base.SubIFDs in first.fields,
        CREDENTIALS: _C2PA in first.fields,
    }
    if photometric in (_CMYK, _LAB, _ICC_LAB):
        pixels, profile, loss = (
            _from_cmyk(pixels, profile) if photometric == _CMYK else _from_lab(pixels, photometric)
        )
        packet, losses[loss] = xmp.without(packet, xmp.COLOR_MODE), True
    colors = 1 if photometric in (_WHITE_IS_ZERO, _GREY) or pixels.shape[2] < 3 else 3
    extra_samples = np.atleast_1d(tags.get(Base.ExtraSamples, ())).tolist()
    extra_samples = [*extra_samples, 2, *[0] * pixels.shape[2]][: pixels.shape[2] - colors]
    has_alpha = extra_samples[:1] in ([1], [2])
    inches = {2: 1.0, 3: 2.54}.get(tags.get(Base.ResolutionUnit, 2), 0.0)
    dpi = tuple(inches * float(tags.get(key, 0)) for key in (Base.XResolution, Base.YResolution))
    carried = {
        key: field.kind
        for key, field in first.fields.items()
        if (key >= _FIRST_PRIVATE or key in _BASELINE_CARRIED) and key in tags and field.kind <= DOUBLE
        if key not in _OF_THE_LAYOUT and key not in exif.DESCRIPTIVE_TAGS
    }
    return Raster(
        format="tiff",
        pixels=pixels,
        colors=colors,
        has_alpha=has_alpha,
        premultiplied=extra_samples[:1] == [1],
        lossless=compression not in _JPEG,
        space=icc.space_of_profile(profile),
        orientation=orientation,
        icc=profile,
        exif=exif.block_of(tags),
        xmp=packet and packet.rstrip(b"\0"),
        iptc=iptc or photoshop.iptc_in(resources),
        photoshop=resources,
        dpi=(dpi[0], dpi[1]) if all(dots > 0 for dots in dpi) else None,
        native={
            "tags": exif.writable({key: tags[key] for key in carried}, types=carried),
            "types": carried,
            "compressed": compression != _UNCOMPRESSED,
            "extra samples": extra_samples,
        },
        extras=present(
            {"other channels": len(extra_samples) > has_alpha, "GeoTIFF tags": _GEO_KEYS in carried}
        ),
        losses=present(losses),
    )


def _pixels(path: Path, page: Directory) -> Array:
    """OpenImageIO misreads a palette with further samples or of 16 bits, and CMYK in JPEG."""
    photometric, samples = (
        page.number(Base.PhotometricInterpretation, _RGB),
        page.number(Base.SamplesPerPixel, 1),
    )
    check_size(path, page.number(Base.ImageWidth), page.number(Base.ImageLength), samples)
    if photometric == _CMYK and page.number(Base.Compression) in _JPEG:
        with TiffImageFile(path) as image:
            return as_stored(np.array(image), page.number(Base.Orientation, 1))
    rare_palette = photometric == _PALETTE and (samples > 1 or page.number(Base.BitsPerSample) > 8)
    if rare_palette or (
        page.number(Base.Compression) in _NEWER_COMPRESSIONS and photometric in (_GREY, _RGB)
    ):
        import imagecodecs

        codes = np.atleast_3d(imagecodecs.tiff_decode(path.read_bytes()))
        if samples > 1 and page.number(Base.PlanarConfiguration) == 2:
            codes = np.moveaxis(codes, 0, -1)
        if not rare_palette:
            return codes
        palette = np.frombuffer(page.raw(Base.ColorMap) or b"", f"{page.order}u2").reshape(3, -1).T
        palette = (palette >> (16 - 8 * codes.itemsize)).astype(codes.dtype)
        return np.dstack([palette[codes[..., 0]], codes[..., 1:]])
    with oiio.opened(path, raw_color=photometric in (_CMYK, _LAB, _ICC_LAB)) as source:
        return oiio.read_pixels(source)


def _from_cmyk(pixels: Array, profile: bytes | None) -> tuple[Array, bytes, str]:
    rgb, loss = icc.cmyk_to_srgb(pixels[..., :4], profile)
    return np.dstack([rgb, pixels[..., 4:]]), icc.profile_of_space(SRGB), loss


def _from_lab(pixels: Array, photometric: int) -> tuple[Array, bytes, str]:
    # Eight bits are too few for a gamut that holds all of Lab.
    space = SRGB if pixels.dtype == np.uint8 else SPACES["prophoto"]
    top, from_xyz = full_scale(pixels.dtype), np.linalg.inv(icc.to_profile_xyz(space))
    for rows in row_chunks(0, len(pixels), pixels[0].size):
        stored = pixels[rows, :, :3]
        signed = (
            stored[..., 1:].astype(f"i{pixels.itemsize}")
            if photometric == _LAB
            else stored[..., 1:] - (top + 1) / 2
        )
        opponents = signed * (256 / (top + 1))
        light = icc.lab_to_xyz(np.dstack([stored[..., 0] * (100 / top), opponents])) @ from_xyz.T
        stored[:] = np.rint(top * space.curve.encode(np.clip(light, 0, 1)))
    return pixels, icc.profile_of_space(space), f"Lab was converted to RGB ({space.name})"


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
        Base.IPTCNAA: raster.iptc,
        Base.ImageResources: raster.photoshop or None,
        Base.ResolutionUnit: 2 if raster.dpi else 1,
        **dict(zip((Base.XResolution, Base.YResolution), raster.dpi or (1, 1), strict=True)),
    }
    directory = ImageFileDirectory_v2()
    directory.tagtype.update(
        raster.native.get("types", {}) | _BLOCKS | {Base.StripOffsets: LONG, Base.StripByteCounts: LONG}
    )
    directory.update({key: value for key, value in tags.items() if value not in (None, ())})
    with path.open("wb") as file:
        directory.save(file)
        file.writelines(held or lazy)
