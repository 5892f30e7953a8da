"""What is made of a finished track, whether of a video or of a folder of frames."""

from pathlib import Path

from steadywhite.errors import notify
from steadywhite.io.atomic import atomic_output, refuse_existing
from steadywhite.io.cube import write_cube
from steadywhite.pipeline.decide import Decision, correction_for
from steadywhite.pipeline.options import Settings
from steadywhite.pipeline.task import Task
from steadywhite.temporal.track import LightTrack


def notify_unknown(track: LightTrack) -> None:
    if track.confidence is not None and (unknown := int((track.confidence == 0).sum())):
        notify(
            f"no evidence of the light in {unknown} of {len(track)} frames "
            "(black, clipped, masked or one flat colour): left as they are"
        )


def write_track_outputs(track: LightTrack, name: str, task: Task, settings: Settings) -> None:
    """The task's plot, and a LUT for each shot."""
    luts = [] if task.luts is None else [_lut_path(task.luts, number) for number in range(len(track.starts))]
    for path in luts:
        refuse_existing(path, settings.overwrite)
    if task.plot is not None:
        from steadywhite.temporal.plot import write_plot

        with atomic_output(task.plot, overwrite=settings.overwrite) as partial:
            write_plot(track, name, partial)
    for path, shot in zip(luts, track.shots, strict=False):
        correction = correction_for(Decision(track.typical(shot)), track.space, settings)
        with atomic_output(path, overwrite=settings.overwrite) as partial:
            write_cube(correction, f"steadywhite, frames {shot.start} to {shot.stop - 1}", partial)


def _lut_path(stem: Path, shot: int) -> Path:
    return stem.with_name(f"{stem.name}.shot-{shot:03}.cube")
