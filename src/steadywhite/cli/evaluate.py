"""steadywhite evaluate"""

from pathlib import Path
from typing import Annotated

import typer

from steadywhite.cli import benchmarking, options
from steadywhite.cli.estimate import Format
from steadywhite.cli.plugins import Plugins, load_plugins
from steadywhite.cli.terminal import progress_bar
from steadywhite.errors import notify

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
            help="A public data set as downloaded, a folder with a ground_truth.csv, or photos and videos.",
        ),
    ],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="DIR", help="For the report, tables and figures.")
    ] = None,
    method: Annotated[
        list[str] | None,
        typer.Option("--method", "-m", help="Once for each method. [default: auto and the classical eight]"),
    ] = None,
    plugin: Plugins = None,
    preset: Annotated[
        str | None, typer.Option(help="buzzelli-erba-2021 (or paper): the stability paper's set-up.")
    ] = None,
    windows: Annotated[bool, typer.Option(help="Measure spatial stability, on 25 windows a frame.")] = True,
    window_step: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Windows on one frame in N. [default: 1, video 10]")
    ] = None,
    track: Annotated[bool, typer.Option(help="Measure sequences through the light track too.")] = True,
    cuts: Annotated[
        str | None,
        typer.Option(
            metavar="auto|none|FILE.csv",
            help="Where to split sequences. [default: auto for videos and Gray Ball, else none]",
        ),
    ] = None,
    stable: benchmarking.Stable = None,
    weights: benchmarking.Weights = None,
    fold: Annotated[str | None, typer.Option(help="Only this fold or split, such as 2 or test.")] = None,
    ground_truth: Annotated[
        str | None, typer.Option(metavar="rec|sfu|old", help="Which of Gehler-Shi's ground truths.")
    ] = None,
    timelapse: Annotated[bool, typer.Option("--timelapse", help="A folder's photos are a sequence.")] = False,
    space: options.Space = None,
    levels: options.Levels = None,
    max_side: Annotated[
        int | None, typer.Option(min=1, metavar="PIXELS", help="Reduce every image to this size first.")
    ] = None,
    worst: Annotated[
        int, typer.Option(min=0, help="Worst cases to show of each method; 0 keeps all pictures out.")
    ] = 3,
    cache: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Where estimates are kept. [default: DIR/cache]")
    ] = None,
    no_cache: Annotated[bool, typer.Option("--no-cache", help="Neither use nor keep estimates.")] = False,
    output_format: benchmarking.OutputFormat = Format.TABLE,
    workers: options.Workers = None,
    cluster: options.Cluster = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Measure the accuracy, temporal and spatial stability, and speed of methods."""
    from steadywhite._kernels.bands import core_count
    from steadywhite.estimators.registry import canonical_name
    from steadywhite.evaluation.protocol import Protocol
    from steadywhite.evaluation.run import benchmark

    methods, own = method or Protocol(preset=preset).default_methods(), load_plugins(plugin)
    if not any(canonical_name(name.partition(":")[0]) in own for name in methods):
        methods = [*own, *methods]
    with progress_bar("Evaluating") as progress:
        evaluation = benchmark.evaluate(
            datasets,
            methods,
            output,
            preset=preset,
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
    benchmarking.print_results(evaluation, output_format, _COLUMNS)
