"""Speed on 1080p video, beside ffmpeg and OpenCV: video_speed.py CLIP [ROUNDS]

The clip is scaled to 1080p and looped to 300 frames. Needs ffmpeg on PATH.
"""

import itertools
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import cv2
from timing import print_header, print_row, side_by_side

import steadywhite as sw
from steadywhite.io.video.pictures import read_pictures

FFMPEG = ["ffmpeg", "-v", "error", "-y"]
X264 = ["-c:v", "libx264", "-preset", "veryfast", "-crf", "18", "-pix_fmt", "yuv420p"]


def seconds(command):
    start = time.perf_counter()
    subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - start


def whole_process(source, target, rounds):
    ours = [
        "steadywhite",
        "correct",
        source,
        "-o",
        target,
        "--overwrite",
        "--preset",
        "veryfast",
        "--crf",
        "18",
    ]
    commands = {
        "steadywhite": ours,
        "ffmpeg grayworld": [*FFMPEG, "-i", source, "-vf", "grayworld", *X264, target],
        "ffmpeg, no filter": [*FFMPEG, "-i", source, *X264, target],
    }
    runs = [[seconds(command) for command in commands.values()] for _ in range(rounds)]
    print_header("300 frames", "seconds")
    for name, measured in zip(commands, zip(*runs, strict=True), strict=True):
        print_row(name, statistics.median(measured))


def live(source):
    frames = [picture.pixels for picture in itertools.islice(read_pictures(source), 30)]
    there_and_back = frames + frames[::-1]
    bgr = [cv2.cvtColor(frame, cv2.COLOR_RGB2BGR) for frame in frames]
    ours, theirs = sw.LiveBalance(), cv2.xphoto.createLearningBasedWB()

    def run(balance, images):
        for image in images:
            balance(image)

    times = side_by_side(lambda: run(ours, there_and_back), lambda: run(theirs.balanceWhite, 2 * bgr))
    print_header("Live, 1080p", "frames a second")
    for name, milliseconds in zip(("LiveBalance", "OpenCV LearningBasedWB"), times, strict=True):
        print_row(name, 1000 * len(there_and_back) / milliseconds)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        source, target = Path(folder, "in.mp4"), Path(folder, "out.mp4")
        scaling = [
            "-stream_loop",
            "-1",
            "-i",
            sys.argv[1],
            "-an",
            "-vf",
            "scale=1920:1080",
            "-frames:v",
            "300",
        ]
        subprocess.run([*FFMPEG, *scaling, *X264, source], check=True)
        live(source)
        whole_process(source, target, int(sys.argv[2]) if sys.argv[2:] else 3)
