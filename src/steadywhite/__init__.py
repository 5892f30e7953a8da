"""Colour constancy: find the colour of the light, remove it, and measure any such method."""

from importlib import import_module
from typing import TYPE_CHECKING

from steadywhite.version import __version__ as __version__

if TYPE_CHECKING:
    from steadywhite.api import correct as correct
    from steadywhite.api import estimate as estimate
    from steadywhite.balance.files import correct_file as correct_file
    from steadywhite.balance.files import correct_files as correct_files
    from steadywhite.balance.files import estimate_file as estimate_file
    from steadywhite.balance.files import estimate_files as estimate_files
    from steadywhite.balance.files import estimate_track as estimate_track
    from steadywhite.balance.live import LiveBalance as LiveBalance
    from steadywhite.balance.result import Result as Result
    from steadywhite.balance.settings import Settings as Settings
    from steadywhite.balance.stages import find_stage as find_stage
    from steadywhite.balance.stages import find_stages as find_stages
    from steadywhite.color.illuminant import Illuminant as Illuminant
    from steadywhite.errors import FileError as FileError
    from steadywhite.errors import Notice as Notice
    from steadywhite.errors import SteadywhiteError as SteadywhiteError
    from steadywhite.errors import UsageError as UsageError
    from steadywhite.estimators.plugins import load_plugin as load_plugin
    from steadywhite.evaluation.benchmark import evaluate as evaluate
    from steadywhite.evaluation.scoring import score as score
    from steadywhite.pixels.picture import Picture as Picture
    from steadywhite.temporal.track import LightTrack as LightTrack
    from steadywhite.temporal.tracking import light_track as light_track

# Names load on first use, so that `import steadywhite` and `--help` stay instant.
_HOMES = {
    "FileError": "errors",
    "Illuminant": "color.illuminant",
    "LightTrack": "temporal.track",
    "LiveBalance": "balance.live",
    "Notice": "errors",
    "Picture": "pixels.picture",
    "Result": "balance.result",
    "Settings": "balance.settings",
    "SteadywhiteError": "errors",
    "UsageError": "errors",
    "correct": "api",
    "correct_file": "balance.files",
    "correct_files": "balance.files",
    "estimate": "api",
    "evaluate": "evaluation.benchmark",
    "find_stage": "balance.stages",
    "find_stages": "balance.stages",
    "load_plugin": "estimators.plugins",
    "score": "evaluation.scoring",
    "estimate_file": "balance.files",
    "estimate_files": "balance.files",
    "estimate_track": "balance.files",
    "light_track": "temporal.tracking",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'steadywhite' has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(f"steadywhite.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return sorted({*globals(), *_HOMES})
