"""Estimates as rows, for CSV and JSON."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from steadywhite.color.illuminant import Illuminant
from steadywhite.temporal.track import LightTrack

if TYPE_CHECKING:
    from steadywhite.pipeline.result import Result

FORMAT_VERSION = 2
# Those of version 1 keep their places.
COLUMNS = (
    *("file", "frame", "method", "r", "g", "b", "kelvin", "tint", "confidence", "space"),
    *("time", "shot", "version", "group", "strength", "keep", "exposure", "adaptation", "as_written"),
)


def record(file: Path, frame: int, method: str, light: Illuminant, **more: object) -> dict[str, object]:
    """`as_written` repeats the light as text, which no spreadsheet rounds, and so tells what was edited."""
    kelvin = None if light.kelvin is None else round(light.kelvin)
    tint = None if light.tint is None else round(light.tint, 1) + 0.0
    r, g, b = (round(channel, 8) for channel in light.rgb)
    exact = [*(f"{channel:.12f}" for channel in light.rgb), f"{light.confidence:.3g}"]
    cells = dict.fromkeys(COLUMNS) | more
    cells.update(file=str(file), frame=frame, method=method, r=r, g=g, b=b, kelvin=kelvin, tint=tint)
    cells.update(confidence=round(light.confidence, 3), space=light.space.name, version=FORMAT_VERSION)
    return cells | {"as_written": " ".join(exact if kelvin is None else [*exact, str(kelvin), str(tint)])}


def records(
    result: "Result[Illuminant]", method: str, *, by_shot: bool = False
) -> Iterator[dict[str, object]]:
    """One for a photo. For a video, one for each frame, or the median light of each shot."""
    track, source = result.track, result.source
    if track is None or result.frame is not None:
        frame = result.frame or 0
        if result.light is not None:
            yield record(source, frame, method, result.light, group=result.group, **_in_track(track, frame))
        return
    for shot in track.shots:
        for frame in [shot.start] if by_shot else range(shot.start, shot.stop):
            time = None if track.times is None else round(float(track.times[frame]), 6)
            light = track.typical(shot) if by_shot else track[frame]
            yield record(source, frame, method, light, time=time, **_in_track(track, frame))


def _in_track(track: LightTrack | None, frame: int) -> dict[str, object]:
    if track is None:
        return {}
    exposure = None if track.exposures is None else round(track.exposure_at(frame), 10)
    return {"shot": track.shot_of(frame), "exposure": exposure, "adaptation": track.adaptation_at(frame)}
