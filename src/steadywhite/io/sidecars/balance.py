"""What goes into a sidecar, and what comes of it."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL.ExifTags import Base

from steadywhite.arrays import Floats
from steadywhite.color.illuminant import Illuminant
from steadywhite.errors import UsageError, notify
from steadywhite.io.photo.raw import RawPhoto


class Balance(NamedTuple):
    """`light` is the one to remove from the photo, in its sensor's RGB."""

    photo: RawPhoto
    light: Illuminant

    @property
    def light_by_one_white(self) -> Floats:
        """For an editor that scales all of a DNG's planes by the white level of the first."""
        whites = self.photo.dng.numbers(Base.WhiteLevel) if self.photo.dng else np.ones(1)
        return np.asarray(np.array(self.light) * (whites / whites[0] if whites.size == 3 else 1))

    def require_matrix(self, editor: str) -> None:
        if self.light.space.matrix is None:
            raise UsageError(f"{editor} takes a temperature, and this camera's colour matrix is not known")


class Edited(NamedTuple):
    """A sidecar's new content. It is the old content if that holds the balance already."""

    content: bytes
    replaces_manual_balance: bool = False


def beside(base: Path, suffix: str) -> Path:
    """The path with a suffix added, in capitals if only that file exists."""
    usual, capitals = (base.with_name(base.name + ending) for ending in (suffix, suffix.upper()))
    return capitals if capitals.exists() and not usual.exists() else usual


def tell_out_of_range(editor: str) -> None:
    notify(f"the light is beyond {editor}'s sliders, so it got the nearest that they hold")
