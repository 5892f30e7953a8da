"""Sort the photos that the shipped models train on: python benchmarks/training_photos.py PHOTOS DESTINATION

PHOTOS holds folders by subject, and sources.csv (file, suspect), which marks the photos in which a model
suspects a cast. Those are left out.

With --casts, the model-labelled training_photos.csv overrules that. A photo that is `unsure` is left out. One
that is `hard` only looks as if it had a cast, and goes into a folder of that name. One with a `cast` goes
into another, with a table of the lights that `auto` finds in them.
"""

import csv
import shutil
import sys
from pathlib import Path

import steadywhite as sw


def column(file, name):
    with file.open(newline="") as table:
        return {row["file"]: row[name] for row in csv.DictReader(table)}


def write_lights(folder):
    rows = [
        (file.name, *sw.estimate_file(file, caution="none").rgb) for file in sorted(folder.glob("*.webp"))
    ]
    with (folder / "ground_truth.csv").open("w", newline="") as table:
        csv.writer(table).writerows([("file", "r", "g", "b"), *rows])


if __name__ == "__main__":
    source, destination = map(Path, sys.argv[1:3])
    labels = column(Path(__file__).with_suffix(".csv"), "label") if "--casts" in sys.argv else {}
    for file, suspect in column(source / "sources.csv", "suspect").items():
        folder = labels.get(file, Path(file).parent if suspect == "0" else "unsure")
        if folder != "unsure":
            (destination / folder).mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source / file, destination / folder / Path(file).name)
    if labels:
        write_lights(destination / "cast")
