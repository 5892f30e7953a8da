"""The NUS 8-camera set: D. Cheng, D. K. Prasad and M. S. Brown, JOSA A 31, 2014."""

from pathlib import Path

import numpy as np

from steadywhite.datasets.folder import Folder, Listing, matlab_values
from steadywhite.datasets.sample import Box, Dataset, Reading, Sample, checked_light
from steadywhite.errors import FileError

_LABELS = "*_gt.mat"
_VARIABLES = ("all_image_names", "groundtruth_illuminants", "CC_coords", "darkness_level", "saturation_level")


def is_nus(folder: Folder) -> bool:
    return bool(folder.matching(_LABELS))


def read_nus(folder: Folder) -> Dataset:
    listing, black_levels = Listing(folder.root), {}
    for labels in folder.matching(_LABELS):
        with listing.entry():
            camera = labels.name[: -len("_gt.mat")]
            black_levels[camera] = _add_camera(listing, folder, labels, camera)
    cameras = {path.name.rpartition("_")[0] for path in folder.matching("*_[0-9][0-9][0-9][0-9].png")}
    unlabelled = [camera for camera in sorted(cameras) if not folder.named(f"{camera}_gt.mat")]
    listing.problems += [FileError(folder.root / f"{camera}_gt.mat", "is missing") for camera in unlabelled]
    facts = {
        "Ground truth": "each camera's _gt.mat",
        "Black level": ", ".join(f"{black:g} ({camera})" for camera, black in black_levels.items()),
        "White level": "0.95 of each camera's saturation",
        "Mask": "the colour chart's box",
    }
    return listing.dataset("nus", facts)


def _add_camera(listing: Listing, folder: Folder, labels: Path, camera: str) -> float:
    names, lights, boxes, darkness, saturation = matlab_values(labels, *_VARIABLES)
    try:
        levels = float(darkness), 0.95 * float(saturation)
        corners = np.reshape(boxes, (-1, 4)).astype(int).tolist()
        rows = list(zip(np.atleast_1d(names), np.reshape(lights, (-1, 3)), corners, strict=True))
    except (TypeError, ValueError):
        raise FileError(labels, "must hold a light and a chart box for each name, and two levels") from None
    for stem, light, (top, bottom, left, right) in rows:
        with listing.entry():
            path, truth = folder.find(f"{str(stem).strip()}.PNG"), checked_light(light, labels, f"{stem}: ")
            # MATLAB counts from 1 and includes the end.
            reading = Reading("camera", levels, Box(max(0, top - 1), bottom, max(0, left - 1), right))
            listing.samples.append(Sample(path.name, path, truth, camera=camera, reading=reading))
    return levels[0]
