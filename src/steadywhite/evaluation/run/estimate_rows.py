"""The rows of a table of estimates as arrays, since there may be millions."""

from array import array
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import numpy as np

from steadywhite.arrays import Array, Floats, Mask
from steadywhite.datasets.table import light_in
from steadywhite.errors import FileError
from steadywhite.io.tables import Block, Row, as_label, folded, read_blocks, unguarded

_NAMES = ("dataset", "method", "sequence", "file")
_NUMBERS = ("frame", "r", "g", "b", "true_r", "true_g", "true_b")
_ROW = np.dtype(
    [
        ("line", "i4"),
        *((name, "i4") for name in _NAMES),
        ("frame", "f8"),
        ("light", "f8", 3),
        ("truth", "f8", 3),
    ]
)
_SUMS = ("total", "totals", "grand total", "sum")
_NO, _YES = ("", "false", "no", "0", "0.0"), ("true", "yes", "1", "1.0")


@dataclass(frozen=True)
class EstimateRows:
    """`rows` is a structured array, in which NaN is an empty cell, or the light of a method that failed.

    Its dataset, method, sequence and file are places in `names`, whose first is always "".
    """

    rows: Array
    names: dict[str, list[str]]
    problems: list[FileError]


def read_rows(path: Path) -> EstimateRows:
    codes = {column: defaultdict[str, int](count(1).__next__, {"": 0}) for column in _NAMES}
    stored, problems = array("b"), list[FileError]()
    for block in read_blocks(path, ("r", "g", "b"), (*_NAMES, *_NUMBERS, "failed")):
        rows = np.zeros(len(block.lines), _ROW)
        numbers, kept = _numbers(block, problems)
        rows["line"], rows["frame"] = block.lines, numbers[:, 0]
        rows["light"], rows["truth"] = numbers[:, 1:4], numbers[:, 4:]
        for column in set(_NAMES).intersection(block.columns):
            rows[column] = list(map(codes[column].__getitem__, block.cells(column)))
        stored.frombytes(rows[kept].tobytes())
    rows, names = np.frombuffer(stored, _ROW), {"file": list(map(unguarded, codes.pop("file")))}
    for column, cells in codes.items():
        names[column], places = _labels(cells)
        rows[column] = places[rows[column]]
    # A spreadsheet's row of sums would be one more image, on which every method fails.
    last = [(column, rows[column][-1]) for column in _NAMES] if len(rows) > 1 else []
    if any(folded(names[c][code]) in _SUMS and code not in rows[c][:-1] for c, code in last):
        problems.append(FileError(path, f"line {rows['line'][-1]}: is a total, and not an estimate"))
        rows = rows[:-1]
    return EstimateRows(rows, names, problems)


def _labels(cells: Iterable[str]) -> tuple[list[str], Array]:
    """Each label as it is first spelt, and the place of each cell among them."""
    firsts: dict[str, tuple[int, str]] = {}
    places = [firsts.setdefault(folded(label), (len(firsts), label))[0] for label in map(as_label, cells)]
    return [label for _, label in firsts.values()], np.array(places, np.int32)


def _numbers(block: Block, problems: list[FileError]) -> tuple[Floats, Mask]:
    """Plain rows are read together. Any other is read by itself, which names what is wrong with it."""
    size, columns = len(block.lines), list(map(block.plain_numbers, _NUMBERS))
    numbers = np.array([[np.inf] * size if column is None else column for column in columns]).T
    frame, light, truth = numbers[:, 0], numbers[:, 1:4], numbers[:, 4:]
    plain = _is_plain(light) & (_is_plain(truth) | np.isnan(truth).all(axis=1))
    plain &= np.isnan(frame) | ((frame == frame.round()) & (np.abs(frame) < 2**53))
    plain &= np.array(list(map(len, block.records))) == len(block.columns)
    if "method" in block.columns:
        plain &= list(map(bool, block.cells("method")))
    if "failed" in block.columns:
        plain &= [cell.lower() in _NO for cell in block.cells("failed")]
    kept = np.ones(size, bool)
    for place in np.flatnonzero(~plain).tolist():
        try:
            if error := block.overflow(place):
                raise error
            numbers[place] = _read_closely(block.row(place), problems)
        except FileError as error:
            problems.append(error.with_traceback(None))
            kept[place] = False
    return numbers, kept


def _is_plain(lights: Floats) -> Mask:
    lowest, highest = lights.min(axis=1), lights.max(axis=1)
    return np.asarray((lowest >= highest / 40) & (highest > 1e-90) & (highest < 1e90))


def _read_closely(row: Row, problems: list[FileError]) -> list[float]:
    """A light that cannot be read is a failure of the method, so its image still counts."""
    if "method" in row.cells and not row.text("method"):
        raise row.error("method is empty")
    if (failed := row.text("failed").lower()) not in (*_NO, *_YES):
        raise row.error(f"failed is true or false, but is {row.text('failed')!r}")
    frame, light = row.integer("frame") if row.text("frame") else np.nan, (np.nan, np.nan, np.nan)
    truth = light_in(row, "true_") if any(row.text(f"true_{channel}") for channel in "rgb") else light
    if failed in _NO:
        try:
            light = light_in(row)
        except FileError as error:
            if not (row.text("file") or row.text("frame") or any(map(row.text, "rgb")) or truth[0] >= 0):
                raise  # a remark below the table
            problems.append(error.with_traceback(None))
    return [frame, *light, *truth]
