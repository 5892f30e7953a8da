"""Write every file of an evaluation."""

import json
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, TextIO

import numpy as np

from steadywhite.color.angles import unit
from steadywhite.evaluation.metrics.boxes import SCALES
from steadywhite.evaluation.metrics.differences import DIFFERENCES
from steadywhite.evaluation.metrics.scores import ERRORS, Scores
from steadywhite.evaluation.report import files
from steadywhite.evaluation.report.blocks import Section
from steadywhite.evaluation.results import Evaluation
from steadywhite.io.tables import write_table
from steadywhite.version import __version__

RESULTS_VERSION = 2
_IMAGE_COLUMNS = (
    *("dataset", "file", "sequence", "frame", "camera", "method", "r", "g", "b"),
    *("true_r", "true_g", "true_b", *ERRORS, "tracked_r", "tracked_g", "tracked_b"),
    *(f"spatial_std_{scale}" for scale in SCALES),
    *(*DIFFERENCES, "failed"),
)
_SEQUENCE_COLUMNS = (
    *("dataset", "sequence", "file", "frame", "frames", "mic", "std"),
    *("mic_score", "std_score", "instability", "stable", "used"),
)


def save_evaluation(
    evaluation: Evaluation, folder: Path, overwrite: bool, worst: int, extra: Sequence[Section]
) -> Path:
    from steadywhite.evaluation.report.page import write_sections
    from steadywhite.evaluation.report.sections import report_sections

    files.check_folder(folder, overwrite)
    title = f"Colour constancy on {', '.join(scores.name for scores in evaluation.datasets)}"
    with files.outputs_in(folder, overwrite) as output:
        write_sections(output, title, report_sections(evaluation, worst, extra))
        with _text_file(output(files.SUMMARY)) as file:
            write_summary(file, evaluation)
        with _text_file(output(files.IMAGES)) as file:
            write_table(file, _IMAGE_COLUMNS, (row for s in evaluation.datasets for row in _image_rows(s)))
        with _text_file(output(files.SEQUENCES)) as file:
            _write_records(
                file, _SEQUENCE_COLUMNS, (r for s in evaluation.datasets for r in s.division_rows())
            )
        with _text_file(output(files.RESULTS)) as file:
            write_results(file, evaluation)
    return folder / files.REPORT


def _text_file(path: Path) -> TextIO:
    return path.open("w", encoding="utf-8", errors="replace", newline="")


def write_summary(file: TextIO, evaluation: Evaluation, columns: Sequence[str] = ()) -> None:
    _write_records(file, columns or list(evaluation.summary[0]), evaluation.summary)


def _write_records(file: TextIO, columns: Sequence[str], records: Iterable[Mapping[str, Any]]) -> None:
    write_table(file, columns, ([_plain(record[column], 6) for column in columns] for record in records))


def _image_rows(scores: Scores) -> Iterator[list[object]]:
    """In the columns that `score` reads. Its sequences are the shots, so it finds the same stability."""
    frames, truth = scores.frames, unit(scores.frames.truth)
    shots = [scores.shots[n].name if n < len(scores.shots) else None for n in scores.units.tolist()]
    for method, found in scores.methods.items():
        tracked = np.full((len(frames), 3), np.nan) if found.tracked is None else found.tracked
        spread = (
            np.full((len(frames), len(SCALES)), np.nan) if found.windows is None else found.windows[..., 0]
        )
        errors = [scores.errors(method, error) for error in ERRORS]
        differences = [scores.errors(method, error) for error in DIFFERENCES]
        numbers = np.column_stack([found.lights, truth, *errors, tracked, spread, *differences]).round(7)
        for i, failed in enumerate(found.failed.tolist()):
            place = (
                frames.files[i],
                shots[i],
                int(frames.numbers[i]) if shots[i] else None,
                frames.cameras[i],
            )
            cells = (None if math.isnan(number) else number for number in numbers[i].tolist())
            yield [scores.name, *place, method, *cells, failed]


def write_results(file: TextIO, evaluation: Evaluation) -> None:
    results = {
        "format": "steadywhite-evaluation",
        "version": RESULTS_VERSION,
        "steadywhite": __version__,
        "protocol": evaluation.facts,
        "parameters": evaluation.parameters,
        "weights": evaluation.weights,
        "summary": evaluation.summary,
        "ranking": [asdict(standing) for standing in evaluation.ranking],
        "datasets": [_dataset_results(scores) for scores in evaluation.datasets],
    }
    json.dump(_plain(results, 9), file, indent=1, allow_nan=False)
    file.write("\n")


def _dataset_results(scores: Scores) -> dict[str, Any]:
    return {
        "name": scores.name,
        "protocol": {**scores.measurements.facts, "Sequences used": scores.selection},
        "images": len(scores.frames),
        "spatial": {method: scores.spatial(method) for method in scores.methods},
        "intervals": scores.intervals if scores.error_names else {},
        "wilcoxon": scores.tests,
        "pareto": {
            measure: scores.front(measure) for measure in ("mic", "std", "spatial_std", "milliseconds")
        },
        "recovery_by_camera": scores.by_camera(),
        "problems": [str(problem) for problem in scores.measurements.problems],
    }


def _plain(value: Any, digits: int) -> Any:
    """NaN becomes None, and a number has no more digits than mean something."""
    if isinstance(value, Mapping):
        return {key: _plain(item, digits) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item, digits) for item in value]
    if isinstance(value, float):
        return None if math.isnan(value) else float(f"{value:.{digits}g}")
    return value
