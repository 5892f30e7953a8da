"""A whole training: from data set folders to a model file."""

import hashlib
import os
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import torch

from steadywhite.datasets import open_datasets
from steadywhite.errors import FileError, UsageError, notify
from steadywhite.io.atomic import atomic_output, refuse_existing
from steadywhite.model_files import load_model, shipped_path
from steadywhite.training.examples import Sources, notify_left_out
from steadywhite.training.export import load_weights, model_bytes
from steadywhite.training.loop import Checkpoint, Progress, fit
from steadywhite.training.methods import make_recipe
from steadywhite.training.objective import Recipe

Folders = Sequence[str | os.PathLike[str]]


def train(
    method: str | Recipe,
    datasets: Folders,
    output: str | os.PathLike[str],
    *,
    start: str | os.PathLike[str] | None = None,
    steps: int | None = None,
    seed: int = 0,
    validation: float = 0.1,
    validate_on: Folders = (),
    space: str | None = None,
    device: str = "cpu",
    overwrite: bool = False,
    on_read: Callable[[int, int], object] = lambda done, total: None,
    on_problem: Callable[[FileError], object] = notify_left_out,
    report: Callable[[Progress], object] = lambda progress: None,
) -> Mapping[str, float]:
    """Train a method, write its model file, and return the validation figures.

    A run that was interrupted continues from `OUTPUT.checkpoint` when it is repeated.

    Args:
        start: "scratch", "shipped" to fine-tune the package's own model, or a model file to fine-tune.
            By default scratch, unless there are too few images for that.
        steps: By default the recipe's own number.
        validation: The share of the images to keep out of training, unless `validate_on` names data sets.
        on_problem: Is told of each image that is left out. By default that is a `Notice`.
    """
    target, recipe = Path(output), make_recipe(method) if isinstance(method, str) else method
    _check_options(steps, validation, device)
    refuse_existing(target, overwrite)
    held_out = open_datasets(validate_on, space=space) if validate_on else []
    sources = Sources(open_datasets(datasets, space=space), held_out, validation, device, on_read, on_problem)
    for dataset in (*sources.datasets, *held_out):
        for problem in dataset.problems:
            on_problem(problem)
    if start is None:
        few = sum(len(dataset.samples) for dataset in sources.datasets) < recipe.fine_tunes_below
        start = "shipped" if few else "scratch"
        if few:
            notify(f"with under {recipe.fine_tunes_below} images, training starts from the shipped model")
    torch.manual_seed(seed % 2**32)
    # Decayed weights become denormal numbers, which slow a processor down severalfold.
    torch.set_flush_denormal(True)
    try:
        task = recipe.prepare(sources, fine_tuning=start != "scratch")
        seen = {tag for dataset in sources.datasets for tag in dataset.tags}
        if start != "scratch":
            file = shipped_path(task.kind) if start == "shipped" else Path(start)
            load_weights(task, file)
            seen.update(load_model(file, task.kind).settings.get("trained_on", ()))
        task = replace(
            task, steps=steps or task.steps, settings={**task.settings, "trained_on": sorted(seen)}
        )
        provenance = {"recipe": _described(recipe), "steps": task.steps, "seed": seed}
        run = repr((provenance, sorted(seen), os.fspath(start), validation, bool(validate_on), space))
        checkpoint = Checkpoint(Path(f"{target}.checkpoint"), hashlib.sha256(run.encode()).hexdigest())
        figures = fit(task, seed=seed, checkpoint=checkpoint, report=report)
        with atomic_output(target, overwrite=overwrite) as partial:
            partial.write_bytes(model_bytes(task, {**provenance, "validation": dict(figures)}))
    finally:
        torch.set_flush_denormal(False)
    checkpoint.path.unlink(missing_ok=True)
    return figures


def _check_options(steps: int | None, validation: float, device: str) -> None:
    if steps is not None and steps < 1:
        raise UsageError(f"steps is at least 1; got {steps}")
    if not 0 <= validation < 1:
        raise UsageError(f"validation is a share, from 0 to below 1; got {validation}")
    devices = ["cpu", *(f"cuda:{index}" for index in range(torch.cuda.device_count()))]
    if (f"{device}:0" if device == "cuda" else device) not in devices:
        raise UsageError(f"there is no device {device!r} here. Valid: {', '.join(devices)}")


def _described(recipe: object) -> str:
    """With files by name alone, as a model is for passing on."""
    return re.sub(r"(?<==')[^']*[/\\]", "", repr(recipe))
