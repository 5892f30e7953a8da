"""Frames as RGB pictures."""

from collections.abc import Iterator
from pathlib import Path

from steadywhite.io.video.reader import read_planes
from steadywhite.io.video.settings import WHOLE, Span
from steadywhite.io.video.side_data import as_shown
from steadywhite.pixels.picture import Picture
from steadywhite.pixels.planes import Planes


def read_pictures(path: Path, max_side: int | None = None, span: Span = WHOLE) -> Iterator[Picture]:
    """Each frame of a video in its own colour space, the right way up. `max_side` picks pixels evenly."""
    return map(picture_of, read_planes(path, max_side, span))


def picture_of(planes: Planes) -> Picture:
    return Picture(as_shown(planes.to_rgb(), planes.display_matrix), planes.coding.space)
