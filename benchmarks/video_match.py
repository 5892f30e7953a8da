"""How well do --match and --deflicker-exposure work? video_match.py CLIP...

Two cameras are two windows on a clip, at different times. Casts are in degrees, and flicker in stops.
"""

import tempfile
from collections import defaultdict
from itertools import product
from pathlib import Path

import numpy as np
from timing import print_header, print_row
from video_clips import framed, gains_between, given_clips, read, relit, warm, write

import steadywhite as sw
from steadywhite.color.angles import recovery_error
from steadywhite.color.spaces import SRGB

# The share of the frame that each camera sees, and where.
CAMERAS = {"wide and close": ((1, 0), (0.5, 0.6)), "side by side": ((0.6, (0.4, 0)), (0.6, (0.6, 1)))}


def corrected(frames, folder, **options):
    source = write(frames, Path(folder, "in.mp4"))
    return read(sw.correct_file(source, Path(folder, "out.mp4"), overwrite=True, **options).target)


if __name__ == "__main__":
    rng, scores = np.random.default_rng(0), defaultdict(list)
    for clip, behind_curve in product(given_clips(), (True, False)):
        with tempfile.TemporaryDirectory() as folder:
            for (name, (one, other)), apart in product(CAMERAS.items(), (5, 14)):
                first, second = relit(framed(clip[:15], *one), 0.7), relit(framed(clip[-15:], *other), 0.7)
                reference = write(first, Path(folder, "reference.mp4"))
                result = corrected(relit(second, warm(apart / 54), behind_curve), folder, match=reference)
                left = recovery_error(gains_between(second, result), (1, 1, 1)).mean()
                scores[f"{name}, {apart} degrees apart"].append(left)
            # A sunset of one stop, played forth and back to make it last.
            frames = framed([*clip, *clip[::-1]], 1, 0)
            sunset = 0.7 * 2 ** -np.linspace(0, 1, len(frames))[:, None]
            flickering = relit(frames, sunset * 2 ** rng.normal(0, 0.2, sunset.shape), behind_curve)
            result = corrected(flickering, folder, mode="deflicker", deflicker_exposure=True)
            left = np.log2(gains_between(relit(frames, sunset, behind_curve), result) @ SRGB.luminance)
            scores["0.2 stops of flicker"].append(left.std())
    print_header("What is left", "median", "mean", "worst")
    for name, values in scores.items():
        print_row(name, float(np.median(values)), float(np.mean(values)), float(np.max(values)))
