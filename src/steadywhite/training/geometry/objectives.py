"""Every view of the labelled photos as features, and how a head learns from some of them."""

from collections.abc import Callable, Iterator
from enum import IntEnum
from itertools import islice

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from steadywhite.arrays import Array
from steadywhite.color.curves import SRGB
from steadywhite.datasets.stage_labels import Label
from steadywhite.evaluation.geometry.precision import mean_precisions, precisions
from steadywhite.geometry.templates import CLASSES, MOST_POINTS, NO_STAGE, Layout
from steadywhite.training.geometry import views
from steadywhite.training.geometry.network import GRID, SURFACES, Head, StageNetwork, padded_points
from steadywhite.training.geometry.photos import LabelledPhotos, views_of

_UNKNOWN = -100
_BATCH, _READING_BATCH = 64, 4
# How often a single wall and a rendered scene are drawn, for each whole photo.
_WALL_SHARE, _RENDERED_SHARE = 0.15, 0.5
_DECODED = SRGB.decode(np.arange(256) / 255).astype(np.float32)


class Origin(IntEnum):
    PHOTO, MIRRORED, CROP, WALL, RENDERED = range(5)


class Lessons:
    """`photos` is the place of each view's photo, or -1. Whatever came from a photo is held out with it."""

    def __init__(
        self,
        labelled: LabelledPhotos,
        network: StageNetwork,
        rendered: int,
        progress: Callable[[int, int], object],
    ) -> None:
        device, parts, facts = network.typical.device, [], []
        stream = _all_views(labelled, rendered, progress)
        with torch.no_grad():
            while batch := list(islice(stream, _READING_BATCH)):
                pixels = torch.from_numpy(np.stack([view for view, *_ in batch])).to(device)
                parts.append([part.half() for part in network.features(pixels)])
                facts += [(photo, int(origin), *_targets(label)) for _, label, photo, origin in batch]
        self.features = [torch.cat(column) for column in zip(*parts, strict=True)]
        columns = (torch.tensor(column, device=device) for column in zip(*facts, strict=True))
        self.photos, self.origins, self.stages, self.points, self.placed, self.surfaces, self.indoor = columns
        self.typical = network.typical

    def chances(self, taught: Tensor) -> Tensor:
        """Of each view, given which photos teach. Rare stages are drawn more often than they occur."""
        allowed = (self.photos < 0) | taught[self.photos]
        whole, classes = allowed & (self.origins < Origin.WALL), self.stages.clamp(min=-1) + 1
        chances = (
            whole * torch.bincount(classes[whole], minlength=len(CLASSES) + 1).clamp(min=1)[classes].rsqrt()
        )
        chances /= chances.sum()
        for origin, share in ((Origin.WALL, _WALL_SHARE), (Origin.RENDERED, _RENDERED_SHARE)):
            chosen = allowed & (self.origins == origin)
            chances += chosen * (share / chosen.sum().clamp(min=1))
        return chances

    def loss(self, head: Head, chances: Tensor) -> Tensor:
        rows = torch.multinomial(chances, _BATCH, replacement=True)
        guess, stages, indoor = (
            head(*(part[rows] for part in self.features)),
            self.stages[rows],
            self.indoor[rows],
        )
        known = stages.clamp(min=0)
        points = self.typical[known] + guess.shifts[torch.arange(_BATCH), known]
        misplaced = functional.smooth_l1_loss(points, self.points[rows], reduction="none", beta=0.5)
        place = functional.binary_cross_entropy_with_logits(
            guess.indoor, indoor.clamp(min=0), reduction="none"
        )
        return (
            functional.cross_entropy(guess.logits, stages, reduction="sum", label_smoothing=0.05)
            + functional.cross_entropy(guess.surfaces, self.surfaces[rows], reduction="sum") / GRID**2
            + 0.3 * (misplaced * self.placed[rows]).sum()
            + (place * (indoor >= 0)).sum()
        ) / _BATCH

    def answers(self, network: StageNetwork, tested: Tensor) -> tuple[Tensor, tuple[Tensor, Tensor, Tensor]]:
        """The rows of these photos, and what the model file will say of them."""
        rows = ((self.origins == Origin.PHOTO) & tested[self.photos]).nonzero()[:, 0]
        guesses = (network.head(*(part[rows + origin] for part in self.features)) for origin in range(2))
        return rows, network.merged(*guesses)

    def figures(self, rows: Tensor, scores: Tensor, points: Tensor, indoor: Tensor) -> dict[str, float]:
        stages, places, placed = self.stages[rows], self.indoor[rows], self.placed[rows]
        names = [CLASSES[stage] for stage in stages[stages >= 0]]
        figures = mean_precisions(precisions(scores[stages >= 0].cpu().numpy(), names))
        if placed.any():
            misses = (points[torch.arange(len(rows)), stages.clamp(min=0)] - self.points[rows]).abs()
            figures["point error"] = float(misses[placed].mean())
        if (places >= 0).any():
            figures["place accuracy"] = float(((indoor > 0.5) == places)[places >= 0].float().mean())
        return figures


def _all_views(
    labelled: LabelledPhotos, rendered: int, progress: Callable[[int, int], object]
) -> Iterator[tuple[Array, Label, int, Origin]]:
    random = np.random.default_rng(torch.initial_seed())
    for place, view in views_of(labelled.samples, progress):
        label, light = labelled.labels[place], _DECODED[view]
        yield view, label, place, Origin.PHOTO
        yield view[:, ::-1], label.mirrored(), place, Origin.MIRRORED
        yield from ((*one, place, Origin.CROP) for one in views.variations(light, label, random))
        yield from ((*one, place, Origin.WALL) for one in views.single_walls(light, label, random))
    textures = [_DECODED[view] for _, view in views_of(labelled.unlabelled)] if rendered else []
    for done, one in enumerate(views.rendered(textures, rendered, random)):
        progress(done, rendered)
        yield *one, -1, Origin.RENDERED


def _targets(label: Label) -> tuple[int, list[float], list[bool], list[list[int]], float]:
    layout = label.layout or Layout(NO_STAGE)
    drawn = label.placed or (label.layout is not None and not layout.points)
    surfaces = np.array([SURFACES.index(name) if drawn else _UNKNOWN for name in layout.segments])
    return (
        _UNKNOWN if label.layout is None else CLASSES.index(layout.stage),
        padded_points(layout),
        [label.placed and point < len(layout.points) for point in range(MOST_POINTS)],
        surfaces[layout.segment_map(GRID, GRID)].tolist(),
        float(_UNKNOWN if label.indoor is None else label.indoor),
    )
