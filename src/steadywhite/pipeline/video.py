"""The jobs on one video: a first reading finds its light track, and a second corrects it."""

from array import array
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import numpy as np

from steadywhite.color.illuminant import Illuminant
from steadywhite.color.spaces import ColorSpace, color_space
from steadywhite.correction.planes import apply_to_planes
from steadywhite.errors import UsageError, notify, notify_loss
from steadywhite.io.video.footage import Footage
from steadywhite.io.video.reader import Video, open_video
from steadywhite.io.video.writer import Rewriter
from steadywhite.pipeline.decide import correction_for, known_light
from steadywhite.pipeline.first_reading import Reading, as_asked, pictures_of
from steadywhite.pipeline.options import Progress, Settings, flag
from steadywhite.pipeline.outputs import Outputs
from steadywhite.pipeline.result import Result
from steadywhite.pipeline.task import Task
from steadywhite.pipeline.track_files import keys_of
from steadywhite.pipeline.track_outputs import all_nudged, decision_at, notify_unknown, write_track_outputs
from steadywhite.pipeline.video_views import FrameFolder, Watcher, is_frame_name, video_preview
from steadywhite.pixels.planes import Planes
from steadywhite.temporal.keys import Keys
from steadywhite.temporal.track import LightTrack
from steadywhite.temporal.tracking import light_track

# Roughly the share of a correction's time that the first reading takes.
_ANALYSIS_SHARE = 0.2


def process_video(
    task: Task, reading: Reading, settings: Settings, outputs: Outputs, progress: Progress
) -> Result[Illuminant]:
    _refuse_unsuitable(task, settings)
    with open_video(task.source, reading.video.span) as video:
        footage = Footage.of(video)
        if settings.space is not None:
            footage = replace(footage, space=color_space(settings.space))
        job = _Job(task, settings, reading, video, footage, progress)
        track = (
            job.estimate() if task.target is None or settings.dry_run else job.correct(task.target, outputs)
        )
    changed = settings.strength > 0 and not track.changes_nothing
    return Result(task.source, task.target, track.typical(), track=track, changed=changed)


def _refuse_unsuitable(task: Task, settings: Settings) -> None:
    if settings.local:
        raise UsageError("is a video, in which a map of the light would flicker; --local is for photos")
    if task.in_place and (settings.start or settings.duration):
        raise UsageError(
            "would be lost but for the part that --start and --duration pick; write it elsewhere"
        )
    for name in ("codec", "crf", "preset") if task.frame_suffix else ():
        if name in settings.chosen:
            raise UsageError(f"becomes a folder of frames, on which {flag(name)} would have no effect")


