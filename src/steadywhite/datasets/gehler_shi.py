"""P. Gehler et al., "Bayesian color constancy revisited", CVPR 2008, as reprocessed by Shi and Funt."""

from pathlib import Path

import numpy as np

from steadywhite.datasets.folder import Folder, Listing, fields_of, matlab_values, text_lines
from steadywhite.datasets.sample import Dataset, Outline, Reading, Sample, checked_light
from steadywhite.errors import FileError, unknown_name
from steadywhite.io.tables import read_table

# In order of preference. The old labels are 3.6 degrees from the others, and are used only by name.
GROUND_TRUTHS = {"rec": "gt_hemritrec.*", "sfu": "real_illum_568*.mat", "old": "prev_real_illum_568*.mat"}
_WHITE = round(0.95 * 3692)


def is_gehler_shi(folder: Folder) -> bool:
    return any(folder.matching(pattern) for pattern in (*GROUND_TRUTHS.values(), "*_macbeth.txt"))


def read_gehler_shi(folder: Folder, ground_truth: str | None = None) -> Dataset:
    if ground_truth is not None and ground_truth not in GROUND_TRUTHS:
        raise unknown_name("ground truth", ground_truth, GROUND_TRUTHS)
    wanted = [ground_truth] if ground_truth else ["rec", "sfu"]
    found = [(key, path) for key in wanted for path in folder.matching(GROUND_TRUTHS[key])]
    if not found:
        raise FileError(folder.root, f"holds no ground truth {GROUND_TRUTHS[wanted[-1]]} of Gehler-Shi")
    (key, labels), listing, folds = found[0], Listing(folder.root), _folds(folder)
    for stem, light in _lights(folder, labels, list(folds)).items():
        with listing.entry():
            path, truth = folder.find(f"{stem}.png"), checked_light(light, labels, f"{stem}: ")
            camera, black = ("Canon5D", 129) if stem.upper().startswith("IMG") else ("Canon1D", 0)
            reading = Reading("camera", (black, _WHITE), _chart(folder.find(f"{stem}_macbeth.txt")))
            listing.samples.append(Sample(path.name, path, truth, None, camera, folds.get(stem), reading))
    facts = {
        "Ground truth": f"{key} ({labels.name})",
        "Black level": "0 (Canon 1D), 129 (Canon 5D)",
        "White level": f"{_WHITE}, which is 0.95 of saturation",
        "Mask": "the colour chart's outline",
    }
    return listing.dataset("gehler-shi", facts)


def _folds(folder: Folder) -> dict[str, str | None]:
    """The test fold of every image, where the download has that list."""
    for path in folder.named("folds.mat") + folder.named("threefoldcvsplit.mat"):
        files, splits = matlab_values(path, "Xfiles", "te_split")
        fold_of = {row: str(fold) for fold, rows in enumerate(splits, 1) for row in np.ravel(rows).tolist()}
        return {Path(file["name"]).stem: fold_of.get(row) for row, file in enumerate(files, 1)}
    for path in folder.matching(GROUND_TRUTHS["rec"]):
        return {Path(row.text("file")).stem: row.text("fold") or None for row in read_table(path, ["file"])}
    return {}


def _lights(folder: Folder, labels: Path, stems: list[str]) -> dict[str, list[float]]:
    if labels.suffix.lower() != ".mat":
        rows = read_table(labels, ("file", "r", "g", "b"))
        return {Path(row.text("file")).stem: [row.number(channel) for channel in "rgb"] for row in rows}
    lights = np.atleast_2d(*matlab_values(labels, "real_rgb")).tolist()
    stems = stems or [path.stem for start in ("8d5u", "img_") for path in folder.matching(f"{start}*.png")]
    if len(stems) != len(lights):
        raise FileError(
            labels,
            f"has {len(lights)} lights in the order of the file names, but there are {len(stems)} images; "
            "complete the download, or add folds.mat, which lists the names",
        )
    return dict(zip(sorted(stems, key=str.upper), lights, strict=True))


def _chart(path: Path) -> Outline:
    """The first line is the size of the frame that the corners refer to, which is not the image's."""
    try:
        points = np.array([fields_of(line) for line in text_lines(path)[:5]], dtype=float).reshape(5, 2)
    except ValueError:
        points = np.zeros((5, 2))
    if not (np.isfinite(points).all() and points[0].min() >= 1):
        raise FileError(path, "must start with a width and height, and then four corners")
    return Outline(tuple((x, y) for x, y in (points[1:] / points[0]).clip(-1, 2).tolist()))
