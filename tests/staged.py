"""Rendered scenes with known stages, for tests."""

import numpy as np
from labelled import light, save
from scenes import portrait, to_linear

from steadywhite.training.synthetic.staged_scenes import render

TEXTURES = [to_linear(portrait()[::4, ::4]).astype(np.float32)]


def scene(stage, seed=0, side=96):
    return render(stage, TEXTURES, side, np.random.default_rng(seed))


def write_staged(folder, stages=("skyGnd", "box"), count=10, clips=None):
    """Camera data with a ground_truth.csv and a stages.csv; boxes are indoors."""
    truths, labels = ["file,r,g,b,sequence"], ["file,stage,a,b,c,place"]
    for number in range(count):
        shown = scene(stages[number % len(stages)], number, 48)
        save(folder / f"{number}.png", 50000 * np.minimum(shown.light + 0.01, 1) * light(number))
        truths.append(f"{number}.png,{','.join(map(str, light(number)))},{clips[number] if clips else ''}")
        points = ",".join([*map(str, shown.layout.points), "", "", ""][:3])
        place = "indoor" if shown.layout.stage == "box" else "outdoor"
        labels.append(f"{number}.png,{shown.layout.stage},{points},{place}")
    (folder / "ground_truth.csv").write_text("\n".join(truths))
    (folder / "stages.csv").write_text("\n".join(labels))
    return folder
