"""What a report is made of. All text is plain, and each output escapes it in its own way."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from steadywhite.arrays import Array

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Noted(NamedTuple):
    """A cell with a remark in small print, such as its interval."""

    value: str | float | None
    note: str


Cell: TypeAlias = str | float | Noted | None


class Shown(NamedTuple):
    text: str
    note: str
    number: float | None
    is_best: bool


@dataclass(frozen=True)
class Table:
    """Floats show two decimals. In the columns named by `lowest` or `highest` the best value is bold.

    Rows whose first cell is in `reference` are there to compare with, and are never the best.
    """

    caption: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    lowest: Sequence[str] = ()
    highest: Sequence[str] = ()
    reference: Sequence[str] = ("none",)
    folded: bool = False

    def shown(self) -> list[list[Shown]]:
        rows = [[_shown(cell) for cell in row] for row in self.rows]
        rivals = [row for row in rows if row[0].text not in self.reference]
        for place, column in enumerate(self.columns):
            numbers = [round(number, 2) for row in rivals if (number := row[place].number) is not None]
            if len(numbers) > 1 and column in (*self.lowest, *self.highest):
                best = min(numbers) if column in self.lowest else max(numbers)
                for row in rivals:
                    if (number := row[place].number) is not None and round(number, 2) == best:
                        row[place] = row[place]._replace(is_best=True)
        return rows


def _shown(cell: Cell) -> Shown:
    value, note = cell if isinstance(cell, Noted) else (cell, "")
    if isinstance(value, str):
        return Shown(value, note, None, False)
    if value is None or math.isnan(value):
        return Shown("\N{EN DASH}", "", None, False)
    return Shown(str(value) if isinstance(value, int) else f"{value:.2f}", note, float(value), False)


@dataclass(frozen=True)
class Chart:
    """`draw` fills a Matplotlib figure of `size` inches, which is also saved as figures/`name`.pdf."""

    name: str
    caption: str
    draw: Callable[["Figure"], object]
    size: tuple[float, float] = (10, 3.8)


@dataclass(frozen=True)
class Gallery:
    """Pictures as H x W x 3 uint8 sRGB, each with its caption, and at least `width` pixels on the page."""

    caption: str
    pictures: Sequence[tuple[str, Array]]
    folded: bool = False
    width: int = 300


@dataclass(frozen=True)
class Facts:
    items: Mapping[str, str]


@dataclass(frozen=True)
class Alert:
    """Something that the reader must not miss."""

    text: str


# A string is a paragraph.
Block: TypeAlias = str | Table | Chart | Gallery | Facts | Alert


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]
