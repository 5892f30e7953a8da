"""Finish an interrupted run in place, whose decisions came from files that have since been replaced."""

from itertools import groupby

from steadywhite.color import curves
from steadywhite.color.illuminant import Illuminant
from steadywhite.color.spaces import ColorSpace
from steadywhite.errors import FileError
from steadywhite.pipeline.ledger import Entry, entries_for, file_digest, record
from steadywhite.pipeline.outputs import was_replaced
from steadywhite.pipeline.result import Result
from steadywhite.pipeline.task import Task


def remember_decisions(tasks: list[Task], decided: list[Result[Illuminant] | None], options: str) -> None:
    """Before any file is replaced. A decision is its RGB, confidence, exposure, strength and matrix."""
    if not any(task.in_place for task in tasks):
        return
    entries = []
    for task, found in zip(tasks, decided, strict=True):
        if found and found.decision and task.target:
            decision, light = found.decision, found.decision.light
            strength = -1.0 if decision.strength is None else decision.strength
            numbers = [*light.rgb, light.confidence, decision.exposure, strength, *(light.space.matrix or ())]
            numbers.insert(0, float(light.space.domain == "camera"))
            place = task.source.resolve()
            entries.append((place.parent, Entry(place.name, options, file_digest(place), light=numbers)))
    for folder, together in groupby(entries, lambda pair: pair[0]):
        try:
            record(folder, [entry for _, entry in together], durably=True)
        except OSError as error:
            raise FileError(folder, f"cannot be written: {error.strerror}") from error


def decided_earlier(tasks: list[Task], options: str) -> list[Result[Illuminant] | None] | None:
    """None unless some source has been replaced by a run with these options."""
    replaced = [was_replaced(task, options) for task in tasks]
    if not any(replaced):
        return None
    return [None if done else _remembered(task, options) for task, done in zip(tasks, replaced, strict=True)]


def _remembered(task: Task, options: str) -> Result[Illuminant]:
    from steadywhite.pipeline.decide import Decision

    place = task.source.resolve()
    entries = [entry for entry in entries_for(place) if entry.options == options and entry.light]
    source = file_digest(place) if entries else None
    numbers = next((entry.light for entry in reversed(entries) if entry.source == source), None)
    if numbers is None:
        cause = "its light depends on files that were since corrected in place; correct it by itself"
        return Result(task.source, task.target, error=FileError(task.source, cause))
    is_camera, r, g, b, confidence, exposure, strength, *matrix = numbers
    space = ColorSpace(
        "recorded", curves.LINEAR, tuple(matrix) or None, "camera" if is_camera else "rendered"
    )
    light = Illuminant((r, g, b), space, confidence)
    decision = Decision(light, exposure=exposure, strength=None if strength < 0 else strength)
    return Result(task.source, task.target, light, decision=decision)
