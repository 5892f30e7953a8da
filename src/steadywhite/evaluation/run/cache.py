"""Results by content: one append-only file of JSON lines for each image or video.

Workers on any machine append to it directly. A line that a kill or a full disk cut short is passed over.
"""

import base64
import json
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from steadywhite.arrays import Floats
from steadywhite.errors import notify

# A release that stores anything differently uses another folder, and so leaves this one as it is.
_FORMAT = "v2"


class CacheFile:
    """The arrays and texts that are known about one content. Without a folder, it forgets them."""

    def __init__(self, folder: Path | None, content: str) -> None:
        self._path = None if folder is None else folder / _FORMAT / content[:2] / f"{content}.jsonl"
        self._stored: dict[str, str] = {}
        self._unsaved: dict[str, str] = {}
        if self._path is not None:
            self._read(self._path)

    def _read(self, path: Path) -> None:
        try:
            with path.open("rb") as lines:
                for line in lines:
                    try:
                        self._stored.update(json.loads(line))
                    except (TypeError, ValueError):
                        continue
        except OSError:
            return

    def text(self, key: str) -> str | None:
        found = self._stored.get(key)
        return found if isinstance(found, str) else None

    def numbers(self, key: str) -> Floats | None:
        """A flat array."""
        stored = self.text(key)
        try:
            return None if stored is None else np.frombuffer(base64.b64decode(stored, validate=True), "<f8")
        except ValueError:
            return None

    def put(self, key: str, value: str | ArrayLike) -> None:
        if self._path is not None:
            self._unsaved[key] = (
                value
                if isinstance(value, str)
                else base64.b64encode(np.asarray(value, "<f8").tobytes()).decode()
            )

    def save(self) -> None:
        if self._path is None or not self._unsaved:
            return
        line, self._unsaved = f"\n{json.dumps(self._unsaved)}".encode(), {}
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with self._path.open("ab", buffering=0) as file:
                file.write(line)
        except OSError as error:
            notify(f"the cache cannot be written, so a rerun will repeat this work: {error.strerror}")
