"""Data set folders as tensors in memory, split into training and validation."""

import zlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, fields
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor

from steadywhite.arrays import Floats
from steadywhite.color.illuminant import Illuminant
from steadywhite.datasets import Dataset, Sample
from steadywhite.errors import FileError, UsageError, notify
from steadywhite.estimators.learned.network_input import network_planes, network_space
from steadywhite.pixels.picture import Picture


@dataclass(frozen=True)
class Examples:
    """`planes` is N x 4 x H x W float16, as `network_planes` makes them. `lights` is N x 3, of unit length.

    A photo that is not `labelled` is taken to be well balanced: its light is grey. `origins` numbers the
    data set that each example came from, and `places` its sample there.
    """

    planes: Tensor
    lights: Tensor
    labelled: Tensor
    rendered: Tensor
    origins: Tensor
    places: Tensor

    def __len__(self) -> int:
        return len(self.planes)

    def __getitem__(self, chosen: Tensor | slice) -> Self:
        return type(self)(*(getattr(self, item.name)[chosen] for item in fields(self)))

    @cached_property
    def chances(self) -> Tensor:
        """A data set counts by the root of its size: a small one has scenes that the large one lacks."""
        return self.origins.bincount().float()[self.origins].rsqrt()

    def draw(self, count: int, chances: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """The float32 planes and the lights of a random batch."""
        device = self.planes.device
        if chances is None:
            chosen = torch.randint(len(self), (count,), device=device)
        else:
            chosen = torch.multinomial(chances, count, replacement=True)
        return self.planes.index_select(0, chosen).float(), self.lights[chosen]


class _Example(NamedTuple):
    planes: Tensor
    light: tuple[float, float, float]
    labelled: bool
    rendered: bool
    origin: int
    place: int
    validates: bool


def notify_left_out(problem: FileError) -> None:
    notify(f"left out {problem}")


@dataclass(frozen=True)
class Sources:
    """The user's data. Without `held_out` data sets, a `share` of the scenes validates."""

    datasets: Sequence[Dataset]
    held_out: Sequence[Dataset] = ()
    share: float = 0.1
    device: str = "cpu"
    on_read: Callable[[int, int], object] = lambda done, total: None
    on_problem: Callable[[FileError], object] = notify_left_out

    def examples(self, height: int, width: int) -> tuple[Examples, Examples]:
        """Training and validation examples of this size. The second may be empty."""
        return self._split(self._read(lambda picture: network_planes(picture, height, width)))

    def examples_by_domain(
        self, planes_of: Callable[[Picture], Floats]
    ) -> dict[bool, tuple[Examples, Examples]]:
        """`examples` for rendered pictures (True) and camera data apart, so that their sizes may differ."""
        found = self._read(planes_of)
        domains = sorted({example.rendered for example in found})
        return {domain: self._split([one for one in found if one.rendered == domain]) for domain in domains}

    def _read(self, planes_of: Callable[[Picture], Floats]) -> list[_Example]:
        everything = [*self.datasets, *self.held_out]
        samples = [
            (origin, *one) for origin, data in enumerate(everything) for one in enumerate(data.samples)
        ]
        found = []
        for done, (origin, place, sample) in enumerate(samples):
            self.on_read(done, len(samples))
            try:
                picture = sample.load()
            except FileError as error:
                self.on_problem(error)
                continue
            pixels = planes_of(picture)
            truth = np.power(sample.truth or (1, 1, 1), everything[origin].truth_gamma)
            light = Illuminant.of(truth, picture.space).in_space(network_space(picture)).rgb
            rendered = picture.space.domain == "rendered"
            if not (sample.truth or rendered) or not pixels[:3].any() or min(light) == 0:
                self.on_problem(FileError(sample.path, "is black, or is camera data with no usable light"))
                continue
            validates = origin >= len(self.datasets) if self.held_out else self.validates(sample)
            planes = torch.from_numpy(pixels).half()
            found.append(
                _Example(planes, light, sample.truth is not None, rendered, origin, place, validates)
            )
        if all(example.validates for example in found):
            raise UsageError("no usable image is left to train on")
        return found

    def _split(self, found: list[_Example]) -> tuple[Examples, Examples]:
        planes, *facts = zip(*sorted(found, key=lambda example: example.validates), strict=True)
        *columns, held = (torch.tensor(column, device=self.device) for column in facts)
        examples, count = Examples(torch.stack(planes).to(self.device), *columns), int((~held).sum())
        return examples[:count], examples[count:]

    def camera_examples(self, height: int, width: int) -> tuple[Examples, Examples]:
        """`examples`, for a method that learns from camera data and its measured light."""
        training, validation = self.examples(height, width)
        if training.rendered.any() or validation.rendered.any():
            raise UsageError(
                "this method learns from linear camera RGB with a measured light, but some of these images "
                "are rendered; if they are camera data after all, pass --space camera"
            )
        return training, validation

    def holds_rendered(self) -> bool:
        """Whether any data set is of rendered pictures, going by the first of each that can be read."""

        def is_rendered(dataset: Dataset) -> bool:
            for sample in dataset.samples:
                with suppress(FileError):
                    return sample.load().space.domain == "rendered"
            return False

        return any(map(is_rendered, self.datasets))

    def validates(self, sample: Sample) -> bool:
        """Chosen by name, so that the split survives added files, and a sequence stays on one side."""
        name = (sample.sequence or sample.name).encode(errors="surrogateescape")
        return zlib.crc32(name) % 1000 < 1000 * self.share
