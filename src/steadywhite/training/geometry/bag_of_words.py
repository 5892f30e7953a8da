"""`steadywhite train stage-sift`: the paper's classifier.

RGB-SIFT descriptors, a codebook, and one-against-all SVMs on a precomputed chi-square kernel.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from sklearn.cluster import KMeans
from sklearn.svm import SVC
from torch import Tensor, nn

from steadywhite.arrays import Array, Floats, Mask
from steadywhite.errors import UsageError
from steadywhite.evaluation.geometry.precision import mean_precisions, precisions
from steadywhite.geometry.classifier import OUTPUTS, SIFT
from steadywhite.geometry.sift import LENGTH, rgb_sift
from steadywhite.geometry.templates import CLASSES, MOST_POINTS, TEMPLATES, mirrored_stage
from steadywhite.geometry.view import SIDE
from steadywhite.training.examples import Sources
from steadywhite.training.geometry.closed_form import finished, refuse_start
from steadywhite.training.geometry.photos import LabelledPhotos, labelled_photos, points_by_stage, views_of
from steadywhite.training.objective import Objective, Recipe

_DESCRIPTORS_A_WORD = 40
_MOST_IMAGES = 10_000
_COSTS, _INNER_FOLDS = (1.0, 10.0), 3
_NEVER = -10.0
_BLOCK = 64


class Histograms(nn.Module):
    """From descriptors to the shares of each word: in the whole picture, its quarters, and three bands."""

    codebook: Tensor
    cells: Tensor

    def __init__(self, codebook: Tensor, grid: int) -> None:
        super().__init__()
        y, x = ((torch.arange(grid * grid) // step % grid + 0.5) / grid for step in (grid, 1))
        numbers = (0 * y.long(), 2 * (2 * y).long() + (2 * x).long(), (3 * y).long())
        cells = torch.cat([nn.functional.one_hot(level).T for level in numbers]).float()
        self.register_buffer("cells", cells / cells.sum())
        # As it will be stored, so that training and use assign the same words.
        self.register_buffer("codebook", codebook.half().float())

    def forward(self, descriptors: Tensor) -> Tensor:
        nearness = descriptors.flatten(1, 2) @ self.codebook.T - self.codebook.square().sum(1) / 2
        words = nearness.argmax(2, keepdim=True) == torch.arange(len(self.codebook))
        return (self.cells @ words.float()).flatten(1)


def chi_square(first: Tensor, second: Tensor) -> Tensor:
    """Half the sum of (a - b)^2 / (a + b) for each pair of rows, given that every row sums to 1."""
    first, second = (1 / (rows + 1e-20) for rows in (first, second))
    return 1 - 2 * (first[:, None] + second).reciprocal().sum(2)


class Machines(nn.Module):
    """The model. It fits no points, so it gives each stage's typical ones."""

    support: Tensor
    weights: Tensor
    bias: Tensor
    points: Tensor

    def __init__(self, histograms: Histograms, support: Tensor, weights: Floats, bias: Floats, width: float):
        super().__init__()
        self.histograms, self.width = histograms, width
        points = [[*stage.typical, 0, 0, 0][:MOST_POINTS] for stage in TEMPLATES.values()]
        for name, values in (("support", support), ("weights", weights), ("bias", bias), ("points", points)):
            self.register_buffer(name, torch.as_tensor(values).float())

    def forward(self, descriptors: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        kernel = (chi_square(self.histograms(descriptors), self.support) / -self.width).exp()
        scores = (kernel @ self.weights + self.bias).sigmoid()
        return scores, self.points + 0 * scores[..., None], 0 * scores[:, 0]


class Bags:
    """Each photo's histogram, then those of the oblique ones mirrored. `photos` is where each came from."""

    def __init__(self, labelled: LabelledPhotos, words: int, progress: Callable[[int, int], object]) -> None:
        if len(labelled.samples) > _MOST_IMAGES:
            raise UsageError(f"RGB-SIFT compares every pair of images, so it takes at most {_MOST_IMAGES:,}")
        self.example = torch.from_numpy(rgb_sift(np.zeros((SIDE, SIDE, 3), np.uint8)))[None]
        self.histograms = Histograms(_codebook(labelled, words), self.example.shape[1])
        rows = []
        for place, view in views_of(labelled.samples, progress):
            if (stage := labelled.labels[place].stage) is not None:
                for flipped, name in enumerate(dict.fromkeys([stage, mirrored_stage(stage)])):
                    descriptors = torch.from_numpy(rgb_sift(view[:, ::-1] if flipped else view))
                    rows.append((self.histograms(descriptors[None])[0], place, name, not flipped))
        if len({row[2] for row in rows}) < 2:
            raise UsageError("the labels must name at least two stages")
        self.bags = torch.stack([row[0] for row in rows])
        self.photos, self.stages, self.originals = (np.array([row[i] for row in rows]) for i in (1, 2, 3))
        self.distances = self._distances()

    def fit(self, taught: Mask) -> tuple[Floats, Floats, float]:
        """The weight of each bag for each class, the biases, and the kernel's width. C is cross-validated."""
        rows = np.flatnonzero(taught)
        width = max(float(self.distances[np.ix_(rows, rows)].mean()), 1e-6)
        kernel, folds = np.exp(-self.distances / width, dtype=np.float64), self.photos[rows] % _INNER_FOLDS

        def merit(cost: float) -> float:
            scores = np.zeros((len(rows), len(CLASSES)))
            for fold in range(_INNER_FOLDS):
                weights, bias = _machines(kernel, self.stages, rows[folds != fold], cost)
                scores[folds == fold] = kernel[rows[folds == fold]] @ weights + bias
            return sum(precisions(scores, self.stages[rows].tolist()).values())

        return *_machines(kernel, self.stages, rows, max(_COSTS, key=merit)), width

    def scores(self, tested: Mask, weights: Floats, bias: Floats, width: float) -> Floats:
        return np.asarray(np.exp(-self.distances[tested] / width) @ weights + bias)

    def _distances(self) -> Floats:
        count = len(self.bags)
        distances = torch.zeros(count, count)
        for top in range(0, count, 4):
            # Small blocks stay in the cache, and the matrix is symmetric.
            for left in range(top, count, _BLOCK):
                block = chi_square(self.bags[top : top + 4], self.bags[left : left + _BLOCK])
                distances[top : top + 4, left : left + _BLOCK] = block
        upper = distances.triu(1)
        return (upper + upper.T).numpy()


@dataclass(frozen=True, kw_only=True)
class SiftRecipe(Recipe):
    """`words` is the size of the codebook."""

    words: int = 500

    def __post_init__(self) -> None:
        if not 2 <= self.words <= 4000:
            raise UsageError(f"words is from 2 to 4000; got {self.words}")

    def prepare(self, sources: Sources, *, fine_tuning: bool) -> Objective:
        refuse_start(fine_tuning)
        labelled, validates = labelled_photos(sources)
        bags = Bags(labelled, self.words, sources.on_read)
        held = np.array(validates)[bags.photos]
        weights, bias, width = bags.fit(~held)
        tested, used = held & bags.originals, np.flatnonzero(weights.any(axis=1))
        figures = precisions(bags.scores(tested, weights, bias, width), bags.stages[tested].tolist())
        network = Machines(bags.histograms, bags.bags[used], weights[used], bias, width)
        taught = [label for label, left_out in zip(labelled.labels, validates, strict=True) if not left_out]
        settings = {"points": points_by_stage(taught)}
        return finished(
            SIFT, network, {"descriptors": bags.example}, OUTPUTS, settings, mean_precisions(figures)
        )


def _codebook(labelled: LabelledPhotos, words: int) -> Tensor:
    random, each = np.random.default_rng(0), -(-words * _DESCRIPTORS_A_WORD // len(labelled.unlabelled))
    descriptors = np.concatenate(
        [
            random.permutation(rgb_sift(view).reshape(-1, LENGTH))[:each]
            for _, view in views_of(labelled.unlabelled)
        ]
    )
    distinct = np.unique(descriptors, axis=0)
    clusters = KMeans(min(words, len(distinct)), init="random", n_init=1, max_iter=10, random_state=0)
    return torch.from_numpy(clusters.fit(distinct).cluster_centers_)


def _machines(
    kernel: Floats, stages: Sequence[str] | Array, rows: Array, cost: float
) -> tuple[Floats, Floats]:
    weights, bias = np.zeros((len(kernel), len(CLASSES))), np.full(len(CLASSES), _NEVER)
    among, truth = kernel[np.ix_(rows, rows)], np.asarray(stages)[rows]
    for place, name in enumerate(CLASSES):
        if 0 < np.sum(truth == name) < len(rows):
            machine = SVC(C=cost, kernel="precomputed", class_weight="balanced").fit(among, truth == name)
            weights[rows[machine.support_], place], bias[place] = machine.dual_coef_[0], machine.intercept_[0]
    return weights, bias
