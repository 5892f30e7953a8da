"""The options of a job: the command line's, under the same names."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from types import EllipsisType
from typing import TYPE_CHECKING, Literal, TypeAlias

from numpy.typing import ArrayLike

from steadywhite.color.adaptation import check_correction
from steadywhite.color.illuminant import Illuminant
from steadywhite.color.spaces import ColorSpace, color_space
from steadywhite.errors import UsageError
from steadywhite.media.video.settings import EncoderSettings
from steadywhite.temporal.modes import Mode, checked_mode
from steadywhite.temporal.track import LightTrack

if TYPE_CHECKING:
    from steadywhite.estimators.base import Method

PathLike: TypeAlias = str | os.PathLike[str]
Progress: TypeAlias = Callable[[float, float | None], None]


@dataclass(frozen=True, kw_only=True)
class Settings:
    """How to read each input, find its light, and write the result.

    The light comes from `illuminant` (linear RGB), from `kelvin` and `tint`, from one measurement, or else
    from `method` on each input. The one measurement is made on `reference`, or on the first input: it is
    the mean of `gray_card` (x, y, width, height in pixels as displayed), or else `method`'s estimate.
    `mask` is an array, or a picture file, that is true or white where pixels may be used as evidence.
    `local` removes a smooth map of the light from photos whose light looks mixed, or with "always" from all.

    A video, or the photos of each folder if `sequence` is true, gets a light track: by `mode`, or from a
    saved `track`. `codec`, `crf` and `preset` choose how a video is encoded.
    """

    method: "str | Method" = "auto"
    max_side: int | EllipsisType | None = ...
    space: str | ColorSpace | None = None
    levels: tuple[float, float | None] | None = None
    mask: PathLike | ArrayLike | None = None

    illuminant: Illuminant | ArrayLike | None = None
    kelvin: float | None = None
    tint: float | None = None
    gray_card: tuple[int, int, int, int] | None = None
    reference: PathLike | None = None

    sequence: bool = False
    mode: str = Mode.FOLLOW
    track: PathLike | LightTrack | None = None

    local: bool | Literal["always"] = False
    local_model: PathLike | None = None
    strength: float = 1.0
    adaptation: str = "von-kries"
    quality: int | None = None
    codec: str | None = None
    crf: float | None = None
    preset: str | None = None
    overwrite: bool = False

    def __post_init__(self) -> None:
        for name in ("mask", "reference", "track", "local_model"):
            if isinstance(value := getattr(self, name), str | os.PathLike):
                object.__setattr__(self, name, Path(value))
        check_correction(self.strength, self.adaptation)
        if self.space is not None:
            color_space(self.space)
        given = sum(source is not None for source in (self.illuminant, self.kelvin, self.track))
        if given + self.measures_once > 1:
            raise UsageError(
                "give one source of the light: an illuminant, kelvin, a track, or a grey card or reference"
            )
        if checked_mode(self.mode) != Mode.FOLLOW and (given or self.measures_once):
            raise UsageError("a mode says how to find the light, so it does not go with one that is given")
        if self.local_model is not None and not self.local:
            object.__setattr__(self, "local", True)
        if self.local and (self.sequence or self.track is not None or self.measures_once):
            raise UsageError(
                "local finds each photo's own lights: no sequence, track, grey card or reference"
            )
        EncoderSettings(self.codec, self.crf, self.preset)
        if self.illuminant is not None:
            Illuminant.of(self.illuminant)
        if self.kelvin is not None:
            Illuminant.from_kelvin(self.kelvin, self.tint)
        elif self.tint is not None:
            raise UsageError("tint goes with kelvin")
        if self.levels is not None and self.levels[1] is not None and not self.levels[0] < self.levels[1]:
            raise UsageError(f"the black level must be below the white level; got {self.levels}")
        if self.quality is not None and not 1 <= self.quality <= 100:
            raise UsageError(f"quality runs from 1 to 100; got {self.quality}")
        if self.gray_card is not None and (
            len(self.gray_card) != 4 or min(self.gray_card[:2]) < 0 or min(self.gray_card[2:]) < 1
        ):
            raise UsageError(f"a grey card is x, y, width, height in pixels; got {self.gray_card}")

    @property
    def measures_once(self) -> bool:
        return self.gray_card is not None or self.reference is not None

    @property
    def encoding(self) -> EncoderSettings:
        return EncoderSettings(self.codec, self.crf, self.preset)
