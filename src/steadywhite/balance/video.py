"""The jobs on one video. It is read twice: once for its light track, and once to be corrected."""

from array import array
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import numpy as np
from av import VideoFrame

from steadywhite.arrays import Mask
from steadywhite.balance.light import known_light, user_mask
from steadywhite.balance.plan import Task
from steadywhite.balance.preview import for_display, write_side_by_side
from steadywhite.balance.settings import Progress, Settings
from steadywhite.balance.track_files import keys_of
from steadywhite.balance.track_outputs import notify_unknown, write_track_outputs
from steadywhite.color.adaptation import adaptation_matrix
from steadywhite.color.spaces import ColorSpace, color_space
from steadywhite.errors import UsageError, notify
from steadywhite.estimators.base import Estimator
from steadywhite.media.video.coding import coding_of
from steadywhite.media.video.planes import picture_of
from steadywhite.media.video.reader import open_video
from steadywhite.media.video.relight import relight
from steadywhite.media.video.writer import rewriting
from steadywhite.pixels.picture import Picture
from steadywhite.runtime.atomic import atomic_output, refuse_existing
from steadywhite.temporal.keys import Keys
from steadywhite.temporal.modes import Mode, checked_mode
from steadywhite.temporal.track import LightTrack
from steadywhite.temporal.tracking import ESTIMATE_EVERY, light_track
from steadywhite.temporal.view import SAMPLED_SIDE

# Roughly the share of a correction's time that the first reading takes.
_ANALYSIS_SHARE = 0.2


def estimate_video(task: Task, settings: Settings, estimator: Estimator, progress: Progress) -> LightTrack:
    if task.picture is not None:
        notify("maps of the evidence are made for photos only")
    if task.plot is not None:
        refuse_existing(task.plot, settings.overwrite)
    track = _track(task.source, settings, estimator, progress, all_estimates=task.plot is not None)
    write_track_outputs(track, task.source.name, task, settings)
    return track


def correct_video(task: Task, settings: Settings, estimator: Estimator, progress: Progress) -> LightTrack:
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
        space, total = _space(job.first, settings), job.expected_count
        keys, measured, share = _given_keys(task.source, space, settings), None, 0.0
        if keys is None:
            share = _ANALYSIS_SHARE
            measured = _track(task.source, settings, estimator, lambda done, _: progress(share * done, total))
            keys, total = Keys.of(measured, space), len(measured)
        shown = (total or 0) // 2
        for index, frame in enumerate(job.frames()):
            matrix = adaptation_matrix(keys.light_at(index), space, settings.strength, settings.adaptation)
            before = _whole_picture(frame, settings) if preview and index in (0, shown) else None
            relight(frame, matrix, space.curve)
            if preview and before is not None:
                write_side_by_side(for_display(before), for_display(_whole_picture(frame, settings)), preview)
            progress(share * (total or 0) + (1 - share) * (index + 1), total)
        return keys.track(index + 1) if measured is None else measured


def _whole_picture(frame: VideoFrame, settings: Settings) -> Picture:
    return Picture(picture_of(frame).pixels, _space(frame, settings))


def _space(frame: VideoFrame, settings: Settings) -> ColorSpace:
    if settings.levels is not None:
        raise UsageError("levels are for photos: a video states its own range")
    return coding_of(frame).space if settings.space is None else color_space(settings.space)


def _given_keys(source: Path, space: ColorSpace, settings: Settings) -> Keys | None:
    if settings.track is not None:
        return keys_of(settings.track, [source], space)
    light = known_light(settings, space)
    return None if light is None else Keys.of(LightTrack(np.array([light]), space), space)


def _track(
    source: Path, settings: Settings, estimator: Estimator, progress: Progress, *, all_estimates: bool = False
) -> LightTrack:
    whole = checked_mode(settings.mode) == Mode.PER_FRAME or settings.max_side is not ...
    times = array("d")
    pictures = _pictures(source, settings, None if whole else SAMPLED_SIDE, times.append, progress)
    track = light_track(
        pictures, estimator, mode=settings.mode, every=ESTIMATE_EVERY, all_estimates=all_estimates
    )
    notify_unknown(track)
    return replace(track, times=np.asarray(times))


def _pictures(
    source: Path, settings: Settings, side: int | None, note_time: Callable[[float], None], progress: Progress
) -> Iterator[Picture]:
    mask: Mask | None = None
    with open_video(source) as video:
        total = video.expected_count
        for frame in video.frames():
            pixels = picture_of(frame, side).pixels
            if settings.mask is not None and mask is None:
                mask = user_mask(settings, *pixels.shape[:2])
            note_time(frame.time)
            yield Picture(pixels, _space(frame, settings), mask=mask)
            progress(video.count, total)
