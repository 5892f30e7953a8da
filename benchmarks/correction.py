"""`sw.correct` on large arrays: python benchmarks/correction.py

The peers need opencv-contrib-python-headless in place of the plain wheel.
"""

from functools import partial

import cv2
import numpy as np
from timing import photo, print_header, print_row, print_runs, side_by_side

import steadywhite as sw
from steadywhite.color.curves import SRGB

# So that the picture is corrected, however slight its cast.
correct = partial(sw.correct, caution="none")


def against_opencv():
    image = photo("12 MP")
    linear = np.rint(255 * SRGB.decode(np.arange(256) / 255)).astype(np.uint8)[image]
    learned, gray_world = cv2.xphoto.createLearningBasedWB(), cv2.xphoto.createGrayworldWB()
    print_header("12 MP, 8 bits", "steadywhite (ms)", "OpenCV (ms)", "times as fast", "in the worst run")
    print_runs(
        "`auto`, against `LearningBasedWB`", partial(correct, image), partial(learned.balanceWhite, image)
    )
    # OpenCV takes every picture for linear, so only the first of these compares the same work.
    for label, pixels, space in (("linear", linear, "linear-srgb"), ("sRGB", image, "srgb")):
        print_runs(
            f"`gray-world` on {label}, against `GrayworldWB`",
            partial(correct, pixels, method="gray-world", space=space),
            partial(gray_world.balanceWhite, pixels),
        )


def against_the_default():
    image = photo("50 MP")
    floats = image / np.float32(255)
    variation = np.random.default_rng(0).uniform(0.8, 1.25, (24, 32, 3))
    print_header("50 MP sRGB", "time (ms)", "the default on 8 bits (ms)", "times as long")
    for label, call in {
        "von Kries": partial(correct, image, adaptation="von-kries"),
        "Bradford": partial(correct, image, adaptation="bradford"),
        "CAT16": partial(correct, image, adaptation="cat16"),
        "A map of lights": partial(sw.Correction.removing([1.2, 1, 0.7], variation=variation), image),
        "16 bits": partial(correct, image * np.uint16(257), space="srgb"),
        "float32": partial(correct, floats, space="srgb"),
        # Mostly the system's time to hand out new memory, which varies widely in a virtual machine.
        "float32, a plain copy": floats.copy,
    }.items():
        other, default = side_by_side(call, partial(correct, image))
        print_row(label, other, default, other / default)


if __name__ == "__main__":
    against_opencv()
    against_the_default()
