"""Cube+ (Banic, Koscevic and Loncaric 2017), and Cube++ and SimpleCube++ (Ershov et al. 2020)."""

from pathlib import Path

from steadywhite.datasets.folder import Folder, Listing, fields_of, text_lines
from steadywhite.datasets.sample import Box, Dataset, Reading, Sample, checked_light
from steadywhite.datasets.table import light_in
from steadywhite.errors import notify
from steadywhite.io.tables import read_table

_CUBE_PLUS_LABELS = "cube+_gt.txt"
_CUBE_CORNERS = {"cube+": (1050, 2050), "cube++": (728, 1892), "simplecube++": (182, 473)}


def _reading(layout: str) -> Reading:
    top, left = _CUBE_CORNERS[layout]
    return Reading("camera", (2048, None), Box(top, None, left, None), white_below_peak=2)


def _facts(layout: str, ground_truth: str) -> dict[str, str]:
    return {
        "Ground truth": ground_truth,
        "Black level": "2048",
        "White level": "each image's maximum, minus 2",
        "Mask": "the cube, from row {} and column {}".format(*_CUBE_CORNERS[layout]),
    }


def is_cube_plus(folder: Folder) -> bool:
    return bool(folder.named(_CUBE_PLUS_LABELS))


def read_cube_plus(folder: Folder) -> Dataset:
    listing, labels, reading = Listing(folder.root), folder.find(_CUBE_PLUS_LABELS), _reading("cube+")
    for number, line in enumerate(text_lines(labels), 1):
        with listing.entry():
            path = folder.find(f"{number}.PNG")
            truth = checked_light(fields_of(line), labels, f"line {number}: ")
            listing.samples.append(Sample(path.name, path, truth, camera="Canon550D", reading=reading))
    return listing.dataset("cube+", _facts("cube+", labels.name))


def is_cube_plus_plus(folder: Folder) -> bool:
    return bool(folder.named("gt.csv"))


def read_cube_plus_plus(folder: Folder) -> Dataset:
    listing, tables, two_lights = Listing(folder.root), folder.named("gt.csv"), 0
    layout = "cube++" if any(map(_has_both_faces, tables)) else "simplecube++"
    reading = _reading(layout)
    for table in tables:
        split = table.resolve().parent.name.lower()
        fold = split if split in ("train", "test") else None
        for row in read_table(table, ("image", "mean_r", "mean_g", "mean_b"), listing.problems.append):
            if layout == "cube++" and not any(row.text(f"mean_{channel}") for channel in "rgb"):
                two_lights += 1
                continue
            with listing.entry():
                path, truth = folder.find(f"{row.text('image')}.png"), light_in(row, "mean_")
                listing.samples.append(Sample(path.name, path, truth, fold=fold, reading=reading))
    facts = _facts(layout, "the mean of the cube's two grey faces")
    if two_lights:
        facts["Left out"] = f"{two_lights} images under two lights, which have no single ground truth"
        notify(f"{folder.root}: left out {facts['Left out']}")
    return listing.dataset(layout, facts)


def _has_both_faces(table: Path) -> bool:
    return "left_r" in "".join(text_lines(table)[:1]).lower()
