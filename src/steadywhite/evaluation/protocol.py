"""What is measured, and the paper's choices as a preset."""

import math
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import TypeAlias

from steadywhite.choices import Caution
from steadywhite.datasets import Dataset
from steadywhite.datasets.detect import only_fold, unused_name
from steadywhite.errors import UsageError, unknown_name
from steadywhite.estimators.base import Estimator, Method
from steadywhite.estimators.classical.edge_based import PAPER_SIDE, EdgeBased
from steadywhite.estimators.registry import METHODS, canonical_name, make_estimator

Methods: TypeAlias = str | Method | Iterable[str | Method] | Mapping[str, str | Method]
Stable: TypeAlias = str | tuple[float, float]

PAPER = "buzzelli-erba-2021"
BASELINE = "none"
CLASSICAL = (
    *("gray-world", "white-patch", "shades-of-gray", "general-gray-world"),
    *("gray-edge-1", "gray-edge-2", "pca", "grayness-index"),
)
_PAPER_LEARNED = ("quasi-unsupervised", "fc4", "siie")
# Gray Ball, on which the windows were defined, holds about every tenth frame of its videos.
VIDEO_WINDOW_STEP = 10


@dataclass(frozen=True, kw_only=True)
class Protocol:
    """The arguments of `evaluate` that decide the figures. None leaves a choice to the data set."""

    preset: str | None = None
    caution: str = Caution.NORMAL
    windows: bool = True
    window_step: int | None = None
    track: bool = True
    cuts: str | os.PathLike[str] | None = None
    stable: Stable | None = None
    max_side: int | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "caution", Caution.of(self.caution).value)
        if self.preset is not None:
            if self.preset.lower() not in (PAPER, "paper"):
                raise unknown_name("preset", self.preset, (PAPER, "paper"))
            object.__setattr__(self, "preset", PAPER)
        if self.stable is not None:
            object.__setattr__(self, "stable", checked_stable(self.stable))
        for name in ("window_step", "max_side"):
            if (value := getattr(self, name)) is not None and not (isinstance(value, int) and value >= 1):
                raise UsageError(f"{name} is a whole number, 1 or more; got {value!r}")

    def part_of(self, dataset: Dataset) -> Dataset:
        if self.preset and dataset.layout == "bcc" and "Fold" not in dataset.facts:
            return only_fold(dataset, "test")
        return dataset

    def stable_in(self, dataset: Dataset) -> Stable:
        return self.stable or ("median" if self.preset and dataset.layout == "gray-ball" else "all")

    def finds_cuts(self, dataset: Dataset, in_video: bool) -> bool:
        """A burst, or a sequence that a user has named, is taken to be one shot."""
        return in_video or dataset.layout == "gray-ball" if self.cuts is None else self.cuts == "auto"

    def default_methods(self) -> list[str]:
        if self.preset:
            return [*CLASSICAL, *_PAPER_LEARNED]
        return ["auto", *CLASSICAL]

    def estimators(self, methods: Methods | None) -> dict[str, Estimator]:
        """By the name that each has in the tables. The last does nothing, unless that was asked for."""
        if methods is None:
            methods = self.default_methods()
        elif isinstance(methods, str) or callable(methods):
            methods = [methods]
        named = methods.items() if isinstance(methods, Mapping) else [(_label(m), m) for m in methods]
        estimators: dict[str, Estimator] = {}
        for label, method in [*named, (BASELINE, BASELINE)]:
            estimator = make_estimator(method)
            if self.preset and isinstance(estimator, EdgeBased) and "max_side" not in label.replace("-", "_"):
                estimator = replace(estimator, max_side=PAPER_SIDE)
            if estimators.get(label) != estimator:
                estimators[unused_name(str(label), estimators)] = estimator
        return estimators


def _label(method: str | Method) -> str:
    if isinstance(method, str):
        name, colon, listed = method.partition(":")
        return (canonical_name(name) if canonical_name(name) in METHODS else name) + colon + listed
    return str(getattr(method, "__name__", None) or type(getattr(method, "func", method)).__name__)


def checked_stable(stable: Stable) -> Stable:
    if isinstance(stable, str) and stable.lower() in ("all", "median"):
        return stable.lower()
    try:
        mic, std = map(float, stable.split(",") if isinstance(stable, str) else stable)
    except (TypeError, ValueError):
        mic = std = math.nan
    if not (mic >= 0 and std >= 0):
        raise UsageError(f"stable is all, median, or the largest MIC and STD, as 1.5,0.8; got {stable!r}")
    return mic, std
