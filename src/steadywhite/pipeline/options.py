"""The options of a job: the command line's, under the same names."""

import math
import os
from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from pathlib import Path
from types import EllipsisType
from typing import TYPE_CHECKING, Literal, TypeAlias

from numpy.typing import ArrayLike

from steadywhite.choices import Caution, Editor, Mode
from steadywhite.color.adaptation import check_correction
from steadywhite.color.illuminant import Illuminant
from steadywhite.color.spaces import ColorSpace, color_space
from steadywhite.errors import UsageError, checks_keywords
from steadywhite.estimators.registry import make_estimator
from steadywhite.io.photo.settings import PhotoSettings
from steadywhite.io.video.settings import EncoderSettings
from steadywhite.temporal.track import LightTrack

if TYPE_CHECKING:
    from steadywhite.estimators.base import Estimator, Method

PathLike: TypeAlias = str | os.PathLike[str]
Progress: TypeAlias = Callable[[float, float | None], None]

_FILES = ("mask", "reference", "track", "lights", "match", "local_model", "review")
_ESTIMATING = ("method", "caution", "max_side", "mask")
_OVER_TIME = ("mode", "deflicker_exposure")
_OTHER_LIGHTS = ("illuminant", "kelvin", "track", "lights", "gray_card", "reference", "match", "together")
# What each option would leave without effect. An option that would be ignored is refused.
_EXCLUDES = {
    "illuminant": (*_OTHER_LIGHTS, *_OVER_TIME),
    "kelvin": (*_OTHER_LIGHTS, *_OVER_TIME),
    "track": (*_OTHER_LIGHTS, *_OVER_TIME, *_ESTIMATING, "local"),
    "lights": (*_OTHER_LIGHTS, *_OVER_TIME, *_ESTIMATING, "local", "sequence"),
    "gray_card": (*_OVER_TIME, "local", "match"),
    "reference": (*_OVER_TIME, "local", "match"),
    "match": ("together", "local", "caution"),
    "together": ("sequence", "local"),
    "sequence": ("local",),
    "review": ("local",),
    "sidecar": (
        "local",
        "adaptation",
        "quality",
        "output_space",
        "space",
        "levels",
        "codec",
        "crf",
        "preset",
    ),
}
_LARGEST_NUDGE = 150


