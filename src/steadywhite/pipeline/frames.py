"""A folder of photos as one corrected video."""

import math
from collections.abc import Generator
from contextlib import ExitStack
from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from steadywhite._parallel.prefetch import read_ahead
from steadywhite.arrays import Array
from steadywhite.color.code_points import code_points_of
from steadywhite.color.illuminant import Illuminant
from steadywhite.color.spaces import SRGB, ColorSpace
from steadywhite.correction.value import Correction
from steadywhite.errors import FileError, UsageError, collect_notices, notify
from steadywhite.io.formats import WRITABLE_FORMATS
from steadywhite.io.photo.read import Photo, read_photo
from steadywhite.io.photo.settings import PhotoSettings
from steadywhite.io.video import is_video
from steadywhite.io.video.clips import writing_clip
from steadywhite.pipeline.batch import Batch
from steadywhite.pipeline.decide import Decision, correction_for, decide
from steadywhite.pipeline.options import PathLike, Settings, flag
from steadywhite.pipeline.outputs import Outputs
from steadywhite.pipeline.plan import sequence_of
from steadywhite.pipeline.result import Result
from steadywhite.pipeline.run import decider_for
from steadywhite.pipeline.sequence import decide_sequences
from steadywhite.pipeline.sources import open_photo
from steadywhite.pipeline.task import Task
from steadywhite.pipeline.video_views import USUAL_RATE, previewing
from steadywhite.pipeline.worker import failing_alone
from steadywhite.pixels.picture import Picture

_FOR_PHOTOS = ("local", "local_model", "quality", "output_space", "sidecar", "review")
_SLOWEST, _FASTEST = 0.01, 1000
_ANALYSIS_SHARE = 0.4


def frames_to_video(
    tasks: list[Task], target: Path, preview: PathLike | None, settings: Settings, batch: Batch
) -> Result[Illuminant]:
    """`tasks` are the frames, in order. One that cannot be read fails the video, which would have a gap."""
    rate, folder = _rate(settings.fps), tasks[0].source.parent
    _refuse_unsuitable(tasks, settings)
    first = math.ceil((settings.start or 0) * rate - 1e-6)
    tasks = tasks[first:][: None if settings.duration is None else max(1, round(settings.duration * rate))]
    if not tasks:
        raise UsageError(f"--start lies past the last frame in {folder}")
    task = Task(tasks[0].source, target=target, picture=_preview_path(preview, target, tasks))
    with collect_notices() as notices:
        try:
            result = _make(task, tasks, rate, settings, batch)
        except FileError as error:
            return Result(folder, target, error=error)
    return replace(result, source=folder, notices=tuple(notices))


def _rate(fps: float | None) -> Fraction:
    """29.97 and its kin stand for 1000 frames in 1001."""
    if fps is None:
        return USUAL_RATE
    if not _SLOWEST <= fps <= _FASTEST:
        raise UsageError(f"--fps runs from {_SLOWEST} to {_FASTEST}; got {fps:g}")
    television = Fraction(round(fps) * 1000, 1001)
    is_television = round(fps) in (24, 30, 48, 60, 120, 240) and abs(fps - television) < 0.005
    return television if is_television else Fraction(fps).limit_denominator(1000)


def _refuse_unsuitable(tasks: list[Task], settings: Settings) -> None:
    for name in _FOR_PHOTOS:
        if name in settings.chosen:
            raise UsageError(f"{flag(name)} would have no effect on a video that is made of frames")
    for task in tasks:
        if sequence_of(task.source) != sequence_of(tasks[0].source):
            raise UsageError(
                f"the frames of a video share one folder and one format, and {tasks[0].source} and "
                f"{task.source} do not"
            )


def _preview_path(preview: PathLike | None, target: Path, frames: list[Task]) -> Path | None:
    if preview is None:
        return None
    path = Path(preview)
    if path.is_dir() or not (is_video(path) or path.suffix.lower() in WRITABLE_FORMATS):
        return path / f"{target.name}.preview.mp4"
    if path.resolve() in (target.resolve(), *(frame.source.resolve() for frame in frames)):
        raise UsageError(f"{path} is the video or one of its frames; give the preview another name")
    return path


