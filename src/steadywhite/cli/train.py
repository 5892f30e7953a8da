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
    method: Annotated[str, Argument(metavar="METHOD", help="A learned method, with any parameters.")],
    datasets: Annotated[list[Path], Argument(metavar="DATASET...", help="Data set or photo folders.")],
    output: Annotated[Path, Option("--output", "-o", metavar="MODEL", help="The model file to write.")],
    start: Annotated[
        str | None,
        Option(metavar="FROM", help="scratch, shipped or a model file. [default: by the method and data]"),
    ] = None,
    steps: Annotated[int | None, Option(metavar="N", help="[default: the method's own number]")] = None,
    seed: Annotated[int, Option(metavar="N", help="The same seed and data give the same model.")] = 0,
    validation: Annotated[float, Option(metavar="SHARE", help="Of the images, kept out of training.")] = 0.1,
    validate_on: Annotated[
        list[Path] | None, Option(metavar="DATASET", help="Validate on this data set instead.")
    ] = None,
    space: Annotated[str | None, Option(metavar="NAME", help="Of the images, such as camera.")] = None,
    device: Annotated[str, Option(metavar="NAME", help="cpu or cuda.")] = "cpu",
    overwrite: Annotated[bool, Option("--overwrite", help="Replace an existing model file.")] = False,
) -> None:
    """Fit a learned method to your own pictures.

    An interrupted run continues when the command is repeated.

    \b
    Examples:
      steadywhite train auto my-camera/ -o my-camera.onnx
      steadywhite correct shoot/ -o balanced/ --method auto:model=my-camera.onnx
      steadywhite train histograms:width=96 intel-tau/ nus/ -o wide.onnx
    """
    if not (find_spec("torch") and find_spec("onnx")):
        raise UsageError("training needs PyTorch and ONNX: pip install 'steadywhite[train]'")
    from steadywhite.training import run

    problems: list[FileError] = []
    before: dict[str, float] = {}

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
            on_start=before.update,
        )
    rows = [("(starting model)", before)] * bool(before) + [(str(output), dict(figures))]
    print_table(("model", *figures), [(name, *(f"{row[key]:.3f}" for key in figures)) for name, row in rows])
    error = next((name for name in ("mean", "cast", "map") if name in before), None)
    if error and before[error] < figures[error]:
        tell("notice", "the starting model is better on the validation images: keep it, or train on more")
    if problems:
        raise Exit(1)
