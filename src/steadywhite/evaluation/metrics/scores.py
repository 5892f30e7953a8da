"""The figures of one data set."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np

from steadywhite.arrays import Array, Floats, Mask
from steadywhite.color.angles import recovery_error, reproduction_error
from steadywhite.errors import notify
from steadywhite.evaluation.measurements import Measurements
from steadywhite.evaluation.metrics.boxes import SCALES
from steadywhite.evaluation.metrics.ranking import pareto_front
from steadywhite.evaluation.metrics.sequences import divide, find_shots, stability_of
from steadywhite.evaluation.metrics.statistics import (
    bootstrap,
    known_mean,
    summarize,
    unit_means,
    wilcoxon_tests,
)
from steadywhite.evaluation.metrics.windows import WINDOW_MEASURES
from steadywhite.evaluation.protocol import BASELINE, Stable

ERRORS = {"recovery": recovery_error, "reproduction": reproduction_error}
TEMPORAL_MEASURES = ("mic", "std", *ERRORS)


class Scores:
    """Angles are in degrees, and NaN is what could not be measured.

    Figures for sequences are means within each, and then across those that `stable` keeps. The statistics
    of errors and the spatial figures are over all images.
    """

    def __init__(self, measurements: Measurements, stable: Stable = "all") -> None:
        self.measurements, self.name = measurements, measurements.name
        self.frames, self.methods = measurements.frames, measurements.methods
        self.has_truth = bool((~np.isnan(self.frames.truth)).any())
        self.shots = find_shots(self.frames)
        self.division = divide(stability_of(self.frames.truth, self.shots), stable)
        if stable != "all" and np.isnan(self.division.measures).all():
            notify(f"{self.name} has no sequences with a ground truth, so none is left out as unstable")
            stable = "all"
        self.stable = stable
        self.kept: Mask = self.division.stable | (stable == "all")
        if self.shots and not self.kept.any():
            notify(f"no sequence of {self.name} is stable by these thresholds")

    def __repr__(self) -> str:
        return f"<Scores of {len(self.methods)} methods on {self.name}>"

    @property
    def selection(self) -> str:
        """Which sequences count, in words."""
        kept, total = np.count_nonzero(self.kept), len(self.shots)
        if self.stable == "all":
            return f"all {total}"
        if self.stable == "median":
            return f"the steadier {kept} of {total}, split at the median"
        return "the {} of {} with a true MIC up to {:g} and STD up to {:g}".format(kept, total, *self.stable)

    @cached_property
    def units(self) -> Array:
        """The shot of each frame. Each photo outside a sequence has a higher number of its own."""
        units = np.full(len(self.frames), -1)
        for number, shot in enumerate(self.shots):
            units[shot.span] = number
        units[units < 0] = len(self.shots) + np.arange(np.count_nonzero(units < 0))
        return units

    def errors(self, method: str, error: str = "recovery") -> Floats:
        """For each image."""
        return ERRORS[error](self.methods[method].lights, self.frames.truth)

    def temporal(self, lights: Floats) -> dict[str, float]:
        mic, std = stability_of(lights, self.shots)[self.kept].T
        figures = {"mic": known_mean(mic), "std": known_mean(std)}
        for name, error in ERRORS.items():
            means = unit_means(error(lights, self.frames.truth), self.units)
            figures[name] = known_mean(np.delete(means, np.flatnonzero(~self.kept)))
        return figures

    def spatial(self, method: str) -> dict[int, dict[str, float]]:
        """By the windows' size in percent; empty if there were none."""
        windows = self.methods[method].windows
        if windows is None:
            return {}
        return {
            scale: {name: known_mean(windows[:, i, j]) for j, name in enumerate(WINDOW_MEASURES)}
            for i, scale in enumerate(SCALES)
        }

    @cached_property
    def summary(self) -> list[dict[str, Any]]:
        """A row for each method. The spatial figures are those at 90%."""
        return [self._row(method) for method in self.methods]

    def _row(self, method: str) -> dict[str, Any]:
        estimates = self.methods[method]
        alone, spatial = self.temporal(estimates.lights), self.spatial(method).get(SCALES[-1], {})
        tracked = {} if estimates.tracked is None else self.temporal(estimates.tracked)
        return {
            "dataset": self.name,
            "method": method,
            **{name: alone[name] for name in (*ERRORS, "mic", "std")},
            **{f"tracked_{name}": tracked.get(name, np.nan) for name in TEMPORAL_MEASURES},
            **{f"spatial_{name}": spatial.get(name, np.nan) for name in WINDOW_MEASURES},
            **{f"{e}_{name}": v for e in ERRORS for name, v in summarize(self.errors(method, e)).items()},
            "milliseconds": estimates.milliseconds,
            "images": int(np.count_nonzero(~np.isnan(estimates.lights[:, 0]))),
            "trained_on_test_set": estimates.trained_on_test_set,
        }

    def column(self, name: str) -> dict[str, float]:
        """One column of the summary, by method; empty if it was not measured."""
        return {row["method"]: row[name] for row in self.summary if not np.isnan(row[name])}

    def front(self, measure: str) -> list[str]:
        """The Pareto front of the recovery error and another column, among the methods that do something."""
        errors, values = self.column("recovery"), self.column(measure)
        errors.pop(BASELINE, None)
        return pareto_front(
            {method: (errors[method], values[method]) for method in errors if method in values}
        )

    @cached_property
    def intervals(self) -> dict[str, dict[str, dict[str, tuple[float, float]]]]:
        """95% bootstrap intervals, by method, error and statistic."""
        return {m: {e: bootstrap(self.errors(m, e), self.units) for e in ERRORS} for m in self.methods}

    @cached_property
    def tests(self) -> dict[str, list[dict[str, Any]]]:
        """Wilcoxon tests for each error. A sequence counts once, as its frames are not independent."""
        if not self.has_truth:
            return {}
        return {
            error: wilcoxon_tests({m: unit_means(self.errors(m, error), self.units) for m in self.methods})
            for error in ERRORS
        }

    def by_camera(self) -> dict[str, dict[str, float]]:
        """The mean recovery error by method and camera; empty unless there are several cameras."""
        names = {camera: n for n, camera in enumerate(dict.fromkeys(self.frames.cameras))}
        if len(names) < 2 or not self.has_truth:
            return {}
        cameras = np.array([names[camera] for camera in self.frames.cameras])
        means = {method: unit_means(self.errors(method), cameras).tolist() for method in self.methods}
        return {m: {name or "unknown": means[m][n] for name, n in names.items()} for m in self.methods}

    def division_rows(self) -> Iterator[dict[str, Any]]:
        """A row for each shot. `file` and `frame` are its first, so the rows also serve as a list of cuts."""
        division, instability = self.division, self.division.instability
        for number, shot in enumerate(self.shots):
            first = shot.span.start
            yield {
                "dataset": self.name,
                "sequence": shot.name,
                "file": self.frames.files[first],
                "frame": int(self.frames.numbers[first]),
                "frames": len(shot),
                **dict(zip(("mic", "std"), division.measures[number].tolist(), strict=True)),
                **dict(zip(("mic_score", "std_score"), division.scores[number].tolist(), strict=True)),
                "instability": float(instability[number]),
                "stable": None if np.isnan(instability[number]) else bool(division.stable[number]),
                "used": bool(self.kept[number]),
            }
