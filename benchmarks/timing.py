"""What the speed benchmarks share: inputs, and timing side by side."""

import statistics
import subprocess
import sys
import time

import cv2
import numpy as np
from matplotlib import cbook

STEADYWHITE = [sys.executable, "-m", "steadywhite"]
SIZES = {
    "64 px": (64, 64),
    "360 x 240": (240, 360),
    "1080p": (1080, 1920),
    "12 MP": (3000, 4000),
    "50 MP": (5792, 8688),
}


def photo(size, seed=0):
    """8-bit sRGB: a real photo at this size, with a warm cast, sensor noise and clipped highlights."""
    source = cv2.imread(str(cbook.get_sample_data("grace_hopper.jpg", asfileobj=False)))[..., ::-1]
    height, width = SIZES[size]
    image = cv2.multiply(
        cv2.resize(source, (width, height), interpolation=cv2.INTER_CUBIC), (1.1, 1, 0.85, 0)
    )
    return cv2.add(image, np.random.default_rng(seed).integers(0, 8, image.shape, np.uint8))


def side_by_side(*contenders, seconds=1.0, least=3):
    """The median milliseconds of each callable. They take turns, so that all meet the same conditions."""
    for contender in contenders:
        contender()
    times, end = [[] for _ in contenders], time.perf_counter() + seconds
    while len(times[0]) < least or time.perf_counter() < end:
        for contender, taken in zip(contenders, times, strict=True):
            start = time.perf_counter()
            contender()
            taken.append(1000 * (time.perf_counter() - start))
    return [statistics.median(taken) for taken in times]


def print_runs(label, ours, peer, runs=5, seconds=0.5):
    """A row of both median times, and how many times as fast ours is: in the median run and in the worst."""
    times = np.array([side_by_side(ours, peer, seconds=seconds) for _ in range(runs)])
    ratios = times[:, 1] / times[:, 0]
    print_row(label, *np.median(times, axis=0), np.median(ratios), ratios.min())


def measured(*command, env=None):
    """The seconds and peak megabytes of a process."""
    start = time.perf_counter()
    # A small process in between, as a child's peak starts from its parent's.
    launcher = (
        "import resource as r, subprocess as s, sys; s.run(sys.argv[1:], check=True, stdout=s.DEVNULL); "
    )
    report = "print(r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss)"
    peak = subprocess.check_output([sys.executable, "-S", "-c", launcher + report, *command], env=env)
    return time.perf_counter() - start, int(peak) / (1e6 if sys.platform == "darwin" else 1e3)


def print_row(*cells):
    print(
        "|",
        " | ".join(
            f"{cell:.3g}"
            if isinstance(cell, float) and cell < 1000
            else f"{cell:.0f}"
            if isinstance(cell, float)
            else str(cell)
            for cell in cells
        ),
        "|",
        flush=True,
    )


def print_header(*names):
    print()
    print_row(*names)
    print_row(*["---"] * len(names))
