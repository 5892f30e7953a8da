"""Estimates as rows, for CSV and JSON."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from steadywhite.color.illuminant import Illuminant

if TYPE_CHECKING:
    from steadywhite.pipeline.result import Result

FORMAT_VERSION = 1
COLUMNS = (
    *("file", "frame", "method", "r", "g", "b", "kelvin", "tint", "confidence", "space"),
    *("time", "shot", "version"),
)


def record(
    file: Path, frame: int, method: str, light: Illuminant, time: float | None = None, shot: int | None = None
) -> dict[str, object]:
    kelvin = None if light.kelvin is None else round(light.kelvin)
    tint = None if light.tint is None else round(light.tint, 1) + 0.0
    rgb = (round(channel, 8) for channel in light.rgb)
    values = (str(file), frame, method, *rgb, kelvin, tint, round(light.confidence, 3), light.space.name)
    return dict(zip(COLUMNS, (*values, time, shot, FORMAT_VERSION), strict=True))


def records(
    result: "Result[Illuminant]", method: str, *, by_shot: bool = False
) -> Iterator[dict[str, object]]:
    """One for a photo. For a video, one for each frame, or the median light of each shot."""
    track, source = result.track, result.source
    if track is None or result.frame is not None:
        frame = result.frame or 0
        if result.light is not None:
            yield record(
                source, frame, method, result.light, None, None if track is None else track.shot_of(frame)
            )
        return
    for number, shot in enumerate(track.shots):
        for frame in [shot.start] if by_shot else range(shot.start, shot.stop):
            time = None if track.times is None else round(float(track.times[frame]), 6)
            yield record(
                source, frame, method, track.typical(shot) if by_shot else track[frame], time, number
            )
