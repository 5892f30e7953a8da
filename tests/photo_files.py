"""Write and read test files without the code under test."""

import numpy as np
import OpenImageIO as oiio
from scenes import WARM, patchwork, to_srgb8

from steadywhite.color.curves import SRGB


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
