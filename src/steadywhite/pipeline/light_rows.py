"""Read the rows that `estimate` or the review saved, and that the user may have edited."""

import json
import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from decimal import Decimal
from pathlib import Path

import numpy as np

from steadywhite.color.adaptation import check_correction
from steadywhite.color.illuminant import Illuminant
from steadywhite.color.spaces import SPACES, ColorSpace, color_space
from steadywhite.errors import FileError, UsageError, notify
from steadywhite.io.tables import MAX_BYTES, Row, read_table, refuse_misspelt
from steadywhite.pipeline.records import COLUMNS, FORMAT_VERSION

_YES, _NO = ("yes", "y", "true", "1", "1.0", "x", "keep"), ("", "no", "n", "false", "0", "0.0")
_NOTES = ("note", "comment", "remark")
# In a channel of a light of unit length: what is left between a light and its rounded kelvin and tint.
_SAME_CHANNEL = 3e-4
_MOST_EXPOSURE = 64
# Its unit; and as no kelvin is below 1,000, any mark before its last three digits.
_BESIDE_KELVIN = re.compile(r"(?<=\d)\s*[kK]$|(?<=\d)(?<!\d{4})[.,'\s](?=\d{3}(?!\d))")


def read_rows(path: Path, key: str) -> Iterator[Row]:
    """The rows of a CSV or JSON table that has the column `key`."""
    is_json = path.suffix.lower() == ".json"
    known = {"", *COLUMNS}
    for row in (
        _json_rows(path, key) if is_json else read_table(path, (key, ("r", "kelvin")), optional=COLUMNS)
    ):
        if row.text("version") and row.number("version") > FORMAT_VERSION:
            raise row.error(f"version {row.text('version')} needs a newer steadywhite")
        for column in sorted(row.cells.keys() - known):
            known.add(column)
            if not column.startswith(_NOTES):
                notify(f"{path}: the column {column!r} has no effect")
        if "kelvin" in row.cells:
            row.cells["kelvin"] = _BESIDE_KELVIN.sub("", row.cells["kelvin"])
        yield row


def _json_rows(path: Path, key: str) -> Iterator[Row]:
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
        raise FileError(path, f"must be a list of objects, each with {key}, r, g and b")
    for number, entry in enumerate(entries, 1):
        cells = {
            name.strip().lower(): "" if cell is None else str(cell).strip() for name, cell in entry.items()
        }
        if not cells.keys() <= set(COLUMNS):
            refuse_misspelt(path, cells, COLUMNS, number)
        yield Row(path, number, cells, ";")


def _is_kept(row: Row) -> bool:
    cell = row.text("keep").lower()
    if cell not in _YES + _NO:
        raise row.error(f"keep is yes, no or empty; got {row.text('keep')!r}")
    return cell in _YES


def strength_of(row: Row) -> float | None:
    """0 for a row that says to keep the original; None where it leaves the strength to the job."""
    if _is_kept(row):
        return 0.0
    if not (cell := row.text("strength")):
        return None
    strength = replace(row, cells={"strength": cell.removesuffix("%").strip()}).number("strength")
    strength /= 100 if cell.endswith("%") else 1
    with _blaming(row):
        check_correction(strength)
    return strength


def exposure_of(row: Row) -> float:
    exposure = row.number("exposure") if row.text("exposure") else 1.0
    if not 1 / _MOST_EXPOSURE <= exposure <= _MOST_EXPOSURE:
        raise row.error(f"exposure is a factor from 1/{_MOST_EXPOSURE} to {_MOST_EXPOSURE}; got {exposure:g}")
    return exposure


def adaptation_of(row: Row) -> str | None:
    adaptation = row.text("adaptation").lower().replace(" ", "-") or None
    with _blaming(row):
        check_correction(1, adaptation)
    return adaptation


def named_space(row: Row) -> ColorSpace | None:
    """None where only the input knows its primaries: a camera's, a profile's, or none stated."""
    space = SPACES.get(row.text("space").lower())
    return space if space and space.domain == "rendered" else None


def light_of(row: Row, space: ColorSpace) -> Illuminant:
    """For an input in `space`. Whichever of kelvin and tint or r, g, b was edited wins."""
    name = row.text("space").lower()
    with _blaming(row):
        if _is_kept(row) and not any(map(row.text, (*"rgb", "kelvin"))):
            return Illuminant.unknown(space)
        is_own = name in ("", space.name.lower()) or (name not in SPACES and name.startswith("h273"))
        own = space if is_own else color_space(name)
        if not any(map(row.text, "rgb")):
            if not row.text("kelvin"):
                raise row.error("has no light: fill in r, g and b, or kelvin")
            return _from_kelvin(row, own).in_space(space)
        read = _against_what_was_written if row.text("as_written") else _by_length
        return read(row, own).in_space(space)


