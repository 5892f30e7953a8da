"""What is made of a finished track, whether of a video or of a folder of frames."""

from dataclasses import replace
from pathlib import Path
from typing import TypeVar

import numpy as np

from steadywhite.color.illuminant import Illuminant
from steadywhite.correction.value import Correction
from steadywhite.errors import notify
from steadywhite.io.atomic import atomic_output, refuse_existing
from steadywhite.io.cube import write_cube
from steadywhite.pipeline.decide import Decision, correction_for, with_nudges
from steadywhite.pipeline.options import Settings
from steadywhite.pipeline.task import Task
from steadywhite.temporal.keys import Keys
from steadywhite.temporal.track import LightTrack

Lights = TypeVar("Lights", LightTrack, Keys)


def notify_unknown(track: LightTrack) -> None:
    if track.confidence is not None and (unknown := int((track.confidence == 0).sum())):
        notify(
            f"no evidence of the light in {unknown} of {len(track)} frames "
            "(black, clipped, masked or one flat colour): left as they are"
        )


def all_nudged(track: Lights, settings: Settings) -> Lights:
    """With `--warmer` and `--tint-shift` in every light."""
    if not (settings.warmer or settings.tint_shift):
        return track
    lights, places = np.unique(track.lights, axis=0, return_inverse=True)
    moved = np.array([with_nudges(Illuminant.of(light, track.space), settings).rgb for light in lights])
    return replace(track, lights=moved[places.ravel()])


def decision_at(keys: Keys, frame: int) -> Decision:
    return Decision(
        keys.light_at(frame), exposure=keys.exposure_at(frame), adaptation=keys.adaptation_at(frame)
    )


def write_track_outputs(
    track: LightTrack, name: str, task: Task, settings: Settings, *, nudged: bool = False
) -> None:
    """The task's plot, and a LUT for each shot. The LUTs get the nudges, unless the track is `nudged`."""
    luts = [] if task.luts is None else [_lut_path(task.luts, number) for number in range(len(track.starts))]
    for path in luts:
        refuse_existing(path, settings.overwrite)
    if task.plot is not None:
        from steadywhite.temporal.plot import write_plot

        with atomic_output(task.plot, overwrite=settings.overwrite) as partial:
            write_plot(track, name, partial)
    track = track if nudged or not luts else all_nudged(track, settings)
    for path, shot in zip(luts, track.shots, strict=False):
        with atomic_output(path, overwrite=settings.overwrite) as partial:
            title = f"steadywhite, frames {shot.start} to {shot.stop - 1}"
            write_cube(_typical_correction(track, shot, settings), title, partial)


def _typical_correction(track: LightTrack, shot: slice, settings: Settings) -> Correction:
    exposure = 1.0 if track.exposures is None else float(np.median(track.exposures[shot]))
    decision = Decision(track.typical(shot), exposure=exposure, adaptation=track.adaptation_at(shot.start))
    return correction_for(decision, track.space, settings)


def _lut_path(stem: Path, shot: int) -> Path:
    return stem.with_name(f"{stem.name}.shot-{shot:03}.cube")
