"""The main job, with no input of one's own."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from steadywhite.api.calls import relight
from steadywhite.arrays import Array, Floats
from steadywhite.color.illuminant import Illuminant
from steadywhite.color.spaces import SRGB
from steadywhite.io.atomic import atomic_output
from steadywhite.io.photo.read import read_photo
from steadywhite.io.photo.still import write_pixels
from steadywhite.io.video.clips import write_clip
from steadywhite.io.video.pictures import read_pictures
from steadywhite.pipeline.files import correct_file, estimate_track
from steadywhite.pixels.picture import Picture

CAST = Illuminant.from_kelvin(4000)
_FRAMES, _WINDOW = 90, (288, 384)


def sample_photo() -> Picture:
    """The public-domain portrait of Grace Hopper that Matplotlib ships."""
    from matplotlib import get_data_path

    return read_photo(Path(get_data_path(), "sample_data", "grace_hopper.jpg")).picture


def under(picture: Picture, light: Illuminant) -> Array:
    """sRGB values, 0 to 1, of the picture as a camera set to daylight would take it under the light."""
    return relight(picture.pixels, light) / 255


def photo_demo(folder: Path, overwrite: bool) -> tuple[Illuminant, list[Path]]:
    """Cast the sample photo and correct it. Returns the estimate, and the files."""
    cast, corrected, preview = (folder / name for name in ("cast.jpg", "corrected.jpg", "before-after.jpg"))
    with atomic_output(cast, overwrite=overwrite) as partial:
        write_pixels(under(sample_photo(), CAST), partial)
    light = correct_file(cast, corrected, preview=preview, overwrite=overwrite).light
    assert light is not None
    return light, [cast, corrected, preview]


def video_demo(folder: Path, overwrite: bool) -> tuple[Floats, Floats, list[Path]]:
    """Pan across the sample photo under a flickering light, and correct it.

    Returns the cast in each frame before and after, and the files.
    """
    names = ("flicker.mp4", "steady.mp4", "before-after.mp4", "track.png")
    flickering, steady, pair, plot = files = [folder / name for name in names]
    jitter = np.random.default_rng(0).normal(0, (0.05, 0.02, 0.05), (_FRAMES, 3))
    casts = np.array(CAST) * np.exp(jitter)
    with atomic_output(flickering, overwrite=overwrite) as partial:
        # Coarser coding smooths a fifth of the flicker away, and `casts` would no longer be the truth.
        write_clip(_pan(sample_photo().linear, casts), partial, crf=3)
    track = estimate_track(flickering, plot=plot, overwrite=overwrite)
    correct_file(flickering, steady, track=track, preset="veryfast", overwrite=overwrite)
    with atomic_output(pair, overwrite=overwrite) as partial:
        sides = zip(read_pictures(flickering), read_pictures(steady), strict=True)
        write_clip((np.hstack([before.pixels, after.pixels]) for before, after in sides), partial)
    return casts, casts / track.lights, files


def _pan(scene: Floats, casts: Floats) -> Iterator[Array]:
    corners = np.linspace((0, 0), np.subtract(scene.shape[:2], _WINDOW), len(casts)).astype(int)
    for (top, left), cast in zip(corners, casts, strict=True):
        light = scene[top : top + _WINDOW[0], left : left + _WINDOW[1]] * cast.astype(np.float32)
        yield np.rint(255 * SRGB.curve.encode(np.minimum(light, 1))).astype(np.uint8)
