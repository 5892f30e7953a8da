"""The light track of photos that follow one another: a timelapse or a burst."""

from dataclasses import replace
from functools import partial

import numpy as np

from steadywhite.balance.light import estimator_of, masked
from steadywhite.balance.settings import Progress, Settings
from steadywhite.balance.task import Task
from steadywhite.balance.track_files import keys_of
from steadywhite.balance.track_outputs import notify_unknown, write_track_outputs
from steadywhite.color.illuminant import Illuminant
from steadywhite.errors import FileError, SteadywhiteError, UsageError
from steadywhite.media.photo import read_photo
from steadywhite.pixels.picture import Picture
from steadywhite.runtime.jobs import run_jobs
from steadywhite.temporal.change import Change, ChangeMeter
from steadywhite.temporal.modes import checked_mode
from steadywhite.temporal.track import LightTrack
from steadywhite.temporal.tracking import frame_estimate, mode_for, stabilise
from steadywhite.temporal.view import SAMPLED_SIDE


def sequence_track(
    frames: list[Task], settings: Settings, workers: int, cluster: str | None, progress: Progress
) -> tuple[LightTrack | None, dict[int, SteadywhiteError]]:
    """The track, with a place for every frame, and the errors of those that could not be read."""
    if settings.track is not None:
        return _given_track(frames, settings), {}
    meter, errors = ChangeMeter(), {}
    changes: list[Change] = []
    estimates: list[Illuminant | None] = []
    for index, outcome in enumerate(
        run_jobs(partial(_look, settings=settings), frames, workers=workers, cluster=cluster)
    ):
        if outcome.value is None:
            assert outcome.error is not None
            errors[index] = outcome.error
            changes.append(Change(*changes[-1][:2]) if changes else Change(0.0, 0.0))
            estimates.append(None)
        else:
            changes.append(meter(outcome.value[0]))
            estimates.append(outcome.value[1])
        progress(index + 1, len(frames))
    space = next((light.space for light in estimates if light), None)
    if space is None:
        return None, errors
    lights = [light.in_space(space) if light else Illuminant.unknown(space) for light in estimates]
    mode = mode_for(estimator_of(settings), space, checked_mode(settings.mode))
    track = stabilise(np.array(changes), lights, mode=mode)
    notify_unknown(track)
    write_track_outputs(track, frames[0].source.resolve().parent.name, frames[0], settings)
    return track, errors


def _given_track(frames: list[Task], settings: Settings) -> LightTrack:
    assert settings.track is not None
    sources = [frame.source for frame in frames]
    space = read_photo(sources[0], space=settings.space, levels=settings.levels).picture.space
    keys = keys_of(settings.track, sources, space)
    try:
        return keys.track(len(frames))
    except UsageError as error:
        raise FileError(sources[0].parent, str(error)) from None


def _look(frame: Task, settings: Settings) -> tuple[Picture, Illuminant]:
    """Runs in a worker: only a small copy of the frame travels back."""
    picture = masked(read_photo(frame.source, space=settings.space, levels=settings.levels).picture, settings)
    light = replace(frame_estimate(estimator_of(settings), picture), evidence=None)
    scale = SAMPLED_SIDE / max(picture.height, picture.width)
    small = picture.sampled(max(1, round(picture.height * scale)), max(1, round(picture.width * scale)))
    return Picture(small.pixels, small.space, levels=small.levels, mask=small.mask), light
