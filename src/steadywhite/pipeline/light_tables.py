"""Each photo's light from a table: `--lights`."""

from collections import defaultdict
from functools import partial
from pathlib import Path

from steadywhite.color.illuminant import Illuminant
from steadywhite.color.spaces import ColorSpace
from steadywhite.errors import FileError, UsageError
from steadywhite.io.tables import Row
from steadywhite.pipeline.batch import Batch, failure
from steadywhite.pipeline.decide import Decision, with_nudges
from steadywhite.pipeline.light_rows import (
    adaptation_of,
    exposure_of,
    light_of,
    named_space,
    read_rows,
    strength_of,
)
from steadywhite.pipeline.options import Progress, Settings
from steadywhite.pipeline.result import Result
from steadywhite.pipeline.row_matching import match_names
from steadywhite.pipeline.sources import open_photo
from steadywhite.pipeline.task import Task, Tasks
from steadywhite.pipeline.worker import failing_alone


def decide_from_table(tasks: list[Task], settings: Settings, batch: Batch) -> list[Result[Illuminant] | None]:
    """A photo that the table lacks fails by itself. A wrong cell fails the job before it writes."""
    assert settings.lights is not None
    table = Path(settings.lights)
    rows = _rows_by_file(table, {task.source.suffix.lower() for task in tasks if not task.is_video})
    matches = match_names(rows, (task.source for task in tasks), table)
    photos = {
        task.source: _only_row(rows[matches.names[task.source]])
        for task in tasks
        if task.source in matches.names and not task.is_video
    }
    if photos and "strength" in settings.chosen and None not in map(strength_of, photos.values()):
        raise UsageError(f"--strength would have no effect, as {table} gives each photo's")
    unnamed = Tasks(task for task in tasks if task.source in photos and not named_space(photos[task.source]))
    opened = {one.item.source: one for one in batch.outcomes(partial(_own_space, settings=settings), unnamed)}

    def decided(task: Task) -> Result[Illuminant] | None:
        if task.source not in matches.names:
            doubt = matches.doubts.get(task.source)
            cause = f"has no sure row in {table}: {doubt}" if doubt else f"has no row in {table}"
            return Result(task.source, task.target, error=FileError(task.source, cause))
        if task.is_video:
            return None
        row = photos[task.source]
        if (space := named_space(row) or opened[task.source].value) is None:
            return failure(opened[task.source])
        light = with_nudges(light_of(row, space), settings)
        decision = Decision(
            light, exposure=exposure_of(row), strength=strength_of(row), adaptation=adaptation_of(row)
        )
        return Result(task.source, task.target, decision=decision, group=groups.get(row.label("group")))

    groups = _numbered([row.label("group") for row in photos.values()])
    return list(map(decided, tasks))


def _rows_by_file(table: Path, photo_suffixes: set[str]) -> dict[str, list[Row]]:
    """Of a video, only the first row is kept: it reads its own."""
    rows = defaultdict[str, list[Row]](list)
    for row in read_rows(table, "file"):
        if not (name := row.text("file")):
            raise row.error("names no file")
        if name not in rows or Path(name).suffix.lower() in photo_suffixes:
            rows[name].append(row)
    if not rows:
        raise FileError(table, "holds no light for any photo")
    return rows


def _only_row(rows: list[Row]) -> Row:
    for other in (row for row in rows if row.cells != rows[0].cells):
        raise other.error(f"{other.text('file')} is on line {rows[0].line} too; delete one of the two")
    return rows[0]


def _numbered(labels: list[str]) -> dict[str, int]:
    """Groups that the user has named get numbers after those that have one."""
    numbers = {label: int(label) for label in labels if label.isdecimal() and len(label) < 10}
    names = dict.fromkeys(label for label in labels if label and label not in numbers)
    return numbers | {name: n for n, name in enumerate(names, max(numbers.values(), default=0) + 1)}


def _own_space(task: Task, settings: Settings, progress: Progress) -> ColorSpace:
    """Runs in a worker. Each camera has its own primaries, and so its own r, g, b for one kelvin."""
    with failing_alone(task.source, settings):
        return open_photo(task.source, settings).picture.space
