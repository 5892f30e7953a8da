"""The jobs on one photo or RAW file."""

from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from steadywhite.balance.light import light_to_remove, masked
from steadywhite.balance.preview import for_display, write_evidence, write_side_by_side
from steadywhite.balance.settings import Settings
from steadywhite.color.illuminant import Illuminant
from steadywhite.errors import FileError, notify
from steadywhite.estimators.base import Estimator
from steadywhite.media.photo import blaming, read_photo
from steadywhite.runtime.atomic import atomic_output


def correct_photo(
    source: Path, target: Path, preview: Path | None, settings: Settings, estimator: Estimator
) -> Illuminant:
    """Write the corrected photo, and return the light that was removed."""
    photo = read_photo(source, space=settings.space, levels=settings.levels)
    if photo.is_gray:
        notify("greyscale: there is no colour to correct")
        light = Illuminant.unknown(photo.picture.space)
    else:
        light = light_to_remove(photo.picture, settings, estimator)
    correction = (light, settings.strength, settings.adaptation)
    with ExitStack() as outputs:
        if preview is not None:
            before, after = map(for_display, photo.before_and_after(*correction))
            write_side_by_side(
                before, after, outputs.enter_context(atomic_output(preview, overwrite=settings.overwrite))
            )
        with (
            atomic_output(target, overwrite=settings.overwrite) as partial,
            blaming(target, "cannot be written"),
        ):
            photo.write(partial, *correction, settings.quality)
    return replace(light, evidence=None)


def estimate_photo(
    source: Path, evidence: Path | None, settings: Settings, estimator: Estimator
) -> Illuminant:
    picture = masked(read_photo(source, space=settings.space, levels=settings.levels).picture, settings)
    light = estimator(picture)
    if light.confidence == 0:
        notify("no evidence of the light; grey is reported")
    elif evidence is not None:
        if light.evidence is None:
            raise FileError(source, "this method makes no map of its evidence")
        with atomic_output(evidence, overwrite=settings.overwrite) as partial:
            write_evidence(picture, light, partial)
    return replace(light, evidence=None)
