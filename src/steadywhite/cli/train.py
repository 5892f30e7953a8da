"""steadywhite train"""

import sys
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from steadywhite.cli.terminal import print_table, progress_bar, tell
from steadywhite.errors import FileError, UsageError

if TYPE_CHECKING:
    from steadywhite.training.loop import Progress


def train(
    method: Annotated[str, Argument(help="A learned method, with any parameters: auto, auto:width=96.")],
    datasets: Annotated[list[Path], Argument(metavar="DATASET...", help="Data set or photo folders.")],
    output: Annotated[Path, Option("--output", "-o", metavar="MODEL", help="The model file to write.")],
    start: Annotated[
        str | None,
        Option(
            help="scratch, or what to fine-tune: shipped, or a model file. Default: by the amount of data."
        ),
    ] = None,
    steps: Annotated[int | None, Option(help="By default the method's own number.")] = None,
    seed: Annotated[int, Option(help="The same seed and data give the same model.")] = 0,
    validation: Annotated[float, Option(help="The share of the images to keep out of training.")] = 0.1,
    validate_on: Annotated[
        list[Path] | None, Option(metavar="DATASET", help="Validate on this data set instead.")
    ] = None,
    space: Annotated[str | None, Option(help="What the images hold, such as camera or srgb.")] = None,
    device: Annotated[str, Option(help="cpu or cuda.")] = "cpu",
    overwrite: Annotated[bool, Option("--overwrite", help="Replace an existing model file.")] = False,
) -> None:
    """Fit a learned method to your data; use the result as --method NAME:model=MODEL.

    An interrupted run continues when the command is repeated.
    """
    if not (find_spec("torch") and find_spec("onnx")):
        raise UsageError("training needs PyTorch and ONNX: pip install 'steadywhite[train]'")
    from steadywhite.training import run

    problems: list[FileError] = []

    def leave_out(problem: FileError) -> None:
        problems.append(problem)
        tell("error", f"left out {problem}")

    with progress_bar("Reading, then training") as show:

        def report(progress: "Progress") -> None:
            show(progress.step, progress.steps)
            if progress.figures:
                figures = "".join(f", {name} {value:.3f}" for name, value in progress.figures.items())
                print(f"step {progress.step}: loss {progress.loss:.3f}{figures}", file=sys.stderr)

        figures = run.train(
            method,
            datasets,
            output,
            start=start,
            steps=steps,
            seed=seed,
            validation=validation,
            validate_on=validate_on or (),
            space=space,
            device=device,
            overwrite=overwrite,
            on_read=show,
            on_problem=leave_out,
            report=report,
        )
    print_table(("model", *figures), [(output, *(f"{value:.3f}" for value in figures.values()))])
    if problems:
        raise Exit(1)
