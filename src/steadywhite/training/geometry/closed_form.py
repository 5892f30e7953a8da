"""Models that are fitted in one go, handed to the loop only to be validated and saved."""

from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch import Tensor, nn

from steadywhite.errors import UsageError
from steadywhite.training.objective import Objective


def refuse_start(fine_tuning: bool) -> None:
    if fine_tuning:
        raise UsageError("this method is always fitted from scratch; leave out --start")


def finished(
    kind: str,
    network: nn.Module,
    inputs: Mapping[str, Tensor],
    outputs: Sequence[str],
    settings: Mapping[str, Any],
    figures: Mapping[str, float],
) -> Objective:
    def loss(step: int) -> Tensor:
        raise UsageError("this method is not fitted in steps; leave out --steps")

    return Objective(
        kind=kind,
        network=network,
        optimizer=torch.optim.SGD([torch.zeros(())]),
        steps=0,
        loss=loss,
        validate=lambda: figures,
        inputs=inputs,
        outputs=outputs,
        settings=settings,
    )
