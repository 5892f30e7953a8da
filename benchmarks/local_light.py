"""The mean per-pixel error of `correct --local`, under two lights and under one.

    python benchmarks/local_light.py DATA THUMBNAILS [--tuning]

DATA holds two-lights/ and photos/; THUMBNAILS holds gehler-shi/ and nus/. The network learned from none of
these scenes. --tuning takes other photos and NUS, and leaves out two-lights: settings are chosen on those.
"""

import argparse
import warnings
from pathlib import Path

import cv2
import numpy as np
from scipy.cluster.vq import kmeans2

import steadywhite as sw
from steadywhite.color.angles import recovery_error, unit
from steadywhite.color.curves import SRGB
from steadywhite.datasets import open_dataset
from steadywhite.datasets.stage_labels import Labels
from steadywhite.estimators.classical.grayness_index import GraynessIndex
from steadywhite.geometry.templates import TEMPLATES
from steadywhite.io.photo.read import read_photo
from steadywhite.pipeline.decide import decide
from steadywhite.training.synthetic.staged_scenes import render

DEEP_STAGES = ("bkgGnd", "gndDiagBkgLR", "gndDiagBkgRL", "box", "1side-wallLR", "1side-wallRL", "corner")


def local_grayness_index(picture, lights=2):
    """Qian et al. 2019: cluster the greyest tenth by position, and blend their colours by distance."""
    chosen = np.argwhere(GraynessIndex(percent=10)(picture).evidence > 0)
    centres, members = kmeans2(chosen.astype(float), lights, minit="++", seed=0)
    colors = unit([picture.linear[tuple(chosen[members == k].T)].mean(axis=0) for k in range(lights)])
    ys, xs = np.ogrid[: picture.height, : picture.width]
    distances = np.stack([np.hypot(ys - y, xs - x) for y, x in centres], axis=2)
    return np.exp(-distances / np.hypot(picture.height, picture.width) / (2 * 0.2**2)) @ colors


def decided(picture, **options):
    decision = decide(picture, sw.Settings(**options))
    if decision.variation is None:
        return decision.light
    return cv2.resize(decision.variation, (picture.width, picture.height)) * decision.light.rgb


METHODS = {
    "none": lambda picture: np.ones(3),
    "auto": decided,
    "auto, local": lambda picture: decided(picture, local=True),
    "auto, local always": lambda picture: decided(picture, local="always"),
    "grayness index": GraynessIndex(),
    "grayness index, its own local": local_grayness_index,
}


def two_lights(folder):
    for file in sorted((folder / "img").glob("*.png")):
        truth = cv2.imread(str(folder / "groundtruth" / file.name))[..., ::-1].astype(float)
        counted = truth.any(axis=2) & (cv2.imread(str(folder / "masks" / file.name), 0) > 0)
        yield read_photo(file, space="srgb").picture, truth, counted


def lit(light, truth):
    """An 8-bit photo of a balanced scene under this light."""
    shown = light * truth / truth.mean()
    shown = np.clip(shown / max(1, np.quantile(shown, 0.98)), 0, 1)
    return sw.Picture(np.rint(255 * SRGB.encode(shown)).astype(np.uint8))


def near_and_far(light, nearness, random):
    """A lamp that fades with distance and daylight that does not, or the reverse, balanced for neither."""
    lamp, day, balance = (
        np.array(sw.Illuminant.from_kelvin(1e6 / random.uniform(*mired)))
        for mired in ((230, 330), (125, 190), (154, 260))
    )
    near, far = (lamp, day) if random.random() < 0.7 else (day, lamp)
    share = (nearness**2 / (nearness**2 + np.median(nearness) ** 2 + 0.01))[..., None]
    truth = (share * near + (1 - share) * far) / balance
    return lit(light, truth), truth, np.ones(nearness.shape, bool)


def rendered_scenes(photos, random):
    textures = [picture.linear for picture, _ in photos]
    for number in range(70):
        scene = render(DEEP_STAGES[number % len(DEEP_STAGES)], textures, 192, random)
        yield near_and_far(scene.light, scene.nearness, random)


def relit_photos(photos, random):
    """Real photos, whose labelled segments stand in for depth."""
    for picture, label in photos:
        if len(TEMPLATES[label.stage].segments) > 1:
            order = label.layout.segment_map(picture.height, picture.width).astype(np.float32)
            nearness = cv2.GaussianBlur(1 - 0.8 * order / max(order.max(), 1), (0, 0), 12)
            yield near_and_far(picture.linear, nearness, random)


def one_light(photos, random, cast):
    for picture, _ in photos:
        truth = np.array(sw.Illuminant.from_kelvin(1e6 / random.uniform(100, 280))) if cast else np.ones(3)
        yield lit(picture.linear, truth) if cast else picture, truth, picture.valid


def camera_data(folder):
    samples = open_dataset(folder).samples
    for sample in samples[:: len(samples) // 500]:
        picture = sample.load()
        yield picture, np.array(sample.truth), picture.valid


def neutral_photos(folder, tuning):
    """Those of COCO; or for tuning, a quarter of the others."""
    labels = Labels(folder / "labels.csv")
    rows = [line.split(",") for line in (folder / "labels.csv").read_text().splitlines()]
    files = [folder / row[0] for row in rows if row[0].startswith("coco") != tuning and row[-1] == "0"]
    return [(read_photo(file).picture, labels.of(file)) for file in files[:: 4 if tuning else 1]]


def scene_sets(data, thumbnails, tuning):
    photos = neutral_photos(data / "photos", tuning)
    random = np.random.default_rng(int(tuning))
    return {
        **({} if tuning else {"two-lights": two_lights(data / "two-lights")}),
        "rendered, near and far": rendered_scenes(photos, random),
        "photos, near and far": relit_photos(photos, random),
        "photos, neutral": one_light(photos, random, cast=False),
        "photos, one cast": one_light(photos, random, cast=True),
        "camera data": camera_data(thumbnails / ("nus" if tuning else "gehler-shi")),
    }


def error(light, truth, counted):
    every = np.s_[::2, ::2]
    light, truth = (np.broadcast_to(a, (*counted.shape, 3))[every][counted[every]] for a in (light, truth))
    return recovery_error(light, truth).mean()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("thumbnails", type=Path)
    parser.add_argument("--tuning", action="store_true")
    options = parser.parse_args()
    warnings.simplefilter("ignore", sw.Notice)
    print("| Scenes | Count |", " | ".join(METHODS), "| best single light | local against auto |")
    for name, scenes in scene_sets(options.data, options.thumbnails, options.tuning).items():
        rows = []
        for picture, truth, counted in scenes:
            best = unit(np.broadcast_to(truth, (*counted.shape, 3))[counted]).mean(axis=0)
            lights = [*(np.asarray(method(picture)) for method in METHODS.values()), best]
            rows.append([error(light, truth, counted) for light in lights])
        means = np.mean(rows, axis=0)
        change = f"{means[2] - means[1]:+.2f} ({means[2] / means[1] - 1:+.0%})"
        print(
            f"| {name} | {len(rows)} |",
            " | ".join(f"{mean:.2f}" for mean in means),
            f"| {change} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
