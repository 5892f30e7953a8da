"""The calls on arrays."""

from types import EllipsisType
from typing import Literal

from numpy.typing import ArrayLike

from steadywhite.arrays import Array
from steadywhite.color.illuminant import Illuminant
from steadywhite.color.spaces import ColorSpace
from steadywhite.errors import notify
from steadywhite.estimators.base import Method
from steadywhite.pipeline.decide import correction_for, decide
from steadywhite.pipeline.options import PathLike, Settings
from steadywhite.pixels.picture import Picture


def estimate(
    image: ArrayLike,
    method: str | Method = "auto",
    *,
    caution: str = "normal",
    space: str | ColorSpace | None = None,
    levels: tuple[float, float | None] | None = None,
    mask: ArrayLike | None = None,
    weights: ArrayLike | None = None,
    max_side: int | EllipsisType | None = ...,
) -> Illuminant:
    """The colour of the light in an H x W x 3 RGB image."""
    picture = Picture(image, space, levels=levels, mask=mask, weights=weights)
    return decide(picture, Settings(method=method, caution=caution, max_side=max_side)).light


def correct(
    image: ArrayLike,
    illuminant: Illuminant | ArrayLike | None = None,
    *,
    method: str | Method = "auto",
    caution: str = "normal",
    space: str | ColorSpace | None = None,
    levels: tuple[float, float | None] | None = None,
    mask: ArrayLike | None = None,
    strength: float = 1.0,
    adaptation: str | None = None,
    local: bool | Literal["always"] = False,
    local_model: PathLike | None = None,
) -> Array:
    """A white-balanced copy of an H x W x 3 RGB image, of the same type and shape."""
    picture = Picture(image, space, levels=levels, mask=mask)
    settings = Settings(
        illuminant=illuminant,
        method=method,
        caution=caution,
        strength=strength,
        adaptation=adaptation,
        local=local,
        local_model=local_model,
    )
    decision = decide(picture, settings)
    if decision.remark:
        notify(decision.remark)
    return correction_for(decision, picture.space, settings, picture=picture)(picture)