class _Job:
    """`reading` is the first reading, and `video` is the file opened again."""

    def __init__(
        self,
        task: Task,
        settings: Settings,
        reading: Reading,
        video: Video,
        footage: Footage,
        progress: Progress,
    ) -> None:
        self.task, self.settings, self.progress = task, settings, progress
        self.reading, self.video, self.footage = reading, video, footage
        self.given = _given_keys(task, footage.space, settings)
        self.total, self.times = video.expected_count, array("d")

    def estimate(self) -> LightTrack:
        if self.task.picture is not None and self.task.target is None:
            notify("maps of the evidence are made for photos only")
        track = self._first_reading(share=1.0)
        write_track_outputs(track, self.task.source.name, self.task, self.settings, nudged=True)
        return track

    def correct(self, target: Path, outputs: Outputs) -> LightTrack:
        """Write the outputs, and return the lights that were removed."""
        task, settings = self.task, self.settings
        with ExitStack() as files:
            # Every output is opened first, so that none is refused only after the long work.
            writer, watchers = None, list[Watcher]()
            if task.picture is not None and not outputs.is_done(task.picture):
                partial = files.enter_context(outputs.file(task.picture))
                watchers.append(
                    files.enter_context(video_preview(partial, self.footage, settings, self.total))
                )
            if task.frame_suffix and not outputs.is_done(target):
                folder = files.enter_context(outputs.folder(target, is_frame_name))
                watchers.append(FrameFolder(folder, task.frame_suffix, self.footage, settings))
            elif not outputs.is_done(target):
                partial = files.enter_context(outputs.file(target))
                writer = Rewriter(self.video, self.footage, partial, settings.encoding)

            keys, track = self.given, None
            if keys is None or _changes_nothing(keys, settings):
                # Even for a copy, as only decoding shows that a video is whole.
                track = self._first_reading(_ANALYSIS_SHARE)
                keys, self.total = Keys.of(track, self.footage.space), len(track)
            if writer and _changes_nothing(keys, settings) and writer.copy(self.reading.video.is_uniform):
                writer = None
            if writer or watchers:
                self._second_reading(keys, writer, watchers, outputs, _ANALYSIS_SHARE if track else 0.0)
            self.progress(len(self.times), len(self.times))
            return track or self._given_track()

    def _first_reading(self, share: float) -> LightTrack:
        settings = self.settings

        def timed() -> Iterator[Planes]:
            for planes in self.reading.planes:
                self.times.append(planes.time)
                yield planes
                self.progress(share * len(self.times), self.total)

        if self.given is not None:
            for _ in timed():
                pass
            return self._given_track()
        track = light_track(
            pictures_of(timed(), settings),
            settings.estimator,
            mode=settings.mode,
            caution=settings.caution,
            all_estimates=self.task.plot is not None,
            deflicker_exposure=settings.deflicker_exposure,
            adaptation=settings.adaptation,
        )
        notify_unknown(track)
        return replace(all_nudged(track, settings), times=np.array(self.times))

    def _given_track(self) -> LightTrack:
        assert self.given is not None
        return replace(self.given.track(len(self.times)), times=np.array(self.times))

    def _second_reading(
        self, keys: Keys, writer: Rewriter | None, watchers: list[Watcher], outputs: Outputs, share: float
    ) -> None:
        with ExitStack() as files:
            if writer is None:
                # A copy may have read the other to its end.
                video = files.enter_context(open_video(self.task.source, self.video.span))
                frames = video.frames()
            else:
                video, frames = self.video, files.enter_context(writer.encoding())
            _tell_losses(self.reading.video)
            outputs.refuse_loss()
            self.times, decision = array("d"), None
            for index, frame in enumerate(frames):
                self.times.append(video.seconds(frame))
                for watcher in watchers:
                    watcher.before(frame)
                if decision != (decision := decision_at(keys, index)):
                    correction = correction_for(decision, self.footage.space, self.settings)
                if not correction.changes_nothing:
                    # The decoder still predicts later frames from this one.
                    frame.make_writable()
                    apply_to_planes(correction, as_asked(video.planes(frame), self.settings))
                for watcher in watchers:
                    watcher.after(frame)
                self.progress(share * (self.total or 0) + (1 - share) * (index + 1), self.total)
            _tell_losses(video)


def _tell_losses(video: Video) -> None:
    for loss in sorted(video.losses):
        notify_loss(loss)


def _changes_nothing(keys: Keys, settings: Settings) -> bool:
    steady = keys.exposures is None or bool((keys.exposures == 1).all())
    return not settings.strength or (steady and bool(np.ptp(keys.lights, axis=1).max() < 1e-9))


def _given_keys(task: Task, space: ColorSpace, settings: Settings) -> Keys | None:
    """With the nudges, which a task's decision already has."""
    if (track := task.track or settings.track or settings.lights) is not None:
        return all_nudged(keys_of(track, [task.source], space), settings)
    if (decision := task.decision) is not None:
        lights, exposures = np.array([decision.light.in_space(space)]), np.array([decision.exposure])
        return Keys.of(
            LightTrack(lights, space, exposures=exposures, adaptations=(decision.adaptation,)), space
        )
    if (light := known_light(settings, space)) is None:
        return None
    return all_nudged(Keys.of(LightTrack(np.array([light]), space), space), settings)
