"""Refuse the options that none of the inputs has a use for."""

from steadywhite.choices import Caution
from steadywhite.errors import UsageError
from steadywhite.io.formats import is_raw
from steadywhite.pipeline.options import Settings, flag
from steadywhite.pipeline.task import Tasks

_LOSSLESS = (".png", ".tif", ".tiff", ".exr", ".bmp")


def refuse_unused(settings: Settings, tasks: Tasks) -> None:
    chosen, photos = set(settings.chosen), len(tasks) - tasks.videos

    def refuse(names: str, use: str) -> None:
        for name in chosen.intersection(names.split()):
            raise UsageError(f"{flag(name)} is for {use}")

    refuse("fps", "a video made from a folder of frames, as in: correct frames/ -o clip.mp4")
    if not tasks.videos:
        refuse("codec crf preset start duration", "video, and no input is one")
        if not settings.sequence:
            refuse("mode track deflicker_exposure", "a video, or with --sequence for a folder of frames")
    if not photos:
        refuse("together lights review sidecar", "photos, and no input is one")
    if "quality" in chosen:
        written = (
            task.frame_suffix or (None if task.is_video else task.target and task.target.suffix)
            for task in tasks
        )
        if not any(suffix and suffix.lower() not in _LOSSLESS for suffix in written):
            refuse("quality", "lossy photo formats, and no output is in one; --crf sets a video's")
    if "output_space" in chosen and not any(is_raw(task.source) for task in tasks):
        refuse("output_space", "RAW files, and no input is one")
    if settings.caution == Caution.HIGH:
        if "method" in chosen and not settings.estimator.hedged:
            refuse("caution", "a method that judges whether there is a cast, such as auto")
        if all(is_raw(task.source) for task in tasks):
            refuse("caution", "rendered pictures; RAW files are always balanced in full")
