"""CSV in, as people and spreadsheets save it; CSV out, so that text stays text in a spreadsheet."""

import csv
import math
import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from difflib import SequenceMatcher
from itertools import islice, product
from operator import itemgetter
from pathlib import Path
from typing import TextIO, TypeAlias

from steadywhite.errors import FileError

Columns: TypeAlias = Sequence[str | tuple[str, ...]]

TRUTH_TABLE = "ground_truth.csv"
MAX_ROWS = 5_000_000
MAX_BYTES = 1 << 30
_SEPARATORS = ",;\t|"
_TITLE_LINES = 50
_BLOCK_ROWS = 1024
_SHORTEST_MISSPELT, _NEARLY_THE_SAME = 4, 0.82
_NAME_GAP = re.compile(r"[\s-]+")
# What a spreadsheet would run as a formula, after any apostrophes that already guard it.
_FORMULA = re.compile(r"'*\s*[=+\-@\t\r]")
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?", re.ASCII)
_PLAIN_NUMBERS = re.compile(r"[0-9.eE+|-]*")
_WHOLE_NUMBER = re.compile(r"([0-9]+)[.,]0")
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")


@dataclass(frozen=True, slots=True)
class Row:
    """One row, by lower-case column name. `separator` and the `spellings` of labels are the file's."""

    path: Path
    line: int
    cells: dict[str, str]
    separator: str
    spellings: dict[tuple[str, str], str] = field(default_factory=dict, repr=False)

    def error(self, cause: str) -> FileError:
        return FileError(self.path, f"line {self.line}: {cause}")

    def text(self, column: str) -> str:
        """The cell, or "" if it is empty or the table has no such column."""
        return unguarded(self.cells.get(column, ""))

    def label(self, column: str) -> str:
        """The name of a group, as it is first spelt in the column: "Walk" and "walk" are one."""
        cell = as_label(self.cells.get(column, ""))
        return self.spellings.setdefault((column, folded(cell)), cell)

    def numbers(self, *columns: str) -> list[float]:
        """Numbers on one scale, such as R, G and B. That tells where "1.043" may be a thousand."""
        values = [self.number(column) for column in columns]
        for column, value in zip(columns, values, strict=True):
            if 50 * abs(value) < max(values) and _THOUSANDS.fullmatch(cell := self.text(column)):
                raise self.error(
                    f"{column} is {cell!r}, far below the others: write {round(1000 * value)} or {cell}0"
                )
        return values

    def number(self, column: str) -> float:
        cell = self.text(column).replace("\N{MINUS SIGN}", "-")
        if not _NUMBER.fullmatch(cell) or not math.isfinite(value := float(cell.replace(",", "."))):
            raise self.error(f"{column} must be a number, but is {repr(cell) if cell else 'empty'}")
        if _THOUSANDS.fullmatch(cell) and self.separator == "," and "," in cell:
            raise self.error(
                f"{column} is {cell!r}: write {cell.replace(',', '')} or {cell.replace(',', '.')}"
            )
        return value

    def integer(self, column: str) -> int:
        value = self.number(column)
        if not value.is_integer() or abs(value) > 2**53:
            raise self.error(f"{column} must be a whole number, but is {self.text(column)!r}")
        return int(value)


@dataclass(frozen=True)
class Block:
    """Some thousand rows, for a reader that takes a long table by columns. `lines` are their numbers."""

    path: Path
    separator: str
    columns: list[str]
    spellings: dict[tuple[str, str], str]
    lines: list[int]
    records: list[list[str]]

    def row(self, place: int) -> Row:
        cells = dict(zip(self.columns, map(str.strip, self.records[place]), strict=False))
        return Row(self.path, self.lines[place], cells, self.separator, self.spellings)

    def overflow(self, place: int) -> FileError | None:
        if not "".join(self.records[place][len(self.columns) :]).strip():
            return None
        return self.row(place).error("more cells than the header has columns; is a decimal comma unquoted?")

    def cells(self, column: str) -> list[str]:
        """As stored, for `unguarded` or `as_label`; all empty if the table has no such column."""
        if column not in self.columns:
            return [""] * len(self.lines)
        return list(map(str.strip, map(itemgetter(self.columns.index(column)), self.records)))

    def plain_numbers(self, column: str) -> list[float] | None:
        """NaN for an empty cell. None if any cell needs the closer look of `Row.number`."""
        text = "|".join(self.cells(column))
        text = text if self.separator == "," else text.replace(",", ".")
        if not _PLAIN_NUMBERS.fullmatch(text) or text.count("|") >= len(self.lines):
            return None
        try:
            return [float(cell) if cell else math.nan for cell in text.split("|")]
        except ValueError:
            return None


