"""Start to decode a video for its light track. Nothing here loads Numba, so that loading overlaps it."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

from steadywhite.balance.settings import Settings
from steadywhite.media.video.planes import Planes
from steadywhite.media.video.reader import read_planes
from steadywhite.runtime.ahead import read_ahead
from steadywhite.temporal.modes import Mode, checked_mode

# Frames of this size are all that the track needs. So many of them take 35 MB.
_SIDE, _SMALL_FRAMES_AHEAD = 320, 200


def first_reading(source: Path, settings: Settings) -> AbstractContextManager[Iterator[Planes]]:
    if any(given is not None for given in (settings.illuminant, settings.kelvin, settings.track)):
        return nullcontext(read_planes(source, _SIDE))
    if checked_mode(settings.mode) == Mode.PER_FRAME or settings.max_side is not ...:
        return read_ahead(read_planes(source), 2)
    return read_ahead(read_planes(source, _SIDE), _SMALL_FRAMES_AHEAD)
