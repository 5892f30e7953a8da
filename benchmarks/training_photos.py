"""The photos that the rendered model trains on: python benchmarks/training_photos.py PHOTOS DESTINATION

PHOTOS holds labels.csv (file, cast), the labelled photos, and unlabelled ones in imagenet/. Photos labelled
with a cast are left out, and so is the fifth that auto_rendered.py tests on.
"""

import csv
import shutil
import sys
import zlib
from pathlib import Path


def neutral_photos(folder, *, test):
    with (folder / "labels.csv").open(newline="") as labels:
        names = [row["file"] for row in csv.DictReader(labels) if row["cast"] == "0"]
    return [folder / name for name in names if (zlib.crc32(name.encode()) % 5 == 0) == test]


if __name__ == "__main__":
    source, destination = map(Path, sys.argv[1:])
    for file in [*neutral_photos(source, test=False), *source.glob("imagenet/*")]:
        target = destination / file.relative_to(source)
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, target)