def unguarded(cell: str) -> str:
    """Without the apostrophe that keeps a spreadsheet from running it."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell[1:]) else cell


def as_label(cell: str) -> str:
    """A whole number gains a point when a program stores its column as floats."""
    return whole[1] if (whole := _WHOLE_NUMBER.fullmatch(cell)) else unguarded(cell)


def folded(name: str) -> str:
    """The same for names that differ only in letter case, or in how a system spells accents."""
    return unicodedata.normalize("NFKC", name).casefold()


def read_table(
    path: Path,
    required: Columns,
    on_error: Callable[[FileError], object] | None = None,
    *,
    optional: Sequence[str] = (),
) -> Iterator[Row]:
    """The rows under the first line that names every required column. Empty rows are passed over.

    A tuple among them is met by any of its names. A row with too many cells ends the reading, unless
    `on_error` takes its error. `optional` names the other columns that the caller reads, so that a misspelt
    one is refused.
    """
    for block in read_blocks(path, required, optional):
        for place in range(len(block.lines)):
            if (error := block.overflow(place)) is None:
                yield block.row(place)
            elif on_error is None:
                raise error
            else:
                on_error(error)


def read_blocks(path: Path, required: Columns, optional: Sequence[str] = ()) -> Iterator[Block]:
    """The rows of `read_table`, those with too many cells among them, in blocks."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise FileError(path, f"is larger than the limit of {MAX_BYTES >> 30} GiB for a table")
        with path.open(encoding="utf-8-sig", newline="") as file:
            header_line, separator, columns = _find_header(path, file, required)
            known = [name for names in _choices(required) for name in names]
            refuse_misspelt(path, columns, [*known, *optional], header_line)
            if _has_more_lines(path, MAX_ROWS + header_line):
                raise FileError(path, f"has more rows than the limit of {MAX_ROWS:,}")
            file.seek(0)
            reader = csv.reader(islice(file, header_line, None), delimiter=separator, skipinitialspace=True)
            block, initial = Block(path, separator, columns, {}, [], []), columns[0][:1]
            for record in reader:
                first = record[0].strip() if record else ""
                if not (first or "".join(record).strip()):
                    continue
                if first[:1].lower() == initial and _name(first) == columns[0] and _names(record) == columns:
                    continue  # the header again, where two tables were joined
                block.lines.append(header_line + reader.line_num)
                block.records.append(record + [""] * (len(columns) - len(record)))
                if len(block.lines) == _BLOCK_ROWS:
                    yield block
                    block = replace(block, lines=[], records=[])
            if block.lines:
                yield block
    except UnicodeDecodeError:
        raise FileError(path, "is not UTF-8 text; save it as CSV UTF-8") from None
    except (OSError, csv.Error) as error:
        raise FileError(path, getattr(error, "strerror", None) or str(error)) from error


def refuse_misspelt(path: Path, columns: Collection[str], known: Collection[str], line: int) -> None:
    """Refuse a column whose name is nearly that of a known one that is absent. Others are the user's own."""
    absent = [name for name in known if name not in columns and len(name) >= _SHORTEST_MISSPELT]
    for column, name in product((column for column in columns if column not in known), absent):
        if _is_near(column, name):
            raise FileError(
                path, f"line {line}: is the column {column!r} meant to be {name!r}? Correct or rename it"
            )


def _is_near(typed: str, name: str) -> bool:
    """One letter is wrong, missing or extra, or two are swapped. A long name may have a little more amiss."""
    if SequenceMatcher(None, typed, name).ratio() > _NEARLY_THE_SAME:
        return True
    return len(typed) == len(name) and (
        sum(map(str.__ne__, typed, name)) == 1 or sorted(typed) == sorted(name)
    )


def _has_more_lines(path: Path, limit: int) -> bool:
    """Counted without parsing, so that a table past the limit is refused at once."""
    # Latin-1 takes any bytes, and text mode makes every kind of line ending one character.
    with path.open(encoding="latin-1") as file:
        while block := file.read(1 << 20):
            if block.count("\n", 0, -1) >= limit:
                return True
            limit -= block.count("\n")
    return False


def _name(cell: str) -> str:
    return _NAME_GAP.sub("_", cell.strip().lower())


def _names(cells: Iterable[str]) -> list[str]:
    return [_name(cell) for cell in cells]


def _choices(required: Columns) -> list[tuple[str, ...]]:
    return [(names,) if isinstance(names, str) else names for names in required]


def _find_header(path: Path, file: TextIO, required: Columns) -> tuple[int, str, list[str]]:
    choices = _choices(required)
    missing = wanted = [" or ".join(names) for names in choices]
    for number, line in enumerate(islice(file, _TITLE_LINES), 1):
        for separator in sorted(_SEPARATORS, key=line.count, reverse=True):
            columns = _names(next(csv.reader([line], delimiter=separator, skipinitialspace=True), []))
            absent = [" or ".join(names) for names in choices if not set(names) & set(columns)]
            if not absent:
                if twice := [name for name in columns if name and columns.count(name) > 1]:
                    raise FileError(path, f"line {number}: the column {twice[0]!r} is there twice")
                return number, separator, columns
            missing = min(missing, absent, key=len)
    raise FileError(
        path, f"needs a header with the columns {', '.join(wanted)}; missing: {', '.join(missing)}"
    )


def write_table(file: TextIO, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """None is an empty cell. Text that a spreadsheet would run gets a leading apostrophe."""
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(map(_cell, columns))
    writer.writerows(map(_cell, row) for row in rows)


def _cell(value: object) -> object:
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value
