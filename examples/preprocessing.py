"""White balance as one step of an ML input pipeline: python examples/preprocessing.py"""

import numpy as np
from matplotlib import cbook
from PIL import Image

import steadywhite as sw

balance = sw.Balance()


def preprocess(image: Image.Image) -> np.ndarray:
    """3 x 224 x 224 floats. Safe in threads, and in a DataLoader's forked or spawned workers."""
    return np.moveaxis(np.asarray(balance(image.convert("RGB").resize((224, 224)))), -1, 0) / np.float32(255)


if __name__ == "__main__":
    photo = Image.open(cbook.get_sample_data("grace_hopper.jpg"))
    # The same scene under a warm and a cold light.
    warm, cold = (sw.relight(photo, sw.Illuminant.from_kelvin(kelvin)) for kelvin in (3500, 14000))
    before = np.abs(np.asarray(warm) / 255 - np.asarray(cold) / 255).mean()
    after = np.abs(preprocess(warm) - preprocess(cold)).mean()
    print(f"The two differ by {before:.3f} before, and by {after:.3f} after.")
