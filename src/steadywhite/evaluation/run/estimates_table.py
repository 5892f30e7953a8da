"""Read estimates that were made elsewhere."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from sys import intern

import numpy as np

from steadywhite.color.angles import recovery_error, unit
from steadywhite.datasets.folder import Listing
from steadywhite.datasets.sample import RGB
from steadywhite.datasets.table import light_in
from steadywhite.errors import FileError, notify
from steadywhite.evaluation.measurements import Estimates, Frames, Measurements, Problem
from steadywhite.io.tables import MAX_ROWS, Row, read_table

MAX_METHODS = MAX_DATASETS = 200
_OPTIONAL = ("dataset", "method", "sequence", "frame", "file", "true_r", "true_g", "true_b")
_SAME_TRUTH = 0.05


@dataclass(slots=True)
class _Entry:
    line: int
    method: str
    sequence: str | None
    frame: int | None
    file: str
    light: RGB
    truth: RGB | None


def read_estimates(path: Path) -> list[Measurements]:
    """The columns are r, g, b, and any of dataset, method, sequence, frame, file, true_r, true_g, true_b."""
    listing, datasets = Listing(path.parent), dict[str, list[_Entry]]()
    for row in read_table(path, ("r", "g", "b"), listing.problems.append, optional=_OPTIONAL):
        with listing.entry():
            entry = _entry(row)
            datasets.setdefault(row.label("dataset") or path.stem, []).append(entry)
    if not datasets:
        raise listing.problems[0] if listing.problems else FileError(path, "holds no estimates")
    if len(datasets) > MAX_DATASETS:
        raise FileError(path, f"is past the limit of {MAX_DATASETS} data sets")
    return [
        _measurements(path, name, entries, [] if number else listing.problems)
        for number, (name, entries) in enumerate(datasets.items())
    ]


def _measurements(path: Path, name: str, entries: list[_Entry], problems: list[FileError]) -> Measurements:
    grouping = "as the table names them" if any(e.sequence for e in entries) else _group(path, entries)
    methods = dict.fromkeys(entry.method for entry in entries)
    if len(methods) > MAX_METHODS:
        raise FileError(path, f"is past the limit of {MAX_METHODS} methods")
    images = list(_images(path, entries, problems))
    if len(methods) * len(images) > 4 * MAX_ROWS:
        raise FileError(path, f"is past the limit of {4 * MAX_ROWS:,} for methods times images")
    lights = {method: np.full((len(images), 3), np.nan) for method in methods}
    for place, image in enumerate(images):
        for entry in image:
            lights[entry.method][place] = entry.light
    for method, found in lights.items():
        if missing := np.count_nonzero(np.isnan(found[:, 0])):
            notify(f"{method} has no estimate for {missing} of the {len(images)} images")
    return Measurements(
        name,
        _frames(images),
        {method: Estimates(unit(found)) for method, found in lights.items()},
        {"Estimates": f"made elsewhere, and read from {path.name}", "Sequences": grouping},
        [Problem(str(error)) for error in problems],
    )


def _entry(row: Row) -> _Entry:
    method = row.label("method") if "method" in row.cells else row.path.stem
    if not method:
        raise row.error("method is empty")
    return _Entry(
        row.line,
        method,
        row.label("sequence") or None,
        row.integer("frame") if row.text("frame") else None,
        intern(row.text("file")),
        light_in(row),
        light_in(row, "true_") if any(row.text(f"true_{channel}") for channel in "rgb") else None,
    )


def _group(path: Path, entries: list[_Entry]) -> str:
    """Give sequences to the rows of a table that names none, and say by which rule."""
    numbered = [entry for entry in entries if entry.frame is not None]
    if len({(e.method, e.file) for e in numbered if e.file}) not in (0, len(numbered)):
        for entry in numbered:
            entry.sequence = entry.file
        return "one for each file"
    if len({entry.frame for entry in numbered}) > 1:
        restarts = len({(entry.method, entry.frame) for entry in numbered}) < len(numbered)
        last, runs = dict[str, float](), Counter[str]()
        for entry in numbered:
            runs[entry.method] += (entry.frame or 0) <= last.get(entry.method, np.inf)
            last[entry.method] = entry.frame or 0
            entry.sequence = str(runs[entry.method]) if restarts else path.stem
        rule = "a new one wherever the frame numbers start again" if restarts else "one, by frame number"
    elif any(entry.truth for entry in entries):
        rule = "none, so the rows are separate images"
    else:
        for entry in entries:
            entry.sequence, entry.frame = path.stem, None
        rule = "one, in the order of the rows"
    notify(f"{path.name} names no sequences; taken to be {rule}")
    return rule


def _images(path: Path, entries: list[_Entry], problems: list[FileError]) -> Iterator[list[_Entry]]:
    """The rows of each image, one for each method; sequence by sequence, in the order of the frames."""
    sequences: dict[str | None, dict[object, list[_Entry]]] = {}
    seen = Counter[object]()
    for entry in entries:
        key: object = entry.frame if entry.sequence and entry.frame is not None else entry.file
        if key == "":  # only its place among the method's rows says which image it is
            likeness = entry.sequence or entry.truth
            seen[entry.method, likeness] += 1
            key = likeness, seen[entry.method, likeness]
        image = sequences.setdefault(entry.sequence, {}).setdefault(key, [])
        if cause := _conflict(entry, image):
            problems.append(FileError(path, f"line {entry.line}: {cause}"))
        else:
            image.append(entry)
    for name, images in sequences.items():
        numbered = [image[0].frame is not None for image in images.values()]
        if name and any(numbered) and not all(numbered):
            line = list(images.values())[numbered.index(False)][0].line
            raise FileError(path, f"line {line}: frame is empty, but other rows of its sequence have one")
        yield from sorted(images.values(), key=lambda image: image[0].frame or 0)


def _conflict(entry: _Entry, image: list[_Entry]) -> str | None:
    for other in image:
        if other.method == entry.method:
            return f"the same method and frame as on line {other.line}"
    first = next((other for other in image if other.truth), entry)
    if first.truth and entry.truth and first.truth != entry.truth:  # noqa: SIM102
        if recovery_error(first.truth, entry.truth) > _SAME_TRUTH:
            return f"the same frame as on line {first.line}, but another true light"
    return None


def _frames(images: list[list[_Entry]]) -> Frames:
    firsts, counts, numbers = [image[0] for image in images], Counter[str | None](), []
    for entry in firsts:
        numbers.append(counts[entry.sequence] if entry.frame is None else entry.frame)
        counts[entry.sequence] += 1
    truth = [next((entry.truth for entry in image if entry.truth), (np.nan,) * 3) for image in images]
    return Frames(
        [entry.file or entry.sequence or f"line {entry.line}" for entry in firsts],
        np.array(numbers),
        [entry.sequence for entry in firsts],
        [None] * len(images),
        np.array(truth),
        np.zeros(len(images), bool),
    )
