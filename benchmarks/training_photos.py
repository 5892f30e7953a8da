"""Sort the photos that the shipped models train on: python benchmarks/training_photos.py PHOTOS DESTINATION

PHOTOS holds folders by subject, and sources.csv (file, suspect), which marks the photos in which a model
suspects a cast. Those of everyday scenes get a folder of their own, as many are good photos in warm light.
The others are left out.
"""

import csv
import shutil
import sys
from pathlib import Path

if __name__ == "__main__":
    source, destination = map(Path, sys.argv[1:])
    with (source / "sources.csv").open(newline="") as table:
        for row in csv.DictReader(table):
            file, suspect = Path(row["file"]), row["suspect"] == "1"
            if not suspect or file.parent.name == "everyday":
                folder = destination / ("suspect" if suspect else file.parent)
                folder.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(source / file, folder / file.name)
