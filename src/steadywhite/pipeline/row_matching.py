"""Which of a table's file names means which input, also after the folders have moved."""

import filecmp
import os
import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path, PureWindowsPath
from typing import TypeVar

from steadywhite.io.tables import folded

Key = TypeVar("Key")


@dataclass
class Matches:
    """For each input, its name in the table, or else why none is sure to be its own."""

    names: dict[Path, str] = field(default_factory=dict)
    doubts: dict[Path, str] = field(default_factory=dict)


def match_names(names: Iterable[str], sources: Iterable[Path], table: Path) -> Matches:
    """A name that leads to an input is that input's. The rest pair off by the longest end that they share."""
    matches = Matches()
    free_names = {name: _parts(name) for name in names if "\0" not in name}
    free_sources = {source: _parts(os.path.abspath(source)) for source in sources}  # noqa: PTH100

    def pair_off(
        of_name: Callable[[str], Hashable], of_source: Callable[[Path], Hashable], length: int
    ) -> None:
        rivals: defaultdict[Hashable, tuple[list[str], list[Path]]] = defaultdict(lambda: ([], []))
        for name in (name for name, parts in free_names.items() if len(parts) >= length):
            rivals[of_name(name)][0].append(name)
        for source in free_sources:
            rivals[of_source(source)][1].append(source)
        for offered, claiming in (pair for pair in rivals.values() if all(pair)):
            whole = [name for name in offered if len(free_names[name]) == length] or offered
            for source in claiming:
                if len(whole) > 1:
                    matches.doubts[source] = f"{whole[0]} and {whole[1]} both fit it"
                elif length and len(claiming) > 1:
                    matches.doubts[source] = f"{whole[0]} fits {claiming[claiming[0] == source]} as well"
                elif 0 < length < len(free_names[whole[0]]) and _is_another(whole[0], source, table):
                    matches.doubts[source] = f"{whole[0]} is another file"
                else:
                    matches.names[source] = whole[0]
                del free_sources[source]
            for name in whole:
                del free_names[name]

    for folder in (Path(), table.parent):
        pair_off(partial(_place, folder=folder), os.path.realpath, 0)
    for length in range(max(map(len, free_sources.values()), default=0), 0, -1):
        for fold in (False, True):
            pair_off(
                partial(_end, free_names, length, fold), partial(_end, free_sources, length, fold), length
            )
    return matches


def _parts(path: str) -> tuple[str, ...]:
    # A browser saves a byte that is not UTF-8 as U+FFFD.
    return PureWindowsPath(re.sub("[\ud800-\udfff]", "\ufffd", path)).parts


def _end(parts: dict[Key, tuple[str, ...]], length: int, fold: bool, key: Key) -> tuple[str, ...]:
    return tuple(folded(part) if fold else part for part in parts[key][-length:])


def _place(name: str, folder: Path) -> str:
    with suppress(UnicodeError):
        return os.path.realpath(folder / name)
    return name


def _is_another(name: str, source: Path, table: Path) -> bool:
    """Whether the name still leads to a file, and not to a copy of the input: a second card's, perhaps."""
    for folder in (Path(), table.parent):
        with suppress(OSError, UnicodeError):
            return not filecmp.cmp(folder / name, source, shallow=False)
    return False
