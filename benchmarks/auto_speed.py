"""`auto` against OpenCV's learned white balance, and its networks alone: python benchmarks/auto_speed.py"""

from functools import partial

import cv2
import numpy as np
from timing import SIZES, photo, print_header, print_row, side_by_side

import steadywhite as sw
from steadywhite.estimators.auto import SIDE_STEPS
from steadywhite.runtime.models import load_model

if __name__ == "__main__":
    print_header("8-bit photo", "sw.correct (ms)", "LearningBasedWB (ms)", "times as fast")
    for size in list(SIZES)[1:4]:
        image, peer = photo(size), cv2.xphoto.createLearningBasedWB()
        ours, theirs = side_by_side(partial(sw.correct, image), partial(peer.balanceWhite, image))
        print_row(size, ours, theirs, theirs / ours)

    print_header("Network", "on one core (ms)")
    for domain, steps in SIDE_STEPS.items():
        model, rng = load_model(None, f"auto-{domain}"), np.random.default_rng(0)
        views = [rng.random((1, 4, *2 * [model.settings["side"] + step]), np.float32) for step in steps]
        passes = [partial(model, planes=planes, weights=planes[:, 3:].copy()) for planes in views]
        print_row(model.kind, sum(side_by_side(*passes)))
