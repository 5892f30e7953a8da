"""Every method and command on small and large inputs: python benchmarks/every_path.py PART...

The parts are arrays, methods, commands, videos and first_run. Each takes up to about a minute.
"""

import os
import shutil
import sys
import tempfile
import warnings
from functools import cache, partial
from pathlib import Path

import av
import cv2
import numpy as np
from timing import STEADYWHITE, measured, photo, print_header, print_row, side_by_side

import steadywhite as sw
from steadywhite.color.curves import SRGB
from steadywhite.estimators.registry import METHODS

SIZES = ("64 px", "12 MP")
LINEAR = SRGB.decode(np.arange(256) / 255).astype(np.float32)
# For each kind of array: how to make it from 8-bit sRGB, and its space.
KINDS = {
    "8-bit": (lambda image: image, "srgb"),
    "8-bit, reversed view": (lambda image: image[..., ::-1].copy()[..., ::-1], "srgb"),
    "16-bit": (lambda image: image.astype(np.uint16) * 257, "srgb"),
    "16-bit camera": (lambda image: (LINEAR * 65535).astype(np.uint16)[image], "camera"),
    "float linear": (lambda image: LINEAR[image], "linear-srgb"),
    "float sRGB": (lambda image: image * np.float32(1 / 255), "srgb"),
}
FLOOR = "import cv2, sys; cv2.imwrite(sys.argv[2], cv2.imread(sys.argv[1], cv2.IMREAD_UNCHANGED))"
source_photo = cache(photo)


def arrays(_):
    print_header("`sw.correct` (ms)", "size", "default", "Bradford", "`LearningBasedWB`", "memory copy")
    peer = cv2.xphoto.createLearningBasedWB()
    for kind, (make, space) in KINDS.items():
        for size in SIZES:
            image = make(source_photo(size))
            peer.setRangeMaxVal(256**image.itemsize - 1 if image.dtype.kind == "u" else 255)
            contenders = [
                partial(sw.correct, image, space=space, caution="none"),
                space != "camera"
                and partial(sw.correct, image, space=space, caution="none", adaptation="bradford"),
                image.dtype.kind == "u" and partial(peer.balanceWhite, image),
                image.copy,
            ]
            times = iter(side_by_side(*filter(None, contenders), seconds=0.1))
            print_row(kind, size, *(next(times) if contender else "-" for contender in contenders))


def methods(_):
    kinds = ("8-bit", "16-bit camera", "float linear")
    images = [(KINDS[kind][0](source_photo(size)), KINDS[kind][1]) for kind in kinds for size in SIZES]
    print_header("`sw.estimate` (ms)", *(f"{kind}, {size}" for kind in kinds for size in SIZES))
    for method in (name for name in METHODS if name not in ("as-shot", "none")):
        calls = (partial(sw.estimate, image, method, space=space) for image, space in images)
        print_row(f"`{method}`", *(side_by_side(call, seconds=0.02, least=1)[0] for call in calls))


def seconds(*words, env=None):
    return measured(*STEADYWHITE, *words, env=env)[0]


