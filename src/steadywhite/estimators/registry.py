"""Methods by name: `general-gray-world:p=13,sigma=2`."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from functools import cache, lru_cache
from importlib import import_module
from types import NoneType
from typing import TYPE_CHECKING, Any, Literal, get_args, get_origin, get_type_hints

from steadywhite.errors import UsageError, unknown_name

if TYPE_CHECKING:
    from steadywhite.estimators.base import Estimator, Method


@dataclass(frozen=True)
class Entry:
    """Where a method's class lives, as `module:Class` in this package, and what the name fixes."""

    home: str
    summary: str
    settings: Mapping[str, object] = field(default_factory=dict)

    def load(self) -> "type[Estimator]":
        module, _, name = self.home.partition(":")
        return getattr(import_module(f"{__package__}.{module}"), name)  # type: ignore[no-any-return]


def _edge_based(summary: str, order: int, p: float, sigma: float) -> Entry:
    return Entry("classical.edge_based:EdgeBased", summary, {"order": order, "p": p, "sigma": sigma})


METHODS = {
    "auto": Entry("learned.auto:Auto", "The default: a network that sees what the picture shows"),
    "histograms": Entry("learned.histograms:Histograms", "A small, steady network on histograms of colours"),
    "gray-world": _edge_based("The mean colour is grey", 0, 1, 0),
    "white-patch": _edge_based("The brightest value of each channel is white", 0, float("inf"), 0),
    "shades-of-gray": _edge_based("Between the mean and the maximum", 0, 4, 0),
    "general-gray-world": _edge_based("Shades of Gray on a blurred picture", 0, 9, 9),
    "gray-edge-1": _edge_based("The mean edge is grey", 1, 1, 6),
    "gray-edge-2": _edge_based("The mean curvature is grey", 2, 1, 1),
    "pca": Entry("classical.pca:BrightDarkPCA", "The main axis of the brightest and darkest pixels"),
    "grayness-index": Entry(
        "classical.grayness_index:GraynessIndex", "The mean of the pixels likeliest to be grey"
    ),
    "fc4": Entry("learned.fc4:FC4", "A network that pools local estimates by their confidence"),
    "siie": Entry("learned.siie:SIIE", "A network that first maps the sensor's colours to its own"),
    "quasi-unsupervised": Entry(
        "learned.quasi_unsupervised:QuasiUnsupervised", "A network that finds grey things"
    ),
    "ffcc": Entry("learned.ffcc:FFCC", "Learned filters on histograms of chroma"),
    "natural-statistics": Entry(
        "combining.natural_statistics:NaturalStatistics", "The best estimator for such edges"
    ),
    "indoor-outdoor": Entry(
        "combining.indoor_outdoor:IndoorOutdoor", "One estimator indoors, another outdoors"
    ),
    "stages": Entry(
        "combining.stages:Stages", "The best estimators for each part of the scene's 3D geometry"
    ),
    "as-shot": Entry("classical.unchanged:AsShot", "The camera's own balance"),
    "none": Entry("classical.unchanged:DoNothing", "Always grey: changes nothing"),
}
# The five estimators of Lu et al. 2009. The defaults above are those of Buzzelli and Erba 2021.
LU_2009 = (
    "gray-world",
    "white-patch",
    "general-gray-world:p=13,sigma=2",
    "gray-edge-1",
    "gray-edge-2:sigma=5",
)

_BOOLEANS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


def make_estimator(method: "str | Method") -> "Estimator":
    """The estimator for a name with optional parameters, an estimator, or any callable like one."""
    from steadywhite.estimators.base import Custom, Estimator

    if isinstance(method, str):
        if canonical_name(method.partition(":")[0]) not in METHODS:
            from steadywhite.estimators.plugins import plugin_method

            return plugin_method(method)
        estimator_class, settings = _parse(method)
        return estimator_class(**settings)
    if isinstance(method, Estimator):
        return method
    if not callable(method) or isinstance(method, type):
        raise UsageError(f"a method is a name, or a callable that takes a Picture; got {method!r}")
    return Custom(function=method)


def canonical_name(name: str) -> str:
    return name.strip().lower().replace("grey", "gray").replace("_", "-").replace(" ", "-")


@cache
def parameters(estimator_class: "type[Estimator]") -> dict[str, Any]:
    """The type of each parameter."""
    hints = get_type_hints(estimator_class)
    return {item.name: hints[item.name] for item in fields(estimator_class) if item.init}


@lru_cache(maxsize=256)
def _parse(text: str) -> "tuple[type[Estimator], dict[str, Any]]":
    entry = METHODS[canonical_name(text.partition(":")[0])]
    estimator_class = entry.load()
    return estimator_class, {**entry.settings, **parse_parameters(estimator_class, text)}


def parse_parameters(fields_of: type, text: str) -> dict[str, Any]:
    """The values in `name:key=value,...`, each of the type of that field of a dataclass."""
    return given_parameters(text, parameters(fields_of))


def given_parameters(text: str, types: Mapping[str, Any]) -> dict[str, Any]:
    (name, _, listed), given = text.partition(":"), {}
    # Only a comma before the next `key=` separates, so a path may hold commas.
    for pair in re.split(r",(?=\s*[\w-]+\s*=)", listed) if listed.strip() else []:
        key, equals, value = pair.partition("=")
        key = key.strip().lower().replace("-", "_")
        if key not in types:
            raise unknown_name(f"parameter of {name}", key, types)
        if not equals or key in given:
            raise UsageError(f"give each parameter once, as {key}=VALUE; got {text!r}")
        given[key] = _value(key, value.strip(), types[key])
    return given


def _value(key: str, text: str, hint: Any) -> object:
    options = get_args(hint) or (hint,)
    if get_origin(hint) is Literal:
        if text.lower() not in options:
            raise unknown_name(key, text, options)
        return text.lower()
    if NoneType in options and text.lower() == "none":
        return None
    try:
        return _BOOLEANS[text.lower()] if options[0] is bool else options[0](text)
    except (KeyError, TypeError, ValueError):
        kind = {bool: "true or false", int: "a whole number", float: "a number"}.get(options[0], "not text")
        raise UsageError(f"{key} is {kind}; got {text!r}") from None
