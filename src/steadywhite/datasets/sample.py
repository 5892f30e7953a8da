"""A data set is a list of samples: small, picklable descriptions of files, which load on demand."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from steadywhite.arrays import Mask
from steadywhite.color.spaces import CAMERA, ColorSpace
from steadywhite.errors import FileError
from steadywhite.io.video import is_video
from steadywhite.pixels.picture import Picture

RGB: TypeAlias = tuple[float, float, float]

# Reduced and renamed copies of the public sets still give themselves away by their file names.
_TELLTALE_NAMES = {
    "gehler-shi": ("8d5u55",),
    "nus": (
        *("canon1dsmkiii_", "canon600d_", "fujifilmxm1_", "nikond5200_", "nikond40_"),
        *("olympusepl6_", "panasonicgx1_", "samsungnx2000_", "sonya57_"),
    ),
    "intel-tau": ("c_5dsr_", "n_d810_", "s_imx135_"),
}


@dataclass(frozen=True, slots=True)
class Box:
    """A calibration target's rows and columns; None runs to the edge."""

    top: int
    bottom: int | None
    left: int
    right: int | None

    def hide(self, valid: Mask) -> None:
        valid[self.top : self.bottom, self.left : self.right] = False


@dataclass(frozen=True, slots=True)
class Outline:
    """A calibration target's corners, as shares of the width and height."""

    corners: tuple[tuple[float, float], ...]

    def hide(self, valid: Mask) -> None:
        import cv2

        points = np.rint(np.array(self.corners) * valid.shape[::-1]).astype(np.int32)
        cv2.fillConvexPoly(valid.view(np.uint8), cv2.convexHull(points), 0)


@dataclass(frozen=True, slots=True)
class Reading:
    """How a file becomes a picture. Without `space`, the file itself says what it holds."""

    space: str | ColorSpace | None = None
    levels: tuple[float, float | None] | None = None
    target: Box | Outline | None = None
    # 16-bit files with no colour profile are camera data.
    assume_camera: bool = False
    # The white level lies this far below each image's own maximum.
    white_below_peak: int | None = None

    def finish(self, picture: Picture, has_profile: bool) -> Picture:
        untagged = self.space is None and not has_profile and picture.pixels.dtype == np.uint16
        space = CAMERA if untagged and self.assume_camera else picture.space
        (black, white), valid, pixels = picture.levels, picture.mask, picture.pixels
        if self.white_below_peak is not None:
            white = max(black + 1, float(pixels.max()) - self.white_below_peak)
        if self.target is not None:
            valid = np.ones((picture.height, picture.width), bool) if valid is None else valid.copy()
            self.target.hide(valid)
            # A method that ignores the mask must not be able to read the answer off the target.
            pixels = pixels.copy()
            pixels[~valid] = 0
        return Picture(pixels, space, levels=(black, white), mask=valid, as_shot=picture.as_shot)


@dataclass(frozen=True, slots=True)
class Sample:
    """One photo or video. `name` is its path within the data set; `truth` is the measured light.

    A rendered photo may have a `right_version` in its place: a file that shows how it should look.
    `blank_pixels` is the area of a calibration target that is black in both.
    """

    name: str
    path: Path
    truth: RGB | None = None
    sequence: str | None = None
    camera: str | None = None
    fold: str | None = None
    reading: Reading = Reading()
    right_version: Path | None = None
    blank_pixels: float = 0

    @property
    def is_video(self) -> bool:
        return is_video(self.path)

    @property
    def run(self) -> str | None:
        """The sequence of its frames: a video is one by itself."""
        return self.name if self.is_video else self.sequence

    def pictures(self, frame_side: int | None = None) -> Iterator[Picture]:
        """The one photo, or every frame of a video. `frame_side` thins the pixels of frames to that size."""
        if not self.is_video:
            yield self.load()
            return
        from steadywhite.io.video.pictures import read_pictures

        for frame in read_pictures(self.path, frame_side):
            yield Picture(frame.pixels, self.reading.space or frame.space, levels=self.reading.levels)

    def load_right_version(self) -> Picture:
        assert self.right_version is not None
        return replace(self, path=self.right_version).load()

    def load(self) -> Picture:
        """The photo, with its levels set and its calibration target masked."""
        from steadywhite.io.photo.read import read_photo

        photo = read_photo(self.path, space=self.reading.space, levels=self.reading.levels)
        return self.reading.finish(photo.picture, photo.has_profile)


@dataclass(frozen=True)
class Dataset:
    """The samples of a sequence are adjacent and in order.

    `problems` names each missing image and bad row; those are not among the samples. `facts` states how the
    data is read. The ground truth is linear light raised to 1 / `truth_gamma`.
    """

    name: str
    layout: str
    samples: tuple[Sample, ...] = field(repr=False)
    facts: Mapping[str, str] = field(default_factory=dict, repr=False)
    problems: tuple[FileError, ...] = field(default=(), repr=False)
    truth_gamma: float = 1.0

    @cached_property
    def tags(self) -> frozenset[str]:
        """What identifies this data. A model whose `trained_on` shares one of them has seen it."""
        names = [sample.name.rpartition("/")[2].lower() for sample in self.samples]
        tags = {key for key, starts in _TELLTALE_NAMES.items() if any(n.startswith(starts) for n in names)}
        if self.layout not in ("table", "unlabelled", "pairs"):
            tags.add("cube" if "cube" in self.layout else self.layout)
        labels = repr(sorted(sample.truth for sample in self.samples if sample.truth) or names)
        return frozenset({*tags, hashlib.sha256(labels.encode()).hexdigest()[:16]})


def by_sequence(samples: Iterable[Sample]) -> tuple[Sample, ...]:
    """In the same order, but with the samples of each sequence together."""
    groups: dict[str | None, list[Sample]] = {}
    for sample in samples:
        groups.setdefault(sample.sequence, []).append(sample)
    return tuple(sample for group in groups.values() for sample in group)


def checked_light(values: ArrayLike, path: Path, place: str = "") -> RGB:
    """A light as a file gives it; `place` says where, as "line 3: "."""
    try:
        r, g, b = np.asarray(values, dtype=np.float64).ravel().tolist()
    except (TypeError, ValueError):
        raise FileError(path, f"{place}a light is three numbers: R, G and B") from None
    if min(r, g, b) < 0 or not 1e-100 < r + g + b < 1e100:
        raise FileError(path, f"{place}a light is finite, not negative and not all 0; got {r:g} {g:g} {b:g}")
    return r, g, b
