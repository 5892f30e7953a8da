"""What a learned method gives to the shared loop."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

from torch import Tensor, nn
from torch.optim import Optimizer

from steadywhite.training.examples import Sources
from steadywhite.training.optimizers import warm_then_decay


@dataclass(frozen=True, kw_only=True)
class Objective:
    """A network, how to improve it, and how to save it.

    `loss(step)` draws one batch and returns its loss. The loop seeds PyTorch before each step, so draw from
    PyTorch alone, and a resumed run repeats an unbroken one. `rate(progress)` scales the learning rates as
    progress runs from 0 to 1. `validate()` returns named figures; it runs in evaluation mode.
    A gradient is shortened to `longest_gradient`.

    `network(*inputs.values())` is what the model file computes. The first axis of each input is the batch;
    `free_axes` names any others that may vary. Tensors that are no part of the network's state, such as a
    training-only head, do not survive in a checkpoint. `finish()` runs after the last step, and may change
    the network for good.
    """

    kind: str
    network: nn.Module
    optimizer: Optimizer
    steps: int
    loss: Callable[[int], Tensor]
    validate: Callable[[], Mapping[str, float]]
    inputs: Mapping[str, Tensor]
    outputs: Sequence[str]
    settings: Mapping[str, Any] = field(default_factory=dict)
    free_axes: Sequence[int] = ()
    rate: Callable[[float], float] = warm_then_decay
    longest_gradient: float | None = None
    finish: Callable[[], object] = lambda: None


@dataclass(frozen=True, kw_only=True)
class Recipe(ABC):
    """How to train one method. Its fields are what may follow the colon in `train auto:width=96`."""

    # With fewer images than this, training starts from the shipped model unless the user says otherwise.
    fine_tunes_below: ClassVar[int] = 0

    @abstractmethod
    def prepare(self, sources: Sources, *, fine_tuning: bool) -> Objective:
        """Read the data and build the network, on `sources.device`. The loop loads any starting weights."""
