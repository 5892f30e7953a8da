"""Read a track that `estimate` saved, and that the user may have edited."""

from collections.abc import Collection
from pathlib import Path

import numpy as np

from steadywhite.arrays import Mask
from steadywhite.color.spaces import ColorSpace
from steadywhite.errors import FileError
from steadywhite.io.tables import Row
from steadywhite.pipeline.light_rows import adaptation_of, exposure_of, light_of, read_rows, strength_of
from steadywhite.pipeline.options import PathLike
from steadywhite.pipeline.row_matching import match_names
from steadywhite.temporal.keys import Keys
from steadywhite.temporal.track import LightTrack


def keys_of(track: PathLike | LightTrack, sources: Collection[Path], space: ColorSpace) -> Keys:
    """A table that covers several inputs gives the rows that name `sources`."""
    if isinstance(track, LightTrack):
        return Keys.of(track, space)
    path = Path(track)
    files = dict.fromkeys(filter(None, (row.text("file") for row in read_rows(path, "frame"))))
    own = {"", *(match_names(files, sources, path).names.values() or files)}
    keys = sorted(
        (
            _frame(row),
            row.line,
            row.text("shot"),
            light_of(row, space).rgb,
            exposure_of(row),
            adaptation_of(row),
        )
        for row in read_rows(path, "frame")
        if row.text("file") in own
    )
    if not keys:
        raise FileError(path, "holds no light for any frame")
    frames, lines, shots, lights, exposures, adaptations = zip(*keys, strict=True)
    if (repeats := np.flatnonzero(np.diff(frames) == 0)).size:
        at, hint = repeats[0], "; its file column does not single out this input" * (len(own) > 2)
        raise FileError(
            path, f"frame {frames[at]} is on both line {lines[at]} and line {lines[at + 1]}{hint}"
        )
    factors = None if set(exposures) == {1} else np.array(exposures)
    cuts = _shot_starts(shots)
    return Keys(
        np.array(frames), np.array(lights), cuts, space, factors, adaptations if any(adaptations) else None
    )


def _shot_starts(shots: tuple[str, ...]) -> Mask:
    """An empty cell carries on the shot above it."""
    starts, current = np.zeros(len(shots), bool), ""
    for index, shot in enumerate(shots):
        starts[index], current = bool(shot and current and shot != current), shot or current
    return starts


def _frame(row: Row) -> int:
    if strength_of(row) not in (None, 1):
        raise row.error("strength and keep are for photos, with --lights; a track takes --strength")
    if (frame := row.integer("frame")) < 0:
        raise row.error(f"frames count from 0; got {frame}")
    return frame
