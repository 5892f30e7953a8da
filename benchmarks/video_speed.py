"""Speed on 1080p video, beside ffmpeg and OpenCV: video_speed.py CLIP [ROUNDS]

The clip is given a cast, so that every frame needs correcting, scaled to 1080p and looped to 300 frames.
Needs ffmpeg on PATH, and OpenCV's contrib modules.
"""

import itertools
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import cv2
from timing import STEADYWHITE, print_header, print_row, side_by_side

import steadywhite as sw
from steadywhite.io.video.pictures import read_pictures

FFMPEG = ["ffmpeg", "-v", "error", "-y"]
X264 = ["-c:v", "libx264", "-preset", "veryfast", "-crf", "18", "-pix_fmt", "yuv420p"]
OUR_X264 = ["--preset", "veryfast", "--crf", "18"]
CAST = "colorchannelmixer=gg=0.92:bb=0.75"


def seconds(command):
    start = time.perf_counter()
    subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - start


def whole_process(source, target, rounds):
    ours = [*STEADYWHITE, "correct", source, "-o", target, "--overwrite", *OUR_X264]
    commands = {
        "steadywhite": ours,
        "ffmpeg grayworld": [*FFMPEG, "-i", source, "-vf", "grayworld", *X264, target],
        "ffmpeg, no filter": [*FFMPEG, "-i", source, *X264, target],
    }
    runs = [[seconds(command) for command in commands.values()] for _ in range(rounds)]
    medians = dict(zip(commands, map(statistics.median, zip(*runs, strict=True)), strict=True))
    print_header("300 frames", "seconds", "times as fast as grayworld")
    for name, taken in medians.items():
        print_row(name, taken, medians["ffmpeg grayworld"] / taken)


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
        looped = ["-stream_loop", "-1", "-i", sys.argv[1], "-an", "-frames:v", "300"]
        subprocess.run([*FFMPEG, *looped, "-vf", f"{CAST},scale=1920:1080", *X264, source], check=True)
        live(source)
        # Compiles the kernels, if this is the first run.
        sw.correct_file(source, target, duration=0.2, caution="none")
        whole_process(source, target, int(sys.argv[2]) if sys.argv[2:] else 1)
