"""The network behind `auto`, for photos and sensor data: what the light is, and whether to believe it."""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from steadywhite.color import virtual_camera
from steadywhite.estimators.learned.auto_input import RENDERED
from steadywhite.training.auto.colors import FINDINGS, ColorBranch
from steadywhite.training.layers import layer
from steadywhite.training.mobilenet import CHANNELS, MobileNet
from steadywhite.training.tensors import chroma_distance, mixed, to_chroma

WIDTH = 128
OUTPUTS = ("light", "error", "cast", "evidence")
_REVIEW = 24
# From the error that the network expects on pictures that it knows, for each kind of picture.
_ERROR_SCALES, _DISAGREEMENT = (1.75, 0.95, 0.95), 0.25
# Before the virtual camera's curve: values that are shown as white, as a full channel, and as an empty one.
_WHITE, _FULL, _EMPTY = 0.86, 0.93, 0.004


class Reading(NamedTuple):
    """Lights are log(R/G) and log(B/G), and errors the log of the degrees to expect.

    `seen` uses no knowledge of which lights are common, and `light` does; for a rendered picture it is the
    light given that there is a cast. `branches` holds the two estimates that `seen` blends.
    """

    light: Tensor
    log_error: Tensor
    cast: Tensor
    seen: Tensor
    seen_log_error: Tensor
    branches: tuple[Tensor, Tensor]
    votes: Tensor
    evidence: Tensor
    importance: Tensor


def _across(choose: Callable[[Tensor, Tensor], Tensor], planes: Tensor) -> Tensor:
    """The least or greatest of three channels. In a model file this is faster than a reduction."""
    return choose(choose(planes[:, :1], planes[:, 1:2]), planes[:, 2:])


class _Review(nn.Module):
    """A second look at a rendered picture's own values, clipping above all, given a first estimate."""

    def __init__(self) -> None:
        super().__init__()
        self.meaning, self.looks = nn.Conv2d(WIDTH, _REVIEW, 1), nn.Conv2d(15, _REVIEW, 1)
        self.mix = nn.Sequential(nn.SiLU(), nn.Conv2d(_REVIEW, _REVIEW, 1), nn.SiLU())

    def forward(self, pixels: Tensor, shown: Tensor, weights: Tensor, seen: Tensor, cells: Tensor) -> Tensor:
        pixels, shown, weights = (functional.avg_pool2d(planes, 4) for planes in (pixels, shown, weights))
        chroma = to_chroma(pixels + 0.004)
        rest = chroma - seen[..., None, None]
        looks = [
            (3 * chroma).tanh(),
            (3 * rest).tanh(),
            *(2 * (-color.square().sum(1, True) / 0.006).exp() for color in (chroma, rest)),
            3 * (shown.clamp(min=0) + 1e-4).sqrt() - 1.5,
            ((shown - _FULL) * 30 + 1).clamp(0, 2),
            ((_EMPTY - shown) * 250 + 1).clamp(0, 2),
        ]
        meaning = functional.interpolate(self.meaning(cells), scale_factor=4)
        found = self.mix(self.looks(torch.cat(looks, 1)) + meaning) * weights
        mean: Tensor = found.sum((2, 3)) / (weights.sum((2, 3)) + 1e-3)
        return torch.cat([(8 * mean).tanh(), found.amax((2, 3)) / 2], 1)


