"""A picture as histograms of its colours, in which each pixel counts by learned weights."""

from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from steadywhite.training.layers import counted, counted_smoothly
from steadywhite.training.tensors import to_chroma

TOLD = 3
_OF_PIXELS, _OF_EDGES = 10, 2
# The histograms, and the chroma of each bin.
CHANNELS = _OF_PIXELS + _OF_EDGES + 2
_FEATURES, _HIDDEN = 12, 16
_TINY = 1e-9
# Relative to the mean: colours this dark, and edges this faint, are mostly noise.
_DARK, _FAINT = 0.01, 0.001
# From shade to tungsten, log B falls by this much for each step up in log R.
_BLUE_FALL = 1.3
# Cameras see daylight at about this log(R/G) and log(B/G).
_CAMERA_CHROMA = -0.55
_COUNT_GAIN, _LOG_HEAVIEST = 10_000, 4


@dataclass(frozen=True)
class Chart:
    """The bins: rows of tint and columns of warmth, `step` apart in logarithms, around a centre."""

    rows: int
    columns: int
    step: float

    def places(self, logs: Tensor) -> tuple[Tensor, Tensor]:
        """The row and the column of each of N x 3 x H x W colours, within the chart."""
        red, green, blue = logs.unbind(1)
        warmth = (red - blue) / (1 + _BLUE_FALL)
        tint = green - red + warmth
        row, column = (
            (value / self.step + (size - 1) / 2).clamp(0, size - 1.001)
            for value, size in ((tint, self.rows), (warmth, self.columns))
        )
        return row, column

    def chromas(self) -> Tensor:
        """1 x 2 x rows x columns: the log(R/G) and log(B/G) of each bin."""
        axes = [self.step * (torch.arange(size) - (size - 1) / 2) for size in (self.rows, self.columns)]
        tint, warmth = torch.meshgrid(axes, indexing="ij")
        return torch.stack([warmth - tint, -_BLUE_FALL * warmth - tint])[None]


class Counts(NamedTuple):
    """`centre` is the chroma in the middle of the chart, and `told` the mean colour and level as an input.

    `rows`, `columns` and `importance` say where each pixel was counted, and how much.
    """

    histograms: Tensor
    centre: Tensor
    told: Tensor
    rows: Tensor
    columns: Tensor
    importance: Tensor


class Histograms(nn.Module):
    """A photo's chart lies around grey. Camera data has no known grey, so its chart lies around its mean."""

    chromas: Tensor

    def __init__(self, rendered: bool) -> None:
        super().__init__()
        self.rendered = rendered
        self.chart = Chart(24, 56, 0.04) if rendered else Chart(24, 40, 0.036)
        self.register_buffer("chromas", self.chart.chromas())
        self.weigh = nn.Sequential(
            nn.Linear(_FEATURES, _HIDDEN, bias=False),
            nn.BatchNorm1d(_HIDDEN),
            nn.ReLU(inplace=True),
            nn.Linear(_HIDDEN, _HIDDEN),
            nn.ReLU(inplace=True),
            nn.Linear(_HIDDEN, _OF_PIXELS + _OF_EDGES),
        )

    def forward(self, planes: Tensor, weights: Tensor) -> Counts:
        pixels, valid = planes[:, :3], planes[:, 3:]
        shares = weights / (weights.sum((2, 3), keepdim=True) + _TINY)
        mean = (pixels * shares).sum((2, 3), keepdim=True)
        level = mean.mean(1, keepdim=True) + _TINY
        mean = mean + 0.01 * level
        light = pixels / (level if self.rendered else mean) + _DARK
        logs, chroma = light.log(), to_chroma(mean)
        around, centre = _around(light, valid), 0 * chroma if self.rendered else chroma

        features = self._features(pixels, logs, around.log(), chroma - centre)
        amounts = (self.weigh(features).clamp(max=_LOG_HEAVIEST) - 1).exp()
        amounts = amounts.view(planes.shape[0], -1, _OF_PIXELS + _OF_EDGES)
        amounts = amounts * shares.flatten(1)[..., None]
        of_pixels, of_edges = amounts.split([_OF_PIXELS, _OF_EDGES], 2)
        rows, columns = self.chart.places(logs)
        edges = self.chart.places(((light - around).abs() + _FAINT).log())
        histograms = torch.cat([self._count(rows, columns, of_pixels), self._count(*edges, of_edges)], 3)

        histograms = (_COUNT_GAIN * histograms + 1).log().permute(0, 3, 1, 2) / 2
        usual = 0 if self.rendered else _CAMERA_CHROMA
        histograms = torch.cat([histograms, 2 * (self.chromas + centre - usual)], 1)
        told = torch.cat([2.5 * (chroma - usual), (level + 0.001).log() / 2 + 1], 1).flatten(1)
        return Counts(
            histograms.contiguous(memory_format=torch.channels_last),
            centre.flatten(1),
            told,
            rows,
            columns,
            of_pixels.sum(2).view_as(rows),
        )

    def _features(self, pixels: Tensor, logs: Tensor, around: Tensor, mean_chroma: Tensor) -> Tensor:
        """A row for each pixel: its level, clipping and colour, and its step from its neighbours."""
        red, green, blue = torch.split(logs, 1, 1)
        red_edge, green_edge, blue_edge = torch.split(logs - around, 1, 1)
        warm_edge, cool_edge = red_edge - green_edge, blue_edge - green_edge
        highest, lowest = pixels.amax(1, keepdim=True), pixels.amin(1, keepdim=True)
        whiteness = lowest / (lowest.amax((2, 3), keepdim=True) + 0.001)
        features = [
            0.7 * green,
            3 * highest - 1,
            3 * lowest.sqrt() - 1,
            (40 * highest - 38).clamp(min=0),
            (warm_edge.abs() + cool_edge.abs() + 0.003).log() / 2 + 1.5,
            (green_edge.abs() + 0.01).log() / 2 + 1.2,
            2 * (4 * green_edge).tanh(),
            2 * (10 * warm_edge).tanh(),
            2 * (10 * cool_edge).tanh(),
            2 * (1.5 * (red - green - mean_chroma[:, :1])).tanh(),
            2 * (1.5 * (blue - green - mean_chroma[:, 1:])).tanh(),
            4 * whiteness * whiteness * whiteness - 0.5,
        ]
        return torch.cat(features, 1).permute(0, 2, 3, 1).reshape(-1, _FEATURES)

    def _count(self, rows: Tensor, columns: Tensor, amounts: Tensor) -> Tensor:
        """N x rows x columns x channels. Camera data is shared between four bins, as its chart moves."""
        rows, columns, shape = rows.flatten(1), columns.flatten(1), (self.chart.rows, self.chart.columns)
        if self.rendered:
            return counted((rows + 0.5).long() * self.chart.columns + (columns + 0.5).long(), amounts, shape)
        return counted_smoothly(rows, columns, amounts, shape)


def _around(light: Tensor, valid: Tensor) -> Tensor:
    """The mean of the valid pixels in each 3 x 3."""
    planes = torch.cat([light * valid, valid], 1)
    sums = functional.conv2d(planes, planes.new_ones(4, 1, 3, 3), padding=1, groups=4) + _TINY
    return sums[:, :3] / sums[:, 3:]
