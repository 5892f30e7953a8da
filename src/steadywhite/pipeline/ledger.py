"""Which outputs are done: a hidden file in each output folder, with a line for each file written there.

A line holds digests of the options, the input and the output. So an output counts as done only while all
three are what they were, whatever the times of the files, and wherever the folders have been moved.
"""

import hashlib
import json
import os
from collections import defaultdict
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from threading import Lock
from typing import Any, NamedTuple

from steadywhite.errors import FileError

LEDGER = ".steadywhite.jsonl"
FORMAT_VERSION = 1
_DIGITS = 24


class Entry(NamedTuple):
    """One written file, or with a `decision` and no `output`, what is to be removed from one in place.

    `levels_up` is how far above the output lies the first folder that holds the input too; None in place.
    """

    name: str
    options: str
    source: str = ""
    output: str = ""
    levels_up: int | None = None
    decision: dict[str, Any] | None = None


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:_DIGITS]


def file_digest(path: Path) -> str:
    """Of a folder, that of its files."""
    if path.is_dir():
        return digest(" ".join(map(file_digest, sorted(path.glob("[!.]*")))).encode())
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()[:_DIGITS]
    except OSError as error:
        raise FileError(
            path, "no such file" if not path.exists() else error.strerror or str(error)
        ) from error


def record(folder: Path, entries: list[Entry], *, durably: bool = False) -> None:
    """One write to the end of the file, which several processes may do at once."""
    lines = "".join("\n" + json.dumps({"version": FORMAT_VERSION, **entry._asdict()}) for entry in entries)
    with (folder / LEDGER).open("ab", buffering=0) as file:
        file.write(lines.encode() + b"\n")
        if durably:
            os.fsync(file.fileno())


def entries_for(path: Path) -> list[Entry]:
    try:
        status = (path.parent / LEDGER).stat()
    except OSError:
        return []
    return _ledger(path.parent.absolute() / LEDGER, status.st_ino).entries(path.name, status.st_size)


class _Ledger:
    """Reads only the lines that are new, so that asking about every file of a folder takes linear time."""

    def __init__(self, path: Path) -> None:
        self._path, self._lock = path, Lock()
        self._read, self._last = 0, b""
        self._lines: defaultdict[int, list[int]] = defaultdict(list)

    def entries(self, name: str, size: int) -> list[Entry]:
        with self._lock, suppress(OSError), self._path.open("rb") as file:
            file.seek(self._read - len(self._last))
            if size < self._read or file.read(len(self._last)) != self._last:
                self._read, self._last, self._lines = file.seek(0), b"", defaultdict(list)
            while (line := file.readline()).endswith(b"\n"):
                if entry := self._parsed(line):
                    self._lines[hash(entry.name)].append(self._read)
                self._read, self._last = self._read + len(line), line
            found = []
            for place in self._lines.get(hash(name), ()):
                file.seek(place)
                found.append(self._parsed(file.readline()))
            return [entry for entry in found if entry and entry.name == name]
        return []

    def _parsed(self, line: bytes) -> Entry | None:
        """None for a line that a crash cut short."""
        try:
            values = json.loads(line)
            if values.pop("version") > FORMAT_VERSION:
                raise FileError(self._path, "was written by a newer steadywhite; upgrade to use this folder")
            return Entry(**values)
        except (ValueError, TypeError, KeyError, AttributeError):
            return None


@lru_cache(maxsize=16)
def _ledger(path: Path, inode: int) -> _Ledger:
    return _Ledger(path)
