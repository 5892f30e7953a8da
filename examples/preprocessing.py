"""White balance as one step of an ML input pipeline: python examples/preprocessing.py"""

import numpy as np
from matplotlib import cbook
from PIL import Image

import steadywhite as sw


def preprocess(image: Image.Image) -> np.ndarray:
    """3 x 224 x 224 floats. Safe in threads, and in a DataLoader's forked or spawned workers."""
    balanced = sw.correct(np.asarray(image.convert("RGB").resize((224, 224))))
    return np.moveaxis(balanced, -1, 0) / np.float32(255)


if __name__ == "__main__":
    photo = Image.open(cbook.get_sample_data("grace_hopper.jpg"))
    # The same scene under a warm and a cold light, as sRGB values.
    warm, cold = (
        photo.convert("RGB", (r, 0, 0, 0, 0, 0.9, 0, 0, 0, 0, b, 0)) for r, b in ((1, 0.75), (0.8, 1))
    )
    before = np.abs(np.asarray(warm) / 255 - np.asarray(cold) / 255).mean()
    after = np.abs(preprocess(warm) - preprocess(cold)).mean()
    print(f"The two differ by {before:.3f} before, and by {after:.3f} after.")
