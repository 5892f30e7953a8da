"""Find the input files in folders, and account for those that are left out."""

import os
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from steadywhite.errors import FileError, notify
from steadywhite.io.formats import natural_order
from steadywhite.pipeline.ledger import entries_for, file_digest
from steadywhite.pipeline.options import PathLike

_EXAMPLES = 3
# These belong to a photo, and are no inputs of their own.
_SIDECARS = (".xmp", ".pp3")


def as_paths(inputs: PathLike | Iterable[PathLike]) -> list[Path]:
    return [Path(inputs)] if isinstance(inputs, str | os.PathLike) else [Path(path) for path in inputs]


class Skipped:
    """The files of the input folders that are not worked on, by reason."""

    def __init__(self) -> None:
        self._counts, self._examples = Counter[str](), dict[str, list[str]]()

    def __len__(self) -> int:
        return self._counts.total()

    def add(self, path: Path, reason: str) -> None:
        self._counts[reason] += 1
        if self._counts[reason] <= _EXAMPLES:
            self._examples.setdefault(reason, []).append(str(path))

    def tell(self) -> None:
        for reason, count in self._counts.items():
            more = f" and {count - _EXAMPLES} more" if count > _EXAMPLES else ""
            notify(f"skipped {', '.join(self._examples[reason])}{more}: {reason}")


def find_inputs(
    inputs: list[Path], suffixes: Collection[str], output_folders: Collection[Path], skipped: Skipped
) -> Iterator[tuple[Path, Path]]:
    """Each input file once, with its name under an output folder. Links are followed, each once."""
    roots = [path.resolve() for path in inputs if path.is_dir()]
    closed, linked = {*roots, *(folder.resolve() for folder in output_folders)}, set[Path]()

    def is_found_elsewhere(link: Path) -> bool:
        real = link.resolve()
        inside = (real.relative_to(root) for root in (*roots, *linked) if real.is_relative_to(root))
        return any(not any(part.startswith(".") for part in rest.parts) for rest in inside)

    def walk(folder: Path, depth: int) -> Iterator[Path]:
        for path, is_folder, is_link in _entries(folder):
            if is_link and is_found_elsewhere(path):
                skipped.add(path, "a link to what is read under another name")
                continue
            if is_link:
                linked.add(path.resolve())
            if _is_earlier_output(path, depth):
                skipped.add(path, "made by an earlier run from another file in this folder")
            elif is_folder:
                if (real := path.resolve()) not in closed and (is_link or real not in linked):
                    yield from walk(path, depth + 1)
            elif path.suffix.lower() not in suffixes:
                if path.suffix.lower() not in _SIDECARS:
                    skipped.add(path, f"{path.suffix.lower() or 'suffix-less'} files are not read here")
            else:
                yield path

    for path in dict.fromkeys(inputs):
        if path.is_dir():
            yield from ((file, file.relative_to(path)) for file in walk(path, 0))
        else:
            yield path, Path(path.name)


def _entries(folder: Path) -> Iterator[tuple[Path, bool, bool]]:
    """Each visible entry in natural order, and whether it is a folder and a link."""
    try:
        with os.scandir(folder) as entries:
            # One string for each entry, as a folder may hold a great many.
            keys = sorted(
                f"{natural_order(entry.name)}\0{entry.is_dir():d}{entry.is_symlink():d}"
                for entry in entries
                if not entry.name.startswith(".")
            )
    except OSError as error:
        raise FileError(folder, error.strerror or str(error)) from error
    for key in keys:
        name, kind = key.split("\0")[-2:]
        yield folder / name, kind[0] == "1", kind[1] == "1"


def _is_earlier_output(path: Path, depth: int) -> bool:
    made = {e.output for e in entries_for(path) if e.levels_up is not None and e.levels_up <= depth}
    return bool(made) and os.access(path, os.R_OK) and file_digest(path) in made
