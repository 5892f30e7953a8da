"""Finish an interrupted run in place, whose decisions came from files that have since been replaced."""

from itertools import groupby
from typing import TYPE_CHECKING, Any

from steadywhite.color import curves
from steadywhite.color.illuminant import Illuminant
from steadywhite.color.spaces import ColorSpace
from steadywhite.errors import FileError
from steadywhite.pipeline.ledger import Entry, entries_for, file_digest, record
from steadywhite.pipeline.options import Settings
from steadywhite.pipeline.outputs import was_replaced
from steadywhite.pipeline.result import Result
from steadywhite.pipeline.task import Task

if TYPE_CHECKING:
    from steadywhite.pipeline.decide import Decision

_PLAIN_FIELDS = ("exposure", "strength", "adaptation")


def remember_decisions(tasks: list[Task], decided: list[Result[Illuminant] | None], options: str) -> None:
    """Before any file is replaced."""
    if not any(task.in_place for task in tasks):
        return
    entries = []
    for task, found in zip(tasks, decided, strict=True):
        if found and found.decision and task.target:
            place = task.source.resolve()
            entry = Entry(place.name, options, file_digest(place), decision=_as_json(found.decision))
            entries.append((place.parent, entry))
    for folder, together in groupby(entries, lambda pair: pair[0]):
        try:
            record(folder, [entry for _, entry in together], durably=True)
        except OSError as error:
            raise FileError(folder, f"cannot be written: {error.strerror}") from error


def decided_earlier(
    tasks: list[Task], settings: Settings, options: str
) -> list[Result[Illuminant] | None] | None:
    """None unless some source has been replaced by a run with these options."""
    replaced = [was_replaced(task, options) for task in tasks]
    if not any(replaced):
        return None
    # But for a grey card or a reference, a video is decided by itself.
    alone = (
        done or (task.is_video and not settings.measures_once)
        for task, done in zip(tasks, replaced, strict=True)
    )
    return [None if free else _remembered(task, options) for task, free in zip(tasks, alone, strict=True)]


def _remembered(task: Task, options: str) -> Result[Illuminant]:
    place = task.source.resolve()
    entries = [entry for entry in entries_for(place) if entry.options == options and entry.decision]
    source = file_digest(place) if entries else None
    if values := next((entry.decision for entry in reversed(entries) if entry.source == source), None):
        decision = _from_json(values)
        return Result(task.source, task.target, decision.light, decision=decision)
    cause = "its light depends on files that were since corrected in place; correct it by itself"
    return Result(task.source, task.target, error=FileError(task.source, cause))


def _as_json(decision: "Decision") -> dict[str, Any]:
    light = decision.light
    values = {"rgb": light.rgb, "confidence": light.confidence, "matrix": light.space.matrix}
    return values | {"domain": light.space.domain} | {name: getattr(decision, name) for name in _PLAIN_FIELDS}


def _from_json(values: dict[str, Any]) -> "Decision":
    from steadywhite.pipeline.decide import Decision

    matrix = values["matrix"] and tuple(values["matrix"])
    space = ColorSpace("recorded", curves.LINEAR, matrix, values["domain"])
    light = Illuminant(tuple(values["rgb"]), space, values["confidence"])
    return Decision(light, **{name: values[name] for name in _PLAIN_FIELDS})
