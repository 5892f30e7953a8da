"""Tables that give each image's stage, the stage's points, and its place."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from steadywhite.errors import FileError, UsageError
from steadywhite.geometry.templates import TEMPLATES, Layout, stage_name
from steadywhite.io.tables import Row, folded, read_table

LABEL_TABLES = ("stages.csv", "labels.csv")
_FARTHEST_POINT = 50


@dataclass(frozen=True)
class Label:
    """What a row leaves empty is None. Without points, `layout` has the typical ones and is not `placed`."""

    layout: Layout | None
    placed: bool = False
    indoor: bool | None = None

    @property
    def stage(self) -> str | None:
        return None if self.layout is None else self.layout.stage

    def mirrored(self) -> "Label":
        return replace(self, layout=self.layout and self.layout.mirrored())

    def cropped(self, left: float, right: float, top: float, bottom: float) -> "Label":
        return replace(self, layout=self.layout and self.layout.cropped(left, right, top, bottom))


class Labels:
    """The rows of a table with the columns file, and stage (with a, b, c) or place or both."""

    def __init__(self, table: Path) -> None:
        self.table = table
        self._rows: dict[tuple[str, ...], Label] = {}
        lines: dict[tuple[str, ...], int] = {}
        for row in read_table(table, ("file", ("stage", "place"))):
            if not (key := _parts(row.text("file"))):
                raise row.error("file is empty")
            if lines.setdefault(key, row.line) != row.line:
                raise row.error(f"{row.text('file')} is already on line {lines[key]}")
            self._rows[key] = _label(row)

    def of(self, path: Path) -> Label | None:
        """The row that names the longest end of this path, in any letter case."""
        parts = _parts(path.absolute().as_posix())
        return next((self._rows[parts[i:]] for i in range(len(parts)) if parts[i:] in self._rows), None)

    def of_each(self, paths: Sequence[Path]) -> list[Label | None]:
        labels = [self.of(path) for path in paths]
        if not any(labels):
            raise FileError(self.table, f"names none of the images, such as {paths[0].name}")
        return labels


def find_labels(path: Path, name: str) -> Labels | None:
    """The table in the folder of a data set, one of whose images has this path, and this name within it."""
    folder = path.absolute().parents[min(name.count("/"), len(path.absolute().parents) - 1)]
    tables = {file.name.lower(): file for file in folder.glob("*.[cC][sS][vV]")}
    return next((Labels(tables[name]) for name in LABEL_TABLES if name in tables), None)


def _parts(name: str) -> tuple[str, ...]:
    return tuple(part for part in folded(name).replace("\\", "/").split("/") if part not in ("", "."))


def _label(row: Row) -> Label:
    if (place := row.text("place").lower()) not in ("", "indoor", "outdoor"):
        raise row.error(f"place is indoor or outdoor, but is {row.text('place')!r}")
    indoor = place == "indoor" if place else None
    if not row.text("stage"):
        return Label(None, indoor=indoor)
    try:
        stage = stage_name(row.text("stage"))
    except UsageError as error:
        raise row.error(str(error)) from None
    columns = "abc"[: len(TEMPLATES[stage].axes)]
    points = tuple(map(row.number, columns)) if any(map(row.text, columns)) else ()
    if any(abs(point) > _FARTHEST_POINT for point in points):
        raise row.error("a, b and c are in tenths of the picture, not in pixels")
    return Label(Layout(stage, points), bool(points), indoor)
