"""Tell which layout a folder has, and read it."""

import os
from collections.abc import Callable, Container, Iterable, Iterator
from dataclasses import replace
from itertools import chain, count
from pathlib import Path
from typing import Any, TypeAlias

from steadywhite.color.spaces import color_space
from steadywhite.datasets import bcc, cube, gehler_shi, gray_ball, intel_tau, nus
from steadywhite.datasets.folder import Folder
from steadywhite.datasets.pairs import read_pairs
from steadywhite.datasets.sample import Dataset, Sample, by_sequence
from steadywhite.datasets.table import list_unlabelled, read_labelled
from steadywhite.errors import FileError, UsageError, checks_keywords, notify, unknown_name
from steadywhite.io.formats import PHOTO_SUFFIXES
from steadywhite.io.tables import TRUTH_TABLE
from steadywhite.io.video import is_video

Source: TypeAlias = str | os.PathLike[str] | Dataset

_LAYOUTS: dict[str, tuple[Callable[[Folder], bool], Callable[[Folder], Dataset]]] = {
    "Gray Ball": (gray_ball.is_gray_ball, gray_ball.read_gray_ball),
    "BCC": (bcc.is_bcc, bcc.read_bcc),
    "Gehler-Shi": (gehler_shi.is_gehler_shi, gehler_shi.read_gehler_shi),
    "NUS": (nus.is_nus, nus.read_nus),
    "Cube+": (cube.is_cube_plus, cube.read_cube_plus),
    "Cube++": (cube.is_cube_plus_plus, cube.read_cube_plus_plus),
    "INTEL-TAU": (intel_tau.is_intel_tau, intel_tau.read_intel_tau),
}


@checks_keywords
def open_dataset(
    source: Source,
    *,
    space: str | None = None,
    levels: tuple[float, float | None] | None = None,
    ground_truth: str | None = None,
    fold: str | None = None,
    timelapse: bool = False,
) -> Dataset:
    """List one data set. No picture is read until a sample is loaded.

    Args:
        source: A public data set as downloaded, a folder with a ground_truth.csv, such a table itself, a
            folder of pairs, or photos and videos with no labels.
        space: Read the pixels as this colour space, in place of what the layout or the files say.
        levels: The stored values of black and of clipping, likewise.
        ground_truth: Which of Gehler-Shi's: "rec", "sfu" or "old".
        fold: Keep only this fold or split.
        timelapse: The photos of each folder are one sequence, where the data set gives no sequences.

    Returns:
        Its `samples`, each with a `truth` in linear RGB, and the `problems` of missing images and bad rows.

    >>> from pathlib import Path
    >>> _ = Path("shoot/ground_truth.csv").write_text("file,r,g,b\\n1.jpg,0.4,0.35,0.25")
    >>> (sample,) = open_dataset("shoot").samples
    >>> sample.truth, sample.load().space.name
    ((0.4, 0.35, 0.25), 'srgb')
    """
    first, *others = open_datasets(
        [source], space=space, levels=levels, ground_truth=ground_truth, fold=fold, timelapse=timelapse
    )
    if others:
        raise UsageError(f"{source} holds several data sets, such as {first.name}; pass one of them")
    return first


def open_datasets(
    sources: Source | Iterable[Source],
    *,
    space: str | None = None,
    levels: tuple[float, float | None] | None = None,
    ground_truth: str | None = None,
    fold: str | None = None,
    timelapse: bool = False,
) -> list[Dataset]:
    """As `open_dataset`, but one for each folder or table of labels, and one for all loose files."""
    listed = [sources] if isinstance(sources, str | os.PathLike | Dataset) else list(sources)
    datasets, loose = list[Dataset](), list[Path]()
    for source in listed:
        if isinstance(source, Dataset):
            datasets.append(source)
        elif (path := Path(source)).is_dir():
            datasets += _in_folder(Folder(path), ground_truth and ground_truth.lower())
        elif not path.exists():
            raise FileError(path, "no such file or folder")
        elif path.suffix.lower() in (".csv", ".tsv"):
            datasets.append(read_labelled(path))
        else:
            loose.append(path.absolute())
    if loose:
        files = list_unlabelled(Path(os.path.commonpath([p.parent for p in loose])), [*dict.fromkeys(loose)])
        datasets.append(replace(files, name=loose[0].stem) if len(files.samples) == 1 else files)
    if not datasets:
        raise UsageError("give at least one data set")
    if ground_truth and not any(dataset.layout == "gehler-shi" for dataset in datasets):
        raise UsageError("only the download of Gehler-Shi has several ground truths to choose from")
    if fold is not None and not any(sample.fold for dataset in datasets for sample in dataset.samples):
        raise UsageError(f"no data set here has folds, so {fold!r} cannot be chosen")
    if space is not None or levels is not None:
        datasets = [_read_as(dataset, space, levels) for dataset in datasets]
    if timelapse:
        datasets = [_as_timelapse(dataset) for dataset in datasets]
    return list(_named_apart(dataset if fold is None else only_fold(dataset, fold) for dataset in datasets))


