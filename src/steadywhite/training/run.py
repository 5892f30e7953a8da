"""A whole training: from data set folders to a model file."""

import hashlib
import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import torch

from steadywhite.datasets import open_datasets
from steadywhite.errors import FileError, UsageError, notify
from steadywhite.estimators.learned.histograms import KINDS
from steadywhite.io.atomic import atomic_output, refuse_existing
from steadywhite.model_files import load_model, shipped_path
from steadywhite.training import earlier
from steadywhite.training.examples import Sources, notify_left_out
from steadywhite.training.export import load_weights, model_bytes
from steadywhite.training.loop import Checkpoint, Progress, fit, validate
from steadywhite.training.methods import make_recipe
from steadywhite.training.objective import Objective, Recipe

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
    on_start: Callable[[Mapping[str, float]], object] = lambda figures: None,
) -> Mapping[str, float]:
    """Train a method, write its model file, and return the validation figures.

    A run that was interrupted continues from `OUTPUT.checkpoint` when it is repeated.

    Args:
        start: "scratch", "shipped" to fine-tune the package's own model, or a model file to fine-tune.
            By default scratch, unless there are too few images for that; `auto` always fine-tunes.
        steps: By default the recipe's own number.
        validation: The share of the images to keep out of training, unless `validate_on` names data sets.
        on_problem: Is told of each image that is left out. By default that is a `Notice`.
        on_start: Is told the validation figures of the model that fine-tuning starts from.
    """
    target, unfinished = Path(output), Path(f"{output}.checkpoint")
    if isinstance(method, str) and earlier.means_histograms(method, start, unfinished):
        notify("these options, this start or this checkpoint are those of histograms, so that is trained")
        method = "histograms:" + method.partition(":")[2]
    recipe = make_recipe(method) if isinstance(method, str) else method
    _check_options(steps, validation, device)
    refuse_existing(target, overwrite)
    held_out = open_datasets(validate_on, space=space) if validate_on else []
    sources = Sources(open_datasets(datasets, space=space), held_out, validation, device, on_read, on_problem)
    for dataset in (*sources.datasets, *held_out):
        for problem in dataset.problems:
            on_problem(problem)
    chosen, images = start is not None, sum(len(dataset.samples) for dataset in sources.datasets)
    if start is None:
        start = "shipped" if images < recipe.fine_tunes_below else "scratch"
    torch.manual_seed(seed % 2**32)
    # Decayed weights become denormal numbers, which slow a processor down severalfold.
    torch.set_flush_denormal(True)
    try:
        task = recipe.prepare(sources, fine_tuning=start != "scratch")
        seen = {tag for dataset in sources.datasets for tag in dataset.tags}
        if start != "scratch":
            seen.update(_load_start(task, start, unfinished))
            if not chosen:
                notify(f"with {images} images, training starts from the shipped model")
            if task.kind != KINDS["rendered"] or start != "shipped":
                on_start(validate(task))
        task = replace(
            task, steps=steps or task.steps, settings={**task.settings, "trained_on": sorted(seen)}
        )
        provenance = {"recipe": _described(recipe), "steps": task.steps, "seed": seed}
        run = repr((provenance, sorted(seen), os.fspath(start), validation, bool(validate_on), space))
        checkpoint = Checkpoint(
            unfinished, hashlib.sha256(earlier.as_first_described(run).encode()).hexdigest()
        )
        figures = fit(task, seed=seed, checkpoint=checkpoint, report=report)
        with atomic_output(target, overwrite=overwrite) as partial:
            partial.write_bytes(model_bytes(task, {**provenance, "validation": dict(figures)}))
    finally:
        torch.set_flush_denormal(False)
    checkpoint.path.unlink(missing_ok=True)
    return figures


def _load_start(task: Objective, start: str | os.PathLike[str], unfinished: Path) -> Iterable[str]:
    """Load the starting model's weights, and return the tags of what it has seen."""
    file = shipped_path(task.kind) if start == "shipped" else Path(start)
    if start == "shipped" and task.kind == KINDS["rendered"]:
        if unfinished.exists():
            return earlier.RENDERED_TAGS
        raise UsageError("histograms ships no model for photos: fine-tune auto, or pass --start scratch")
    load_weights(task, file)
    return tuple(load_model(file, task.kind).settings.get("trained_on", ()))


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