class AutoNetwork(nn.Module):
    """The cells of a MobileNetV3 vote on the light, and also weigh the pixels of learned histograms.

    `pixels` is N x 3 x S x S, with S a multiple of 32: linear values of a sensor or of the virtual camera,
    black where masked. `weights` is N x 1 x S x S, from 0 to 1. `kind` is N x 3, with a 1 for each picture
    at RENDERED, CALIBRATED or UNKNOWN.
    """

    matrix: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.backbone, self.narrow = MobileNet(), nn.Conv2d(CHANNELS[2], WIDTH, 1)
        self.cells = layer(CHANNELS[0] + CHANNELS[1] + WIDTH, WIDTH, 1, smooth=True)
        self.context = nn.Linear(WIDTH, WIDTH)
        self.votes = nn.Sequential(layer(WIDTH, WIDTH, 1, smooth=True), nn.Conv2d(WIDTH, 3, 1))
        self.colors, self.review = ColorBranch(WIDTH), _Review()
        self.judge = nn.Sequential(
            nn.Linear(WIDTH + FINDINGS + 3, 64), nn.SiLU(), nn.Dropout(0.1), nn.Linear(64, 10)
        )
        self.prior = nn.Sequential(
            nn.Linear(16 + FINDINGS + 4 + 2 * _REVIEW, 128),
            nn.SiLU(),
            nn.Linear(128, 128),
            nn.SiLU(),
            nn.Linear(128, 4),
        )
        self.trust = nn.Parameter(torch.zeros(1))
        self.register_buffer("matrix", torch.tensor(virtual_camera.SENSOR_TO_SRGB).float())

    def forward(self, pixels: Tensor, weights: Tensor, kind: Tensor, second: Tensor) -> tuple[Tensor, ...]:
        """What a model file gives: see OUTPUTS. `second` is N x 2, the light that `histograms` finds."""
        found = self.read(pixels, weights, kind)
        light, error = self.with_second_opinion(found, kind, second)
        away = to_chroma(functional.avg_pool2d(pixels, 2) + 1e-4) - light[..., None, None]
        by_color = found.importance / (1 + away.square().sum(1, True) / 0.02).square()
        by_cell = functional.interpolate(found.evidence, scale_factor=8) * functional.avg_pool2d(weights, 2)
        by_color, by_cell = (part / (part.sum((2, 3), True) + 1e-20) for part in (by_color, by_cell))
        evidence = (by_color + by_cell) / 2
        return light, error, found.cast, evidence[:, 0]

    def with_second_opinion(self, found: Reading, kind: Tensor, second: Tensor) -> tuple[Tensor, Tensor]:
        """The light, and the error to expect on a new picture, in degrees of the picture's own linear RGB."""
        of_camera = 1 - kind[:, RENDERED]
        light = found.light + (second - found.light) * (of_camera * self.trust.sigmoid())[:, None]
        doubt = _DISAGREEMENT * of_camera * chroma_distance(found.light, second)
        return light, found.log_error.exp() * (kind @ kind.new_tensor(_ERROR_SCALES)) + doubt

    def read(self, pixels: Tensor, weights: Tensor, kind: Tensor) -> Reading:
        rendered, shown = kind[:, RENDERED, None], mixed(self.matrix, pixels)
        white = ((_across(torch.minimum, shown) - _WHITE) * 25 + 0.5).clamp(0, 1) * rendered[..., None, None]
        usable = weights * (1 - white) * (_across(torch.maximum, pixels) > 1e-5)
        cubes = (pixels * pixels * pixels * usable).sum((2, 3), True) / (usable.sum((2, 3), True) + 1e-3)
        rough = (cubes + 1e-12) ** (1 / 3)
        rough = rough + 0.01 * rough.mean(1, True)
        even, centre = pixels / rough, to_chroma(rough.flatten(1))

        cells = self._cells(even, white)
        summary = cells.mean((2, 3))
        votes, scores = self.votes(cells + self.context(summary)[..., None, None]).split([2, 1], 1)
        evidence = (scores + (functional.avg_pool2d(usable, 16) + 1e-6).log()).flatten(1).softmax(1)
        evidence, votes = evidence.view_as(scores), 0.2 * votes
        voted, ballot = (votes * evidence).sum((2, 3)), self.colors(even, usable, cells, summary)

        split = ballot.offset - voted
        judged = self.judge(torch.cat([summary, 4 * voted, ballot.findings, 4 * split.abs().sum(1, True)], 1))
        seen = centre + voted + split * (0.2 + 0.6 * judged[:, 1:2].sigmoid())
        # What follows must not bend `seen`, which serves every kind of picture.
        first = seen.detach()
        grounds = [
            4 * first,
            4 * (first - centre),
            judged[:, :1].detach(),
            judged[:, 2:],
            kind,
            8 * split.detach(),
        ]
        of_rendered = [
            self.colors.support(ballot, -centre),
            self.review(pixels, shown, weights, first, cells),
        ]
        after = self.prior(torch.cat([*grounds, torch.cat(of_rendered, 1) * rendered], 1))
        return Reading(
            light=first + 0.1 * after[:, :2],
            log_error=after[:, 2] + 1,
            cast=after[:, 3],
            seen=seen,
            seen_log_error=judged[:, 0] + 1,
            branches=(centre + voted, centre + ballot.offset),
            votes=centre[..., None, None] + votes,
            evidence=evidence,
            importance=ballot.importance,
        )

    def _cells(self, even: Tensor, white: Tensor) -> Tensor:
        """The backbone is shown something like the photos that it first learned from."""
        view = mixed(0.585 * self.matrix, even).clamp(min=0)
        view = (view / (1 + 0.46 * _across(torch.maximum, view))).clamp(max=1)
        # Nearly the sRGB curve, at a fraction of its cost.
        view = (1.2 * (view + 0.001).sqrt() - 0.17 * view - 0.035).maximum(white)
        fine, middle, coarse = self.backbone(
            ((view - 0.45) / 0.225).contiguous(memory_format=torch.channels_last)
        )
        coarse = functional.interpolate(self.narrow(coarse), scale_factor=2)
        cells: Tensor = self.cells(torch.cat([functional.avg_pool2d(fine, 2), middle, coarse], 1))
        return cells
