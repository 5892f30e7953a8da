"""The jobs on one video. It is read twice: once for its light track, and once to be corrected."""

from array import array
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import numpy as np

from steadywhite.balance.light import known_light, user_mask
from steadywhite.balance.settings import Progress, Settings
from steadywhite.balance.task import Task
from steadywhite.balance.track_files import keys_of
from steadywhite.balance.track_outputs import notify_unknown, write_track_outputs
from steadywhite.color.adaptation import adaptation_matrix
from steadywhite.color.spaces import ColorSpace, color_space
from steadywhite.errors import UsageError, notify
from steadywhite.estimators.base import Estimator
from steadywhite.media.video.pictures import picture_of
from steadywhite.media.video.planes import Planes, planes_of
from steadywhite.media.video.reader import open_video
from steadywhite.media.video.relight import relight
from steadywhite.media.video.writer import rewriting
from steadywhite.pixels.picture import Picture
from steadywhite.runtime.atomic import atomic_output, refuse_existing
from steadywhite.temporal.keys import Keys
from steadywhite.temporal.track import LightTrack
from steadywhite.temporal.tracking import ESTIMATE_EVERY, light_track

# Roughly the share of a correction's time that the first reading takes.
_ANALYSIS_SHARE = 0.2


def estimate_video(
    task: Task, reading: Iterator[Planes], settings: Settings, estimator: Estimator, progress: Progress
) -> LightTrack:
    if task.picture is not None:
        notify("maps of the evidence are made for photos only")
    if task.plot is not None:
        refuse_existing(task.plot, settings.overwrite)
    with open_video(task.source) as video:
        total = video.expected_count
    track = _track(reading, settings, estimator, lambda done: progress(done, total), task.plot is not None)
    write_track_outputs(track, task.source.name, task, settings)
    return track


def correct_video(
    task: Task, reading: Iterator[Planes], settings: Settings, estimator: Estimator, progress: Progress
) -> LightTrack:
    """Write the corrected video, and return the lights that were removed."""
    assert task.target is not None
    if settings.quality is not None:
        notify("quality is for photos; crf sets a video's")
    with ExitStack() as outputs:
        # Every output is opened first, so that none is refused only after the long work.
        preview = task.picture and outputs.enter_context(
            atomic_output(task.picture, overwrite=settings.overwrite)
        )
        job = outputs.enter_context(
            rewriting(task.source, task.target, settings.encoding, settings.overwrite)
        )
        space, total = _space(planes_of(job.first), settings), job.expected_count
        keys, measured, share = _given_keys(task.source, space, settings), None, 0.0
        if keys is None:
            share = _ANALYSIS_SHARE
            measured = _track(reading, settings, estimator, lambda done: progress(share * done, total))
            keys, total = Keys.of(measured, space), len(measured)
        previewed = (0, (total or 0) // 2) if preview else ()
        for index, frame in enumerate(job.frames()):
            matrix = adaptation_matrix(keys.light_at(index), space, settings.strength, settings.adaptation)
            before = _picture(planes_of(frame), settings) if index in previewed else None
            relight(frame, matrix, space.curve)
            if preview and before is not None:
                _write_preview(before, _picture(planes_of(frame), settings), preview)
            progress(share * (total or 0) + (1 - share) * (index + 1), total)
        return keys.track(index + 1) if measured is None else measured


def _write_preview(before: Picture, after: Picture, target: Path) -> None:
    from steadywhite.balance.preview import for_display, write_side_by_side

    write_side_by_side(for_display(before), for_display(after), target)


def _picture(planes: Planes, settings: Settings) -> Picture:
    return Picture(picture_of(planes).pixels, _space(planes, settings))


def _space(planes: Planes, settings: Settings) -> ColorSpace:
    if settings.levels is not None:
        raise UsageError("levels are for photos: a video states its own range")
    return planes.coding.space if settings.space is None else color_space(settings.space)


def _given_keys(source: Path, space: ColorSpace, settings: Settings) -> Keys | None:
    if settings.track is not None:
        return keys_of(settings.track, [source], space)
    light = known_light(settings, space)
    return None if light is None else Keys.of(LightTrack(np.array([light]), space), space)


def _track(
    reading: Iterator[Planes],
    settings: Settings,
    estimator: Estimator,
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
        pictures(), estimator, mode=settings.mode, every=ESTIMATE_EVERY, all_estimates=all_estimates
    )
    notify_unknown(track)
    return replace(track, times=np.asarray(times))
