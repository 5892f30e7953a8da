"""Does the balance hold still when only the content changes? video_harm.py CLIP...

Edits each clip in ways that change no light. The swing is the largest angle, in degrees, between a frame's
light and the median. For `LiveBalance` it counts from the second second, once the balance has settled.
"""

from collections import defaultdict

import cv2
import numpy as np
from timing import print_header, print_row
from video_clips import SIZE, framed, given_clips, relit, warm

import steadywhite as sw
from steadywhite.color.angles import recovery_error


def edits(clip, rng):
    time, (width, height) = np.linspace(0, 1, len(clip)), SIZE
    for _ in range(3):
        yield "close-up", framed(clip, rng.uniform(0.3, 0.45), rng.uniform(0.15, 0.85, 2))
    yield "zoom", framed(clip, 1 - 0.75 * time, rng.uniform(0.3, 0.7, 2))
    yield (
        "wide, close, wide, close",
        relit(framed(clip, 1 - time // 0.251 % 2 / 2, rng.random(2)), warm(0.3), True),
    )
    frames, color = framed(clip, 1, 0), rng.permutation([215, 35, rng.integers(30, 190)]).tolist()
    for frame, moment in zip(frames, time, strict=True):
        cv2.circle(frame, (round(width * (1.8 * moment - 0.4)), height // 2), 135, color, cv2.FILLED)
    yield "a vivid shape passes", frames
    frames = relit(framed(clip, 1, 0), warm(0.3), True)
    for frame in frames[len(frames) // 2 :]:
        cv2.putText(frame, "Words on screen", (30, height - 24), cv2.FONT_HERSHEY_DUPLEX, 1.2, (240,) * 3, 3)
    yield "a caption appears", frames


def swing(lights):
    return recovery_error(lights, np.median(lights, axis=0)).max()


if __name__ == "__main__":
    rng, swings = np.random.default_rng(0), defaultdict(list)
    for clip in given_clips():
        for kind, frames in edits(clip, rng):
            live = sw.LiveBalance()
            lights = np.array([(live(frame), live.light)[1] for frame in frames])
            swings[kind].append((swing(sw.light_track(map(sw.Picture, frames)).lights), swing(lights[30:])))
    print_header("Swing", "mean", "worst", "live, mean", "live, worst")
    for kind, rows in swings.items():
        print_row(kind, *np.transpose([np.mean(rows, axis=0), np.max(rows, axis=0)]).ravel().tolist())
