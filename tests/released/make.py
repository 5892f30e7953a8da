"""Store a small file of each format with the installed release, from synthetic input: make.py FOLDER

Run it once for each release that changes a format, with tests/ on the path.
"""

import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import cv2
from footage import flicker, lit, pan, write_video
from labelled import write_dataset
from scenes import WARM, patchwork, to_srgb8

from steadywhite.training.run import train


def store(name, *words):
    Path(name).write_bytes(subprocess.check_output([sys.executable, "-m", "steadywhite", *words]))


def interrupt(progress):
    if progress.step == 4:
        raise KeyboardInterrupt


if __name__ == "__main__":
    os.chdir(sys.argv[1])
    cv2.imwrite("photo.png", to_srgb8(patchwork(32, 48) * WARM)[..., ::-1])
    write_video(Path("clip.mp4"), list(lit(pan(6), flicker(6))))
    write_dataset(Path("set"), 4)

    store("estimates.csv", "estimate", "photo.png", "-m", "gray-world", "-f", "csv")
    store("stages.csv", "stages", "photo.png", "-f", "csv")
    for kind in ("csv", "json"):
        store(f"track.{kind}", "estimate", "clip.mp4", "-m", "gray-world", "-f", kind)
    store(os.devnull, "evaluate", "set", "-m", "gray-world", "--no-windows", "-o", "evaluation")
    for path in Path("evaluation").rglob("*.*"):
        if path.suffix not in (".csv", ".json") or path.parent.name != "evaluation":
            path.unlink()

    train("auto:width=8", ["set"], "auto-camera.onnx", start="scratch", steps=8, validation=0)
    store("auto-camera.csv", "estimate", "set", "-m", "auto:model=auto-camera.onnx", "-f", "csv")
    train(
        "auto:width=8,domain=rendered", ["set"], "auto-rendered.onnx", start="scratch", steps=8, validation=0
    )
    store("auto-rendered.csv", "estimate", "photo.png", "-m", "auto:model=auto-rendered.onnx", "-f", "csv")
    with suppress(KeyboardInterrupt):
        train(
            "auto:width=8",
            ["set"],
            "unfinished.onnx",
            start="scratch",
            steps=8,
            validation=0,
            report=interrupt,
        )
