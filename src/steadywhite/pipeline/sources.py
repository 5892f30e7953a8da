"""A photo as a job sees it: read as the options say, and under the user's mask."""

import os
from functools import lru_cache
from pathlib import Path, PureWindowsPath

import numpy as np

from steadywhite.arrays import Mask
from steadywhite.color.spaces import CAMERA
from steadywhite.errors import FileError, UsageError, notify
from steadywhite.io.formats import is_raw
from steadywhite.io.photo.read import Photo, read_photo
from steadywhite.io.tables import TRUTH_TABLE, folded, read_table
from steadywhite.pipeline.options import Settings, flag
from steadywhite.pixels.picture import Picture

_SHAPE_TOLERANCE = 0.02


def open_photo(path: Path, settings: Settings) -> Photo:
    """A 16-bit photo with no profile is camera data if a `ground_truth.csv` beside it lists it."""
    if is_raw(path):
        for name in {"space", "levels"}.intersection(settings.chosen):
            raise FileError(path, f"is a RAW file, which states its own {name}; leave out {flag(name)}")
    photo = read_photo(path, space=settings.space, levels=settings.levels)
    untagged = settings.space is None and not photo.has_profile
    if untagged and photo.picture.pixels.dtype == np.uint16 and _has_ground_truth(path):
        notify(f"taken as linear camera RGB, as it is 16-bit and {TRUTH_TABLE} lists it; see --space")
        return read_photo(path, space=CAMERA, levels=settings.levels)
    return photo


def _has_ground_truth(path: Path) -> bool:
    table = path.parent / TRUTH_TABLE
    return table.is_file() and folded(path.name) in _listed(table.absolute(), table.stat().st_mtime_ns)


@lru_cache(maxsize=2)
def _listed(table: Path, version: int) -> frozenset[str]:
    names = (PureWindowsPath(row.text("file")) for row in read_table(table, ["file"], lambda error: None))
    return frozenset(folded(name.name) for name in names if len(name.parts) == 1)


def masked(picture: Picture, settings: Settings) -> Picture:
    """The picture under the user's mask, as well as its own."""
    if settings.mask is None:
        return picture
    mask = user_mask(settings, picture.height, picture.width)
    return Picture(
        picture.pixels,
        picture.space,
        levels=picture.levels,
        mask=mask if picture.mask is None else mask & picture.mask,
        as_shot=picture.as_shot,
    )


def user_mask(settings: Settings, height: int, width: int) -> Mask:
    """The mask at this size. It may have been drawn at any size of the same shape."""
    if isinstance(settings.mask, str | os.PathLike):
        drawn = read_photo(Path(settings.mask), space="srgb").picture
        mask = drawn.pixels[..., 1] > drawn.encoding.span / 2
        mask = mask if drawn.mask is None else mask & drawn.mask
    else:
        mask = np.asarray(settings.mask, dtype=bool)
    if (
        mask.ndim != 2
        or not mask.size
        or abs(mask.shape[1] * height / (mask.shape[0] * width) - 1) > _SHAPE_TOLERANCE
    ):
        raise UsageError(
            f"the mask is {' x '.join(map(str, mask.shape[::-1]))}, another shape than the picture"
        )
    ys, xs = (
        (2 * np.arange(new) + 1) * old // (2 * new)
        for old, new in zip(mask.shape, (height, width), strict=True)
    )
    return np.asarray(mask[ys][:, xs])
