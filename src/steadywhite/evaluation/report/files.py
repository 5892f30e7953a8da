"""The files of a report folder, which appear together or not at all."""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from steadywhite.errors import FileError
from steadywhite.io.atomic import atomic_output, refuse_existing

REPORT, SUMMARY, IMAGES, SEQUENCES = "report.html", "summary.csv", "images.csv", "sequences.csv"
RESULTS, LATEX, FIGURES = "results.json", "tables.tex", "figures"


def check_folder(folder: Path, overwrite: bool) -> None:
    """Fail before the work, not after it."""
    nearest = next(path for path in (folder.absolute(), *folder.absolute().parents) if os.path.lexists(path))
    if not nearest.is_dir():
        raise FileError(nearest, "is not a folder")
    if not os.access(nearest, os.W_OK):
        raise FileError(nearest, "cannot be written to")
    for name in (REPORT, SUMMARY, IMAGES, SEQUENCES, RESULTS, LATEX):
        refuse_existing(folder / name, overwrite)


@contextmanager
def outputs_in(folder: Path, overwrite: bool) -> Iterator[Callable[[str], Path]]:
    """Yields a function from a file's name to the hidden path to write it at. The first file appears last."""
    with ExitStack() as pending:
        yield lambda name: pending.enter_context(atomic_output(folder / name, overwrite=overwrite))
