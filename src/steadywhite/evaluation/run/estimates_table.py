"""Read estimates that were made elsewhere, and find the image and sequence of each."""

from pathlib import Path

import numpy as np

from steadywhite.arrays import Array, Mask
from steadywhite.color.angles import recovery_error, unit
from steadywhite.errors import FileError, notify
from steadywhite.evaluation.measurements import Estimates, Frames, Measurements, Problem
from steadywhite.evaluation.run.estimate_rows import read_rows
from steadywhite.io.tables import MAX_ROWS

MAX_METHODS = MAX_DATASETS = 200
_SAME_TRUTH = 0.05


def read_estimates(path: Path) -> list[Measurements]:
    """The columns are r, g, b, and any of dataset, method, sequence, frame, file, true_r, true_g, true_b."""
    table = read_rows(path)
    if np.isnan(table.rows["light"][:, 0]).all():
        raise table.problems[0] if table.problems else FileError(path, "holds no estimates")
    datasets = _distinct(table.rows["dataset"])
    if len(datasets) > MAX_DATASETS:
        raise FileError(path, f"is past the limit of {MAX_DATASETS} data sets")
    return [
        _measurements(
            path,
            table.rows[table.rows["dataset"] == code] if len(datasets) > 1 else table.rows,
            table.names,
            table.problems if code == datasets[0] else [],
        )
        for code in datasets
    ]


def _measurements(
    path: Path, rows: Array, names: dict[str, list[str]], problems: list[FileError]
) -> Measurements:
    name, methods = names["dataset"][rows["dataset"][0]] or path.stem, _distinct(rows["method"])
    if len(methods) > MAX_METHODS:
        raise FileError(path, f"is past the limit of {MAX_METHODS} methods")
    sequences, rule = names["sequence"], "as the table names them"
    if not rows["sequence"].any():
        sequences, rule = _guess_sequences(path, rows, names["file"])
    image, firsts = _images(path, rows)
    if len(methods) * len(firsts) > 4 * MAX_ROWS:
        raise FileError(path, f"is past the limit of {4 * MAX_ROWS:,} for methods times images")
    truth, kept = _truth_and_agreeing_rows(path, rows, image, problems)
    estimates = {}
    for method in methods:
        label, own = names["method"][method] or path.stem, kept & (rows["method"] == method)
        lights = np.full((len(firsts), 3), np.nan)
        lights[image[own]] = unit(rows["light"][own])
        estimates[label] = Estimates.with_failures(lights)
    frame, sequence = rows["frame"][firsts], rows["sequence"][firsts]
    in_sequence = [sequences[code] or None for code in sequence.tolist()]
    files = zip(rows["file"][firsts], in_sequence, rows["line"][firsts], strict=True)
    frames = Frames(
        [names["file"][file] or run or f"line {line}" for file, run, line in files],
        np.where(np.isnan(frame), _earlier_alike(sequence), frame).astype(int),
        in_sequence,
        [None] * len(firsts),
        truth,
        np.zeros(len(firsts), bool),
    )
    facts = {"Estimates": f"made elsewhere, and read from {path.name}", "Sequences": rule}
    return Measurements(name, frames, estimates, facts, [Problem(str(error)) for error in problems])


def _guess_sequences(path: Path, rows: Array, files: list[str]) -> tuple[list[str], str]:
    """Give sequences to the rows of a table that names none. Returns their names, and the rule in words."""
    numbered = ~np.isnan(rows["frame"])
    method, file, frame = (rows[column][numbered] for column in ("method", "file", "frame"))
    if np.count_nonzero(_earlier_alike(method, file)[file > 0] == 0) not in (0, len(frame)):
        rows["sequence"][numbered] = file
        return files, "one for each file"
    names = ["", path.stem]
    if frame.size and np.ptp(frame):
        runs, rule = np.ones(len(frame), int), "one, by frame number"
        if _earlier_alike(method, frame).any():
            for own in (method == code for code in _distinct(method)):
                runs[own] = np.cumsum(np.diff(frame[own], prepend=np.inf) <= 0)
            names = ["", *map(str, range(1, runs.max() + 1))]
            rule = "a new one wherever the frame numbers start again"
        rows["sequence"][numbered] = runs
    elif not np.isnan(rows["truth"][:, 0]).all():
        rule = "none, so the rows are separate images"
    else:
        rows["sequence"], rows["frame"], rule = 1, np.nan, "one, in the order of the rows"
    notify(f"{path.name} names no sequences; taken to be {rule}")
    return names, rule


