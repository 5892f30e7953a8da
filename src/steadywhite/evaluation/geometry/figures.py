"""Figures 3 to 7."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

import cv2
import numpy as np

from steadywhite.arrays import Array, Floats
from steadywhite.estimators.classical.edge_based import PAPER_SIDE
from steadywhite.evaluation.geometry.observations import Observation
from steadywhite.evaluation.geometry.study import Study
from steadywhite.evaluation.geometry.validation import LEARNED_WHOLE, improved_row, paper_row
from steadywhite.evaluation.report.blocks import Chart, Gallery
from steadywhite.evaluation.report.previews import rendered, side_by_side
from steadywhite.geometry.masks import hard_masks, stretched
from steadywhite.geometry.overlay import overlay
from steadywhite.geometry.segments import staging
from steadywhite.geometry.templates import CLASSES
from steadywhite.pixels.picture import Picture

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SIDE, _LARGE_SIDE, _OVERLAY_SIDE = 160, 320, 420
_EXAMPLES = 4
_COMPARED = (
    *(paper_row("predicted", segmentation) for segmentation in ("none", "hard", "soft")),
    improved_row("predicted"),
)


def masks_figure(study: Study) -> Gallery:
    pictures = []
    for one in _clearest(study.observations):
        shown, layout = _shown(one.picture(_SIDE)), one.scene.layout
        soft = stretched(study.classifier.soft_masks(layout.stage), *shown.shape[:2])
        for name, masks in (("hard", hard_masks(soft)), ("soft", soft)):
            greys = np.rint(255 * masks[..., None].repeat(3, axis=3)).astype(np.uint8)
            caption = f"{one.sample.name}, {layout.stage}: {name} masks of {', '.join(layout.segments)}"
            pictures.append((caption, side_by_side([shown, *greys])))
    return Gallery(
        "Figure 3. Hard and soft masks, from the labels that the classifier learned from.",
        pictures,
        width=480,
    )


def mistakes_figure(study: Study) -> Gallery:
    wrong = [
        pair
        for pair in zip(study.labelled, study.given_stages, strict=True)
        if pair[0].scene.stage != pair[1]
    ]
    wrong.sort(key=lambda pair: pair[0].scene.scores[pair[1]])
    pictures = [
        (f"{one.sample.name}: {given}, taken for {one.scene.stage}", _shown(one.picture(_SIDE)))
        for one, given in wrong[: 2 * _EXAMPLES]
    ]
    return Gallery("Figure 4. The images that were most clearly misclassified.", pictures)


def stage_errors_figure(study: Study) -> Chart:
    caption = "Figure 5. Median error for each stage: the given one where there is one, else the predicted."
    return Chart(f"{study.dataset.name} errors by stage", caption, partial(_draw_errors, study), (11, 5))


def segments_figure(study: Study) -> Gallery:
    pictures, names = [], study.candidates.names
    name = study.baseline if study.measured else names[-1]
    for one in _clearest(study.measured or study.observations):
        picture = one.picture(PAPER_SIDE)
        estimator = study.candidates.estimators(max(picture.height, picture.width))[names.index(name)]
        truth = "" if one.truth is None else ": true light " + _numbers(one.truth / np.linalg.norm(one.truth))
        found = staging(picture, estimator, study.classifier)
        pictures.append((one.sample.name + truth, overlay(picture, found, _OVERLAY_SIDE)))
    return Gallery(f"Figure 6. The borders of the segments, and the light of each by {name}.", pictures)


def corrections_figure(study: Study) -> Gallery:
    rows = (study.baseline, *_COMPARED[:-1], LEARNED_WHOLE, _COMPARED[-1])
    order = np.argsort(study.errors[paper_row("predicted", "soft")] - study.errors[study.baseline])
    pictures = []
    for place in dict.fromkeys(order[[int(share * len(order)) for share in (0.05, 0.3, 0.95)]]):
        one, picture = study.measured[place], study.measured[place].picture(_LARGE_SIDE)
        lights = {f"{one.sample.name}, {one.scene.stage}": None, "The true light": one.truth}
        lights |= {
            f"{row}: {study.errors[row][place]:.1f}\N{DEGREE SIGN}": study.estimates[row][place]
            for row in rows
        }
        pictures += [(name, _shown(picture, light, _LARGE_SIDE)) for name, light in lights.items()]
    caption = (
        "Figure 7. Each image as given, and then corrected by the true light and by six estimates, with "
        "their errors. The images rank at 5, 30 and 95% by how much the paper's soft masks gain."
    )
    return Gallery(caption, pictures, width=240)


def _draw_errors(study: Study, figure: "Figure") -> None:
    stages = np.array([one.given.layout.stage for one in study.measured])
    shown, rows = [name for name in CLASSES if name in stages], (*study.candidates.names, *_COMPARED)
    axes, places, width = figure.subplots(), np.arange(len(shown)), 0.85 / len(rows)
    for number, row in enumerate(rows):
        medians = [np.median(study.errors[row][stages == name]) for name in shown]
        axes.bar(places + (number - (len(rows) - 1) / 2) * width, medians, width, label=row)
    axes.set_xticks(places, [f"{name} ({np.sum(stages == name)})" for name in shown], rotation=30, ha="right")
    axes.set_ylabel("Median error, degrees")
    figure.legend(loc="outside upper center", ncols=3)


def _clearest(observations: Sequence[Observation]) -> list[Observation]:
    """The surest picture of each of a few stages, those with several segments first."""
    ranked = sorted(
        observations, key=lambda one: (len(one.scene.layout.segments) == 1, -max(one.scene.scores.values()))
    )
    best: dict[str, Observation] = {}
    for one in ranked:
        best.setdefault(one.scene.stage, one)
    return list(best.values())[:_EXAMPLES]


def _shown(picture: Picture, light: Floats | None = None, side: int = _SIDE) -> Array:
    pixels = rendered(picture, light if light is not None and light.any() else None)
    scale = side / max(pixels.shape[:2])
    return cv2.resize(pixels, None, fx=scale, fy=scale)


def _numbers(light: Floats) -> str:
    return " ".join(f"{value:.2f}" for value in light)
