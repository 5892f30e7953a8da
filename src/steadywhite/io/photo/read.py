"""The one way to open a photo or a RAW file."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Protocol

from steadywhite.color.illuminant import Illuminant
from steadywhite.color.spaces import ColorSpace
from steadywhite.correction.value import Correction
from steadywhite.errors import FileError, SteadywhiteError
from steadywhite.io.formats import is_raw
from steadywhite.io.photo.settings import PhotoSettings
from steadywhite.io.photo.still import Still
from steadywhite.pixels.picture import Picture


class Photo(Protocol):
    """`picture` is upright. `size` is the (height, width) on display, which a RAW file's picture halves.

    `starting_light` is the balance that a RAW file is shown with, and None for a rendered picture.
    """

    picture: Picture
    size: tuple[int, int]
    has_profile: bool
    is_gray: bool
    starting_light: Illuminant | None

    def preview(self, correction: Correction | None) -> Picture:
        """How it looks with the correction, or as it is. It may be reduced, but is always of one size."""

    def write(self, target: Path, correction: Correction, settings: PhotoSettings) -> None:
        """Save it corrected, in the format of the target's suffix."""


def read_photo(
    path: Path, *, space: str | ColorSpace | None = None, levels: tuple[float, float | None] | None = None
) -> Photo:
    """`space` and `levels` override what a file states, but not a RAW file's own."""
    with blaming(path, "is damaged or not supported"):
        if not path.is_file():
            raise FileError(path, "is not a file" if path.exists() else "no such file")
        if is_raw(path):
            from steadywhite.io.photo.raw import RawPhoto

            return RawPhoto(path)
        return Still(path, space, levels)


def is_copied(photo: Photo, correction: Correction, settings: PhotoSettings) -> bool:
    """Whether a target with the source's own suffix would be a copy of it. That needs no encoder."""
    return isinstance(photo, Still) and photo.is_copied(correction, settings)


@contextmanager
def blaming(path: Path, fault: str) -> Iterator[None]:
    """Make any failure of a codec a `FileError`. Between them, the codecs raise every kind of exception."""
    try:
        yield
    except (SteadywhiteError, MemoryError):
        raise
    except Exception as error:
        if isinstance(error, OSError) and error.errno:
            raise FileError(path, error.strerror or fault) from error
        detail = (
            error.args[0].decode(errors="replace")
            if error.args and isinstance(error.args[0], bytes)
            else str(error)
        )
        raise FileError(path, f"{fault} ({detail.strip().partition(chr(10))[0][:200]})") from error
