"""Look at every photo, and then decide for each group."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from steadywhite.color.illuminant import Illuminant
from steadywhite.errors import FileError, UsageError, notify
from steadywhite.io.video import is_video
from steadywhite.pipeline.batch import Batch, failure
from steadywhite.pipeline.decide import Decision, from_estimate, with_nudges
from steadywhite.pipeline.groups.grouping import find_groups
from steadywhite.pipeline.groups.pooling import from_card, pooled
from steadywhite.pipeline.groups.sighting import Sighting, sighted
from steadywhite.pipeline.options import Settings
from steadywhite.pipeline.reference import reference_light
from steadywhite.pipeline.result import Result
from steadywhite.pipeline.task import Task, Tasks


def decide_together(tasks: list[Task], settings: Settings, batch: Batch) -> list[Result[Illuminant] | None]:
    """Groups count from 1, in the order of the inputs. Videos and greyscale photos are left to themselves."""
    photos = [task for task in tasks if not task.is_video]
    card, holder = None, None
    if settings.measures_once:
        holder = _card_holder(photos, settings)
        card = reference_light(settings, holder.source)
    looked_at = photos if holder is None or holder in photos else [holder, *photos]
    decided: dict[Path, Result[Illuminant]] = {}
    sightings: list[Sighting] = []
    sources: list[Path] = []
    for outcome in batch.outcomes(partial(sighted, settings=settings), Tasks(looked_at)):
        task, sighting = outcome.item, outcome.value
        if outcome.error is not None:
            decided[task.source] = failure(outcome)
        elif sighting is not None:
            if card and task == holder:
                estimate = sighting.estimate if sighting.estimate.confidence else card
                # A reference that is kept elsewhere was still taken with these photos.
                folder = sighting.folder if looked_at is photos else photos[0].source.parent
                sighting = replace(sighting, estimate=estimate, folder=folder)
            decided[task.source] = Result(task.source, task.target, notices=outcome.notices)
            sightings.append(sighting)
            sources.append(task.source)
    groups = [
        (sorted(n for scene in group.scenes for n in scene.steps), group) for group in find_groups(sightings)
    ]
    held_by = sources.index(holder.source) if holder and holder.source in sources else None
    if holder and held_by is None:
        raise FileError(holder.source, "has no colour, so it cannot show the light of a group")
    for label, (members, group) in enumerate(sorted(groups, key=lambda pair: pair[0][0]), 1):
        if card and held_by is not None and held_by in members:
            lights = from_card(group, held_by, card)
            decisions = {number: Decision(with_nudges(light, settings)) for number, light in lights.items()}
            if len(members) < len(sightings):
                share = f"{len(members)} of {len(sightings)} photos"
                notify(f"{sources[held_by]} sets the light of group {label} only: {share}")
        else:
            decisions = {n: from_estimate(light, settings) for n, light in pooled(group, sightings).items()}
        for number, decision in decisions.items():
            decided[sources[number]] = replace(decided[sources[number]], decision=decision, group=label)
    return [decided.get(task.source) for task in tasks]


def _card_holder(photos: list[Task], settings: Settings) -> Task:
    """The reference, as an input if it is one; or else the first photo."""
    if settings.reference is None:
        return photos[0]
    if is_video(reference := Path(settings.reference)):
        raise UsageError("with --together the reference is a photo, as it must belong to a group")
    place = reference.resolve()
    return next((task for task in photos if task.source.resolve() == place), Task(reference))
