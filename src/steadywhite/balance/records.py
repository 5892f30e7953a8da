"""Estimates as rows, for CSV and JSON."""

from pathlib import Path

from steadywhite.color.illuminant import Illuminant

FORMAT_VERSION = 1
COLUMNS = ("file", "frame", "method", "r", "g", "b", "kelvin", "tint", "confidence", "space", "version")


def record(file: Path, frame: int, method: str, light: Illuminant) -> dict[str, object]:
    kelvin = None if light.kelvin is None else round(light.kelvin)
    tint = None if light.tint is None else round(light.tint, 1) + 0.0
    rgb = (round(channel, 8) for channel in light.rgb)
    values = (str(file), frame, method, *rgb, kelvin, tint, round(light.confidence, 3), light.space.name)
    return dict(zip(COLUMNS, (*values, FORMAT_VERSION), strict=True))
