"""Gather the cards as the results pass, and write them as one HTML file."""

import base64
import io
import json
import os
import shlex
import shutil
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any

import numpy as np

from steadywhite.color import temperature, virtual_camera
from steadywhite.color.adaptation import MAX_GAIN
from steadywhite.color.illuminant import Illuminant
from steadywhite.color.nudging import MIDDLE_MIRED
from steadywhite.color.spaces import SRGB
from steadywhite.correction.highlights import HIGHLIGHT_RAMP
from steadywhite.errors import FileError, UsageError
from steadywhite.io.atomic import atomic_output, refuse_existing
from steadywhite.io.photo.raw import rendering
from steadywhite.io.tables import write_table
from steadywhite.pipeline.options import Settings
from steadywhite.pipeline.records import COLUMNS, records
from steadywhite.pipeline.result import Result
from steadywhite.pipeline.review.cards import Card

_SCRIPTS = ("color.js", "shoot.js", "view.js")


def check_review(settings: Settings) -> Path:
    """The page's path. What would keep it from being written is refused now, before any work."""
    assert settings.review is not None
    page = Path(settings.review)
    if page.suffix.lower() not in (".html", ".htm"):
        raise UsageError(f"the review is a web page, so its name ends in .html; got {page}")
    refuse_existing(page, settings.overwrite)
    folder = next(filter(os.path.exists, page.absolute().parents))
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise FileError(page, f"cannot be written in {folder}")
    return page


def with_review(results: Iterator[Result[Illuminant]], settings: Settings) -> Iterator[Result[Illuminant]]:
    """The same results. The page is written after the last, and until then its pictures wait on disk."""
    path = check_review(settings)
    with TemporaryFile("w+", encoding="ascii") as pictures:
        page = _Page(settings, pictures)
        for result in results:
            page.add(result)
            yield replace(result, review_card=None)
        with atomic_output(path, overwrite=settings.overwrite, allowed=page.permissions) as partial:
            page.write(partial)


class _Page:
    def __init__(self, settings: Settings, pictures: IO[str]) -> None:
        self._settings, self._pictures = settings, pictures
        self._photos: list[dict[str, Any]] = []
        self._spaces: dict[str, int] = {}
        self._not_shown: list[str] = []
        self._video_rows: list[str] = []
        self._folder: str | None = None
        self._in_place = False
        # It shows every photo, so it is as private as the most private.
        self.permissions = 0o777

    def add(self, result: Result[Illuminant]) -> None:
        settings, card = self._settings, result.review_card
        method = settings.method if isinstance(settings.method, str) else "custom"
        rows = [{name: _csv_cell(cell) for name, cell in row.items()} for row in records(result, method)]
        folder = os.path.abspath(result.source.parent)  # noqa: PTH100
        with suppress(ValueError):
            self._folder = os.path.commonpath([self._folder or folder, folder])
        if not isinstance(card, Card):
            why = "a video, whose track is saved with the table" if rows else "already corrected in place"
            self._not_shown.append(str(result.error or f"{result.source}: {why}"))
            self._video_rows += (",".join(row.values()) for row in rows)
            return
        with suppress(OSError):
            self.permissions &= result.source.stat().st_mode | 0o600
            self._in_place |= not settings.dry_run and bool(
                result.target and result.target.samefile(result.source)
            )
        address = f"data:{card.media_type};base64,{base64.b64encode(card.picture).decode()}"
        self._pictures.write(
            f'<script type="text/plain" id="picture-{len(self._photos)}">{address}</script>\n'
        )
        self._photos.append(
            card.facts
            | {"id": len(self._photos), "name": result.source.name, "path": str(result.source)}
            | {"group": result.group, "attention": card.attention}
            | {"space": self._spaces.setdefault(_json(card.space), len(self._spaces))}
            | {"row": rows[0] | card.cells}
        )

    def write(self, target: Path) -> None:
        def source(name: str) -> str:
            return (files(__package__) / name).read_text(encoding="utf-8")

        shoot = {
            "title": Path(self._folder or "").name or "Review",
            "inPlace": self._in_place,
            "command": self._command(),
            "photos": self._photos,
            "sections": _sections(self._photos),
            "spaces": list(map(json.loads, self._spaces)),
            "notShown": self._not_shown,
            "columns": COLUMNS,
            "videoRows": self._video_rows,
            "constants": _constants(),
        }
        with target.open("w", encoding="utf-8") as page:
            page.write(source("page.html").replace("/* page.css */", source("page.css")))
            self._pictures.seek(0)
            shutil.copyfileobj(self._pictures, page)
            page.write(f'<script type="application/json" id="shoot">{_json(shoot)}</script>\n')
            page.writelines(f"<script>\n{source(name)}</script>\n" for name in _SCRIPTS)

    def _command(self) -> str:
        """What applies the saved table, in the folder where a browser puts it."""
        settings = self._settings
        folder = self._folder if self._folder and Path(self._folder).name else "PHOTOS"
        words = ["steadywhite", "correct", folder, "--lights", "lights.csv"]
        words += ["--sidecar", settings.sidecar] if settings.sidecar else ["-o", "balanced"]
        words += ["--space", settings.space] if isinstance(settings.space, str) else []
        if settings.levels is not None:
            words += ["--levels", ",".join(f"{level:g}" for level in settings.levels if level is not None)]
        return shlex.join(words)


def _sections(photos: list[dict[str, Any]]) -> list[dict[str, object]]:
    """Each group, and then all photos that are in none, with those that most need a look first."""
    sizes = Counter(photo["group"] for photo in photos)
    sections: dict[int | None, list[int]] = {}
    for photo in sorted(photos, key=lambda photo: -round(photo["attention"], 3)):
        sections.setdefault(photo["group"] if sizes[photo["group"]] > 1 else None, []).append(photo["id"])
    return [{"group": group, "photos": members} for group, members in sections.items()]


def _constants() -> dict[str, object]:
    def uv(mired: float, tint: float) -> list[float]:
        x, y, z = temperature.temperature_to_xyz(1e6 / mired, tint)
        return [4 * x / (x + 15 * y + 3 * z), 6 * y / (x + 15 * y + 3 * z)]

    mireds = np.linspace(1e6 / temperature.MAX_KELVIN, 1e6 / temperature.MIN_KELVIN, 199)
    return {
        "locus": [[mired, *uv(mired, 0), *np.subtract(uv(mired, 1), uv(mired, 0))] for mired in mireds],
        "maxTint": temperature.MAX_TINT,
        "middleMired": MIDDLE_MIRED,
        "xyzToSomeSensor": np.linalg.inv(SRGB.to_xyz @ virtual_camera.SENSOR_TO_SRGB),
        "camera": {"contrast": virtual_camera.CONTRAST, "shoulder": virtual_camera.SHOULDER},
        "raw": {"contrast": rendering.CONTRAST, "shoulder": rendering.SHOULDER},
        "midGray": virtual_camera.MID_GRAY,
        "highlightRamp": HIGHLIGHT_RAMP,
        "maxGain": MAX_GAIN,
    }


def _csv_cell(cell: object) -> str:
    """Quoted and guarded here, so that the page only joins cells."""
    if not (cell and isinstance(cell, str)):
        return "" if cell is None else str(cell)
    write_table(text := io.StringIO(), [cell], [])
    return text.getvalue()[:-1]


def _json(value: object) -> str:
    """Without a <, no file's name can end the script that holds it."""
    text = json.dumps(value, separators=(",", ":"), default=lambda array: np.ravel(array).tolist())
    return text.replace("<", "\\u003c")
