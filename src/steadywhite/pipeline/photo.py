"""The work on one photo or RAW file: analyse, decide, and write."""

from contextlib import ExitStack
from dataclasses import replace

import numpy as np

from steadywhite.color.illuminant import Illuminant
from steadywhite.correction.value import Correction
from steadywhite.errors import FileError, notify
from steadywhite.io.photo.read import Photo, blaming, is_copied
from steadywhite.pipeline.decide import GRAYSCALE, Decision, correction_for, decide
from steadywhite.pipeline.options import Settings
from steadywhite.pipeline.outputs import Outputs
from steadywhite.pipeline.preview import write_evidence, write_side_by_side
from steadywhite.pipeline.result import Result
from steadywhite.pipeline.sources import masked, open_photo
from steadywhite.pipeline.task import Task
from steadywhite.pixels.display import for_display


def process_photo(task: Task, settings: Settings, outputs: Outputs) -> Result[Illuminant]:
    photo = open_photo(task.source, settings)
    if photo.is_gray:
        decision = Decision(Illuminant.unknown(photo.picture.space), remark=GRAYSCALE)
    else:
        decision = task.decision or decide(masked(photo.picture, settings), settings)
    if decision.remark:
        notify(decision.remark)
    correction = _correction(decision, photo, settings)
    untouched = _correction(Decision(Illuminant.unknown(photo.picture.space)), photo, settings)
    changed = correction.gain_map is not None or not np.allclose(correction.matrix, untouched.matrix)
    if task.copy_target is not None and is_copied(photo, correction, settings.photo):
        # In its own folder, the original is the copy.
        is_there = task.copy_target.resolve() == task.source.resolve()
        task = (
            task._replace(target=None, picture=None) if is_there else task._replace(target=task.copy_target)
        )
    elif task.copy_target is not None and task.target is not None:
        notify(f"HEIC is written only with the extra steadywhite[heic], so it became {task.target.name}")
    light = decision.light.in_space(photo.picture.space)
    result = Result(task.source, task.target, replace(light, evidence=None), changed=changed)
    if settings.review is not None:
        from steadywhite.pipeline.review import review_card

        result = replace(result, review_card=review_card(photo, decision, settings))
    if settings.sidecar is not None:
        from steadywhite.pipeline.sidecars import update_sidecar

        sidecar, changed = update_sidecar(task.source, photo, correction, settings)
        result = replace(result, target=sidecar, changed=changed)
    if not settings.dry_run:
        _write(task, photo, decision, correction, settings, outputs)
    return result


def _correction(decision: Decision, photo: Photo, settings: Settings) -> Correction:
    return correction_for(decision, photo.picture.space, settings, photo.starting_light, photo.picture)


def _write(
    task: Task, photo: Photo, decision: Decision, correction: Correction, settings: Settings, outputs: Outputs
) -> None:
    """A preview appears only if its photo does."""
    with ExitStack() as files:
        if task.picture is not None and not outputs.is_done(task.picture):
            if task.target is not None or settings.sidecar is not None:
                before, after = for_display(photo.preview(None)), for_display(photo.preview(correction))
                write_side_by_side(before, after, files.enter_context(outputs.file(task.picture)))
            elif (estimate := decision.estimate or decide(photo.picture, settings).light).confidence:
                if estimate.evidence is None:
                    raise FileError(task.source, "this method makes no map of its evidence")
                write_evidence(photo.picture, estimate, files.enter_context(outputs.file(task.picture)))
        if task.target is not None and not outputs.is_done(task.target):
            with outputs.file(task.target) as partial, blaming(task.target, "cannot be written"):
                photo.write(partial, correction, settings.photo)
