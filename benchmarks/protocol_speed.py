"""The stability paper's whole protocol: 8 classical methods on each frame and its 25 windows.

    python benchmarks/protocol_speed.py speed CLIPS [FRAMES]   against a plain loop over NumPy and OpenCV
    python benchmarks/protocol_speed.py memory CLIPS [WIDTH]   peak memory at 1,000 and 11,346 frames

CLIPS is a folder of videos, whose frames are laid out as Gray Ball is, with made-up labels.
"""

import subprocess
import sys
import tempfile
import time
from functools import partial
from itertools import cycle, islice
from pathlib import Path

import cv2
import numpy as np
import plain_protocol
from scipy.io import savemat
from timing import print_header, print_row

import steadywhite as sw
from steadywhite.color.angles import recovery_error
from steadywhite.io.video.pictures import read_pictures

SEQUENCES = 15
# A child's peak starts at its parent's size, so the command gets a small parent of its own.
PEAK = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"""


def write_gray_ball(clips, root, count, width=360):
    size, videos = (width, width * 2 // 3), sorted(Path(clips).iterdir())
    views = (p for video in videos for p in islice(read_pictures(video, 2 * width), 0, 200, 4))
    codes = (cv2.convertScaleAbs(view.pixels[..., ::-1], alpha=255 / view.levels[1]) for view in views)
    frames = [cv2.resize(frame, size, interpolation=cv2.INTER_AREA) for frame in codes]
    names = [f"clip{number * SEQUENCES // count}/{number:05}.jpg" for number in range(count)]
    for name, frame in zip(names, cycle(frames[:: max(1, len(frames) // count)])):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        # The name makes each file's content its own, so that the cache cannot answer for repeated frames.
        (root / name).write_bytes(cv2.imencode(".jpg", frame)[1].tobytes() + name.encode())
    (root / "file.lst").write_text("\n".join(names))
    savemat(root / "real_illum_11346.mat", {"real_rgb": np.random.default_rng(0).normal(1, 0.01, (count, 3))})
    return [root / name for name in names]


def run_command(dataset, output):
    """Seconds, and the peak megabytes of the largest process."""
    methods = [f"--method={name}" for name in plain_protocol.METHODS]
    command = [sys.executable, "-m", "steadywhite", "evaluate", dataset, *methods, "-o", output]
    start = time.perf_counter()
    done = subprocess.run([sys.executable, "-c", PEAK, *command], capture_output=True, text=True, check=True)
    return time.perf_counter() - start, int(done.stdout.split()[-1]) / 1024


def timed(work, frames):
    """What it returns, and the elapsed and the processor milliseconds for a frame."""
    start = np.array([time.perf_counter(), time.process_time()])
    result = work()
    return result, *(1000 * ([time.perf_counter(), time.process_time()] - start) / frames).tolist()


def speed(clips, scratch, count=500):
    # Time in one process is the same for each frame, so an even sample of the frames tells it.
    few, methods = write_gray_ball(clips, scratch / "few", 30), list(plain_protocol.METHODS)
    write_gray_ball(clips, scratch / "all", count)
    evaluate = partial(sw.evaluate, scratch / "few", methods, workers=0)
    evaluate(window_step=len(few))
    expected, plain, plain_cpu = timed(partial(plain_protocol.run, few), len(few))
    evaluation, _, cpu = timed(evaluate, len(few))
    elapsed = 1000 * run_command(scratch / "all", scratch / "out")[0] / count
    print_header("Milliseconds a frame", "Plain loop", "steadywhite", "Times as fast")
    print_row(f"Elapsed: the command on {count:,} frames, with its report", plain, elapsed, plain / elapsed)
    print_row("Processor time, in one process", plain_cpu, cpu, plain_cpu / cpu)
    lights = np.stack([evaluation["few"].methods[method].lights for method in methods], axis=1)
    print(f"\nThe median difference is {np.median(recovery_error(lights, expected[:, 0])):.5f} degrees.")


def memory(clips, scratch, width=360):
    print_header("Frames", "Peak MB of the largest process")
    for count in (1000, 11346):
        write_gray_ball(clips, scratch / f"set{count}", count, width)
        print_row(f"{count:,}", run_command(scratch / f"set{count}", scratch / f"out{count}")[1])


if __name__ == "__main__":
    if len(sys.argv) not in (3, 4) or sys.argv[1] not in ("speed", "memory"):
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        {"speed": speed, "memory": memory}[sys.argv[1]](sys.argv[2], Path(folder), *map(int, sys.argv[3:]))
