"""Muon (Jordan et al. 2024), and the usual course of the learning rate."""

from collections.abc import Callable, Iterable
from typing import Any

import torch
from torch import Tensor, nn

_WARM_UP, _DECAY = 0.02, 0.7
_MOMENTUM, _SQUARES_MOMENTUM = 0.9, 0.98
_NEWTON_SCHULZ = (3.4445, -4.775, 2.0315)
# An orthogonal step times this and the root of its longer side is about as large as Adam's.
_ADAM_SIZE = 0.2
_SMALLEST_MATRIX = 12


def warm_then_decay(progress: float) -> float:
    return min(0.05 + progress / _WARM_UP, 1, (1 - progress) / _DECAY)


class Muon(torch.optim.Optimizer):
    """Orthogonalised momentum for weight matrices and Adam for the rest.

    Small networks need far fewer steps than with Adam alone. PyTorch's own Muon takes no convolutions, and
    works in bfloat16, which most processors emulate.
    """

    def __init__(self, network: nn.Module | Iterable[Tensor], rate: float, decay: float) -> None:
        weights = network.parameters() if isinstance(network, nn.Module) else network
        super().__init__(weights, {"lr": rate, "decay": decay})

    def add_pretrained(self, weights: Iterable[Tensor], rate: float) -> None:
        """Weights that have learned already: they get Adam alone, and no decay."""
        self.add_param_group({"params": list(weights), "lr": rate, "decay": 0, "adam": True})

    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        loss = closure() if closure else None
        with torch.no_grad():
            for group in self.param_groups:
                for weight in group["params"]:
                    if weight.grad is not None:
                        if weight.ndim > 1:
                            weight.mul_(1 - group["lr"] * group["decay"])
                        weight.sub_(self._direction(weight, weight.grad, "adam" in group), alpha=group["lr"])
        return loss

    def keep_mean(self) -> None:
        """Count the present weights into a mean over the run, which a checkpoint holds too."""
        for weight, state in self.state.items():
            if "over_run" not in state:
                state["over_run"] = weight.detach().clone()
            state["over_run"].lerp_(weight.detach(), 1 / state["count"])

    def adopt_mean(self) -> None:
        """That mean does better on new pictures than the last weights do."""
        for weight, state in self.state.items():
            weight.detach().copy_(state.get("over_run", weight))

    def _direction(self, weight: Tensor, gradient: Tensor, adam: bool) -> Tensor:
        state = self.state[weight]
        if not state:
            state.update(count=0, mean=torch.zeros_like(weight), squares=torch.zeros_like(weight))
        state["count"] += 1
        mean: Tensor = state["mean"].lerp_(gradient, 1 - _MOMENTUM)
        if not adam and weight.ndim > 1 and min(len(weight), weight[0].numel()) >= _SMALLEST_MATRIX:
            return _orthogonal(gradient.lerp(mean, _MOMENTUM).flatten(1)).reshape(weight.shape)
        squares: Tensor = state["squares"].lerp_(gradient.square(), 1 - _SQUARES_MOMENTUM)
        debias: float = (1 - _SQUARES_MOMENTUM ** state["count"]) ** 0.5 / (1 - _MOMENTUM ** state["count"])
        return debias * mean / (squares.sqrt() + 1e-8)


def _orthogonal(matrix: Tensor) -> Tensor:
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonal(matrix.T).T
    a, b, c = _NEWTON_SCHULZ
    matrix = matrix / (matrix.norm() + 1e-9)
    for _ in range(4):
        gram = matrix @ matrix.T
        matrix = torch.addmm(matrix, torch.addmm(gram, gram, gram, beta=b, alpha=c), matrix, beta=a)
    return matrix.mul(_ADAM_SIZE * matrix.shape[1] ** 0.5)
