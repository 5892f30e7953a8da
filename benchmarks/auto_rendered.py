"""Errors on rendered pictures: python benchmarks/auto_rendered.py DATA CAMERA_DATASET [METHOD...]

DATA holds photos/ and camera_to_srgb.json. The photos are those kept out of training, saved again as JPEG.
The scenes of CAMERA_DATASET are developed through their camera's real matrix and a tone curve.
"""

import json
import sys
from pathlib import Path

import cv2
import numpy as np
from timing import print_header, print_row
from training_photos import neutral_photos

import steadywhite as sw
from steadywhite.color.angles import recovery_error
from steadywhite.color.curves import SRGB
from steadywhite.datasets import open_dataset

GREY, TUNGSTEN = np.ones(3), np.array(sw.Illuminant.from_kelvin(3000).rgb)


def encoded(light):
    return np.rint(255 * SRGB.encode(np.clip(light, 0, 1))).astype(np.uint8)


def random_cast(rng):
    warmth = rng.uniform(0.12, 0.5) * rng.choice([-1, 1], p=[0.4, 0.6])
    return np.exp([warmth, rng.normal(0, 0.06), -1.3 * warmth])


def photos(folder, rng):
    """Condition, pixels, mask and true light."""
    for file in neutral_photos(folder, test=True):
        light, cast = SRGB.decode(cv2.imread(str(file))[..., ::-1] / 255), random_cast(rng)
        for condition, gains in {
            "photos as they are": GREY,
            "photos with a cast": cast / cast.min(),
            "photos with a cast, darkened": 0.5 * cast / cast.mean(),
            "photos with a 3000 K cast": TUNGSTEN / TUNGSTEN[1],
        }.items():
            jpeg = cv2.imencode(".jpg", encoded(light * gains)[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 92])[1]
            yield condition, cv2.imdecode(jpeg, cv2.IMREAD_COLOR)[..., ::-1], None, gains


def develop(sensor, matrix):
    steep = np.clip(np.minimum(sensor, 1) @ matrix.T, 0, 1) ** 1.2
    return 2 * steep / (1 + steep)


def scenes(dataset, matrices, rng):
    """The wrong balance is the light of another scene from the same camera, as with a forgotten preset."""
    for sample in dataset.samples:
        picture, matrix, truth = sample.load(), np.array(matrices[sample.camera]), np.array(sample.truth)
        balanced = picture.linear / truth
        balanced /= np.quantile(balanced.max(axis=2), 0.97)
        others = np.array([other.truth for other in dataset.samples if other.camera == sample.camera])
        wrong = truth / rng.choice(others[recovery_error(others, truth) > 3])
        for condition, gains in {"scenes balanced right": GREY, "scenes balanced wrong": wrong}.items():
            pixels = encoded(develop(balanced * gains / gains.min(), matrix))
            yield condition, pixels, picture.valid, develop(0.2 * gains / gains.mean(), matrix)


if __name__ == "__main__":
    data, methods = Path(sys.argv[1]), sys.argv[3:] or ["auto", "shades-of-gray", "none"]
    rng, errors = np.random.default_rng(1), {}
    matrices = json.loads((data / "camera_to_srgb.json").read_text())
    for cases in (photos(data / "photos", rng), scenes(open_dataset(sys.argv[2]), matrices, rng)):
        for condition, pixels, mask, truth in cases:
            lights = [sw.estimate(pixels, method, mask=mask).rgb for method in methods]
            errors.setdefault(condition, []).append(recovery_error(lights, truth))
    print_header("Mean / median error (degrees)", *methods)
    for condition, rows in errors.items():
        print_row(condition, *(f"{np.mean(e):.2f} / {np.median(e):.2f}" for e in np.transpose(rows)))
