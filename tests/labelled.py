"""Small data sets for tests."""

import cv2
import numpy as np
from scenes import patchwork


def light(number):
    return np.array([0.5 + 0.04 * (number % 7), 1.0, 0.9 - 0.05 * (number % 5)])


def gray_scene(rgb, height=48, width=64, seed=0):
    """Linear light: grey surfaces, so that Gray World finds `rgb` exactly."""
    return patchwork(height, width, seed).mean(axis=2, keepdims=True) * rgb


def save(path, pixels, dtype=np.uint16):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(cv2.imencode(path.suffix.lower(), np.rint(pixels[..., ::-1]).astype(dtype))[1])


def write_dataset(folder, count=6, sequence_length=None, names=None):
    """Coloured patches in 16-bit camera RGB, with a ground_truth.csv. A sequence pans over one scene."""
    lines = ["file,r,g,b,sequence,camera,fold"]
    for number, name in enumerate(names or [f"{number}.png" for number in range(count)]):
        shot, frame = divmod(number, sequence_length or 1)
        truth = light(shot) + np.array([0.002 * frame * shot, 0, 0])
        save(folder / name, 60000 * patchwork(48, 96, shot)[:, frame : frame + 64] * truth)
        quoted, sequence = name.replace('"', '""'), f"s{shot}" if sequence_length else ""
        lines.append(f'"{quoted}",{",".join(map(str, truth))},{sequence},cam{number % 2},{1 + number % 3}')
    (folder / "ground_truth.csv").write_text("\n".join(lines) + "\n")
    return folder
