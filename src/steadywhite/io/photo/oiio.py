"""Pixels through OpenImageIO, which reads every depth and layout of PNG, TIFF and EXR."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import OpenImageIO

from steadywhite.arrays import Array
from steadywhite.errors import FileError
from steadywhite.io.formats import check_size


@contextmanager
def opened(path: Path, *, raw_color: bool = False) -> Iterator[Any]:
    """An `ImageInput` that gives the values as stored."""
    if re.search("[\ud800-\udfff]", str(path)):
        raise FileError(path, "its path is not valid UTF-8, which this format's reader needs; rename it")
    config = OpenImageIO.ImageSpec()
    config.attribute("oiio:UnassociatedAlpha", 1)
    config.attribute("oiio:RawColor", int(raw_color))
    source = OpenImageIO.ImageInput.open(str(path), config)
    if not source:
        raise ValueError(OpenImageIO.geterror())
    try:
        spec = source.spec()
        check_size(path, spec.width, spec.height, spec.nchannels * spec.depth)
        yield source
    finally:
        source.close()


def read_pixels(source: Any) -> Array:
    pixels = source.read_image(0, 0, 0, source.spec().nchannels, source.spec().format)
    # A damaged file can give pixels as well as an error.
    if (error := source.geterror()) or pixels is None:
        raise ValueError(error)
    return np.asarray(pixels)
