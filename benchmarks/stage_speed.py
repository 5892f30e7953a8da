"""Milliseconds for the stage classifier, the methods built on it, and the local correction."""

from functools import partial

import numpy as np
from timing import photo, side_by_side

import steadywhite as sw
from steadywhite.geometry.classifier import Classifier

JOBS = {
    "classifier": lambda image: Classifier()(sw.Picture(image)),
    "find_stage": sw.find_stage,
    **{
        name: partial(sw.estimate, method=name) for name in ("stages", "indoor-outdoor", "natural-statistics")
    },
    "correct": sw.correct,
    "correct, local": partial(sw.correct, local=True),
}


def under_two_lights(image):
    return (image * np.linspace((1, 0.85, 0.6), (0.65, 0.85, 1), image.shape[1], dtype=np.float32)).astype(
        np.uint8
    )


if __name__ == "__main__":
    images = {size: under_two_lights(photo(size)) for size in ("360 x 240", "1080p", "12 MP")}
    print("| Job |", " | ".join(images), "|")
    for name, job in JOBS.items():
        times = [side_by_side(partial(job, image), seconds=0.2)[0] for image in images.values()]
        print(f"| {name} |", " | ".join(f"{time:.1f}" for time in times), "|")
