"""Whole commands on photo files, against decoding and encoding alone: python benchmarks/files.py"""

import os
import shutil
import sys
import tempfile
from pathlib import Path

import cv2
import numpy as np
from PIL import Image
from timing import STEADYWHITE, measured, photo, print_header, print_row

from steadywhite._kernels.bands import core_count

FLOOR = """
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from PIL import Image

def copy(path):
    with Image.open(path) as image:
        image.save(Path(sys.argv[2], path.name), quality="keep")

with ThreadPoolExecutor(int(sys.argv[3])) as pool:
    list(pool.map(copy, Path(sys.argv[1]).iterdir()))
"""


def folders(scratch):
    Image.fromarray(photo("12 MP")).save(scratch / "one.jpg", quality=92)
    print_header("12 MP JPEGs", "`correct` (s)", "Pillow decode and encode (s)", "ratio")
    for count in (10, 40):
        source, target = scratch / f"in{count}", scratch / "out"
        source.mkdir()
        target.mkdir(exist_ok=True)
        for number in range(count):
            os.link(scratch / "one.jpg", source / f"{number}.jpg")
        floor, _ = measured(sys.executable, "-c", FLOOR, source, target, str(core_count()))
        shutil.rmtree(target)
        ours, _ = measured(*STEADYWHITE, "correct", source, "-o", target)
        print_row(count, ours, floor, ours / floor)


def memory(scratch):
    pixels = photo("50 MP").astype(np.uint16) * 257
    print_header("50 MP, 16 bits", "time (s)", "peak memory (MB)", "times the decoded size")
    for suffix in (".tif", ".png"):
        cv2.imwrite(source := scratch / f"large{suffix}", pixels)
        seconds, peak = measured(*STEADYWHITE, "correct", source, "-o", scratch / f"corrected{suffix}")
        print_row(suffix, seconds, peak, peak * 1e6 / pixels.nbytes)


def main():
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        # Compile the kernels first.
        for dtype, file in ((np.uint8, "small.jpg"), (np.uint16, "small.png")):
            cv2.imwrite(scratch / file, photo("1080p").astype(dtype))
            measured(*STEADYWHITE, "correct", scratch / file, "-o", f"{scratch}/warm/")
        for part in (folders, memory):
            if part.__name__ in sys.argv[1:] or len(sys.argv) == 1:
                part(scratch)


if __name__ == "__main__":
    main()
