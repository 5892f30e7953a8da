"""Read a track that `estimate` saved, and that the user may have edited."""

import json
from collections.abc import Collection, Iterator
from functools import lru_cache
from pathlib import Path, PureWindowsPath

import numpy as np

from steadywhite.arrays import Mask
from steadywhite.color.illuminant import Illuminant
from steadywhite.color.spaces import SPACES, ColorSpace, color_space
from steadywhite.errors import FileError, UsageError, notify
from steadywhite.io.tables import MAX_BYTES, Row, read_table
from steadywhite.pipeline.options import PathLike
from steadywhite.pipeline.records import FORMAT_VERSION
from steadywhite.temporal.keys import Keys
from steadywhite.temporal.track import LightTrack

# Kelvin and tint are saved rounded, and a spreadsheet may round r, g and b too.
_SAME_MIRED, _SAME_TINT = 5.0, 3.0


def keys_of(track: PathLike | LightTrack, sources: Collection[Path], space: ColorSpace) -> Keys:
    """A table that covers several inputs gives the rows that name `sources`."""
    if isinstance(track, LightTrack):
        return Keys.of(track, space)
    path = Path(track)
    # For each way of naming the input, from the most exact: frame, then line, shot and light.
    paths, names = {str(source) for source in sources}, {source.name for source in sources}
    found: tuple[list[tuple[int, int, str, tuple[float, ...]]], ...] = ([], [], [])
    files = set()
    for row in (
        _json_rows(path) if path.suffix.lower() == ".json" else read_table(path, ("frame", ("r", "kelvin")))
    ):
        file = row.text("file")
        files.add(file)
        rank = 0 if file in paths else 1 if PureWindowsPath(file).name in names else 2
        key = (_frame(row), row.line, row.text("shot"), _light(row, space).rgb)
        for group in found[rank:] if file else found:
            group.append(key)
    keys = sorted(next((group for group in found if group), []))
    if not keys:
        raise FileError(path, "holds no light for any frame")
    frames, lines, shots, lights = zip(*keys, strict=True)
    if (repeats := np.flatnonzero(np.diff(frames) == 0)).size:
        at, hint = repeats[0], "; its file column does not single out this input" * (len(files - {""}) > 1)
        raise FileError(
            path, f"frame {frames[at]} is on both line {lines[at]} and line {lines[at + 1]}{hint}"
        )
    return Keys(np.array(frames), np.array(lights), _shot_starts(shots), space)


def _shot_starts(shots: tuple[str, ...]) -> Mask:
    """An empty cell carries on the shot above it."""
    starts, current = np.zeros(len(shots), bool), ""
    for index, shot in enumerate(shots):
        starts[index], current = bool(shot and current and shot != current), shot or current
    return starts


def _frame(row: Row) -> int:
    if row.text("version") and row.number("version") > FORMAT_VERSION:
        raise row.error(f"version {row.text('version')} needs a newer steadywhite")
    if (frame := row.integer("frame")) < 0:
        raise row.error(f"frames count from 0; got {frame}")
    return frame


def _light(row: Row, space: ColorSpace) -> Illuminant:
    kelvin, tint = (row.number(column) if row.text(column) else None for column in ("kelvin", "tint"))
    name = row.text("space").lower()
    try:
        if kelvin is not None and not any(map(row.text, "rgb")):
            return Illuminant.from_kelvin(kelvin, tint, space)
        own = name in ("", space.name.lower()) or (name not in SPACES and name.startswith("h273"))
        light = Illuminant.of([row.number(channel) for channel in "rgb"], space if own else color_space(name))
        if kelvin and _differs(light, kelvin, tint):
            used = "disagrees with r, g, b, which were used; empty those to set kelvin"
            notify(f"in {row.path.name}, kelvin or tint {used}")
        return light.in_space(space)
    except UsageError as error:
        raise row.error(str(error)) from None


@lru_cache(maxsize=1)
def _differs(light: Illuminant, kelvin: float, tint: float | None) -> bool:
    if light.kelvin is None or light.tint is None:
        return False
    return abs(1e6 / light.kelvin - 1e6 / kelvin) > _SAME_MIRED or (
        tint is not None and abs(light.tint - tint) > _SAME_TINT
    )


def _json_rows(path: Path) -> Iterator[Row]:
    """Entries are numbered as a table's lines are."""
    try:
        if path.stat().st_size > MAX_BYTES // 4:
            raise FileError(path, f"is larger than the limit of {MAX_BYTES >> 22} MiB for JSON; use CSV")
        entries = json.loads(path.read_bytes())
    except OSError as error:
        raise FileError(path, error.strerror or str(error)) from error
    except (ValueError, RecursionError) as error:
        raise FileError(path, f"is not JSON: {error}") from None
    if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
        raise FileError(path, "must be a list of objects, each with frame, r, g and b")
    for number, entry in enumerate(entries, 1):
        cells = {key.strip().lower(): str(value).strip() for key, value in entry.items() if value is not None}
        yield Row(path, number, cells, ";")
