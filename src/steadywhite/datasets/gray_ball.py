"""F. Ciurea and B. Funt, "A large image database for color constancy research", CIC 2003."""

from dataclasses import replace

import numpy as np

from steadywhite.color.curves import PowerCurve
from steadywhite.color.spaces import SRGB
from steadywhite.datasets.folder import Folder, Listing, matlab_values, text_lines
from steadywhite.datasets.sample import Box, Dataset, Reading, Sample, checked_light
from steadywhite.errors import FileError

_GAMMA = 2.2
_READING = Reading(
    replace(SRGB, name="gamma 2.2", curve=PowerCurve(_GAMMA)), target=Box(135, None, 226, None)
)


def is_gray_ball(folder: Folder) -> bool:
    return bool(folder.named("real_illum_11346.mat") or folder.named("file.lst"))


def read_gray_ball(folder: Folder) -> Dataset:
    listing, labels = Listing(folder.root), folder.find("real_illum_11346.mat")
    # The list decides: nine frames of the download have no label.
    names, lights = text_lines(folder.find("file.lst")), np.atleast_2d(*matlab_values(labels, "real_rgb"))
    if len(names) != len(lights):
        raise FileError(labels, f"has {len(lights)} lights, but file.lst has {len(names)} frames")
    for number, (line, light) in enumerate(zip(names, lights, strict=True), 1):
        with listing.entry():
            path = folder.find("/".join(line.replace("\\", "/").split("/")[-2:]))
            clip, truth = path.parent.name, checked_light(light, labels, f"row {number}: ")
            listing.samples.append(Sample(f"{clip}/{path.name}", path, truth, clip, None, clip, _READING))
    facts = {
        "Ground truth": f"{labels.name}, not linear: estimates are raised to 1 / 2.2 to match",
        "Mask": "the ball, from row 135 and column 226",
    }
    return listing.dataset("gray-ball", facts, _GAMMA)
