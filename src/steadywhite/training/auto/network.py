"""The network behind `auto`. It reads a picture mostly as a set of colours, and little as shapes.

Each cell of 4 x 4 pixels votes on the light, after hearing what the whole picture holds. Wider filters fit
the training scenes better, and new scenes no better.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from steadywhite.training.tensors import from_chroma, to_chroma

CELL = 4
_FEATURES = 8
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


class Refiner(nn.Module):
    """Takes a guess at the light, looks at the picture balanced by it, and improves the guess."""

    def __init__(self, width: int, reach: int, rendered: bool, cell: int) -> None:
        super().__init__()
        self.rendered = rendered
        self.stem = nn.Sequential(
            _layer(_FEATURES, width // 2, 2, 2),
            _layer(width // 2, width),
            nn.AvgPool2d(2) if cell == 4 else nn.Identity(),
        )
        self.blocks = nn.ModuleList([_layer(width, width), _layer(width, width, reach)])
        self.contexts = nn.ModuleList(
            nn.Sequential(nn.Linear(width + 2, width), nn.SiLU(), nn.Linear(width, 2 * width))
            for _ in self.blocks
        )
        self.ballot = nn.Conv2d(width, 3, 1)
        self.judge = nn.Sequential(
            nn.Linear(width + 4, 2 * width), nn.SiLU(), nn.Linear(2 * width, width), nn.SiLU()
        )
        self.verdict = nn.Linear(width, 4)
        self.ballot.weight.data *= 0.1
        self.verdict.weight.data *= 0.1

    def forward(self, planes: Tensor, shares: Tensor, level: Tensor, guess: Tensor) -> Vote:
        told = 2 * guess if self.rendered else 3 * (guess - _CAMERA_CHROMA)
        cells = self.stem(self._features(planes, level * from_chroma(guess)))
        for context, block in zip(self.contexts, self.blocks, strict=True):
            heard = context(torch.cat([_pooled(cells, shares), told], 1))[..., None, None]
            width = block[0].in_channels  # type: ignore[index]
            cells = cells + block(torch.addcmul(heard[:, :width], cells, 1 + heard[:, width:]))
        ballots = self.ballot(cells)
        evidence = (ballots[:, 2:] + shares.log()).flatten(1).softmax(1).view_as(shares)
        offset = (ballots[:, :2] * evidence).sum((2, 3))
        verdict = self.verdict(self.judge(torch.cat([_pooled(cells, evidence), told, offset], 1)))
        chroma = guess + 0.3 * offset + 0.2 * verdict[:, :2]
        return Vote(chroma, verdict[:, 2] + 1, verdict[:, 3], evidence[:, 0])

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


class Committee(nn.Module):
    """Independent members, each a chain of refiners that starts from the mean colour.

    From planes (N x 4 x H x W) and weights (N x 1 x H x W) to the light, its expected error in degrees, the
    log odds of a cast, and the evidence of each cell.
    """

    def __init__(
        self, *, members: int, stages: int, width: int, reach: int, rendered: bool, cell: int
    ) -> None:
        super().__init__()
        self.cell = cell
        self.members = nn.ModuleList(
            nn.ModuleList(Refiner(width, reach, rendered, cell) for _ in range(stages))
            for _ in range(members)
        )

    def votes(self, planes: Tensor, weights: Tensor) -> list[list[Vote]]:
        """For each member, the vote of each of its stages."""
        total = weights.sum((2, 3)) + _TINY
        mean = (planes[:, :3] * weights).sum((2, 3)) / total
        level = mean.mean(1, keepdim=True) + _TINY**2
        shares = functional.avg_pool2d(weights, self.cell) + _TINY**2
        shares = shares / shares.sum((2, 3), keepdim=True)
        start = to_chroma(mean + 0.01 * level)
        votes: list[list[Vote]] = []
        for member in self.members:
            votes.append([])
            guess = start
            for refiner in member.children():
                votes[-1].append(refiner(planes, shares, level / from_chroma(guess).mean(1, True), guess))
                guess = votes[-1][-1].chroma.detach()
        return votes

    def forward(self, planes: Tensor, weights: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        last = [member[-1] for member in self.votes(planes, weights)]
        chroma, log_error, cast, evidence = (torch.stack(part).mean(0) for part in zip(*last, strict=True))
        return from_chroma(chroma), log_error.exp(), cast, evidence
