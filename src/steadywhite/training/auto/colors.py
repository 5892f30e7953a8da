"""The branch of `auto` that reads a picture as a set of colours, each counted by what it is thought to be."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from steadywhite.training.layers import counted_smoothly, layer

FINDINGS = 32
_BINS, _STEP = 32, 0.04
_OF_PIXELS, _OF_EDGES = 10, 2


class Ballot(NamedTuple):
    """`offset` is the light, from the middle of the chart. `findings` describes the chart there.

    `importance` is how much each 2 x 2 pixels counted.
    """

    offset: Tensor
    findings: Tensor
    chart: Tensor
    chances: Tensor
    importance: Tensor


def _chroma(logs: Tensor) -> Tensor:
    return logs[:, ::2] - logs[:, 1:2]


def _count(logs: Tensor, amounts: Tensor) -> Tensor:
    red, blue = _chroma(logs).flatten(2).unbind(1)
    rows, columns = (
        (place / _STEP + (_BINS - 1) / 2).clamp(0, _BINS - 1.001)
        for place in ((red + blue) / 1.2, (red - blue) / 2)
    )
    return counted_smoothly(rows, columns, amounts, (_BINS, _BINS))


class ColorBranch(nn.Module):
    """Scores each light on a chart of tint and warmth, from histograms of the colours around it."""

    chromas: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.meaning, self.local = nn.Conv2d(width, 16, 1), layer(7, 16, 1, smooth=True)
        self.weigh = nn.Sequential(nn.ReLU(), nn.Conv2d(16, _OF_PIXELS + _OF_EDGES, 1))
        self.near = nn.Sequential(
            layer(14, FINDINGS, 4, 2, smooth=True), layer(FINDINGS, FINDINGS, smooth=True)
        )
        self.far = nn.Sequential(layer(FINDINGS, 48, 3, 2, smooth=True), layer(48, 48, smooth=True))
        self.context, self.back = nn.Linear(48 + width, 96), layer(48, FINDINGS, smooth=True)
        self.ballot = nn.Sequential(layer(FINDINGS, FINDINGS, smooth=True), nn.Conv2d(FINDINGS, 3, 1))
        axis = _STEP * (torch.arange(_BINS) - (_BINS - 1) / 2)
        tint, warmth = torch.meshgrid(0.6 * axis, axis, indexing="ij")
        self.register_buffer("chromas", torch.stack([tint + warmth, tint - warmth])[None])

    def forward(self, even: Tensor, weights: Tensor, cells: Tensor, summary: Tensor) -> Ballot:
        """`even` is the picture divided by a rough estimate of its light."""
        counts, importance = self._histograms(even, weights, cells)
        places = 2 * self.chromas.expand(even.shape[0], -1, -1, -1).permute(0, 2, 3, 1)
        near = self.near(torch.cat([(counts + 1).log() / 2, places], 3).permute(0, 3, 1, 2))
        far = self.far(near)
        gain, shift = self.context(torch.cat([far.mean((2, 3)), summary], 1))[..., None, None].split(48, 1)
        near = near + functional.interpolate(self.back(far * (1 + gain) + shift), scale_factor=2)
        ballots = self.ballot(near)
        chances = ballots[:, :1].flatten(1).softmax(1).view_as(ballots[:, :1])
        offset = (chances * (functional.avg_pool2d(self.chromas, 2) + 0.05 * ballots[:, 1:])).sum((2, 3))
        return Ballot(offset, (near * chances).sum((2, 3)), near, chances, importance)

    def support(self, ballot: Ballot, offset: Tensor) -> Tensor:
        """What speaks for one light: the chart there, and the log of its chance, narrowly and widely."""
        away = (functional.avg_pool2d(self.chromas, 2) - offset[..., None, None]).square().sum(1, True)
        narrow, wide = (-away / 0.005).exp(), (-away / 0.03).exp()
        chances = (ballot.chances * torch.cat([narrow, wide], 1)).sum((2, 3))
        return torch.cat([(ballot.chart * narrow).sum((2, 3)) / 2, (chances + 1e-4).log() / 3 + 1], 1)

    def _histograms(self, even: Tensor, weights: Tensor, cells: Tensor) -> tuple[Tensor, Tensor]:
        even, weights = functional.avg_pool2d(even, 2) + 0.01, functional.avg_pool2d(weights, 2)
        around = functional.avg_pool2d(even, 3, 1, 1, count_include_pad=False)
        logs, edge = even.log(), (even / around).log()
        step = _chroma(edge)
        looks = [
            logs[:, 1:2],
            (step.abs().sum(1, True) + 0.003).log(),
            (4 * edge[:, 1:2]).tanh(),
            (10 * step).tanh(),
            (1.5 * _chroma(logs)).tanh(),
        ]
        meaning = functional.interpolate(self.meaning(cells), scale_factor=8, mode="bilinear")
        hidden = self.local(torch.cat(looks, 1).contiguous(memory_format=torch.channels_last)) + meaning
        amounts = (self.weigh(hidden).clamp(max=4).exp() * weights).permute(0, 2, 3, 1).flatten(1, 2)
        of_pixels, of_edges = amounts.split([_OF_PIXELS, _OF_EDGES], 2)
        counts = [_count(logs, of_pixels), _count(((even - around).abs() + 0.001).log(), of_edges)]
        return torch.cat(counts, 3), of_pixels.sum(2).view_as(weights)
