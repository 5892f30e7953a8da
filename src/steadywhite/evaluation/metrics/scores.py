"""The figures of one data set."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np

from steadywhite.arrays import Array, Floats, Mask
from steadywhite.color.angles import recovery_error, reproduction_error
from steadywhite.errors import notify, unknown_name
from steadywhite.evaluation.measurements import Measurements
from steadywhite.evaluation.metrics.boxes import SCALES, WINDOWS_PER_SCALE
from steadywhite.evaluation.metrics.differences import DIFFERENCES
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
_AT_ONCE = 1 << 14


class Scores:
    """Angles are in degrees, and NaN is what could not be measured.

    Figures for sequences are means within each, and then across those that `stable` keeps. The statistics
    of errors and the spatial figures are over all images.
    """

    def __init__(self, measurements: Measurements, stable: Stable = "all") -> None:
        self.measurements, self.name = measurements, measurements.name
        self.frames, self.methods = measurements.frames, measurements.methods
        self.has_truth = bool((~np.isnan(self.frames.truth)).any())
        self.has_pairs = any(sample.right_version for sample in self.frames.samples)
        # The measures of error that this data set allows, and the one that charts and galleries show.
        self.error_names = (*ERRORS,) * self.has_truth + DIFFERENCES * self.has_pairs
        self.main_error = (*self.error_names, "recovery")[0]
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
        """The shot of each frame. Each photo outside a sequence has a higher number of its own.

        Pictures with the same right version show one scene, and share a number.
        """
        units = np.full(len(self.frames), -1)
        for number, shot in enumerate(self.shots):
            units[shot.span] = number
        scenes = np.arange(len(units))
        if self.has_pairs:
            scenes = np.array([str(sample.right_version or sample.path) for sample in self.frames.samples])
        units[units < 0] = len(self.shots) + np.unique(scenes[units < 0], return_inverse=True)[1]
        return units

    def errors(self, method: str, error: str = "recovery") -> Floats:
        """For each image: "recovery" or "reproduction", or for pairs "ciede2000", "mse" or "angular"."""
        found = self.methods[method]
        if error in ERRORS:
            return self._angles(error, found.lights)
        if error not in DIFFERENCES:
            raise unknown_name("error", error, (*ERRORS, *DIFFERENCES))
        if found.differences is None:
            return np.full(len(self.frames), np.nan)
        return found.differences[:, DIFFERENCES.index(error)]

    def _angles(self, error: str, lights: Floats) -> Floats:
        """In parts, as the formulas' own arrays would take many times the memory of a long table."""
        angles = np.full(len(lights), np.nan)
        for part in (
            slice(start, start + _AT_ONCE) for start in range(0, len(lights) * self.has_truth, _AT_ONCE)
        ):
            angles[part] = ERRORS[error](lights[part], self.frames.truth[part])
        return angles

    def failures(self, method: str) -> str:
        """How often the method failed, in words; empty if never."""
        counts = {
            "images": np.count_nonzero(self.methods[method].failed),
            "windows": self.methods[method].failed_windows,
        }
        told = [
            f"{count:,} of {self._asked(method)[kind]:,} {kind}" for kind, count in counts.items() if count
        ]
        return f"failed on {' and '.join(told)}" if told else ""

    def _asked(self, method: str) -> dict[str, int]:
        windows = self.methods[method].windows
        frames = 0 if windows is None else np.count_nonzero(~np.isnan(windows[:, 0, 0]))
        return {"images": len(self.frames), "windows": int(frames) * len(SCALES) * WINDOWS_PER_SCALE}

    def mostly_failed(self, method: str) -> bool:
        """Such a method is little more than doing nothing, and looks as steady."""
        found, asked = self.methods[method], self._asked(method)
        return bool(2 * found.failed.sum() > asked["images"] or 2 * found.failed_windows > asked["windows"])

    def temporal(self, lights: Floats) -> dict[str, float]:
        mic, std = stability_of(lights, self.shots)[self.kept].T
        figures = {"mic": known_mean(mic), "std": known_mean(std)}
        for name in ERRORS:
            means = unit_means(self._angles(name, lights), self.units)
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
            "images": len(self.frames),
            "trained_on_test_set": estimates.trained_on_test_set,
            "failed": int(np.count_nonzero(estimates.failed)),
            "failed_windows": estimates.failed_windows,
            **{
                name: value for error in DIFFERENCES for name, value in self._quartiles(method, error).items()
            },
        }

    def _quartiles(self, method: str, error: str) -> dict[str, float]:
        """With the mean, as tables of rendered pictures give them."""
        errors = self.errors(method, error) if self.has_pairs else np.empty(0)
        quartiles = np.nanpercentile(errors, (25, 50, 75)).tolist() if errors.size else [np.nan] * 3
        names = (f"{error}_{name}" for name in ("q1", "median", "q3"))
        return {error: known_mean(errors), **dict(zip(names, quartiles, strict=True))}

    def column(self, name: str) -> dict[str, float]:
        """One column of the summary, by method; empty if it was not measured."""
        return {row["method"]: row[name] for row in self.summary if not np.isnan(row[name])}

    def front(self, measure: str) -> list[str]:
        """The Pareto front of the main error and another column, among the methods that do something."""
        errors, values = self.column(self.main_error), self.column(measure)
        rivals = (m for m in errors if m in values and m != BASELINE and not self.mostly_failed(m))
        return pareto_front({method: (errors[method], values[method]) for method in rivals})

    @cached_property
    def intervals(self) -> dict[str, dict[str, dict[str, tuple[float, float]]]]:
        """95% bootstrap intervals, by method, error and statistic."""
        return {
            m: {e: bootstrap(self.errors(m, e), self.units) for e in self.error_names} for m in self.methods
        }

    @cached_property
    def tests(self) -> dict[str, list[dict[str, Any]]]:
        """Wilcoxon tests for each error. A sequence counts once, as its frames are not independent."""
        return {
            error: wilcoxon_tests({m: unit_means(self.errors(m, error), self.units) for m in self.methods})
            for error in self.error_names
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
