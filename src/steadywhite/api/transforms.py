"""Steps for the input pipelines of machine learning. Both can be pickled, and neither imports PyTorch."""

import random
import sys
from dataclasses import dataclass, field
from typing import Any

from steadywhite.api.calls import Image, correct, relight
from steadywhite.api.images import is_tensor
from steadywhite.color.illuminant import Illuminant
from steadywhite.color.nudging import nudged
from steadywhite.color.spaces import ColorSpace, color_space
from steadywhite.errors import UsageError, checks_keywords, collect_notices
from steadywhite.estimators.base import Method
from steadywhite.pipeline.options import Settings


@checks_keywords
@dataclass(frozen=True, kw_only=True)
class Balance:
    """White-balance each image that it is called with, in silence.

    It takes what `correct` takes. A tensor has its channels first, as in torchvision, and an array has them
    last. In albumentations, use `A.Lambda(image=Balance())`.

    Args:
        method, caution, strength: As for `correct`.
        space: What the values mean. By default sRGB, or the profile of a Pillow image.

    >>> import numpy as np
    >>> Balance(method="gray-world")(np.uint8([[[160, 135, 105], [80, 66, 50]]])).shape
    (1, 2, 3)
    """

    method: str | Method = "auto"
    caution: str = "normal"
    strength: float = 1.0
    space: str | ColorSpace | None = None

    def __post_init__(self) -> None:
        _ = Settings(
            method=self.method, caution=self.caution, strength=self.strength, space=self.space
        ).estimator

    def __call__(self, image: Image, **_: object) -> Image:
        with collect_notices():
            options = {"caution": self.caution, "strength": self.strength, **_reading(image, self.space)}
            return correct(image, method=self.method, **options)


@checks_keywords
@dataclass(kw_only=True)
class RandomLight:
    """Give each image that it is called with a random cast, as a camera with a wrong balance would.

    It takes what `Balance` takes, and draws a light for each image of a batch.

    Args:
        mireds: The light is up to so much warmer or cooler than neutral. Tungsten is 160 warmer.
        tint: It is up to so much greener or more magenta.
        p: The chance that an image gets a cast.
        space: What the values mean. By default sRGB, or the profile of a Pillow image.
        seed: Without one, Python's `random` is used, which a DataLoader seeds anew in each worker.

    >>> import numpy as np
    >>> gray = np.full((2, 2, 3), 128, np.uint8)
    >>> bool((RandomLight(seed=0)(gray) != gray).any())
    True
    """

    mireds: float = 80.0
    tint: float = 15.0
    p: float = 1.0
    space: str | ColorSpace | None = None
    seed: int | None = None
    _generators: dict[int | None, random.Random] = field(default_factory=dict, init=False, repr=False)

    def __post_init__(self) -> None:
        if not (0 <= self.mireds <= 200 and 0 <= self.tint <= 100 and 0 <= self.p <= 1):
            raise UsageError("mireds runs from 0 to 200, tint from 0 to 100, and p from 0 to 1")
        color_space(self.space or "srgb")

    def __call__(self, image: Image, **_: object) -> Image:
        def lights(shape: tuple[int, ...]) -> Any:
            return [lights(shape[1:]) for _ in range(shape[0])] if shape else self._light()

        return relight(image, lights(tuple(getattr(image, "shape", ())[:-3])), **_reading(image, self.space))

    def _light(self) -> Illuminant:
        draw, gray = self._generator().uniform, Illuminant.of((1, 1, 1), self.space or "srgb")
        if draw(0, 1) >= self.p:
            return gray
        return Illuminant.of(nudged(gray, self.mireds * draw(-1, 1), self.tint * draw(-1, 1)), gray.space)

    def _generator(self) -> Any:
        if self.seed is None:
            return random
        # Each worker of a DataLoader has a copy of this, and must not repeat the others or its last epoch.
        worker = "torch.utils.data" in sys.modules and sys.modules["torch.utils.data"].get_worker_info()
        key = worker.seed if worker else None
        if key not in self._generators:
            self._generators[key] = random.Random(f"{self.seed} {key}")
        return self._generators[key]


def _reading(image: object, space: str | ColorSpace | None) -> dict[str, Any]:
    usual = "srgb" if hasattr(image, "shape") else None
    return {"space": space or usual, "channel_axis": -3 if is_tensor(image) else -1}
