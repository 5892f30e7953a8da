"""A user's own data: a folder with a ground_truth.csv, or photos and videos with no labels."""

from collections.abc import Sequence
from pathlib import Path

from steadywhite.datasets.folder import Folder, Listing
from steadywhite.datasets.sample import RGB, Dataset, Reading, Sample, checked_light
from steadywhite.errors import FileError
from steadywhite.io.tables import Row, read_table


def light_in(row: Row, prefix: str = "") -> RGB:
    return checked_light(
        row.numbers(*(prefix + channel for channel in "rgb")), row.path, f"line {row.line}: "
    )


def read_labelled(table: Path) -> Dataset:
    table = table.absolute()
    listing, reading = Listing(table.parent), Reading(assume_camera=True)
    folder, lines, numbers = None, dict[Path, int](), dict[Path, int]()
    optional = ("sequence", "frame", "camera", "fold")
    for row in read_table(table, ("file", "r", "g", "b"), listing.problems.append, optional=optional):
        with listing.entry():
            name, truth = row.text("file").replace("\\", "/"), light_in(row)
            if not name:
                raise row.error("file is empty")
            path = table.parent / name
            if not _is_file(path):
                folder = folder or Folder(table.parent)
                try:
                    path = folder.find(name.removeprefix("./"))
                except FileError as error:
                    raise FileError(error.path, f"{error.cause} (line {row.line} of {table.name})") from None
                name = folder.name_of(path)
            if lines.setdefault(path, row.line) != row.line:
                raise row.error(f"{name} is already on line {lines[path]}")
            sequence, camera, fold = (row.label(column) or None for column in ("sequence", "camera", "fold"))
            numbers[path] = row.integer("frame") if sequence and row.text("frame") else 0
            listing.samples.append(Sample(name, path, truth, sequence, camera, fold, reading))
    places = {name: place for place, name in enumerate(dict.fromkeys(s.sequence for s in listing.samples))}
    listing.samples.sort(key=lambda sample: (places[sample.sequence], numbers[sample.path]))
    return listing.dataset("table", {"Ground truth": table.name, "Mask": "black pixels of camera data"})


def _is_file(path: Path) -> bool:
    try:
        return path.is_file()
    except OSError:  # a name too long for the file system
        return False


def list_unlabelled(root: Path, paths: Sequence[Path]) -> Dataset:
    samples = [Sample(path.relative_to(root).as_posix(), path) for path in paths]
    return Listing(root, samples).dataset("unlabelled", {"Ground truth": "none, so stability alone"})
