import csv
from dataclasses import dataclass

import cv2
import numpy as np
import pytest

from steadywhite.color.angles import recovery_error
from steadywhite.estimators.registry import make_estimator
from steadywhite.pixels.picture import Picture


@dataclass
class Scenes:
    pictures: list
    lights: np.ndarray

    def error(self, method):
        found = [light.rgb for light in make_estimator(method).many(self.pictures)]
        return recovery_error(found, self.lights).mean()

    def constant_error(self):
        """Of the best answer that ignores the pictures, nearly."""
        return recovery_error(np.median(self.lights, 0), self.lights).mean()


@pytest.fixture(scope="session")
def unseen_scenes(data):
    """Every sixth Gehler-Shi thumbnail. No shipped model has trained on that set."""
    folder = data / "thumbnails/gehler-shi"
    mosaic = (cv2.imread(str(folder / "0.webp"))[..., ::-1] / np.float32(255)) ** 2
    tiles = mosaic.reshape(-1, 64, mosaic.shape[1] // 64, 64, 3).swapaxes(1, 2).reshape(-1, 64, 64, 3)
    with (folder / "index.csv").open(newline="") as index:
        lights = np.array([[float(row[channel]) for channel in "rgb"] for row in csv.DictReader(index)])
    return Scenes([Picture(tile, "camera") for tile in tiles[: len(lights) : 6]], lights[::6])
