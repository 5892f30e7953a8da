"""Real clips under constant light, edited in known ways, for the other video benchmarks."""

import sys
from itertools import islice
from pathlib import Path

import av
import cv2
import numpy as np

from steadywhite.color.angles import recovery_error
from steadywhite.color.curves import SRGB
from steadywhite.io.video.pictures import read_pictures

FRAMES, SIZE = 80, (384, 216)
LINEAR = SRGB.decode(np.arange(256) / 255)


def given_clips():
    if not sys.argv[1:]:
        sys.exit(sys.modules["__main__"].__doc__)
    return [read(Path(path), FRAMES) for path in sys.argv[1:]]


def read(path, count=None):
    return [picture.pixels for picture in islice(read_pictures(path), count)]


def write(frames, path):
    with av.open(str(path), "w") as file:
        stream = file.add_stream("libx264", 30, {"crf": "12", "preset": "veryfast"})
        stream.width, stream.height = SIZE
        for frame in frames:
            planes = cv2.cvtColor(frame, cv2.COLOR_RGB2YUV_I420)
            file.mux(stream.encode(av.VideoFrame.from_ndarray(planes, "yuv420p")))
        file.mux(stream.encode(None))
    return path


def framed(clip, shares, places):
    """Through a window that has a share of each side, at a place from (0, 0) to (1, 1). Either may vary."""
    frames, count = [], len(clip)
    for frame, share, place in zip(
        clip, np.broadcast_to(shares, count), np.broadcast_to(places, (count, 2)), strict=True
    ):
        sides = np.multiply(frame.shape[:2], share).astype(int)
        (y, x), (height, width) = ((frame.shape[:2] - sides) * place).astype(int), sides
        frames.append(cv2.resize(frame[y : y + height, x : x + width], SIZE, interpolation=cv2.INTER_AREA))
    return frames


def warm(amount, green=0.0):
    """Gains of mean 1. An amount of 0.1 is a cast of 5.4 degrees."""
    amount, green = np.broadcast_arrays(amount, green)
    gains = np.exp(np.stack([amount, green, -1.3 * amount], axis=-1))
    return gains / gains.mean(axis=-1, keepdims=True)


def relit(frames, gains, behind_curve=False):
    """As an editor would, or as a camera would before the tone curve 4x / (1 + 3x)."""
    bend, result = 3.0 * behind_curve, []
    for frame, gain in zip(frames, np.broadcast_to(gains, (len(frames), 3)), strict=True):
        scene = (LINEAR / (1 + bend - bend * LINEAR))[:, None] * gain
        shown = np.minimum(scene * (1 + bend) / (1 + bend * scene), 1)
        result.append(cv2.LUT(frame, np.rint(255 * SRGB.encode(shown)).astype(np.uint8)[None]))
    return result


def gains_between(originals, results):
    """For each frame, what became of its greys that are neither dark nor clipped."""
    gains = []
    for original, result in zip(originals, results, strict=True):
        pair = np.array([original[::3, ::3], result[::3, ::3]]).reshape(2, -1, 3)
        before, after = LINEAR[pair]
        readable = (pair.min(axis=(0, 2)) > 25) & (pair.max(axis=(0, 2)) < 245)
        weights = (readable + 1e-9) / (1 + (recovery_error(before + 1e-9, (1, 1, 1)) / 8) ** 4)
        gains.append(weights @ after / (weights @ before))
    return np.array(gains)
