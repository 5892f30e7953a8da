"""steadywhite evaluate"""

from pathlib import Path
from typing import Annotated

import typer

from steadywhite.choices import Caution
from steadywhite.cli import benchmarking, options
from steadywhite.cli.benchmarking import MEASURES, METHODS
from steadywhite.cli.estimate import Format
from steadywhite.cli.options import OUTPUT, READING, RUNNING, option
from steadywhite.cli.plugins import load_plugins
from steadywhite.cli.terminal import progress_bar
from steadywhite.errors import UsageError, notify

_COLUMNS = (
    *("dataset", "method", "recovery", "reproduction", "mic", "std"),
    *("tracked_mic", "tracked_std", "spatial_std", "milliseconds"),
)


def evaluate(
    datasets: Annotated[
        list[Path],
        typer.Argument(
            metavar="DATASET...",
            readable=False,
            help="A public data set as downloaded, a folder with a ground_truth.csv or with input/ and "
            "ground_truth/, or photos and videos.",
        ),
    ],
    output: benchmarking.Report = None,
    output_format: benchmarking.OutputFormat = Format.TABLE,
    worst: Annotated[
        int, option(OUTPUT, "COUNT", "Worst cases to show of each method; 0 keeps all pictures out.", min=0)
    ] = 3,
    overwrite: options.Overwrite = False,
    method: Annotated[
        list[str] | None,
        option(
            METHODS, "NAME", "Once for each method. [default: auto and the classical eight]", "--method", "-m"
        ),
    ] = None,
    plugin: Annotated[
        list[Path] | None, option(METHODS, "FILE.py", "Run this file, and evaluate its functions as methods.")
    ] = None,
    caution: Annotated[
        Caution,
        option(
            METHODS,
            "high|normal|none",
            "As for `correct`; `none` scores the bare measurement.",
            "--caution",
            case_sensitive=False,
        ),
    ] = Caution.NORMAL,
    max_side: Annotated[
        int | None, option(METHODS, "PIXELS", "Reduce every image to this size first.", min=1)
    ] = None,
    preset: Annotated[
        str | None, option(MEASURES, "NAME", "buzzelli-erba-2021 (or paper): the stability paper's set-up.")
    ] = None,
    windows: Annotated[bool, option(MEASURES, None, "Spatial stability, on 25 windows a frame.")] = True,
    window_step: Annotated[
        int | None, option(MEASURES, "N", "Windows on one frame in N. [default: 1, video 10]", min=1)
    ] = None,
    track: Annotated[bool, option(MEASURES, None, "Sequences through the light track too.")] = True,
    cuts: Annotated[
        str | None,
        option(
            MEASURES,
            "auto|none|FILE.csv",
            "Where to split sequences. [default: auto for videos and Gray Ball, else none]",
        ),
    ] = None,
    stable: benchmarking.Stable = None,
    weights: benchmarking.Weights = None,
    fold: Annotated[
        str | None, option(READING, "NAME", "Only this fold or split, such as 2 or test.")
    ] = None,
    ground_truth: Annotated[
        str | None, option(READING, "rec|sfu|old", "Which of Gehler-Shi's ground truths.")
    ] = None,
    timelapse: Annotated[
        bool, option(READING, None, "A folder's photos are a sequence.", "--timelapse")
    ] = False,
    space: options.Space = None,
    levels: options.Levels = None,
    cache: Annotated[
        Path | None, option(RUNNING, "FOLDER", "Where estimates are kept. [default: cache, in the output]")
    ] = None,
    no_cache: Annotated[bool, option(RUNNING, None, "Neither use nor keep estimates.", "--no-cache")] = False,
    workers: options.Workers = None,
    cluster: options.Cluster = None,
) -> None:
    """Measure the accuracy, stability and speed of methods.

    \b
    Examples:
      steadywhite evaluate gehler-shi/ -o report/
      steadywhite evaluate clips/ -m auto -m gray-edge-2:sigma=2
      steadywhite evaluate pairs/ --plugin mine.py --no-windows
      steadywhite evaluate gray-ball/ bcc/ --preset paper -o report/
    """
    from steadywhite._kernels.bands import core_count
    from steadywhite.estimators.registry import canonical_name
    from steadywhite.evaluation.metrics.differences import DIFFERENCES
    from steadywhite.evaluation.protocol import Protocol
    from steadywhite.evaluation.run import benchmark

    if no_cache and cache is not None:
        raise UsageError("--cache does not go with --no-cache")
    methods, own = method or Protocol(preset=preset).default_methods(), load_plugins(plugin)
    if not any(canonical_name(name.partition(":")[0]) in own for name in methods):
        methods = [*own, *methods]
    with progress_bar("Evaluating") as progress:
        evaluation = benchmark.evaluate(
            datasets,
            methods,
            output,
            preset=preset,
            caution=caution,
            windows=windows,
            window_step=window_step,
            track=track,
            cuts=cuts,
            stable=stable,
            weights=benchmarking.parsed_weights(weights),
            max_side=max_side,
            space=space,
            levels=options.numbers("--levels", "BLACK,WHITE", levels),
            ground_truth=ground_truth,
            fold=fold,
            timelapse=timelapse,
            cache=not no_cache and (cache or True),
            workers=core_count() if workers is None else workers,
            cluster=cluster,
            overwrite=overwrite,
            worst=worst,
            progress=progress,
        )
    if output is not None:
        notify(f"the report is {output / 'report.html'}")
    paired = DIFFERENCES * any(scores.has_pairs for scores in evaluation.datasets)
    benchmarking.print_results(evaluation, output_format, (*_COLUMNS[:4], *paired, *_COLUMNS[4:]))
