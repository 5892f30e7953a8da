"""`auto` against OpenCV's learned white balance, and its estimates alone: python benchmarks/auto_speed.py"""

from functools import partial

import cv2
import numpy as np
from timing import SIZES, photo, print_header, print_row, side_by_side

import steadywhite as sw
from steadywhite.estimators.learned.auto import Auto

if __name__ == "__main__":
    print_header("8-bit photo", "sw.correct (ms)", "LearningBasedWB (ms)", "times as fast")
    for size in list(SIZES)[1:4]:
        image, peer = photo(size), cv2.xphoto.createLearningBasedWB()
        ours, theirs = side_by_side(partial(sw.correct, image), partial(peer.balanceWhite, image))
        print_row(size, ours, theirs, theirs / ours)

    auto, small = Auto(), cv2.resize(photo("1080p"), (224, 224))
    sensor = small[:64, :64].astype(np.uint16)
    print_header("One estimate", "on one core (ms)")
    print_row("224 x 224 photo", *side_by_side(lambda: auto(sw.Picture(small))))
    print_row("64 x 64 camera data", *side_by_side(lambda: auto(sw.Picture(sensor, "camera"))))

    batch = np.stack([np.roll(small, shift, axis=1) for shift in range(256)])
    print_header("256 photos of 224 x 224", "as a batch (ms)", "in a loop (ms)")
    print_row(
        "sw.estimate", *side_by_side(partial(sw.estimate, batch), lambda: list(map(sw.estimate, batch)))
    )
