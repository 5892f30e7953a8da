"""The network behind `auto`. It reads a picture mostly as a set of colours, and little as shapes.

Each small cell votes on the light, after hearing what the whole picture holds. Wider filters fit
the training scenes better, and new scenes no better.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from steadywhite.training.tensors import from_chroma, to_chroma

_MARGIN = 2
_FEATURES, _EXTREMES = 8, 15
_TINY = 1e-6
# Colours this far below the mean are mostly noise.
_DARK = 0.03
# Cameras see daylight at about this log(R/G) and log(B/G).
_CAMERA_CHROMA = -0.55


class Vote(NamedTuple):
    """`log_error` is the log of the expected error in degrees; `cast` the log odds that there is a cast."""

    chroma: Tensor
    log_error: Tensor
    cast: Tensor
    evidence: Tensor


def _layer(inputs: int, outputs: int, size: int = 1, stride: int = 1) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, size, stride, (size - 1) // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


def _pooled(cells: Tensor, shares: Tensor) -> Tensor:
    # As a product of matrices the gradient stays channels-last, which saves a fifth of the training time.
    return (shares.flatten(2) @ cells.permute(0, 2, 3, 1).flatten(1, 2))[:, 0]


class Member(nn.Module):
    """Looks at the picture balanced by its mean colour, and corrects that guess."""

    def __init__(self, width: int, told: int, cell: int, reaches: tuple[int, ...]) -> None:
        super().__init__()
        self.width = width
        self.stem = nn.Sequential(_layer(_FEATURES, width // 2, 2, 2), _layer(width // 2, width))
        if cell > 2:
            self.stem.append(nn.AvgPool2d(cell // 2))
        self.blocks = nn.ModuleList(_layer(width, width, reach) for reach in reaches)
        self.contexts = nn.ModuleList(
            nn.Sequential(nn.Linear(width + told, width), nn.SiLU(), nn.Linear(width, 2 * width))
            for _ in self.blocks
        )
        self.ballot = nn.Conv2d(width, 3, 1)
        self.judge = nn.Sequential(
            nn.Linear(width + told + 2, 2 * width), nn.SiLU(), nn.Linear(2 * width, width), nn.SiLU()
        )
        self.verdict = nn.Linear(width, 4)
        self.ballot.weight.data *= 0.1
        self.verdict.weight.data *= 0.1

    def forward(self, features: Tensor, shares: Tensor, guess: Tensor, told: Tensor) -> Vote:
        cells = self.stem(features)
        for context, block in zip(self.contexts, self.blocks, strict=True):
            heard = context(torch.cat([_pooled(cells, shares), told], 1))[..., None, None]
            cells = cells + block(torch.addcmul(heard[:, : self.width], cells, 1 + heard[:, self.width :]))
        ballots = self.ballot(cells)
        evidence = (ballots[:, 2:] + shares.log()).flatten(1).softmax(1).view_as(shares)
        offset = (ballots[:, :2] * evidence).sum((2, 3))
        verdict = self.verdict(self.judge(torch.cat([_pooled(cells, evidence), told, offset], 1)))
        chroma = guess + 0.3 * offset + 0.2 * verdict[:, :2]
        return Vote(chroma, verdict[:, 2] + 1, verdict[:, 3], evidence[:, 0])


class Committee(nn.Module):
    """Independent members, whose votes are averaged.

    From planes (N x 4 x H x W) and weights (N x 1 x H x W) to the light, its expected error in degrees, the
    log odds of a cast, and the evidence of each cell.
    """

    def __init__(self, *, members: int, width: int, rendered: bool) -> None:
        super().__init__()
        self.rendered, self.cell = rendered, 4 if rendered else 2
        told, reaches = (2 + _EXTREMES, (1, 3)) if rendered else (2, (1, 1, 1))
        self.members = nn.ModuleList(Member(width, told, self.cell, reaches) for _ in range(members))

    def votes(self, planes: Tensor, weights: Tensor) -> list[Vote]:
        features, guess, told = self._read(planes, weights)
        shares = self._shares(weights)
        return [member(features, shares, guess, told) for member in self.members]

    def forward(self, planes: Tensor, weights: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        features, guess, told = self._read(planes, weights)
        votes = []
        for number, member in enumerate(self.members):
            # Each member's cells lie a pixel apart from the others', so a pan does not make the mean waver.
            top, left = number % 2, (number + 1) // 2 % 2
            view = (..., slice(top, top - _MARGIN), slice(left, left - _MARGIN))
            votes.append(member(features[view], self._shares(weights[view]), guess, told))
        chroma, log_error, cast, evidence = (torch.stack(part).mean(0) for part in zip(*votes, strict=True))
        return from_chroma(chroma), log_error.exp(), cast, evidence

    def _shares(self, weights: Tensor) -> Tensor:
        shares = functional.avg_pool2d(weights, self.cell) + _TINY**2
        return shares / shares.sum((2, 3), keepdim=True)

    def _read(self, planes: Tensor, weights: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Each pixel's features, the mean colour, and that colour scaled as an input."""
        mean = (planes[:, :3] * weights).sum((2, 3)) / (weights.sum((2, 3)) + _TINY)
        mean = mean + 0.01 * mean.mean(1, keepdim=True) + _TINY**2
        guess = to_chroma(mean)
        if self.rendered:
            told = torch.cat([2 * guess, _extremes(planes[:, :3], weights)], 1)
        else:
            told = 3 * (guess - _CAMERA_CHROMA)
        return self._features(planes, mean), guess, told

    def _features(self, planes: Tensor, grey: Tensor) -> Tensor:
        pixels, valid = planes[:, :3], planes[:, 3:]
        balanced = pixels / grey[..., None, None]
        logs = (balanced + _DARK).log()
        relative = [3 * (logs[:, ::2] - logs[:, 1:2]), 0.7 * logs[:, 1:2]]
        if self.rendered:
            # How far a colour is from grey as the photo stands says whether it was balanced already.
            roots = (pixels + _TINY).sqrt()
            rest = [8 * (roots[:, ::2] - roots[:, 1:2]), 3 * roots - 1.5]
        else:
            rest = [(balanced + _TINY).sqrt() - 1, valid, torch.ones_like(valid)]
        return (torch.cat([*relative, *rest], 1) * valid).contiguous(memory_format=torch.channels_last)


def _extremes(pixels: Tensor, weights: Tensor) -> Tensor:
    """The colour and level of the shadows and of ever brighter highlights, and how much each channel clips.

    A finished photo usually runs from neutral black to neutral white, so its ends show a later cast.
    """
    shares = weights / (weights.sum((2, 3), keepdim=True) + _TINY)
    pixels = pixels * (weights > 0)
    peak = pixels.amax((2, 3), keepdim=True) + _TINY
    logs = [-((shares / (pixels + 0.003).square()).sum((2, 3)) + _TINY).log() / 2]
    power = pixels / peak
    for order in (4, 16, 64):
        power = power.clamp(min=1e-4).square().square()
        logs.append(((shares * power).sum((2, 3)) + _TINY).log() / order + peak.flatten(1).log())
    described = [part for log in logs for part in (4 * (log[:, ::2] - log[:, 1:2]), 0.5 * log[:, 1:2] + 0.5)]
    clipped = (shares * (20 * pixels - 19).clamp(min=0)).sum((2, 3))
    return torch.cat([*described, 0.5 * (clipped + 0.003).log() + 2], 1)
