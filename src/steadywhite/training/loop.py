"""The one training loop: seeded step by step, with checkpoints."""

import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import torch

from steadywhite.errors import FileError, SteadywhiteError
from steadywhite.io.atomic import atomic_output
from steadywhite.training.objective import Objective

CHECKPOINT_VERSION = 1
_SECONDS_BETWEEN_CHECKPOINTS = 30
_VALIDATIONS = 5


@dataclass(frozen=True)
class Progress:
    """`loss` is a running mean. `figures` is empty except on the steps that validate."""

    step: int
    steps: int
    loss: float
    figures: Mapping[str, float]


@dataclass(frozen=True)
class Checkpoint:
    """`run` describes the training, so that no other one continues from this file."""

    path: Path
    run: str

    def save(self, task: Objective, step: int) -> None:
        state = {"network": task.network.state_dict(), "optimizer": task.optimizer.state_dict()}
        with atomic_output(self.path, overwrite=True) as hidden, hidden.open("wb") as file:
            torch.save({"version": CHECKPOINT_VERSION, "run": self.run, "step": step, **state}, file)

    def restore(self, task: Objective) -> int:
        """The number of steps already done."""
        if not self.path.exists():
            return 0
        advice = "delete it to start afresh"
        try:
            saved = torch.load(self.path, map_location="cpu", weights_only=True)
            same = (saved["version"], saved["run"]) == (CHECKPOINT_VERSION, self.run)
            if same:
                task.network.load_state_dict(saved["network"])
                task.optimizer.load_state_dict(saved["optimizer"])
                return int(saved["step"])
        except Exception as error:  # A damaged archive fails in many ways.
            raise FileError(self.path, f"is not a whole checkpoint; {advice}") from error
        raise FileError(
            self.path, f"belongs to a training with other data or options; repeat those, or {advice}"
        )


def stored_names(checkpoint: Path) -> set[str]:
    """The names of the network's weights in a checkpoint; none if it is missing or damaged."""
    with suppress(Exception):  # Restoring it says what is wrong.
        return set(torch.load(checkpoint, map_location="cpu", weights_only=True)["network"])
    return set()


def fit(
    task: Objective,
    *,
    seed: int = 0,
    checkpoint: Checkpoint | None = None,
    report: Callable[[Progress], object] = lambda progress: None,
) -> Mapping[str, float]:
    """Run the task's remaining steps, and return its last validation."""
    rates = [group["lr"] for group in task.optimizer.param_groups]
    first = checkpoint.restore(task) if checkpoint else 0
    saved_at, mean_loss = time.monotonic(), 0.0
    for step in range(first, task.steps):
        for group, rate in zip(task.optimizer.param_groups, rates, strict=True):
            group["lr"] = rate * task.rate(step / task.steps)
        task.network.train()
        loss = float(task.optimizer.step(partial(_gradients, task, seed, step)))
        mean_loss += (loss - mean_loss) / min(step - first + 1, 100)
        done = step + 1
        due = done < task.steps and done * _VALIDATIONS % task.steps < _VALIDATIONS
        if checkpoint and (due or time.monotonic() - saved_at > _SECONDS_BETWEEN_CHECKPOINTS):
            checkpoint.save(task, done)
            saved_at = time.monotonic()
        report(Progress(done, task.steps, mean_loss, validate(task) if due else {}))
    task.finish()
    return validate(task)


def validate(task: Objective) -> Mapping[str, float]:
    task.network.eval()
    with torch.no_grad():
        return task.validate()


def _gradients(task: Objective, seed: int, step: int) -> Any:
    # The generator keeps 32 bits, and L-BFGS must see the same batch on each of its calls within a step.
    torch.manual_seed((seed * 1_000_003 + step + 1) % 2**32)
    task.optimizer.zero_grad()
    loss = task.loss(step)
    if not loss.isfinite():
        raise SteadywhiteError(f"the loss is not finite at step {step + 1}; try a lower learning rate")
    torch.autograd.backward(loss)
    if task.longest_gradient:
        torch.nn.utils.clip_grad_norm_(task.network.parameters(), task.longest_gradient)
    return loss.detach()
