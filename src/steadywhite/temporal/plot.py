"""A picture of a light track, beside the estimates that it steadies."""

import warnings
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from steadywhite.arrays import Floats
from steadywhite.color.arc import rgb_to_arc
from steadywhite.temporal.stability import max_illuminant_change, standard_distance
from steadywhite.temporal.track import LightTrack

# The axes of the ARC diagram, turned so that the first runs from blue to red.
_TURN = np.array([[np.sqrt(3), 1], [-1, np.sqrt(3)]]) / 2
_AXES = ("Cool to warm (degrees)", "Magenta to green (degrees)")


def write_plot(track: LightTrack, title: str, target: Path) -> None:
    """In the format of the target's suffix."""
    figure = Figure(figsize=(10, 6), layout="constrained")
    panels = figure.subplots(2, sharex=True, sharey=False)
    curves = [
        ("Before: each frame's own estimate", track.estimates, "#b0b0b0"),
        ("After: the track", track.lights, "#1f5fbf"),
    ]
    for name, lights, color in curves:
        if lights is None or not (known := np.flatnonzero(~np.isnan(lights[:, 0]))).size:
            continue
        label = "{}. MIC {:.2f}°, STD {:.2f}°".format(name, *_steadiness(lights, track.shots))
        for panel, values in zip(panels, _TURN @ rgb_to_arc(lights[known]).T, strict=True):
            panel.plot(
                known, values, color=color, label=label, linewidth=1.3, marker="." if len(known) < 30 else ""
            )
    for panel, name in zip(panels, _AXES, strict=True):
        panel.set_ylabel(name)
        panel.grid(alpha=0.25)
        if len(track.starts) > 1:
            cuts = np.array(track.starts[1:]) - 0.5
            panel.vlines(cuts, 0, 1, "#c0392b", ":", transform=panel.get_xaxis_transform(), label="Cut")
    panels[1].set_xlabel("Frame")
    panels[0].set_title(title.encode(errors="replace").decode(), parse_math=False)
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=3, frameon=False)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")
        figure.savefig(target, dpi=110)


def _steadiness(lights: Floats, shots: list[slice]) -> Floats:
    """MIC and STD, averaged over the shots."""
    parts = [lights[shot][~np.isnan(lights[shot, 0])] for shot in shots]
    scores = [(max_illuminant_change(part), standard_distance(part)) for part in parts if len(part)]
    return np.asarray(np.mean(scores, axis=0))
