"""Does the track drift over a ten-minute shot? video_drift.py [MINUTES]

A camera roams over a photo without rest, with sensor noise, under a flickering light that also warms slowly.
Prints how far the cast that is left strays from its median, in degrees.
"""

import sys

import cv2
import numpy as np
from timing import photo, print_header, print_row

import steadywhite as sw
from steadywhite.color.angles import recovery_error, unit
from steadywhite.color.curves import SRGB
from steadywhite.temporal.stability import standard_distance

HEIGHT, WIDTH = 180, 320


def frames(lights):
    scene, rng = (
        cv2.resize(photo("1080p"), (640, 750), interpolation=cv2.INTER_AREA),
        np.random.default_rng(0),
    )
    noise = rng.integers(0, 5, (31, HEIGHT, WIDTH, 3), np.uint8)
    for index, light in enumerate(lights):
        centre = 320 + 150 * np.sin(index / 67), 375 + 270 * np.sin(index / 109)
        table = np.rint(255 * SRGB.encode(0.6 * light * SRGB.decode(np.arange(256)[:, None] / 255)))
        view = cv2.LUT(
            cv2.getRectSubPix(scene, (WIDTH, HEIGHT), centre), table.clip(0, 255).astype(np.uint8)[None]
        )
        yield sw.Picture(cv2.add(view, noise[index % len(noise)]))


if __name__ == "__main__":
    count = round(1800 * float(sys.argv[1] if sys.argv[1:] else 10))
    warmth = np.linspace(0, 0.2, count) + np.random.default_rng(1).normal(0, 0.03, count)
    lights = np.exp(warmth[:, None] * [1, 0, -1.3])
    track = sw.light_track(frames(lights))
    asked = ~np.isnan(track.estimates[:, 0])
    print_header(f"{count} frames, {len(track.starts)} shot(s)", "STD", "largest")
    for name, left in [
        ("each frame's estimate", (lights / track.estimates)[asked]),
        ("the track", lights / track.lights),
    ]:
        print_row(
            name, standard_distance(left), float(recovery_error(left, np.median(unit(left), axis=0)).max())
        )
