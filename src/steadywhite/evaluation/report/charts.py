"""Figures 2 to 7 of Buzzelli and Erba for any data set, and ARC plots."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Circle
from matplotlib.ticker import FormatStrFormatter, MaxNLocator, NullFormatter

from steadywhite.arrays import Array, Floats
from steadywhite.color.angles import recovery_error
from steadywhite.color.arc import rgb_to_arc
from steadywhite.evaluation.metrics.boxes import SCALES
from steadywhite.evaluation.metrics.scores import Scores
from steadywhite.evaluation.metrics.sequences import Shot
from steadywhite.evaluation.protocol import BASELINE

AXIS_TITLES = {
    "recovery": "Recovery error (degrees)",
    "ciede2000": "CIEDE2000",
    "mic": "MIC (degrees)",
    "std": "STD (degrees)",
    "spatial_std": "STD of the windows at 90% (degrees)",
    "milliseconds": "Time for one image (ms)",
}
ARC_COLUMNS = 5
_COLORS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#6a3d9a", "#8c564b", "#222222")
_MARKERS = "osD^vP*X"
_MOST_POINTS = 2000


def label(name: str, length: int = 32) -> str:
    """Short, printable, and not starting with the underscore that hides a legend entry."""
    text = "".join(character if character.isprintable() else "?" for character in name)
    text = text if len(text) <= length else f"{text[: length // 2]}...{text[3 - length // 2 :]}"
    return f" {text}" if text.startswith("_") else text


def _named(scores: Scores, method: str, length: int = 32) -> str:
    failures = scores.failures(method).replace(" and ", "\nand ")
    return label(method, length) + f"\n({failures})" * bool(failures)


def _style(scores: Scores, method: str) -> dict[str, Any]:
    place = list(scores.methods).index(method)
    color = "#999999" if method == BASELINE else _COLORS[place % len(_COLORS)]
    return {
        "color": color,
        "marker": _MARKERS[place % len(_MARKERS)],
        "markersize": 6,
        "label": _named(scores, method),
    }


def _legend(figure: Figure, axes: Axes) -> None:
    handles, labels = axes.get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside right center", ncols=1 + len(labels) // 19)


def draw_lengths(scores: Scores, figure: Figure) -> None:
    """Figure 2."""
    before = list(Counter(filter(None, scores.frames.sequences)).values())
    panels = {"As given": before, "Split at cuts": [len(shot) for shot in scores.shots]}
    for axes, (title, lengths) in zip(figure.subplots(1, 2, sharey=True), panels.items(), strict=True):
        places = np.arange(1, len(lengths) + 1)
        if len(lengths) <= 60:
            axes.bar(places, lengths, color=_COLORS[0])
        else:
            axes.stairs(lengths, [0.5, *(places + 0.5)], fill=True, color=_COLORS[0])
        axes.set(title=f"{title}: {len(lengths)}", xlabel="Sequence", ylabel="Frames")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))


def draw_examples(
    examples: Sequence[tuple[str, Shot, Array | None]], lights: Floats, numbers: Array, figure: Figure
) -> None:
    """Figure 3. Each example is a title, a shot, and a strip of its frames if there is one."""
    with_frames = any(strip is not None for _, _, strip in examples)
    widths = [2, 2, 1] if with_frames else [3, 1]
    grid = figure.subplots(len(examples), len(widths), width_ratios=widths, squeeze=False)
    clouds = [rgb_to_arc(lights[shot.span]) for _, shot, _ in examples]
    reach = 0.55 * max(0.5, *(max(np.nanmax(c, axis=0) - np.nanmin(c, axis=0)) for c in clouds))
    for (title, shot, strip), row in zip(examples, grid, strict=True):
        run, (changes, diagram) = lights[shot.span], row[-2:]
        if with_frames:
            row[0].set_axis_off()
        if strip is not None:
            row[0].imshow(strip)
        changes.plot(
            numbers[shot.span][1:], recovery_error(run[1:], run[:-1]), ".-", markersize=3, linewidth=1
        )
        changes.set(title=title, xlabel="Frame", ylabel="Change (degrees)")
        changes.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
        points = rgb_to_arc(run)
        x, y = (np.nanmin(points, axis=0) + np.nanmax(points, axis=0)) / 2
        diagram.plot(*_thinned(points).T, ".", markersize=3, rasterized=True)
        diagram.set(xlabel="ARC x", ylabel="ARC y", aspect="equal")
        diagram.set(xlim=(x - reach, x + reach), ylim=(y - reach, y + reach))
    top = max(0.1, *(row[-2].get_ylim()[1] for row in grid))
    for row in grid:
        row[-2].set_ylim(0, top)


def draw_fronts(scores: Scores, measures: Sequence[str], figure: Figure) -> None:
    """Figures 4 and 5: each measure against the error, with the Pareto front."""
    errors, panels = scores.column(scores.main_error), figure.subplots(1, len(measures), squeeze=False)[0]
    for axes, measure in zip(panels, measures, strict=True):
        values, front = scores.column(measure), scores.front(measure)
        xs, ys = [errors[method] for method in front], [values[method] for method in front]
        axes.plot(xs, ys, "--", color="#777777", linewidth=1, label="Pareto front")
        for method in (method for method in values if method in errors):
            axes.plot(errors[method], values[method], linestyle="", **_style(scores, method))
        axes.set(xlabel=AXIS_TITLES[scores.main_error], ylabel=AXIS_TITLES[measure])
        if measure == "milliseconds":
            axes.set_yscale("log")
            axes.yaxis.set_major_formatter(FormatStrFormatter("%g"))
            axes.yaxis.set_minor_formatter(NullFormatter())
        _leave_out_far_baseline(axes, errors)
    _legend(figure, panels[0])


def _leave_out_far_baseline(axes: Axes, errors: Mapping[str, float]) -> None:
    """On camera data doing nothing is so wrong that it would squeeze all methods into one corner."""
    others = [error for method, error in errors.items() if method != BASELINE]
    if len(others) > 1 and errors.get(BASELINE, 0) > 1.5 * max(others):
        margin = 0.1 * max(max(others) - min(others), 0.1)
        axes.set_xlim(min(others) - margin, max(others) + margin)
        axes.set_title(f"none lies off to the right, at {errors[BASELINE]:.1f}", loc="right", fontsize=8)


def draw_temporal_bars(scores: Scores, figure: Figure) -> None:
    """Each method alone, and through the light track."""
    methods = list(scores.column("mic"))
    panels, places = figure.subplots(1, 2, sharey=True), np.arange(len(methods))
    for axes, measure in zip(panels, ("mic", "std"), strict=True):
        for shift, prefix, name in ((-0.2, "", "alone"), (0.2, "tracked_", "through the track")):
            values = [scores.column(prefix + measure).get(method, np.nan) for method in methods]
            axes.barh(places + shift, values, 0.4, label=name, color=_COLORS[shift > 0])
        axes.set_xlabel(AXIS_TITLES[measure])
    panels[0].set_yticks(places, [_named(scores, method) for method in methods])
    panels[0].invert_yaxis()
    _legend(figure, panels[0])


def draw_scales(scores: Scores, figure: Figure) -> None:
    """Figures 6 and 7."""
    measures = ("std", "recovery") if scores.has_truth else ("std",)
    panels, errors = figure.subplots(1, len(measures), squeeze=False)[0], scores.column("spatial_recovery")
    worst = max((error for method, error in errors.items() if method != BASELINE), default=math.inf)
    for axes, measure in zip(panels, measures, strict=True):
        for method in scores.column("spatial_std"):
            if measure == "recovery" and method == BASELINE and errors[method] > 1.5 * worst:
                axes.set_title(f"none lies above, at {errors[method]:.1f}", loc="right", fontsize=8)
                continue
            values = [figures[measure] for figures in scores.spatial(method).values()]
            axes.plot(SCALES, values, linewidth=1, **_style(scores, method))
        axes.set(xlabel="Window side (%)", ylabel=AXIS_TITLES[measure], xticks=SCALES)
    _legend(figure, panels[0])


def _arc_panels(scores: Scores) -> dict[str, Floats]:
    """With a ground truth, the cast that each method leaves behind; without, its estimates."""
    lights = {method: found.lights for method, found in scores.methods.items()}
    if scores.has_truth:
        lights = {method: scores.frames.truth / np.maximum(rgb, 1e-12) for method, rgb in lights.items()}
    return {method: _thinned(rgb_to_arc(rgb)) for method, rgb in lights.items()}


def draw_arc(scores: Scores, figure: Figure) -> None:
    panels = _arc_panels(scores)
    radii = np.nan_to_num(np.concatenate([np.hypot(*points.T) for points in panels.values()]))
    step = 5 if np.percentile(radii, 99) < 20 else 10
    reach = step * max(1, math.ceil(np.percentile(radii, 99) / step))
    grid = figure.subplots(-(-len(panels) // ARC_COLUMNS), ARC_COLUMNS, squeeze=False).ravel()
    for axes in grid:
        axes.set_axis_off()
    for axes, (method, points) in zip(grid, panels.items(), strict=False):
        for radius in range(step, reach + 1, step):
            axes.add_patch(Circle((0, 0), radius, fill=False, color="#d0d0d0", linewidth=0.6))
        axes.text(0, -reach, f"{reach}\N{DEGREE SIGN}", color="#777777", fontsize=7, ha="center", va="bottom")
        for name, color, degrees in (("R", "#c03030", 0), ("G", "#208020", 120), ("B", "#3050c0", 240)):
            x, y = 1.07 * reach * np.cos(np.radians(degrees)), 1.07 * reach * np.sin(np.radians(degrees))
            axes.text(x, y, name, color=color, fontsize=7, ha="center", va="center")
        opacity = min(0.9, max(0.25, 100 / len(points)))
        axes.plot(*points.T, ".", color=_COLORS[0], markersize=4, mew=0, alpha=opacity, rasterized=True)
        limits = (-1.15 * reach, 1.15 * reach)
        axes.set(title=_named(scores, method, 26), xlim=limits, ylim=limits, aspect="equal")


def _thinned(points: Floats) -> Floats:
    return points[:: max(1, -(-len(points) // _MOST_POINTS))]
