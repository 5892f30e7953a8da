"""Sort the photos that the shipped models train on: python benchmarks/training_photos.py PHOTOS DESTINATION

PHOTOS holds folders by subject, and sources.csv (file, suspect), which marks the photos in which a model
suspects a cast. Those are left out. With --strict, so are those in which `auto` finds one likely, but for
nature and flowers, whose colours are mostly the subject's own.
"""

import csv
import shutil
import sys
from pathlib import Path

import steadywhite as sw


def has_cast(file):
    colorful = file.parent.name in ("nature", "flowers")
    return not colorful and (sw.estimate_file(file, caution="none").cast_odds or 0) > 0


if __name__ == "__main__":
    source, destination = map(Path, sys.argv[1:3])
    with (source / "sources.csv").open(newline="") as table:
        files = [row["file"] for row in csv.DictReader(table) if row["suspect"] == "0"]
    for file in files:
        if not ("--strict" in sys.argv and has_cast(source / file)):
            (destination / file).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source / file, destination / file)
