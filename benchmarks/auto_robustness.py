"""How far `auto` moves when the light does not: python benchmarks/auto_robustness.py DATASET [RAW...]

DATASET is camera data, well above thumbnail size. Each RAW file is compared with its as-shot balance.
"""

import sys
from pathlib import Path

import cv2
import numpy as np
from timing import print_header, print_row

import steadywhite as sw
from steadywhite.color.angles import recovery_error
from steadywhite.datasets import open_dataset
from steadywhite.estimators.registry import make_estimator
from steadywhite.io.photo.read import read_photo

METHODS = ("auto", "histograms", "gray-world", "shades-of-gray")
# Where a chart's grey lies, with the picture reduced to 150 x 100.
GREY_PATCHES = {"colorchart.dng": np.s_[78:82, 68:72]}


def with_noise(image):
    noise = np.random.default_rng(0).normal(0, 0.15, image.shape) * np.sqrt(image * image.mean())
    return np.maximum(image + noise, 0)


def with_hole(image):
    image, (height, width) = image.copy(), image.shape[:2]
    image[height // 2 : 3 * height // 4, width // 2 : 3 * width // 4] = 0
    return image


CHANGES = {
    "none": lambda image: image,
    "64 x 64, averaged": lambda image: cv2.resize(image, (64, 64), interpolation=cv2.INTER_AREA),
    "64 x 64, aliased": lambda image: cv2.resize(image, (64, 64), interpolation=cv2.INTER_NEAREST),
    "four times the size": lambda image: cv2.resize(image, None, fx=4, fy=4),
    "six stops darker": lambda image: image / 64,
    "5% of the pixels clipped": lambda image: np.minimum(image, np.quantile(image.max(axis=2), 0.95)),
    "shot noise, 15% at the mean": with_noise,
    "mirrored": np.fliplr,
    "turned on its side": np.rot90,
    "a sixteenth masked": with_hole,
}


def lights(images):
    return np.array(
        [[sw.estimate(image, method, space="camera").rgb for image in images] for method in METHODS]
    )


if __name__ == "__main__":
    samples = open_dataset(sys.argv[1]).samples
    images, truths = [np.array(sample.load()) for sample in samples], [sample.truth for sample in samples]
    before = lights(images)
    print_header("Mean shift (and error), degrees", *METHODS)
    for name, change in CHANGES.items():
        after = lights([change(image) for image in images])
        shifts, errors = recovery_error(after, before).mean(1), recovery_error(after, truths).mean(1)
        print_row(name, *(f"{shift:.2f} ({error:.2f})" for shift, error in zip(shifts, errors, strict=True)))

    print_header("Degrees from", *METHODS)
    for file in map(Path, sys.argv[2:]):
        picture = read_photo(file).picture
        found = [make_estimator(method)(picture).rgb for method in METHODS]
        if picture.as_shot:
            print_row(f"{file.name}, as shot", *map(float, recovery_error(found, picture.as_shot)))
        if file.name in GREY_PATCHES:
            grey = picture.resized(100, 150).linear[GREY_PATCHES[file.name]].mean((0, 1))
            print_row(f"{file.name}, grey patch", *map(float, recovery_error(found, grey)))
