"""Casts removed, good photos spared: python benchmarks/auto_casts.py DATA GEHLER_SHI [METHOD [CAUTION]]

DATA holds photos/, faces/, casts/ and xyz_to_camera.json; GEHLER_SHI is that set's thumbnails. No model has
trained on any of them, and the constants of caution were chosen on the labelled photos that are skipped here.
Differences are CIEDE2000 from the right picture, at equal brightness; above 3 they are plain to see.
"""

import csv
import json
import sys
import warnings
from functools import partial
from pathlib import Path

import colour
import cv2
import numpy as np
from timing import print_header, print_row

import steadywhite as sw
from steadywhite.color.angles import recovery_error
from steadywhite.color.spaces import SRGB
from steadywhite.datasets import open_dataset

PLAIN = 3
PRESET_KELVIN = {"daylight": 5500, "tungsten": 2850}


def table(file):
    with file.open(newline="") as lines:
        return list(csv.DictReader(lines))


def photo(file):
    image = cv2.cvtColor(cv2.imread(str(file)), cv2.COLOR_BGR2RGB)
    shrink = min(1, 256 / max(image.shape))
    return cv2.resize(image, (0, 0), fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)


def to_bytes(code):
    return np.rint(255 * code.clip(0, 1)).astype(np.uint8)


def as_jpeg(image):
    """Without this, the tint of a photo's fine detail gives away a cast that was added to it."""
    _, jpeg = cv2.imencode(".jpg", image[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 90])
    return cv2.cvtColor(cv2.imdecode(jpeg, cv2.IMREAD_COLOR), cv2.COLOR_BGR2RGB)


def ciede2000(images, rights):
    small = [
        [cv2.resize(one, (20, 20), interpolation=cv2.INTER_AREA) for one in part] for part in (images, rights)
    ]
    ours, right = SRGB.curve.decode(np.array(small) / 255) @ SRGB.to_xyz.T
    ours *= (right[..., 1].mean((1, 2)) / ours[..., 1].mean((1, 2)))[:, None, None, None]
    return colour.delta_E(colour.XYZ_to_Lab(ours), colour.XYZ_to_Lab(right), "CIE 2000").mean((1, 2))


def through_maps(photos, maps):
    """Each photo through a polynomial that was fitted to a real camera's wrong rendering."""
    for image, weights in zip(photos, np.resize(maps, (len(photos), 9, 3)), strict=True):
        code = image / np.float32(255)
        crossed = code[..., [0, 0, 1]] * code[..., [1, 2, 2]]
        yield as_jpeg(to_bytes(np.dstack([code, code * code, crossed]) @ weights.astype(np.float32)))


def in_camera(sample, sensor, matrix, balance):
    """A camera's own development, with a tone curve that is not the virtual camera's."""
    to_sensor = matrix @ SRGB.to_xyz
    to_srgb = np.linalg.inv(to_sensor / to_sensor.sum(1, keepdims=True))
    exposure = 0.85 / np.quantile(sensor / sample.truth, 0.98)
    balanced = cv2.blur(sensor, (2, 2)) * exposure * balance[1] / sample.truth[1] / balance
    code = SRGB.curve.encode((balanced.clip(0, 1) @ to_srgb.T).clip(0, 1)) ** 0.9
    return cv2.resize(to_bytes((code + code * code * (3 - 2 * code)) / 2), (192, 128))


def developed_sets(samples, matrices):
    sets = {
        name: []
        for name in ("scenes, balanced right", "lamplight, set to daylight", "daylight, set to tungsten")
    }
    right, lamplit, daylit = sets.values()
    for number, sample in enumerate(samples):
        matrix = matrices[sample.camera]
        daylight, tungsten = (
            matrix @ SRGB.to_xyz @ sw.Illuminant.from_kelvin(kelvin).rgb for kelvin in PRESET_KELVIN.values()
        )
        develop = partial(in_camera, sample, np.array(sample.load()), matrix)
        truth, off = np.array(sample.truth), recovery_error(sample.truth, daylight)
        if off > 8:
            lamplit.append((develop(daylight), develop(truth)))
        if number % 3 == 0:
            right.append((develop(truth),) * 2)
            daylit += [(develop(tungsten), develop(truth))] if off < 4 else []
    return sets


