"""The main job, with no input of one's own."""

from pathlib import Path

import numpy as np

from steadywhite.arrays import Array
from steadywhite.balance.files import correct_file
from steadywhite.color.illuminant import Illuminant
from steadywhite.color.spaces import SRGB
from steadywhite.media.photo import read_photo
from steadywhite.media.still import write_pixels
from steadywhite.pixels.picture import Picture
from steadywhite.runtime.atomic import atomic_output

CAST = Illuminant.from_kelvin(4000)


def sample_photo() -> Picture:
    """The public-domain portrait of Grace Hopper that Matplotlib ships."""
    from matplotlib import get_data_path

    return read_photo(Path(get_data_path(), "sample_data", "grace_hopper.jpg")).picture


def under(picture: Picture, light: Illuminant) -> Array:
    """sRGB values, 0 to 1, of the picture as if lit by the light."""
    return SRGB.curve.encode(picture.linear * np.array(light) / max(light.rgb))


def photo_demo(folder: Path, overwrite: bool) -> tuple[Illuminant, list[Path]]:
    """Cast the sample photo and correct it. Returns the estimate, and the files."""
    cast, corrected, preview = (folder / name for name in ("cast.jpg", "corrected.jpg", "before-after.jpg"))
    with atomic_output(cast, overwrite=overwrite) as partial:
        write_pixels(under(sample_photo(), CAST), partial)
    light = correct_file(cast, corrected, preview=preview, overwrite=overwrite).light
    assert light is not None
    return light, [cast, corrected, preview]