def _images(path: Path, rows: Array) -> tuple[Array, Array]:
    """The image of each row, and the first row of each: sequence by sequence, in the order of the frames."""
    sequence, frame = rows["sequence"], rows["frame"]
    by_frame = (sequence > 0) & ~np.isnan(frame)
    if (lacking := ~by_frame & np.isin(sequence, np.unique(sequence[by_frame]))).any():
        line = rows["line"][lacking.argmax()]
        raise FileError(path, f"line {line}: frame is empty, but other rows of its sequence have one")
    key = np.where(by_frame, frame, rows["file"])
    # Of a row with neither, only its place among the method's rows says which image it is.
    if (unnamed := np.flatnonzero(~by_frame & (rows["file"] == 0))).size:
        likeness = _first_alike(
            sequence[unnamed],
            *(np.where(sequence[unnamed], 0, np.nan_to_num(rows["truth"][unnamed, i])) for i in range(3)),
        )
        key[unnamed] = -1 - _first_alike(likeness, _earlier_alike(rows["method"][unnamed], likeness))
    first = _first_alike(sequence, key)
    firsts = np.flatnonzero(first == np.arange(len(first)))
    firsts = firsts[np.lexsort((np.nan_to_num(frame[firsts]), _first_alike(sequence[firsts])))]
    numbers = np.empty(len(first), np.int32)
    numbers[firsts] = np.arange(len(firsts))
    return numbers[first], firsts


def _truth_and_agreeing_rows(
    path: Path, rows: Array, image: Array, problems: list[FileError]
) -> tuple[Array, Mask]:
    """The true light of each image, and the rows that repeat no other and contradict none."""
    first = _first_alike(image, rows["method"])
    kept = first == np.arange(len(first))
    faults = [(row, first[row], "the same method and frame as on line {}") for row in np.flatnonzero(~kept)]
    lit = np.flatnonzero(kept & ~np.isnan(rows["truth"][:, 0]))
    first, truth = lit[_first_alike(image[lit])], np.full((image.max() + 1, 3), np.nan)
    truth[image[first]] = rows["truth"][first]
    unequal = np.logical_or.reduce([rows["truth"][lit, i] != rows["truth"][first, i] for i in range(3)])
    lit, first = lit[unequal], first[unequal]
    far = recovery_error(rows["truth"][lit], rows["truth"][first]) > _SAME_TRUTH
    kept[lit[far]] = False
    cause = "the same frame as on line {}, but another true light"
    faults += [(row, other, cause) for row, other in zip(lit[far], first[far], strict=True)]
    lines = rows["line"]
    problems += [
        FileError(path, f"line {lines[row]}: {why.format(lines[other])}") for row, other, why in faults
    ]
    return truth, kept


def _distinct(codes: Array) -> list[int]:
    """In the order in which they first occur."""
    return list(map(int, codes[np.sort(np.unique(codes, return_index=True)[1])]))


def _sorted_runs(columns: tuple[Array, ...]) -> tuple[Array, Array]:
    """An order that brings equal rows together, and for each place in it, where its run of equals starts."""
    order = np.lexsort(columns).astype(np.int32)
    starts = np.arange(len(order), dtype=np.int32)
    starts[1:] *= np.logical_or.reduce([np.diff(column[order]) != 0 for column in columns])
    return order, np.maximum.accumulate(starts)


def _first_alike(*columns: Array) -> Array:
    """For each row, the first row that equals it in all the columns."""
    order, starts = _sorted_runs(columns)
    first = np.empty_like(order)
    first[order] = order[starts]
    return first


def _earlier_alike(*columns: Array) -> Array:
    """For each row, how many earlier rows equal it in all the columns."""
    order, starts = _sorted_runs(columns)
    earlier = np.empty_like(order)
    earlier[order] = np.arange(len(order)) - starts
    return earlier