def _make(
    task: Task, frames: list[Task], rate: Fraction, settings: Settings, batch: Batch
) -> Result[Illuminant]:
    outputs = Outputs(task, settings, "")
    outputs.are_done()
    decider = decider_for(settings) or (None if settings.gives_light else decide_sequences)
    share = 0.0 if decider is None else 1.0 if settings.dry_run else _ANALYSIS_SHARE
    decided = decider(frames, settings, batch.part(0, share)) if decider else [None] * len(frames)
    for found in filter(None, decided):
        if found.error is not None:
            raise found.error
        for notice in found.notices:
            notify(notice)
    frames = [
        frame._replace(decision=found.decision if found else None)
        for frame, found in zip(frames, decided, strict=True)
    ]
    middle, track = frames[len(frames) // 2], decided[0].track if decided[0] else None
    with failing_alone(middle.source, settings):
        decision = middle.decision or decide(open_photo(middle.source, settings).picture, settings)
    if not settings.dry_run:
        _write(task, frames, rate, settings, outputs, batch.part(share, 1))
    is_neutral = track.changes_nothing if track else np.ptp(decision.light.rgb) < 1e-9
    changed = settings.strength > 0 and not is_neutral
    return Result(task.source, task.target, decision.light, track=track, changed=changed)


def _write(
    task: Task, frames: list[Task], rate: Fraction, settings: Settings, outputs: Outputs, batch: Batch
) -> None:
    assert task.target is not None
    with ExitStack() as files:
        preview, clip, first = None, None, None
        if task.picture is not None:
            preview = files.enter_context(
                previewing(files.enter_context(outputs.file(task.picture)), len(frames), rate)
            )
        partial = files.enter_context(outputs.file(task.target))
        corrected = files.enter_context(read_ahead(_corrected(frames, settings), 1))
        for index, (photo, correction, picture) in enumerate(corrected):
            if clip is None or first is None:
                first, space = picture, _space_to_write(picture.space)
                clip = files.enter_context(writing_clip(partial, rate, settings.encoding, space))
                if first.width % 2 or first.height % 2:
                    notify("the frames grow by a pixel to an even size, which players need")
            if (picture.width, picture.height) != (first.width, first.height):
                sizes = (
                    f"{picture.width} x {picture.height}, and the first frame {first.width} x {first.height}"
                )
                raise FileError(frames[index].source, f"is {sizes}")
            clip.write(_codes(picture, space))
            if preview and preview.wants(index):
                preview.add(
                    photo.preview(None),
                    picture if photo.starting_light is None else photo.preview(correction),
                )
            if batch.progress:
                batch.progress(index + 1, len(frames))


def _corrected(
    frames: list[Task], settings: Settings
) -> Generator[tuple[Photo, Correction, Picture], None, None]:
    for frame in frames:
        with failing_alone(frame.source, settings):
            photo = open_photo(frame.source, settings)
            picture = photo.picture
            decision: Decision = frame.decision or decide(picture, settings)
            correction = correction_for(decision, picture.space, settings, photo.starting_light, picture)
            if photo.starting_light is None and picture.mask is not None:
                notify("the video is opaque: the frames' transparency is left out")
            result = (
                photo.preview(correction) if photo.starting_light is None else _developed(photo, correction)
            )
        yield photo, correction, result


def _developed(raw: Photo, correction: Correction) -> Picture:
    """At full size, and as a JPEG of it would look."""
    with TemporaryDirectory() as folder:
        path = Path(folder, "frame.jpg")
        raw.write(path, correction, PhotoSettings(quality=100))
        return read_photo(path).picture


def _space_to_write(space: ColorSpace) -> ColorSpace:
    """Log and HDR frames stay so, as does a gamut that a video can name. All else becomes sRGB."""
    named = space.curve == SRGB.curve and code_points_of(space) is not None
    return space if named or space.curve.diffuse_white < 1 else SRGB


def _codes(picture: Picture, space: ColorSpace) -> Array:
    """Its pixels in that space, in 8 or 16 bits."""
    pixels, own = picture.pixels, picture.space
    is_same = (own.curve, own.matrix) == (space.curve, space.matrix)
    if (
        is_same
        and pixels.dtype in (np.uint8, np.uint16)
        and picture.levels == (0, np.iinfo(pixels.dtype).max)
    ):
        return pixels
    encoding = picture.encoding
    if is_same:
        values = (pixels.astype(np.float32) - encoding.black) / encoding.span
    else:
        matrix = own.matrix_to(space) if own.domain == "rendered" else np.eye(3)
        scale = space.curve.diffuse_white / own.curve.diffuse_white
        values = space.curve.encode(picture.linear @ (scale * matrix.T).astype(np.float32))
    return np.asarray(np.rint(65535 * np.clip(np.nan_to_num(values), 0, 1)), np.uint16)
