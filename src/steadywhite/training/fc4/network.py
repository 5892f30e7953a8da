"""FC4: SqueezeNet 1.1 up to fire8, and a head whose vectors are summed, so that length is confidence."""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from steadywhite.errors import FileError
from steadywhite.training.presets import levelled

# Squeezed and expanded channels of fire2 to fire8.
_FIRES = ((16, 64), (16, 64), (32, 128), (32, 128), (48, 192), (48, 192), (64, 256))
_POOLED_AFTER = ("fire3", "fire5")
_BGR_MEANS = (104.0, 117.0, 123.0)


class Fire(nn.Module):
    def __init__(self, inputs: int, squeezed: int, expanded: int) -> None:
        super().__init__()
        self.squeeze1x1 = nn.Conv2d(inputs, squeezed, 1)
        self.expand1x1 = nn.Conv2d(squeezed, expanded, 1)
        self.expand3x3 = nn.Conv2d(squeezed, expanded, 3, padding=1)

    def forward(self, cells: Tensor) -> Tensor:
        cells = self.squeeze1x1(cells).relu_()
        return torch.cat([self.expand1x1(cells), self.expand3x3(cells)], 1).relu_()


class SqueezeNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.conv1 = nn.Conv2d(3, 64, 3, 2)
        inputs = 64
        for number, (squeezed, expanded) in enumerate(_FIRES, 2):
            self.add_module(f"fire{number}", Fire(inputs, squeezed, expanded))
            inputs = 2 * expanded
        for layer in self.modules():
            if isinstance(layer, nn.Conv2d):
                nn.init.kaiming_normal_(layer.weight)

    def forward(self, image: Tensor) -> Tensor:
        # The maximum commutes with ReLU, which then has a quarter of the work.
        cells = functional.max_pool2d(self.conv1(image), 3, 2).relu()
        for name, fire in list(self.named_children())[1:]:
            cells = fire(cells)
            if name in _POOLED_AFTER:
                cells = _same_pool(cells)
        return cells

    def load(self, path: Path) -> None:
        """From NumPy arrays named as the layers are, such as `fire2.squeeze1x1.weight`."""
        try:
            with np.load(path) as arrays:
                self.load_state_dict({name: torch.from_numpy(arrays[name]) for name in self.state_dict()})
        except OSError as error:
            raise FileError(path, f"cannot be read: {error.strerror or error}") from error
        except Exception as error:  # A damaged archive fails in many ways.
            raise FileError(path, "is not an .npz file with the weights of SqueezeNet 1.1") from error


def _same_pool(cells: Tensor) -> Tensor:
    """To half the size, rounded up, with any odd padding at the end."""
    rows, columns = (int(side) % 2 for side in cells.shape[2:])
    if rows == columns == 1:
        return functional.max_pool2d(cells, 3, 2, 1)
    return functional.max_pool2d(functional.pad(cells, (columns, 1, rows, 1)), 3, 2)


class FC4(nn.Module):
    """From planes and weights to the light and each cell's confidence.

    Without `last_pool` the grid of cells is twice as fine, which a small picture needs to have a grid at all.
    `levels` evens out the exposure first.
    """

    def __init__(
        self, width: int = 64, *, last_pool: bool = True, dropout: float = 0.5, levels: bool = False
    ) -> None:
        super().__init__()
        self.last_pool, self.levels = last_pool, levels
        self.backbone = SqueezeNet()
        self.hidden = nn.Conv2d(512, width, 6)
        self.dropout = nn.Dropout(dropout)
        self.vote = nn.Conv2d(width, 3, 1)
        # Every cell starts by voting for grey, so that the sum cannot point away from all lights.
        self.vote.weight.data = 0.5 * self.vote.weight.data + self.vote.weight.data.abs().mean(0)

    def forward(self, planes: Tensor, weights: Tensor) -> tuple[Tensor, Tensor]:
        pixels = levelled(planes) if self.levels else planes
        bgr = torch.cat([pixels[:, 2:3], pixels[:, 1:2], pixels[:, :1]], 1)
        image = 255 * bgr.pow(1 / 2.2) - planes.new_tensor(_BGR_MEANS).view(3, 1, 1)
        cells = self.backbone(image.contiguous(memory_format=torch.channels_last))
        if self.last_pool:
            cells = functional.max_pool2d(cells, 3, 2)
        votes = self.vote(self.dropout(self.hidden(functional.pad(cells, (2, 3, 2, 3))).relu_()))
        down, across = (_shares(int(weights.shape[axis]), int(votes.shape[axis]), weights) for axis in (2, 3))
        votes = votes * (down @ weights @ across.T)
        return votes.sum((2, 3)), votes.square().sum(1).sqrt()


def _shares(pixels: int, cells: int, like: Tensor) -> Tensor:
    """The matrix that averages a line of pixels into cells."""
    members = np.arange(pixels) * cells // pixels == np.arange(cells)[:, None]
    return like.new_tensor(members / members.sum(1, keepdims=True))