@checks_keywords
@dataclass(frozen=True, kw_only=True)
class Settings:
    """How to read each input, find its light, and write the result. Any that would be ignored is refused.

    Attributes:
        method: A name from `steadywhite methods`, or a callable that takes a `Picture`.
        caution: How sure the method must be before a picture is changed: "high", "normal" or "none".
        max_side: The size to estimate at, in pixels; None for all of them. By default the method's own.
        space: Read the pixels as this space, whatever the file says.
        levels: The stored values of black and of clipping.
        mask: An array or a picture file that is true or white where pixels may be used as evidence.
        illuminant: The light, as an `Illuminant` or in linear RGB.
        kelvin, tint: The light, as a colour temperature. Tint is positive for a green light.
        gray_card: (x, y, width, height) in pixels as displayed: a neutral part of the reference, or of the
            first input.
        reference: A photo whose light is that of all inputs.
        match: A clip or photo that the inputs should look like.
        together: Give one light to the photos that were taken under one.
        lights: A table of each photo's light, as `estimate` writes it.
        warmer: Make any result warmer by so many mireds; cooler if negative.
        tint_shift: Make any result more magenta by so many units of tint; greener if negative.
        sequence: The photos of each folder are frames, and get a light track as a video does.
        mode: For a track: "follow", "shot", "file", "deflicker" or "per-frame".
        track: A saved light track to apply.
        deflicker_exposure: Also remove flicker of brightness.
        start, duration: The part of a video to work on, in seconds.
        local: Remove a map of the light from photos whose light looks mixed; with "always", from all.
        local_model: A model file for that.
        strength: 0 changes nothing, 1 removes the light, up to 2 overshoots.
        adaptation: "camera", "von-kries", "bradford" or "cat16". By default the one that suits the picture.
        quality: Of lossy photo formats, from 1 to 100.
        output_space: The colour space that a RAW file is developed to.
        codec, crf, preset: How a video is encoded.
        fps: The frames per second of a video that is made from photos.
        sidecar: Write each RAW file's balance for "darktable", "rawtherapee" or "lightroom".
        review: An HTML file in which to see and overrule each photo's correction.
        dry_run: Decide everything, and write nothing but the review.
        overwrite: Replace files that exist.

    >>> Settings(kelvin=3200, method="gray-world")
    Traceback (most recent call last):
    steadywhite.errors.UsageError: --method does not go with --kelvin, as it would have no effect
    """

    method: "str | Method" = "auto"
    caution: str = Caution.NORMAL
    max_side: int | EllipsisType | None = ...
    space: str | ColorSpace | None = None
    levels: tuple[float, float | None] | None = None
    mask: PathLike | ArrayLike | None = None

    illuminant: Illuminant | ArrayLike | None = None
    kelvin: float | None = None
    tint: float | None = None
    gray_card: tuple[int, int, int, int] | None = None
    reference: PathLike | None = None
    match: PathLike | None = None
    together: bool = False
    lights: PathLike | None = None
    warmer: float = 0.0
    tint_shift: float = 0.0

    sequence: bool = False
    mode: str = Mode.FOLLOW
    track: PathLike | LightTrack | None = None
    deflicker_exposure: bool = False
    start: float | None = None
    duration: float | None = None

    local: bool | Literal["always"] = False
    local_model: PathLike | None = None
    strength: float = 1.0
    adaptation: str | None = None

    quality: int | None = None
    output_space: str | None = None
    codec: str | None = None
    crf: float | None = None
    preset: str | None = None
    fps: float | None = None
    sidecar: str | None = None
    review: PathLike | None = None
    dry_run: bool = False
    overwrite: bool = False

    def __post_init__(self) -> None:
        tidy: dict[str, object] = {"mode": Mode.of(self.mode), "caution": Caution.of(self.caution)}
        tidy |= {"sidecar": self.sidecar and Editor.of(self.sidecar)}
        tidy |= {"local": self.local or self.local_model is not None}
        tidy |= {n: Path(file) for n in _FILES if isinstance(file := getattr(self, n), str | os.PathLike)}
        for name, value in tidy.items():
            object.__setattr__(self, name, value)
        self._check_values()
        self._check_pairs()

    def _check_values(self) -> None:
        check_correction(self.strength, self.adaptation)
        _ = self.encoding, self.photo
        for space in filter(None, (self.space, self.output_space)):
            color_space(space)
        if self.local not in (False, True, "always"):
            raise UsageError(f'local is True, False or "always"; got {self.local!r}')
        if self.illuminant is not None:
            Illuminant.of(self.illuminant)
        if self.kelvin is not None:
            Illuminant.from_kelvin(self.kelvin, self.tint)
        elif self.tint is not None:
            raise UsageError("tint goes with kelvin; --tint-shift nudges an estimate")
        if not (abs(self.warmer) <= _LARGEST_NUDGE and abs(self.tint_shift) <= _LARGEST_NUDGE):
            raise UsageError(f"--warmer and --tint-shift run from -{_LARGEST_NUDGE} to {_LARGEST_NUDGE}")
        if self.levels is not None and self.levels[1] is not None and not self.levels[0] < self.levels[1]:
            raise UsageError(f"the black level must be below the white level; got {self.levels}")
        if self.gray_card is not None and (
            len(self.gray_card) != 4 or min(self.gray_card[:2]) < 0 or min(self.gray_card[2:]) < 1
        ):
            raise UsageError(f"a grey card is x, y, width, height in pixels; got {self.gray_card}")
        if self.start is not None and not 0 <= self.start < math.inf:
            raise UsageError(f"--start is 0 seconds or more; got {self.start}")
        for name, value in (("duration", self.duration), ("fps", self.fps)):
            if value is not None and not 0 < value < math.inf:
                raise UsageError(f"--{name} is a number above 0; got {value}")

    def _check_pairs(self) -> None:
        chosen = self.chosen
        for name in chosen:
            excluded = _EXCLUDES.get(name, ())
            if name in ("illuminant", "kelvin", "gray_card") and not (self.local or self.together):
                excluded += _ESTIMATING
            for other in (other for other in chosen if other in excluded and other != name):
                why = "give one source of the light" if other in _OTHER_LIGHTS else "it would have no effect"
                joint = ": " if other in _OTHER_LIGHTS else ", as "
                raise UsageError(f"{flag(other)} does not go with {flag(name)}{joint}{why}")

    @property
    def chosen(self) -> list[str]:
        """The names of the options that are not at their defaults."""
        return [name for name, usual in _DEFAULTS.items() if not _is_default(getattr(self, name), usual)]

    @property
    def measures_once(self) -> bool:
        return self.gray_card is not None or self.reference is not None

    @property
    def gives_light(self) -> bool:
        """Whether the light is stated as a colour."""
        return self.illuminant is not None or self.kelvin is not None

    @property
    def estimator(self) -> "Estimator":
        estimator = make_estimator(self.method)
        return estimator if self.max_side is ... else replace(estimator, max_side=self.max_side)

    @property
    def encoding(self) -> EncoderSettings:
        return EncoderSettings(self.codec, self.crf, self.preset)

    @property
    def photo(self) -> PhotoSettings:
        return PhotoSettings(self.quality, self.output_space)


_DEFAULTS = {item.name: item.default for item in fields(Settings)}


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def _is_default(value: object, default: object) -> bool:
    return value is default or (
        default is not None and isinstance(value, str | int | float) and value == default
    )
