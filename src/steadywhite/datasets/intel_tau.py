"""The processed release of INTEL-TAU: F. Laakom et al., IEEE Access 9, 2021."""

from steadywhite.datasets.folder import Folder, Listing, fields_of, text_lines
from steadywhite.datasets.sample import Dataset, Reading, Sample, checked_light
from steadywhite.errors import FileError

_READING = Reading("camera")
_CAMERAS = ("Canon_5DSR", "Nikon_D810", "Sony_IMX135")


def is_intel_tau(folder: Folder) -> bool:
    return bool(folder.matching("*.wp"))


def read_intel_tau(folder: Folder) -> Dataset:
    listing, labels = (
        Listing(folder.root),
        {str(p.with_suffix("")).lower(): p for p in folder.matching("*.wp")},
    )
    for path in folder.matching("*.tiff") + folder.matching("*.tif"):
        with listing.entry():
            label = labels.pop(str(path.with_suffix("")).lower(), path.with_suffix(".wp"))
            truth = checked_light(fields_of(" ".join(text_lines(label))), label)
            place = str(path.absolute()).lower()
            camera = next((name for name in _CAMERAS if name.lower() in place), None)
            listing.samples.append(Sample(folder.name_of(path), path, truth, None, camera, None, _READING))
    listing.problems += [FileError(label.with_suffix(".tiff"), "is missing") for label in labels.values()]
    return listing.dataset(
        "intel-tau", {"Ground truth": "each image's .wp", "Black level": "already removed"}
    )