def photo_sets(data, good):
    maps = np.array(json.loads((data / "casts/emulated.json").read_text()))
    right, *wrong = map(photo, sorted(data.glob("casts/presets/*.jpg")))
    sets = {
        "good photos": list(zip(good, good, strict=True)),
        "the same, with real cameras' casts": list(zip(through_maps(good, maps), good, strict=True)),
        "Camera Raw's wrong presets": [(image, right) for image in wrong],
    }
    groups = {}
    for row in table(data / "faces/groups.csv"):
        groups.setdefault(row["group"], []).append(photo(data / "faces" / row["file"]))
    for group, faces in groups.items():
        sets[f"faces with a cast, {group}"] = list(zip(through_maps(faces, maps), faces, strict=True))
    return sets


def print_borders(correct, photos):
    print_header("Border of 4%", "changes the result by")
    plain = [correct(image) for image in photos]
    for name, level in {"black": 0, "grey": 128, "white": 255}.items():
        framed = [np.pad(image, [(10, 10), (10, 10), (0, 0)], constant_values=level) for image in photos]
        print_row(name, float(ciede2000([correct(one)[10:-10, 10:-10] for one in framed], plain).mean()))


def print_grey_patches(correct, data):
    angles = []
    for row in table(data / "casts/patches.csv"):
        image = photo(data / "casts/real" / row["file"])
        centre = float(row["x"]) * image.shape[1], float(row["y"]) * image.shape[0]
        patches = [cv2.getRectSubPix(one, (9, 9), centre) for one in (image, correct(image))]
        angles.append(recovery_error(SRGB.curve.decode(np.array(patches) / 255).mean((1, 2)), (1, 1, 1)))
    print_header("Degrees from grey", "count", "before", "after")
    print_row("photos found with a cast", len(angles), *map(float, np.mean(angles, 0)))


def print_honesty(method, photos):
    """Photos under known lights, saved as JPEG, in three groups by the error that the method expects."""
    kelvins = np.resize([3000, 3500, 4200, 5000, 9000, 15000], len(photos))
    truths, found = [sw.Illuminant.from_kelvin(kelvin) for kelvin in kelvins], []
    for image, truth in zip(photos, truths, strict=True):
        found.append(sw.estimate(as_jpeg(sw.relight(image, truth)), method, caution="none"))
    errors = recovery_error([light.rgb for light in found], [light.rgb for light in truths])
    expected = np.array([light.uncertainty or np.nan for light in found])
    print_header("Relit photos, degrees in linear sRGB", "expected", "mean error")
    for name, third in zip(
        ("surest", "middle", "least sure"), np.array_split(expected.argsort(), 3), strict=True
    ):
        print_row(f"{name} third", float(expected[third].mean()), float(errors[third].mean()))


def print_camera_errors(method, samples, matrices):
    print_header("Gehler-Shi, degrees", "mean", "median", "expected")
    for name, known in {"unknown camera": {}, "with the matrix": matrices}.items():
        lights = [
            sw.estimate(np.array(one.load()), method, space="camera", xyz_to_camera=known.get(one.camera))
            for one in samples
        ]
        errors = recovery_error([light.rgb for light in lights], [one.truth for one in samples])
        expected = np.mean([light.uncertainty or np.nan for light in lights])
        print_row(name, float(errors.mean()), float(np.median(errors)), float(expected))


if __name__ == "__main__":
    warnings.simplefilter("ignore", sw.Notice)
    data, scenes = Path(sys.argv[1]), open_dataset(sys.argv[2]).samples
    method, caution = (*sys.argv[3:], *("auto", "normal")[len(sys.argv) - 3 :])
    correct = partial(sw.correct, method=method, caution=caution)
    stored = json.loads((data / "xyz_to_camera.json").read_text())
    matrices = {camera: np.reshape(numbers, (3, 3)) for camera, numbers in stored.items()}
    labelled = [row["file"] for row in table(data / "photos/labels.csv") if row["cast"] == "0"]
    good = [photo(data / "photos" / name) for name in labelled[::3]]

    sets = photo_sets(data, good) | developed_sets(scenes, matrices)
    print_header("CIEDE2000", "count", "before", "after", "plainly off, %")
    for name, pairs in sets.items():
        shown, right = zip(*pairs, strict=True)
        before, after = ciede2000(shown, right), ciede2000([correct(image) for image in shown], right)
        print_row(
            name, len(pairs), float(before.mean()), float(after.mean()), 100 * float(np.mean(after > PLAIN))
        )
    print_grey_patches(correct, data)
    print_borders(correct, [image for image, _ in sets["the same, with real cameras' casts"][::4]])
    print_honesty(method, good)
    print_camera_errors(method, scenes, matrices)
