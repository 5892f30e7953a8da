"""Y. Qian et al., "A benchmark for burst color constancy", ECCV Workshops 2020."""

from itertools import groupby

from steadywhite.datasets.folder import Folder, Listing, fields_of, text_lines
from steadywhite.datasets.sample import Dataset, Reading, Sample, checked_light
from steadywhite.errors import FileError

_LABEL = "groundtruth.txt"
_READING = Reading("camera")


def is_bcc(folder: Folder) -> bool:
    return bool(folder.named(_LABEL))


def read_bcc(folder: Folder) -> Dataset:
    listing, labels = Listing(folder.root), {path.parent: path for path in folder.named(_LABEL)}
    frames = [path for path in folder.matching("*.png") if path.stem.isdecimal()]
    for burst, paths in groupby(frames, lambda path: path.parent):
        with listing.entry():
            label = labels.pop(burst, burst / _LABEL)
            truth = checked_light([fields_of(line) for line in text_lines(label)[:1]], label)
            split = burst.resolve().parent.name.lower()
            fold = split if split in ("train", "test") else None
            listing.samples += [
                Sample(folder.name_of(path), path, truth, folder.name_of(burst), None, fold, _READING)
                for path in paths
            ]
    listing.problems += [FileError(burst, "has a label but no frames") for burst in labels]
    return listing.dataset("bcc", {"Ground truth": "one light for each sequence", "Black level": "0"})
