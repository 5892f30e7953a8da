"""SIIE: a learned histogram and a trunk give a matrix for the sensor; a second pair finds the light."""

import torch
from torch import Tensor, nn

from steadywhite.training.presets import levelled

_PUBLISHED_BINS, _SPACING = 61, 6.4 / 61
_PUBLISHED_SIDE = 150
_EPSILON = 2.0**-52
# Kernels stop falling here, as products of smaller values would be denormal numbers, which are slow.
_LEAST_EXPONENT = -35.0
_FARTHEST = 10.0


class Histogram(nn.Module):
    """Three soft histograms of log-chroma, one relative to each channel. Fewer `bins` lose the outer ones.

    Any number of pixels counts as the paper's 150 x 150.
    """

    def __init__(self, bins: int) -> None:
        super().__init__()
        self.bins = bins
        self.scale = nn.Parameter(torch.rand(3) / _PUBLISHED_SIDE)
        self.sigmas = nn.Parameter(0.2 * torch.rand(2, 3))

    def forward(self, pixels: Tensor, shares: Tensor) -> Tensor:
        """From N x 3 x P colours and N x 1 x P shares, which sum to 1."""
        logs = (pixels.abs() + _EPSILON).log()
        r, g, b = logs[:, :1], logs[:, 1:2], logs[:, 2:]
        mass = (pixels.square().sum(1, keepdim=True) + _EPSILON).sqrt() * shares
        u = self._near(logs - torch.cat([g, r, r], 1), self.sigmas[0], (mass + _EPSILON).log())
        v = self._near(logs - torch.cat([b, b, g], 1), self.sigmas[1], 0)
        return _PUBLISHED_SIDE * self.scale.view(3, 1, 1) * (u @ v.transpose(2, 3) + 1e-7).sqrt()

    def _near(self, chroma: Tensor, sigmas: Tensor, log_mass: Tensor | float) -> Tensor:
        """Each pixel's Gaussian in each bin. With the square multiplied out, it is a product of matrices."""
        centres = [_SPACING * (k - self.bins / 2) for k in range(self.bins)]
        chroma, sharpness = chroma.clamp(-_FARTHEST, _FARTHEST), 1 / (sigmas.square().view(3, 1) + 1e-6)
        terms = [log_mass - sharpness * chroma.square(), 2 * sharpness * chroma, -sharpness.expand_as(chroma)]
        powers = chroma.new_tensor([[1, centre, centre**2] for centre in centres])
        exponents = powers.expand(chroma.shape[0], 3, -1, -1) @ torch.stack(terms, 2)
        if exponents.requires_grad and self.training:
            # The gradient down there is nil anyway, and tracking the clamp would double the work.
            exponents.detach().clamp_(min=_LEAST_EXPONENT)
            return exponents.exp()
        return exponents.clamp(min=_LEAST_EXPONENT).exp()


class Reader(nn.Module):
    """From colours to a few numbers."""

    def __init__(self, bins: int, width: int, outputs: int) -> None:
        super().__init__()
        self.histogram = Histogram(bins)
        self.trunk = nn.Sequential(
            nn.Conv2d(3, width, 5, 2),
            nn.ReLU(inplace=True),
            nn.Conv2d(width, 2 * width, 3, 2),
            nn.ReLU(inplace=True),
            nn.Conv2d(2 * width, 4 * width, 2),
            nn.ReLU(inplace=True),
        )
        cells = ((bins - 5) // 2 - 2) // 2
        self.output = nn.Linear(4 * width * cells**2, outputs)
        for layer in self.modules():
            if isinstance(layer, nn.Conv2d | nn.Linear):
                spread = (2 / (layer.weight[0].numel() + len(layer.weight))) ** 0.5
                for values in layer.parameters():
                    nn.init.normal_(values, std=spread)

    def forward(self, pixels: Tensor, shares: Tensor) -> Tensor:
        histograms = self.histogram(pixels, shares).contiguous(memory_format=torch.channels_last)
        numbers: Tensor = self.output(self.trunk(histograms).flatten(1))
        return numbers


class SIIE(nn.Module):
    """From planes and weights to the light. `levels` evens out the exposure first."""

    def __init__(self, width: int = 128, bins: int = _PUBLISHED_BINS, *, levels: bool = False) -> None:
        super().__init__()
        self.levels = levels
        self.sensor = Reader(bins, width, 9)
        self.light = Reader(bins, width, 3)

    def start_neutral(self) -> None:
        """Near the identity and grey. A random positive matrix is nearly singular, and slow to leave."""
        for reader, start in [(self.sensor, torch.eye(3).flatten() + 0.05), (self.light, torch.ones(3))]:
            reader.histogram.scale.data.fill_(10 / _PUBLISHED_SIDE)
            reader.histogram.sigmas.data.fill_(_SPACING)
            reader.output.weight.data *= 0.05
            reader.output.bias.data.copy_(start)

    def forward(self, planes: Tensor, weights: Tensor) -> tuple[Tensor]:
        pixels, shares = planes[:, :3].flatten(2), weights.flatten(2)
        shares = shares / (shares.sum(2, keepdim=True) + _EPSILON)
        if self.levels:
            pixels = levelled(planes).flatten(2)
        matrix = self.sensor(pixels, shares).abs().view(-1, 3, 3).transpose(1, 2)
        matrix = matrix / (matrix.sum(1).amax(1).view(-1, 1, 1) + 1e-4)
        return (_solve(matrix, self.light(matrix @ pixels, shares)),)


def _solve(matrix: Tensor, vector: Tensor) -> Tensor:
    """By Cramer's rule, up to a positive factor: ONNX has no inverse, and no singular matrix stops this."""
    a, b, c = matrix.unbind(2)
    adjugate = torch.stack([torch.cross(b, c, 1), torch.cross(c, a, 1), torch.cross(a, b, 1)], 1)
    determinant = (adjugate[:, 0] * a).sum(1, keepdim=True)
    return (adjugate * vector[:, None]).sum(2) * torch.where(determinant < 0, -1.0, 1.0)