def commands(scratch):
    print_header("Photo file (s)", "`correct`", "`estimate`", "`stages`", "OpenCV decode and encode")
    for kind, suffix in (("8-bit", ".jpg"), ("16-bit", ".tif"), ("float linear", ".tiff")):
        for size in SIZES:
            source, target = scratch / f"in{suffix}", scratch / f"out{suffix}"
            plain = [cv2.IMWRITE_TIFF_COMPRESSION, 1] * (suffix != ".jpg")
            cv2.imwrite(source, KINDS[kind][0](source_photo(size)), plain)
            runs = (
                ["correct", source, "-o", target, "--overwrite"],
                ["estimate", source],
                ["stages", source],
            )
            for words in runs if size == "64 px" else ():
                seconds(*words)  # compiles
            target.unlink(missing_ok=True)
            times = [seconds(*words) for words in runs]
            print_row(
                f"{kind} {suffix}, {size}", *times, measured(sys.executable, "-c", FLOOR, source, target)[0]
            )

    (folder := scratch / "set").mkdir()
    rows = [f"{number}.png,{0.5 + number / 1000},1,0.6" for number in range(200)]
    (folder / "ground_truth.csv").write_text("\n".join(["file,r,g,b", *rows]))
    (scratch / "scores.csv").write_text(
        "method,r,g,b,true_r,true_g,true_b\n" + "mine,1,1,0.9,1,1,1\n" * 10_000
    )
    for number in range(200):
        cv2.imwrite(folder / f"{number}.png", KINDS["16-bit camera"][0](photo("64 px", number)))
    print_header("Other commands", "seconds")
    for label, words in {
        "`--help`": lambda _: ["--help"],
        "`methods`": lambda _: ["methods"],
        "`demo`": lambda out: ["demo", "-o", out],
        "`score`, 10,000 rows": lambda _: ["score", scratch / "scores.csv"],
        "`evaluate -m auto`, 200 images of 64 px and their 25 windows, with the report": lambda out: [
            "evaluate",
            folder,
            "-m",
            "auto",
            "-o",
            out,
        ],
    }.items():
        print_row(label, [seconds(*words(tempfile.mkdtemp(dir=scratch) + "/out")) for _ in range(2)][-1])


def write_pan(path, frames):
    wide = cv2.resize(source_photo("1080p"), (1920 + frames, 1080))
    with av.open(str(path), "w") as container:
        stream = container.add_stream(
            "libx264", 30, {"preset": "ultrafast", "crf": "23"}, width=1920, height=1080
        )
        for number in range(frames):
            container.mux(
                stream.encode(av.VideoFrame.from_ndarray(wide[:, number : number + 1920].copy(), "rgb24"))
            )
        container.mux(stream.encode())


def videos(scratch):
    print_header("1080p video (s)", "`correct`", "`estimate`", "ffmpeg `grayworld`", "ffmpeg transcode")
    for number, frames in enumerate((10, 10, 100)):
        write_pan(source := scratch / "in.mp4", frames)
        target = scratch / f"out{number}.mp4"
        times = [
            seconds("correct", source, "-o", target, "--preset", "veryfast", "--crf", "18"),
            seconds("estimate", source),
        ]
        for filters in ("grayworld,format=yuv420p", "null") if number else ():
            encode = ["-vf", filters, "-preset", "veryfast", "-crf", "18", target]
            times.append(
                measured("ffmpeg", "-v", "error", "-y", "-i", source, *encode)[0]
                if shutil.which("ffmpeg")
                else "-"
            )
        if number:  # the first only compiles
            print_row(f"{frames} frames", *times)


def first_run(scratch):
    cv2.imwrite(scratch / "first.jpg", source_photo("12 MP"))
    write_pan(scratch / "first.mp4", 10)
    print_header("`correct` after installing (s)", "first run", "second run")
    for label, words in {
        "12 MP JPEG": ["first.jpg"],
        "12 MP JPEG, `gray-world`": ["first.jpg", "-m", "gray-world"],
        "10 frames of 1080p": ["first.mp4", "--preset", "veryfast"],
    }.items():
        env = os.environ | {"NUMBA_CACHE_DIR": tempfile.mkdtemp(dir=scratch)}
        command = ["correct", scratch / words[0], *words[1:], "--caution", "none", "-o"]
        print_row(label, *(seconds(*command, f"{tempfile.mkdtemp(dir=scratch)}/", env=env) for _ in range(2)))


if __name__ == "__main__":
    warnings.simplefilter("ignore", sw.Notice)
    parts = {part.__name__: part for part in (arrays, methods, commands, videos, first_run)}
    if not sys.argv[1:] or set(sys.argv[1:]) - set(parts):
        sys.exit(__doc__)
    for chosen in sys.argv[1:]:
        with tempfile.TemporaryDirectory() as name:
            parts[chosen](Path(name))
