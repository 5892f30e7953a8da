"""Whole commands on 12 MP JPEGs, against a five-line OpenCV script: python benchmarks/jpeg_files.py

The script needs opencv-contrib-python-headless. A ratio above 1 means that steadywhite is the faster.
"""

import shutil
import statistics
import sys
import tempfile
from pathlib import Path

from PIL import Image
from timing import STEADYWHITE, measured, photo, print_header, print_row

PEER = """
import sys, cv2, concurrent.futures, pathlib
def balance(path):
    balanced = cv2.xphoto.createLearningBasedWB().balanceWhite(cv2.imread(str(path)))
    cv2.imwrite(f"{sys.argv[2]}/{path.name}", balanced)
list(concurrent.futures.ThreadPoolExecutor(2).map(balance, pathlib.Path(sys.argv[1]).iterdir()))
"""


def seconds(command, target):
    shutil.rmtree(target, ignore_errors=True)
    target.mkdir()
    return measured(*command)[0]


def compare(scratch, count, rounds):
    source, target = scratch / f"in{count}", scratch / "out"
    source.mkdir()
    for number in range(count):
        shutil.copyfile(scratch / "photo.jpg", source / f"{number}.jpg")
    peer = [sys.executable, "-c", PEER, source, target]
    ours = [*STEADYWHITE, "correct", source, "-o", target, "--caution", "none"]
    times = [[seconds(command, target) for command in (peer, ours)] for _ in range(rounds)]
    # A photo that is left alone is only copied, which would flatter the figure.
    if (target / "0.jpg").read_bytes() == (source / "0.jpg").read_bytes():
        sys.exit("the photo was not changed")
    theirs, own = map(statistics.median, zip(*times, strict=True))
    print_row(count, own, theirs, theirs / own)


def main():
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        Image.fromarray(photo("12 MP")).save(scratch / "photo.jpg", quality=92)
        print_header("12 MP JPEGs", "`correct` (s)", "OpenCV script (s)", "ratio")
        compare(scratch, 1, rounds=7)
        compare(scratch, 40, rounds=3)


if __name__ == "__main__":
    main()
