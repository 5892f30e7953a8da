"""Write and read test files without the code under test, and correct them with it."""

import numpy as np
import OpenImageIO as oiio
from PIL import ExifTags, Image
from scenes import WARM, patchwork, to_srgb8

import steadywhite as sw
from steadywhite.color.curves import SRGB
from steadywhite.color.spaces import SPACES
from steadywhite.io.metadata import icc

XMP = '<x:xmpmeta xmlns:x="adobe:ns:meta/">Café</x:xmpmeta>'.encode()
P3 = icc.profile_of_space(SPACES["display-p3"])
# The last OpenImageIO for NumPy 1 has no JPEG XL.
JXL = ["jxl"] * ("jpegxl" in oiio.get_string_attribute("format_list"))


def corrected(source, name=None, **options):
    """With plain gains, as the pictures here have been through no camera."""
    method = {} if "illuminant" in options else {"method": "gray-world"}
    target = source.with_name(name or f"out{source.suffix}")
    return sw.correct_file(source, target, **{"adaptation": "von-kries", **method, **options})


def plainly(pixels, space="srgb"):
    return sw.correct(pixels, WARM, space=space, adaptation="von-kries")


def camera_exif(orientation=1):
    exif = Image.Exif()
    exif.update({ExifTags.Base.Make: "Acme", ExifTags.Base.Orientation: orientation})
    exif[ExifTags.IFD.Exif] = {ExifTags.Base.MakerNote: b"secret\0note", ExifTags.Base.ISOSpeedRatings: 400}
    exif[ExifTags.IFD.GPSInfo] = {ExifTags.GPS.GPSLatitudeRef: "N"}
    return exif


def warm_greys(height=48, width=64):
    """Linear light: grey surfaces under a warm lamp."""
    return patchwork(height, width).mean(axis=2, keepdims=True) * WARM


def warm_photo(height=48, width=64):
    return to_srgb8(warm_greys(height, width))


def warm_photo_16():
    return np.rint(65535 * SRGB.encode(warm_greys())).astype(np.uint16)


def save(path, pixels, names=None, **attributes):
    kind = {"float16": "half", "float32": "float"}.get(pixels.dtype.name, pixels.dtype.name)
    spec = oiio.ImageSpec(pixels.shape[1], pixels.shape[0], pixels.shape[2], kind)
    if names:
        spec.channelnames = names
    for name, value in {"oiio:UnassociatedAlpha": 1, **attributes}.items():
        if isinstance(value, bytes):
            spec.attribute(name, f"uint8[{len(value)}]", np.frombuffer(value, np.uint8))
        else:
            spec.attribute(name, value)
    target = oiio.ImageOutput.create(str(path))
    assert target.open(str(path), spec)
    assert target.write_image(np.ascontiguousarray(pixels))
    target.close()
    return path


def load(path):
    config = oiio.ImageSpec()
    config.attribute("oiio:UnassociatedAlpha", 1)
    source = oiio.ImageInput.open(str(path), config)
    pixels = source.read_image(source.spec().format)
    assert not source.geterror()
    source.close()
    return pixels


def colorfulness(pixels):
    """The mean spread between channels, as a share of the brightest value."""
    return np.ptp(pixels[..., :3].astype(float), axis=2).mean() / pixels[..., :3].max()
