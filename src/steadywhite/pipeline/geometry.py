"""The stage of photos, and the light of each of their segments."""

from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike

from steadywhite.color.spaces import ColorSpace
from steadywhite.errors import FileError, checks_keywords
from steadywhite.geometry.templates import MOST_POINTS, MOST_SEGMENTS, stage_name
from steadywhite.io.atomic import atomic_output
from steadywhite.pipeline.batch import Batch
from steadywhite.pipeline.inputs import as_paths
from steadywhite.pipeline.options import PathLike, Progress, Settings
from steadywhite.pipeline.plan import plan
from steadywhite.pipeline.result import Result
from steadywhite.pipeline.task import Task
from steadywhite.pipeline.worker import failing_alone

if TYPE_CHECKING:
    from steadywhite.estimators.base import Method
    from steadywhite.geometry.segments import Staging

FORMAT_VERSION = 1


@checks_keywords
def find_stage(
    image: ArrayLike,
    method: "str | Method" = "auto",
    *,
    space: str | ColorSpace | None = None,
    levels: tuple[float, float | None] | None = None,
    mask: ArrayLike | None = None,
    stage: str | None = None,
    classifier: PathLike | None = None,
) -> "Staging":
    """The rough geometry of an H x W x 3 RGB image, and the light that `method` finds in each segment.

    Each light is the method's bare measurement.

    Args:
        method, space, levels, mask: As for `estimate`.
        stage: Fit this stage, and not the likeliest one.
        classifier: A model file of your own.

    Returns:
        Its `stage`, the `light` of the whole, its `segments` from near to far, and the `scene` with every
        stage's score.

    >>> from PIL import Image
    >>> found = find_stage(Image.open("photo.jpg"))
    >>> found.stage, [segment.name for segment in found.segments]
    ('persBkg', ['person', 'background'])
    """
    from steadywhite.estimators.registry import make_estimator
    from steadywhite.geometry.classifier import Classifier
    from steadywhite.geometry.segments import staging
    from steadywhite.pixels.picture import Picture

    picture = Picture(image, space, levels=levels, mask=mask)
    return staging(picture, make_estimator(method), Classifier(classifier), stage)


def find_stages(
    inputs: PathLike | Iterable[PathLike],
    *,
    overlay: PathLike | None = None,
    stage: str | None = None,
    classifier: PathLike | None = None,
    workers: int | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> "Iterator[Result[Staging]]":
    """`find_stage` for files and folders, one at a time. What it returns is each result's `light`.

    Args:
        inputs: Photos, RAW files, and folders to search.
        stage, classifier: As for `find_stage`.
        workers, progress: As for `correct_files`.
        overlay: A file or folder for pictures of the segments and their lights.
        options: The fields of `steadywhite.Settings`.

    >>> [result.light.stage for result in find_stages("shoot", workers=0)]
    ['persBkg', 'persBkg']
    """
    if classifier is not None:
        from steadywhite.geometry.classifier import Classifier

        _ = Classifier(classifier).model  # a wrong file is told once, and not for every input
    given = None if stage is None else stage_name(stage)
    work = partial(_stage_file, settings=Settings(**options), stage=given, classifier=classifier)
    return Batch(workers, progress=progress).results(work, plan(as_paths(inputs), None, pictures=overlay))


def _stage_file(
    task: Task, settings: Settings, stage: str | None, classifier: PathLike | None, progress: Progress
) -> "Result[Staging]":
    from steadywhite.geometry.classifier import Classifier
    from steadywhite.geometry.overlay import overlay
    from steadywhite.geometry.segments import staging
    from steadywhite.io.photo.still import write_pixels
    from steadywhite.pipeline.sources import masked, open_photo

    if task.is_video:
        raise FileError(task.source, "is a video; stages takes photos and RAW files")
    with failing_alone(task.source, settings):
        picture = open_photo(task.source, settings).picture
        found = staging(masked(picture, settings), settings.estimator, Classifier(classifier), stage)
        if task.picture is not None:
            with atomic_output(task.picture, overwrite=settings.overwrite) as target:
                write_pixels(overlay(picture, found) / 255, target)
    return Result(task.source, light=found)


def stage_record(file: Path, found: "Staging") -> dict[str, object]:
    """One row for CSV and JSON. It starts like a table of labels, so it can be edited into one."""
    scene = found.scene
    points = [round(point, 2) for point in scene.layout.points] + [None] * MOST_POINTS
    row: dict[str, object] = {
        "file": str(file),
        "stage": scene.stage,
        **dict(zip("abc", points, strict=False)),
    }
    row["place"] = None if scene.indoor is None else "indoor" if scene.indoor > 0.5 else "outdoor"
    row |= {f"score_{name}": float(f"{score:.6g}") for name, score in scene.scores.items()}
    for number in range(MOST_SEGMENTS):
        segment = found.segments[number] if number < len(found.segments) else None
        light, name = segment and segment.light, f"segment_{number + 1}"
        row[name] = segment and segment.name
        row |= {f"{name}_{channel}": light and round(light.rgb[i], 8) for i, channel in enumerate("rgb")}
        row[f"{name}_kelvin"] = round(light.kelvin) if light and light.kelvin else None
    return {**row, "space": found.light.space.name, "version": FORMAT_VERSION}
