"""Run methods on data sets."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import fields
from pathlib import Path

from steadywhite._kernels.bands import core_count
from steadywhite.datasets import Dataset, open_datasets
from steadywhite.datasets.detect import Source
from steadywhite.errors import UsageError, checks_keywords
from steadywhite.estimators.base import Custom, Estimator
from steadywhite.estimators.plugins import Plugin
from steadywhite.evaluation.metrics.ranking import checked_weights
from steadywhite.evaluation.metrics.scores import Scores
from steadywhite.evaluation.metrics.sequences import CutList
from steadywhite.evaluation.protocol import VIDEO_WINDOW_STEP, Methods, Protocol, Stable
from steadywhite.evaluation.report.files import check_folder
from steadywhite.evaluation.results import Evaluation
from steadywhite.evaluation.run.jobs import measure

PathLike = str | os.PathLike[str]
# Below this many images, starting processes costs more than it saves.
_FEW_IMAGES = 20


@checks_keywords
def evaluate(
    datasets: Source | Iterable[Source],
    methods: Methods | None = None,
    output: PathLike | None = None,
    *,
    preset: str | None = None,
    caution: str = "normal",
    windows: bool = True,
    window_step: int | None = None,
    track: bool = True,
    cuts: PathLike | None = None,
    stable: Stable | None = None,
    weights: Mapping[str, float] | None = None,
    max_side: int | None = None,
    space: str | None = None,
    levels: tuple[float, float | None] | None = None,
    ground_truth: str | None = None,
    fold: str | None = None,
    timelapse: bool = False,
    cache: PathLike | bool = True,
    workers: int | None = None,
    cluster: str | None = None,
    overwrite: bool = False,
    worst: int = 3,
    progress: Callable[[float, float | None], None] | None = None,
) -> Evaluation:
    """Measure the accuracy, the temporal and spatial stability, and the speed of each method.

    Args:
        datasets: Folders, photos, videos, or what `open_dataset` returns. `space`, `levels`, `ground_truth`,
            `fold` and `timelapse` are as for that function.
        methods: Names or callables, or a dictionary of them by label. "none" is always added.
        output: The folder for the report, as `Evaluation.save` writes it.
        preset: "buzzelli-erba-2021" for the paper's set-up.
        caution: As for `estimate`, whose light is what is scored. "none" scores the bare measurement.
        windows, window_step: Whether to measure spatial stability, and on every how many frames.
        track: Whether to measure sequences through the light track too.
        cuts: "auto", "none", or a CSV of the frames that follow a cut. By default videos and Gray Ball
            are split automatically, and other sequences are not.
        stable: The sequences that count: "all", "median", or the largest (MIC, STD) of their ground truth.
        weights: For the Borda rank, by "temporal", "spatial", "error" and "time".
        max_side: Reduce every image to this many pixels before a method sees it.
        cache: A folder of estimates to reuse and add to. True is `output`/cache, if there is an output.
        workers: Worker processes; 0 works in this one, as is the default for callables and a few photos.
        cluster: The address of a Dask scheduler, whose workers do the work instead.
        overwrite: Replace an earlier report in `output`.
        worst: How many of each method's worst images the report shows. With 0 it shows no pictures.
        progress: Called with the files done and their total.

    Returns:
        The figures, with angles in degrees. `summary` has a row for each data set and method.

    >>> from pathlib import Path
    >>> _ = Path("shoot/ground_truth.csv").write_text("file,r,g,b\\n1.jpg,1,1,0.9\\n2.jpg,1,1,0.9")
    >>> evaluation = evaluate("shoot", ["gray-world"], windows=False)
    >>> [row["method"] for row in evaluation.summary]
    ['gray-world', 'none']
    >>> evaluation["shoot"].errors("none").round(1).tolist()
    [2.8, 2.8]
    """
    protocol = Protocol(
        preset=preset,
        caution=caution,
        windows=windows,
        window_step=window_step,
        track=track,
        cuts=cuts,
        stable=stable,
        max_side=max_side,
    )
    estimators, shares = protocol.estimators(methods), checked_weights(weights)
    if (workers or 0) < 0 or worst < 0:
        raise UsageError(f"workers and worst are 0 or more; got {workers} and {worst}")
    opened = open_datasets(
        datasets, space=space, levels=levels, ground_truth=ground_truth, fold=fold, timelapse=timelapse
    )
    opened = [protocol.part_of(dataset) for dataset in opened]
    cut_list = None if cuts in (None, "auto", "none") else CutList(Path(cuts or ""))
    if cut_list is not None:
        samples = [sample for dataset in opened for sample in dataset.samples]
        cut_list.check((s.name for s in samples if not s.is_video), (s.run for s in samples if s.run))
    if output is not None:
        check_folder(Path(output), overwrite)
    if isinstance(cache, bool):
        cache_folder = Path(output, "cache").absolute() if cache and output is not None else None
    else:
        cache_folder = Path(cache).absolute()
    if workers is None:
        workers = _default_workers(opened, estimators.values())
    measured = measure(
        opened, estimators, protocol, cache=cache_folder, workers=workers, cluster=cluster, progress=progress
    )
    scores = [
        Scores(found if cut_list is None else cut_list.applied(found), protocol.stable_in(dataset))
        for dataset, found in zip(opened, measured, strict=True)
    ]
    parameters = {label: _parameters(estimator) for label, estimator in estimators.items()}
    evaluation = Evaluation(scores, _facts(protocol), parameters, shares).checked()
    if output is not None:
        evaluation.save(output, overwrite=overwrite, worst=worst)
    return evaluation


def _default_workers(datasets: Sequence[Dataset], estimators: Iterable[Estimator]) -> int:
    # A user's object may hold a device or a connection, which cannot go to another process.
    own = any(isinstance(e, Custom) or not type(e).__module__.startswith("steadywhite.") for e in estimators)
    size = sum(_FEW_IMAGES if sample.is_video else 1 for dataset in datasets for sample in dataset.samples)
    return 0 if own or size < _FEW_IMAGES else core_count()


def _parameters(estimator: Estimator) -> str:
    """Without paths or addresses, as a report is for passing on."""
    if isinstance(estimator, Custom):
        return "a callable"
    values = {field.name: getattr(estimator, field.name) for field in fields(estimator) if field.repr}
    if isinstance(estimator, Plugin):
        values |= dict(values.pop("settings"))
    return ", ".join(f"{key}={v.name if isinstance(v, Path) else v}" for key, v in values.items())


def _facts(protocol: Protocol) -> dict[str, str]:
    step, cuts = protocol.window_step, protocol.cuts
    frames = (
        f"every photo, and one video frame in {VIDEO_WINDOW_STEP}" if not step else f"one frame in {step}"
    )
    found = {
        None: "found automatically in videos and Gray Ball",
        "auto": "found automatically",
        "none": "none",
    }
    return {
        "Preset": protocol.preset or "none",
        "Estimates": f"the light that correct would remove, with caution {protocol.caution}",
        "Failures": "where a method raises an error, it is scored as making no correction",
        "Working size": f"at most {protocol.max_side} px" if protocol.max_side else "each method's own",
        "Windows": f"four corners and the centre, at 50 to 90% of the sides, on {frames}"
        if protocol.windows
        else "not measured",
        "Cuts": found[cuts] if cuts in (None, "auto", "none") else f"from {Path(cuts or '').name}",
        "Time": "the median for one whole image, after a warm-up, without reading the file or sharing work",
    }
