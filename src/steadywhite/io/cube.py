"""A correction as a 3D look-up table, in Adobe's .cube format."""

from pathlib import Path

import numpy as np

from steadywhite.correction.value import Correction
from steadywhite.pixels.picture import Picture

POINTS = 33


def write_cube(correction: Correction, title: str, target: Path) -> None:
    """The table maps the encoded RGB of the correction's space to the same."""
    axis = np.linspace(0, 1, POINTS, dtype=np.float32)
    # Red changes fastest.
    grid = np.stack(np.meshgrid(axis, axis, axis, indexing="ij")[::-1], axis=-1).reshape(-1, POINTS, 3)
    table = np.clip(correction(Picture(grid, correction.space, levels=(0, 1))), 0, 1)
    header = f'TITLE "{title}"\nLUT_3D_SIZE {POINTS}'
    np.savetxt(target, table.reshape(-1, 3), "%.6f", header=header, comments="")
