"""Find a data set's files, however their owner has arranged them and whatever their letter case."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from steadywhite.datasets.sample import Dataset, Sample, by_sequence
from steadywhite.errors import FileError
from steadywhite.io.formats import natural_order
from steadywhite.io.tables import folded


class Folder:
    """Every file under `root`, by its name in lower case."""

    def __init__(self, root: Path) -> None:
        self.root = root = root.absolute()  # a worker may have another working folder
        self._folders: dict[str, list[str]] = {}
        self._spelling: dict[tuple[str, str], str] = {}
        seen = set()
        for folder, children, names in os.walk(root, onerror=_unreadable, followlinks=True):
            real = os.path.realpath(folder)
            if real in seen:
                children.clear()
                continue
            seen.add(real)
            children[:] = sorted(name for name in children if not name.startswith((".", "__MACOSX")))
            for name in names:
                if not name.startswith("."):
                    self._folders.setdefault(folded(name), []).append(folder)
                    self._spelling[folder, folded(name)] = name

    def named(self, name: str) -> list[Path]:
        key = folded(name)
        return [Path(folder, self._spelling[folder, key]) for folder in self._folders.get(key, ())]

    def matching(self, pattern: str) -> list[Path]:
        """The files whose names fit a lower-case wildcard pattern, in natural order."""
        names = [name for name in self._folders if fnmatchcase(name, pattern)]
        return sorted((path for name in names for path in self.named(name)), key=_path_order)

    def find(self, ending: str) -> Path:
        """The one file whose path ends so."""
        tail = f"/{folded(ending)}"
        found = [p for p in self.named(Path(ending).name) if folded(p.as_posix()).endswith(tail)]
        if not found:
            raise FileError(self.root / ending, "is missing")
        if len(found) > 1:
            raise FileError(found[0], f"has the same name as {found[1]}; keep one of them")
        return found[0]

    def name_of(self, path: Path) -> str:
        return path.relative_to(self.root).as_posix()


def _path_order(path: Path) -> tuple[object, ...]:
    return natural_order(str(path.parent)), natural_order(path.name)


def _unreadable(error: OSError) -> None:
    raise FileError(error.filename, error.strerror or "cannot be listed")


@dataclass
class Listing:
    """A data set in the making."""

    root: Path
    samples: list[Sample] = field(default_factory=list)
    problems: list[FileError] = field(default_factory=list)

    @contextmanager
    def entry(self) -> Iterator[None]:
        """An error within costs this entry alone, and is kept."""
        try:
            yield
        except FileError as error:
            self.problems.append(error.with_traceback(None))

    def dataset(self, layout: str, facts: dict[str, str], truth_gamma: float = 1.0) -> Dataset:
        name = Path(os.path.abspath(self.root)).name  # noqa: PTH100 (a link keeps its own name)
        return Dataset(name, layout, by_sequence(self.samples), facts, tuple(self.problems), truth_gamma)


def text_lines(path: Path) -> list[str]:
    """The lines that are not blank."""
    try:
        return [line.strip() for line in path.read_text(encoding="utf-8-sig").splitlines() if line.strip()]
    except (OSError, UnicodeDecodeError) as error:
        raise FileError(path, getattr(error, "strerror", None) or "is not UTF-8 text") from None


def fields_of(line: str) -> list[str]:
    return line.replace(",", " ").split()


def matlab_values(path: Path, *names: str) -> list[Any]:
    from scipy.io import loadmat

    try:
        content = loadmat(path, simplify_cells=True, variable_names=names)
    except Exception as error:  # SciPy raises a dozen types on a damaged file
        raise FileError(path, f"is not a readable MATLAB file: {error}") from None
    if missing := [name for name in names if name not in content]:
        raise FileError(path, f"lacks the variable {missing[0]}")
    return [content[name] for name in names]
