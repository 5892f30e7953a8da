"""The jobs on one video. It is read twice: once for its light track, and once to be corrected."""

from array import array
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import numpy as np

from steadywhite.color.illuminant import Illuminant
from steadywhite.color.spaces import ColorSpace, color_space
from steadywhite.correction.planes import apply_to_planes
from steadywhite.errors import FileError, UsageError, notify
from steadywhite.io.video.pictures import picture_of
from steadywhite.io.video.planes import planes_of
from steadywhite.io.video.reader import open_video
from steadywhite.io.video.writer import rewriting
from steadywhite.pipeline.decide import Decision, correction_for, known_light
from steadywhite.pipeline.options import Progress, Settings
from steadywhite.pipeline.outputs import Outputs
from steadywhite.pipeline.result import Result
from steadywhite.pipeline.sources import user_mask
from steadywhite.pipeline.task import Task
from steadywhite.pipeline.track_files import keys_of
from steadywhite.pipeline.track_outputs import notify_unknown, write_track_outputs
from steadywhite.pixels.picture import Picture
from steadywhite.pixels.planes import Planes
from steadywhite.temporal.keys import Keys
from steadywhite.temporal.track import LightTrack
from steadywhite.temporal.tracking import ESTIMATE_EVERY, light_track

# Roughly the share of a correction's time that the first reading takes.
_ANALYSIS_SHARE = 0.2


def process_video(
    task: Task, reading: Iterator[Planes], settings: Settings, outputs: Outputs, progress: Progress
) -> Result[Illuminant]:
    if settings.local:
        raise FileError(
            task.source, "is a video, in which a map of the light would flicker; local is for photos"
        )
    if task.target is None or settings.dry_run:
        track = _estimate(task, reading, settings, progress)
    else:
        track = _correct(task, reading, settings, outputs, progress)
    changed = settings.strength > 0 and bool(np.ptp(track.lights, axis=1).max() > 1e-9)
    return Result(task.source, task.target, track.typical(), track=track, changed=changed)


def _estimate(task: Task, reading: Iterator[Planes], settings: Settings, progress: Progress) -> LightTrack:
    if task.picture is not None and task.target is None:
        notify("maps of the evidence are made for photos only")
    with open_video(task.source) as video:
        total = video.expected_count
    track = _track(reading, settings, lambda done: progress(done, total), task.plot is not None)
    write_track_outputs(track, task.source.name, task, settings)
    return track


def _correct(
    task: Task, reading: Iterator[Planes], settings: Settings, outputs: Outputs, progress: Progress
) -> LightTrack:
    """Write the corrected video, and return the lights that were removed."""
    assert task.target is not None
    with ExitStack() as files:
        # Every output is opened first, so that none is refused only after the long work.
        preview = task.picture and files.enter_context(outputs.file(task.picture))
        partial = files.enter_context(outputs.file(task.target))
        job = files.enter_context(rewriting(task.source, partial, settings.encoding))
        space, total = _space(planes_of(job.first), settings), job.expected_count
        keys, measured, share = _given_keys(task, space, settings), None, 0.0
        if keys is None:
            share = _ANALYSIS_SHARE
            measured = _track(reading, settings, lambda done: progress(share * done, total))
            keys, total = Keys.of(measured, space), len(measured)
        previewed = (0, (total or 0) // 2) if preview else ()
        for index, frame in enumerate(job.frames()):
            correction = correction_for(Decision(keys.light_at(index)), space, settings)
            before = _picture(planes_of(frame), settings) if index in previewed else None
            if not correction.changes_nothing:
                # The decoder still predicts later frames from this one.
                frame.make_writable()
                apply_to_planes(correction, planes_of(frame))
            if preview and before is not None:
                _write_preview(before, _picture(planes_of(frame), settings), preview)
            progress(share * (total or 0) + (1 - share) * (index + 1), total)
        return keys.track(index + 1) if measured is None else measured


def _write_preview(before: Picture, after: Picture, target: Path) -> None:
    from steadywhite.pipeline.preview import write_side_by_side
    from steadywhite.pixels.display import for_display

    write_side_by_side(for_display(before), for_display(after), target)


def _picture(planes: Planes, settings: Settings) -> Picture:
    return Picture(picture_of(planes).pixels, _space(planes, settings))


def _space(planes: Planes, settings: Settings) -> ColorSpace:
    if settings.levels is not None:
        raise UsageError("levels are for photos: a video states its own range")
    return planes.coding.space if settings.space is None else color_space(settings.space)


def _given_keys(task: Task, space: ColorSpace, settings: Settings) -> Keys | None:
    if (track := task.track or settings.track) is not None:
        return keys_of(track, [task.source], space)
    light = task.decision.light.in_space(space) if task.decision else known_light(settings, space)
    return None if light is None else Keys.of(LightTrack(np.array([light]), space), space)


def _track(
    reading: Iterator[Planes],
    settings: Settings,
    progress: Callable[[int], None],
    all_estimates: bool = False,
) -> LightTrack:
    times = array("d")

    def pictures() -> Iterator[Picture]:
        mask = None
        for planes in reading:
            picture = _picture(planes, settings)
            if settings.mask is not None:
                mask = user_mask(settings, picture.height, picture.width) if mask is None else mask
                picture = Picture(picture.pixels, picture.space, mask=mask)
            times.append(planes.time)
            yield picture
            progress(len(times))

    track = light_track(
        pictures(),
        settings.estimator,
        mode=settings.mode,
        caution=settings.caution,
        every=ESTIMATE_EVERY,
        all_estimates=all_estimates,
    )
    notify_unknown(track)
    return replace(track, times=np.asarray(times))
