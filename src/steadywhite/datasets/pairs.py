"""Rendered pictures with their right versions: Rendered WB (Afifi et al. 2019), or a user's two folders."""

import math
import re
from dataclasses import replace
from pathlib import Path

from steadywhite.datasets.folder import Folder, Listing, fields_of, text_lines
from steadywhite.datasets.sample import Box, Dataset, Reading, Sample
from steadywhite.errors import FileError, notify
from steadywhite.io.formats import PHOTO_SUFFIXES
from steadywhite.io.tables import folded

_INPUT, _RIGHT = {"input", "inputs", "wrong"}, {"groundtruth", "truth", "gt", "target", "targets", "right"}
_FILLER = {"ground", "images", "jpg", "png"}
# Set1 names a picture SCENE_BALANCE_STYLE, and its right version SCENE_G_AS.
_SET1_RIGHT = "_g_as"
# The pixels that the cube covers in every picture of the rendered Cube+, as its authors count them.
_CUBE_AREA = 58373


def read_pairs(folder: Folder) -> list[Dataset]:
    """A data set for each folder of inputs that has a folder of right versions beside it."""
    photos = [path for path in folder.matching("*") if path.suffix.lower() in PHOTO_SUFFIXES]
    inputs: dict[Path, list[Path]] = {}
    rights: dict[object, list[Path]] = {}
    for path in photos:
        for depth, name in enumerate(parts := path.relative_to(folder.root).parts[:-1]):
            if (words := _words(name)) & (_INPUT | _RIGHT):
                home = folder.root.joinpath(*parts[: depth + 1])
                (inputs.setdefault(home, []) if words & _INPUT else rights.setdefault(_set(home), [])).append(
                    path
                )
                break
    paired = [home for home in inputs if _set(home) in rights]
    datasets = [_dataset(folder, home, inputs[home], rights[_set(home)]) for home in paired]
    if len(datasets) > 1:
        names = (folder.name_of(home if _set(home)[1] else home.parent) for home in paired)
        datasets = [replace(dataset, name=name) for dataset, name in zip(datasets, names, strict=True)]
    for home in inputs.keys() - paired if paired else ():
        notify(f"{home} is left out, as it has no folder of right versions beside it")
    # Training code often keeps all of Set1 in one folder.
    marked = {path: None for path in photos if folded(path.stem).endswith(_SET1_RIGHT)}
    if not datasets and 0 < len(marked) < len(photos):
        return [_dataset(folder, folder.root, [path for path in photos if path not in marked], list(marked))]
    return datasets


def _words(name: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", folded(name)))


def _set(home: Path) -> tuple[Path, frozenset[str]]:
    """The same for Set1_input_images_JPG and Set1_ground_truth_images."""
    return home.parent, frozenset(_words(home.name) - _INPUT - _RIGHT - _FILLER)


def _dataset(folder: Folder, home: Path, inputs: list[Path], rights: list[Path]) -> Dataset:
    by_stem: dict[str, list[Path]] = {}
    for path in rights:
        by_stem.setdefault(folded(path.stem), []).append(path)
    is_set1 = all(stem.endswith(_SET1_RIGHT) for stem in by_stem)
    is_cube = all(map(str.isdecimal, by_stem)) and "cube" in _words(f"{home.parent.name} {home.name}")
    listing, folds = Listing(folder.root), _folds(folder) if is_set1 else {}
    for path in inputs:
        with listing.entry():
            chart, area = _chart(folder, path) if is_set1 else (None, _CUBE_AREA * is_cube)
            sample = Sample(
                folder.name_of(path),
                path,
                fold=folds.get(folded(path.stem)),
                reading=Reading(target=chart),
                right_version=_right_version(path, home, by_stem),
                blank_pixels=area,
            )
            listing.samples.append(sample)
    blanked = sum(sample.blank_pixels > 0 for sample in listing.samples)
    facts = {
        "Ground truth": "the right version of each picture",
        "Mask": f"the calibration target, in {blanked:,} pictures" if blanked else "none",
    }
    return listing.dataset("rendered-wb" if is_set1 or is_cube else "pairs", facts)


def _right_version(path: Path, home: Path, by_stem: dict[str, list[Path]]) -> Path:
    """It has the same name, or that name without its last parts: 19.jpg is the right version of 19_F.jpg."""
    words = folded(path.stem).split("_")
    stems = ("_".join(words[:count]) + end for count in range(len(words), 0, -1) for end in ("", _SET1_RIGHT))
    found = next((by_stem[stem] for stem in stems if stem in by_stem), [])
    # Where both sides have subfolders, a name counts only in the matching one.
    subfolders = {one: one.relative_to(home.parent).parts[1:-1] for one in (path, *found)}
    if subfolders[path] and not any(home in one.parents for one in found):
        found = [one for one in found if subfolders[one] in ((), subfolders[path])]
    if len(found) != 1:
        raise FileError(
            path, f"has two right versions: {found[0]} and {found[1]}" if found else "has no right version"
        )
    return found[0]


def _chart(folder: Folder, path: Path) -> tuple[Box | None, float]:
    """The first line of a picture's _mask.txt holds the left, top, width and height of its chart."""
    for file in folder.named(f"{path.stem}_mask.txt"):
        try:
            left, top, width, height = map(float, fields_of(text_lines(file)[0]))
        except (ValueError, IndexError):
            left = top = width = height = math.nan
        if not (math.isfinite(left + top + width + height) and min(width, height) > 0):
            raise FileError(file, "must start with the left, top, width and height of the chart")
        return Box(*(max(0, round(side)) for side in (top, top + height, left, left + width))), width * height
    return None, 0


def _folds(folder: Folder) -> dict[str, str]:
    files = folder.matching("fold_[0-9].txt")
    return {folded(Path(name).stem): file.stem[-1] for file in files for name in text_lines(file)}