def _in_folder(folder: Folder, ground_truth: str | None) -> list[Dataset]:
    tables = folder.named(TRUTH_TABLE)
    if own := [table for table in tables if table.parent == folder.root]:
        return [read_labelled(own[0])]
    layouts = [name for name, (is_present, _) in _LAYOUTS.items() if is_present(folder)]
    if len(layouts) + bool(tables) > 1:
        kinds = " and ".join([*layouts, *[TRUTH_TABLE][: len(tables)]])
        raise UsageError(f"{folder.root} holds several data sets ({kinds}); pass the folder of each")
    if layouts == ["Gehler-Shi"]:
        return [gehler_shi.read_gehler_shi(folder, ground_truth)]
    if layouts or tables:
        return [_LAYOUTS[name][1](folder) for name in layouts] + [read_labelled(table) for table in tables]
    if paired := read_pairs(folder):
        return paired
    paths = [path for path in folder.matching("*") if path.suffix.lower() in PHOTO_SUFFIXES or is_video(path)]
    if not paths:
        raise FileError(folder.root, f"holds no photos, videos, {TRUTH_TABLE} or known data set")
    notify(f"{folder.root} has no {TRUTH_TABLE}, so its pictures have no measured light")
    return [list_unlabelled(folder.root, paths)]


def only_fold(dataset: Dataset, fold: str) -> Dataset:
    folds = dict.fromkeys(sample.fold.lower() for sample in dataset.samples if sample.fold)
    if not folds:
        return dataset
    if str(fold).lower() not in folds:
        raise unknown_name(f"fold of {dataset.name}", fold, folds)
    samples = tuple(sample for sample in dataset.samples if (sample.fold or "").lower() == str(fold).lower())
    return replace(dataset, samples=samples, facts={**dataset.facts, "Fold": str(fold)})


def _read_as(dataset: Dataset, space: str | None, levels: tuple[float, float | None] | None) -> Dataset:
    changes: dict[str, Any] = {} if space is None else {"space": color_space(space).name}
    facts = dict(dataset.facts)
    if levels is not None:
        changes |= {"levels": levels, "white_below_peak": None}
        facts |= {"Black level": f"{levels[0]:g}", "White level": f"{levels[1] or 'the highest code'}"}
    samples = (replace(sample, reading=replace(sample.reading, **changes)) for sample in dataset.samples)
    return replace(dataset, samples=tuple(samples), facts=facts)


def _as_timelapse(dataset: Dataset) -> Dataset:
    if any(sample.sequence for sample in dataset.samples if not sample.is_video):
        return dataset

    def in_sequence(sample: Sample) -> Sample:
        folder = sample.name.rpartition("/")[0]
        return sample if sample.is_video else replace(sample, sequence=folder or dataset.name)

    return replace(dataset, samples=by_sequence(map(in_sequence, dataset.samples)))


def _named_apart(datasets: Iterable[Dataset]) -> Iterator[Dataset]:
    taken = set[str]()
    for dataset in datasets:
        dataset = replace(dataset, name=unused_name(dataset.name or "data", taken))
        taken.add(dataset.name)
        yield dataset


def unused_name(name: str, taken: Container[str]) -> str:
    """The name itself, or else "name (2)", "name (3)"..."""
    return next(n for n in chain([name], (f"{name} ({number})" for number in count(2))) if n not in taken)
