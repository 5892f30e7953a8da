"""Photos alone and together: python benchmarks/together.py CAMERA_DATASET CAMERA_TO_SRGB.json PHOTOS [SHOOTS]

Each shoot is a folder of eight scenes from one camera of the data set, balanced by their measured light and
lit again. Only one kind has EXIF. PHOTOS is a folder of well balanced photos, which are cropped.
"""

import json
import sys
import tempfile
import warnings
from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np
from PIL import Image
from PIL.ExifTags import IFD, Base
from timing import print_header, print_row

import steadywhite as sw
from steadywhite.color.angles import recovery_error
from steadywhite.color.curves import SRGB
from steadywhite.datasets import open_dataset

SCENES, CROPS = 8, 6


def developed(sensor, matrix):
    """Through the camera's own matrix, and a tone curve that is not the product's."""
    steep = np.clip(np.minimum(sensor, 1) @ matrix.T, 0, 1) ** 1.2
    return 2 * steep / (1 + steep)


def save_raw(stem, scene, light):
    cv2.imwrite(
        f"{stem}.png", np.rint(65535 * scene * light / (scene * light).max()).astype(np.uint16)[..., ::-1]
    )
    return light


def save_developed(stem, scene, gains, matrix, minute=None):
    """With a minute, it says that its camera chose the balance."""
    exif = Image.Exif()
    if minute is not None:
        exif[Base.Model] = "Automatic"
        exif.get_ifd(IFD.Exif).update(
            {Base.DateTimeOriginal: f"2024:05:04 10:{minute:02}:00", Base.WhiteBalance: 0}
        )
    exposed = scene / np.quantile(scene.max(axis=2), 0.97)
    codes = np.rint(255 * SRGB.encode(developed(exposed * gains / gains.min(), matrix))).astype(np.uint8)
    Image.fromarray(codes).save(f"{stem}.png", exif=exif)
    return developed(0.2 * gains / gains.mean(), matrix)


def shoots(root, dataset, matrices, photos, count, rng):
    """Writes each shoot, and yields its kind, its folder, and the true light of each of its photos."""

    def folder(kind):
        return kind, Path(tempfile.mkdtemp(dir=root))

    samples = [sample for sample in dataset.samples if sample.camera in matrices]
    for _ in range(count):
        camera = samples[rng.integers(len(samples))].camera
        own, matrix = [sample for sample in samples if sample.camera == camera], np.array(matrices[camera])
        lights = np.array([sample.truth for sample in own])
        scenes = [own[at].load().linear / lights[at] for at in rng.choice(len(own), SCENES, replace=False)]
        by_warmth = lights[np.argsort(lights[:, 0] / lights[:, 2])]
        day, lamp, light = by_warmth[len(own) // 4], by_warmth[-len(own) // 20], rng.choice(lights)
        wrong = light / rng.choice(lights[recovery_error(lights, light) > 3])
        start = rng.integers(len(own) - 3 * SCENES)
        for kind, lit in {
            "Sensor data, one light": [(scene, light) for scene in scenes],
            "Sensor data, daylight and a lamp by turns": list(zip(scenes, [day, lamp] * 4, strict=True)),
            "Sensor data, 24 photos as they were shot": [
                (own[at].load().linear / lights[at], lights[at]) for at in range(start, start + 3 * SCENES)
            ],
        }.items():
            kind, place = folder(kind)
            yield kind, place, [save_raw(place / f"{n:02}", *one) for n, one in enumerate(lit)]
        strays = [np.exp(rng.normal(0, 0.12) * np.array([1, 0, -1]) + rng.normal(0, 0.03, 3)) for _ in scenes]
        for kind, casts in {
            "Developed, one wrong balance": [wrong] * SCENES,
            "Developed, all right": [np.ones(3)] * SCENES,
            "Developed for daylight, with a lamp by turns": [np.ones(3), lamp / day] * 4,
            "Developed, each with its own balance, told in EXIF": [wrong**0.5 * stray for stray in strays],
            "Developed, each with its own balance, not told": [wrong**0.5 * stray for stray in strays],
        }.items():
            kind, place = folder(kind)
            yield kind, place, [
                save_developed(place / f"{n:02}", scene, cast, matrix, n if "EXIF" in kind else None)
                for n, (scene, cast) in enumerate(zip(scenes, casts, strict=True))
            ]  # fmt: skip
        kind, place = folder("Six crops of one photo with a cast")
        photo = np.array(Image.open(photos[rng.integers(len(photos))]).convert("RGB"))
        cast = np.exp(rng.choice([-1, 1]) * rng.uniform(0.2, 0.5) * np.array([1, 0, -1.3]))
        photo = np.rint(255 * SRGB.encode(SRGB.decode(photo / 255) * cast / cast.max())).astype(np.uint8)
        for n in range(CROPS):
            size = (rng.uniform(0.5, 0.8) * np.array(photo.shape[:2])).astype(int)
            top, left = rng.integers(photo.shape[:2] - size)
            Image.fromarray(photo[top : top + size[0], left : left + size[1]]).save(
                place / f"{n}.jpg", quality=92
            )
        yield kind, place, [cast] * CROPS


def main(dataset, matrices, photos, count="12"):
    warnings.simplefilter("ignore", sw.Notice)
    figures, rng = defaultdict(list), np.random.default_rng(0)
    inputs = (
        open_dataset(dataset),
        json.loads(Path(matrices).read_text()),
        sorted(Path(photos).rglob("*.jpg")),
    )
    with tempfile.TemporaryDirectory() as root:
        for kind, folder, truths in shoots(root, *inputs, int(count), rng):
            row, space = [], "camera" if kind.startswith("Sensor") else None
            for together in (False, True):
                results = sw.estimate_files(folder, together=together, space=space, workers=0)
                lights = np.array([result.light for result in results])
                row += [recovery_error(lights, truths).mean(), recovery_error(lights[:, None], lights).max()]
            figures[kind].append([*row, len({result.group for result in results})])
    print_header(
        "Shoot", "Error alone", "Error together", "Spread alone", "Spread together", "Within 0.5", "Groups"
    )
    for kind, rows in figures.items():
        alone, spread_alone, together, spread, groups = np.mean(rows, axis=0).tolist()
        agreeing = np.mean(np.array(rows)[:, 3] <= 0.5)
        print_row(
            kind,
            *(f"{x:.2f}" for x in (alone, together, spread_alone, spread)),
            f"{agreeing:.0%}",
            f"{groups:.1f}",
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