@contextmanager
def _blaming(row: Row) -> Iterator[None]:
    try:
        yield
    except UsageError as error:
        raise row.error(str(error)) from None


def _against_what_was_written(row: Row, space: ColorSpace) -> Illuminant:
    try:
        r, g, b, confidence, *temperature = map(float, row.text("as_written").replace(",", ".").split())
        kelvin, tint = temperature or (math.nan, math.nan)
    except ValueError:
        raise row.error("as_written is not as steadywhite wrote it; empty that cell") from None
    rgb = row.numbers("r", "g", "b")
    new_rgb = max(abs(now - then) for now, then in zip(rgb, (r, g, b), strict=True)) > _rgb_rounding(row)
    new_temperature = any(
        row.text(column) and not abs(row.number(column) - written) <= _rounding(row, column)
        for column, written in (("kelvin", kelvin), ("tint", tint))
    )
    if not new_rgb:
        if new_temperature:
            return _from_kelvin(row, space, kelvin)
        return Illuminant.of((r, g, b), space, confidence=confidence)
    light = Illuminant.of(rgb, space)
    if new_temperature and not _is_at(row, light, _cell(row, "kelvin"), _cell(row, "tint")):
        raise row.error(
            "both r, g, b and kelvin or tint were edited, and they disagree; empty one of the two"
        )
    return light


def _by_length(row: Row, space: ColorSpace) -> Illuminant:
    """Without `as_written`, as in version 1. There, an r, g, b that was not edited has unit length."""
    rgb, kelvin, tint = row.numbers("r", "g", "b"), _cell(row, "kelvin"), _cell(row, "tint")
    light = Illuminant.of(rgb, space)
    if _is_at(row, light, kelvin, tint):
        unknown = len(set(rgb)) == 1 and _cell(row, "confidence") == 0
        return Illuminant.unknown(space) if unknown else light
    rounding = min(_rounding(row, channel) for channel in "rgb")
    unit = rounding < 0.01 and abs(math.hypot(*rgb) - 1) <= 2 * rounding + 1e-7
    round_kelvin = kelvin is not None and kelvin % 100 == 0
    # A new r, g, b moves both kelvin and tint, so if one of those still fits, the other was edited.
    if unit and (
        round_kelvin
        or light.kelvin is None
        or _is_at(row, light, kelvin, None)
        or _is_at(row, light, None, tint)
    ):
        return _from_kelvin(row, space, light.kelvin or math.nan)
    if unit or round_kelvin:
        used = "kelvin and tint disagree with r, g, b, which were used; empty those to set kelvin"
        notify(f"in {row.path.name}, {used}")
    return light


def _from_kelvin(row: Row, space: ColorSpace, otherwise: float = math.nan) -> Illuminant:
    kelvin = row.number("kelvin") if row.text("kelvin") or math.isnan(otherwise) else otherwise
    return Illuminant.from_kelvin(kelvin, _cell(row, "tint"), space)


def _is_at(row: Row, light: Illuminant, kelvin: float | None, tint: float | None) -> bool:
    """Whether the light has this kelvin and tint, to the precision of the row. None is any."""
    if kelvin is None and tint is None:
        return True
    if light.kelvin is None or light.tint is None:
        return False
    kelvin = light.kelvin if kelvin is None else kelvin
    slack = 0.0 if tint is None else _rounding(row, "tint")
    tint = light.tint if tint is None else float(np.clip(light.tint, tint - slack, tint + slack))
    if abs(kelvin - light.kelvin) < 1 and tint == light.tint:
        return True
    apart = np.abs(np.subtract(Illuminant.from_kelvin(kelvin, tint, light.space).rgb, light.rgb)).max()
    return bool(apart <= _SAME_CHANNEL + 2 * _rgb_rounding(row))


def _cell(row: Row, column: str) -> float | None:
    return row.number(column) if row.text(column) else None


def _rounding(row: Row, column: str) -> float:
    """How far rounding to its last digit can have moved a number."""
    digit = Decimal(row.text(column).replace("\N{MINUS SIGN}", "-").replace(",", ".")).as_tuple().exponent
    return 0.501 * 10.0 ** max(min(int(digit), 1), -12)


def _rgb_rounding(row: Row) -> float:
    """Fewer than two decimals were typed, and a change in the fourth is none that shows."""
    return min(max(min(_rounding(row, channel) for channel in "rgb"), 5.01e-4), 5.01e-3)
