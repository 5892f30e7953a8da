"""`auto` against OpenCV's learned white balance, and its networks alone: python benchmarks/auto_speed.py"""

from functools import partial

import cv2
from timing import SIZES, photo, print_header, print_row, side_by_side

import steadywhite as sw
from steadywhite.estimators.learned.network_input import network_planes
from steadywhite.model_files import load_model

if __name__ == "__main__":
    print_header("8-bit photo", "sw.correct (ms)", "LearningBasedWB (ms)", "times as fast")
    for size in list(SIZES)[1:4]:
        image, peer = photo(size), cv2.xphoto.createLearningBasedWB()
        ours, theirs = side_by_side(partial(sw.correct, image), partial(peer.balanceWhite, image))
        print_row(size, ours, theirs, theirs / ours)

    print_header("Network", "on one core (ms)")
    for domain in ("camera", "rendered"):
        model = load_model(None, f"auto-{domain}")
        planes = network_planes(sw.Picture(photo("1080p")), *2 * [model.settings["side"]])[None]
        print_row(model.kind, *side_by_side(partial(model, planes=planes, weights=planes[:, 3:])))
