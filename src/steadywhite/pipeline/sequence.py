"""The light track of photos that follow one another: a timelapse or a burst."""

from dataclasses import replace
from functools import partial

from steadywhite.arrays import Floats
from steadywhite.choices import Mode
from steadywhite.color.illuminant import Illuminant
from steadywhite.errors import FileError, UsageError, collect_notices
from steadywhite.pipeline.batch import Batch, failure
from steadywhite.pipeline.decide import Decision, with_nudges
from steadywhite.pipeline.options import Progress, Settings
from steadywhite.pipeline.plan import sequence_of
from steadywhite.pipeline.result import Result
from steadywhite.pipeline.sources import masked, open_photo
from steadywhite.pipeline.task import Task, Tasks
from steadywhite.pipeline.track_files import keys_of
from steadywhite.pipeline.track_outputs import notify_unknown, write_track_outputs
from steadywhite.pipeline.worker import failing_alone
from steadywhite.pixels.picture import Picture
from steadywhite.temporal.change import ChangeMeter
from steadywhite.temporal.matching import Reference, Samples
from steadywhite.temporal.solving import Policy
from steadywhite.temporal.track import LightTrack
from steadywhite.temporal.tracking import replay
from steadywhite.temporal.view import SAMPLED_SIDE


def policy_of(settings: Settings) -> Policy:
    return Policy(
        mode=Mode.of(settings.mode),
        caution=settings.caution,
        deflicker_exposure=settings.deflicker_exposure,
        adaptation=settings.adaptation,
    )


def decide_sequences(
    tasks: list[Task], settings: Settings, batch: Batch, reference: Reference | None = None
) -> list[Result[Illuminant] | None]:
    """Each photo gets its light from the track of its sequence. Videos are left to themselves."""
    sequences: dict[object, list[int]] = {}
    for place, task in enumerate(tasks):
        if not task.is_video:
            sequences.setdefault(sequence_of(task.source), []).append(place)
    decided: list[Result[Illuminant] | None] = [None] * len(tasks)
    for places in sequences.values():
        frames = [tasks[place] for place in places]
        with collect_notices() as notices:
            track, failures = sequence_track(frames, settings, batch, reference)
        for frame, (place, task) in enumerate(zip(places, frames, strict=True)):
            if track is None or frame in failures:
                decided[place] = failures[frame]
                continue
            decision = decision_for(track, frame, settings)
            decided[place] = Result(
                task.source,
                task.target,
                decision.light,
                None,
                tuple(notices),
                track,
                frame,
                decision=decision,
            )
            notices.clear()
    return decided


def decision_for(track: LightTrack, frame: int, settings: Settings) -> Decision:
    light = with_nudges(track[frame], settings)
    return Decision(light, exposure=track.exposure_at(frame), adaptation=track.adaptation_at(frame))


def sequence_track(
    frames: list[Task], settings: Settings, batch: Batch, reference: Reference | None = None
) -> tuple[LightTrack | None, dict[int, Result[Illuminant]]]:
    """The track, with a place for every frame, and the results of those that could not be read."""
    if settings.track is not None:
        return _given_track(frames, settings), {}
    samples, failures = Samples(), {}
    meter = ChangeMeter(samples.add if reference else None)
    changes: list[Floats] = []
    estimates: list[Illuminant | None] = []
    for index, outcome in enumerate(batch.outcomes(partial(_look, settings=settings), Tasks(frames))):
        picture, estimate = outcome.value or (None, None)
        if picture is None:
            failures[index] = failure(outcome)
        changes.append(meter(picture))
        estimates.append(estimate)
    space = next((light.space for light in estimates if light), None)
    if space is None:
        return None, failures
    lights = [light or Illuminant.unknown(space) for light in estimates]
    analysis = replay(changes, lights, settings.estimator, policy_of(settings))
    track = reference.track_for(analysis, samples) if reference else analysis.track()
    notify_unknown(track)
    write_track_outputs(track, frames[0].source.resolve().parent.name, frames[0], settings)
    return track, failures


def _given_track(frames: list[Task], settings: Settings) -> LightTrack:
    assert settings.track is not None
    sources = [frame.source for frame in frames]
    space = open_photo(sources[0], settings).picture.space
    keys = keys_of(settings.track, sources, space)
    try:
        return keys.track(len(frames))
    except UsageError as error:
        raise FileError(sources[0].parent, str(error)) from None


def _look(frame: Task, settings: Settings, progress: Progress) -> tuple[Picture, Illuminant]:
    """Runs in a worker: only a small copy of the frame travels back."""
    with failing_alone(frame.source, settings):
        picture = masked(open_photo(frame.source, settings).picture, settings)
        light = replace(settings.estimator.measure(picture), evidence=None)
    scale = SAMPLED_SIDE / max(picture.height, picture.width)
    small = picture.sampled(max(1, round(picture.height * scale)), max(1, round(picture.width * scale)))
    return Picture(small.pixels, small.space, levels=small.levels, mask=small.mask), light
