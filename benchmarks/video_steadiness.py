"""How steady is corrected video? video_steadiness.py CLIP...

Pans over each clip, adds a known cast, corrects the file, and measures the cast that is left, in degrees.
"""

import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np
from timing import print_header, print_row
from video_clips import framed, gains_between, given_clips, read, relit, warm, write

import steadywhite as sw
from steadywhite.color.angles import recovery_error
from steadywhite.temporal.stability import max_illuminant_change, standard_distance

if __name__ == "__main__":
    rng, scores = np.random.default_rng(0), defaultdict(list)
    for clip in given_clips():
        time = np.linspace(0, 1, len(clip))
        original = relit(framed(clip, 0.6, time[:, None]), 0.6)
        casts = {
            "steady": warm(0.25),
            "step": warm(np.where(time < 0.5, -0.15, 0.25)),
            "ramp": warm(0.4 * time - 0.15),
            "flicker": warm(rng.normal(0.15, 0.04, time.size), rng.normal(0, 0.02, time.size)),
        }
        for maker in ("camera", "editor"):
            for kind, gains in casts.items():
                with tempfile.TemporaryDirectory() as folder:
                    source = write(relit(original, gains, maker == "camera"), Path(folder, "in.mp4"))
                    left = gains_between(
                        original, read(sw.correct_file(source, Path(folder, "out.mp4")).target)
                    )
                error = recovery_error(left, (1, 1, 1)).mean()
                scores[f"{maker}'s, {kind}"].append(
                    (max_illuminant_change(left), standard_distance(left), error)
                )
    print_header("Cast", "MIC", "STD", "error")
    for name, rows in scores.items():
        print_row(name, *np.mean(rows, axis=0).tolist())
