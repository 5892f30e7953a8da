"""Pixels through OpenImageIO, which reads every depth and layout of PNG, TIFF, JPEG XL and EXR."""

import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import OpenImageIO

from steadywhite.arrays import Array
from steadywhite.io.formats import check_size


@contextmanager
def _reachable(path: Path) -> Iterator[str]:
    """OpenImageIO takes only names that are valid UTF-8. It reaches another file through a link."""
    if not re.search("[\ud800-\udfff]", str(path)):
        yield str(path)
        return
    with tempfile.TemporaryDirectory() as folder:
        (link := Path(folder, "picture")).symlink_to(path.absolute())
        yield str(link)


@contextmanager
def opened(path: Path, *, raw_color: bool = False) -> Iterator[Any]:
    """An `ImageInput` that gives the values as stored."""
    config = OpenImageIO.ImageSpec()
    config.attribute("oiio:UnassociatedAlpha", 1)
    config.attribute("oiio:RawColor", int(raw_color))
    with _reachable(path) as name:
        source = OpenImageIO.ImageInput.open(name, config)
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


def spec_for(pixels: Array) -> Any:
    height, width, channels = pixels.shape
    kind = {"float16": "half", "float32": "float"}.get(pixels.dtype.name, pixels.dtype.name)
    return OpenImageIO.ImageSpec(width, height, channels, kind)


def write_pixels(format_name: str, path: Path, spec: Any, pixels: Array) -> None:
    target = OpenImageIO.ImageOutput.create(format_name)
    with _reachable(path) as name:
        if not (
            target.open(name, spec) and target.write_image(np.ascontiguousarray(pixels)) and target.close()
        ):
            raise OSError(target.geterror())
