"""A user's own methods by name: from a Python file, or from a package's entry point."""

import hashlib
import inspect
import os
import sys
import threading
import traceback
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from importlib import import_module
from importlib.metadata import entry_points
from operator import attrgetter
from pathlib import Path
from types import ModuleType
from typing import Any, get_type_hints

from steadywhite.color.illuminant import Illuminant
from steadywhite.errors import SteadywhiteError, UsageError, checks_keywords, unknown_name
from steadywhite.estimators.base import Estimator
from steadywhite.estimators.registry import (
    METHODS,
    canonical_name,
    given_parameters,
    make_estimator,
    parameters,
)
from steadywhite.pixels.picture import Picture

ENTRY_POINT_GROUP = "steadywhite.methods"
FILES_VARIABLE = "STEADYWHITE_PLUGINS"

_modules: dict[Path, tuple[bytes, ModuleType]] = {}
_loading = threading.RLock()


@dataclass(frozen=True, kw_only=True)
class Plugin(Estimator):
    """Says only where a method lives, so that it is small to send; each process loads it for itself.

    `source` is a file, or the name of a module.
    """

    source: Path | str
    attribute: str
    settings: tuple[tuple[str, Any], ...] = ()

    hedged = True

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key != "_estimator"}

    def module(self) -> ModuleType:
        if isinstance(self.source, Path):
            return _file_module(self.source)
        try:
            return import_module(self.source)
        except Exception as error:
            raise UsageError(f"{self.source} cannot be loaded: {describe_failure(error)}") from error

    def target(self) -> Any:
        """The function, class or object that the user wrote."""
        try:
            return attrgetter(self.attribute)(self.module())
        except AttributeError:
            raise UsageError(f"{self.source} has no method {self.attribute!r}") from None

    @property
    def trained_on(self) -> Any:
        return getattr(self._estimator, "trained_on", None) or getattr(self.target(), "trained_on", ())

    @cached_property
    def _estimator(self) -> Estimator:
        target, settings = self.target(), dict(self.settings)
        if isinstance(target, type):
            return make_estimator(target(**settings))
        if isinstance(target, Estimator):
            return replace(target, **settings)
        return make_estimator(partial(target, **settings))

    def estimate(self, picture: Picture) -> Illuminant:
        try:
            return self._estimator(picture)
        except SteadywhiteError:
            raise
        except Exception as error:
            raise SteadywhiteError(describe_failure(error)) from error


def describe_failure(error: BaseException) -> str:
    """An exception from a user's code in one line, with the place that raised it."""
    places = traceback.extract_tb(error.__traceback__)
    where = (
        "" if isinstance(error, SyntaxError) else f" ({Path(places[-1].filename).name}:{places[-1].lineno})"
    )
    return " ".join(f"{type(error).__name__}: {error}{where}".split())


@checks_keywords
def load_plugin(path: str | os.PathLike[str]) -> list[str]:
    """Run a Python file, so that its methods can be used by name, here and in worker processes.

    Args:
        path: The file. Its methods are those in its `__all__`, or else its public `Estimator`s and functions
            of one argument. Such a function takes a `Picture`, and returns the light as linear R, G and B.

    Returns:
        The names of the methods, for any `method` argument. Parameters follow a colon, as in "warm:red=3".

    >>> import steadywhite as sw
    >>> _ = Path("mine.py").write_text("def warm(picture, red=2): return red, 2, 1")
    >>> sw.load_plugin("mine.py")
    ['warm']
    >>> [round(value, 2) for value in sw.estimate_file("photo.jpg", method="warm").rgb]
    [0.67, 0.67, 0.33]
    >>> del os.environ["STEADYWHITE_PLUGINS"]  # forget the file
    """
    source = Path(path).resolve()
    if os.pathsep in str(source):
        raise UsageError(f"the path of a plugin cannot hold {os.pathsep!r}; got {source}")
    names = list(_file_plugins(source))
    # Through the environment, worker processes know the same names.
    os.environ[FILES_VARIABLE] = os.pathsep.join([*(f for f in _files() if f != str(source)), str(source)])
    return names


def _files() -> list[str]:
    return [file for file in os.environ.get(FILES_VARIABLE, "").split(os.pathsep) if file]


def _file_plugins(path: Path) -> dict[str, Plugin]:
    module = _file_module(path)
    listed = getattr(module, "__all__", None)
    attributes = listed or [key for key, value in vars(module).items() if _is_method(key, value, module)]
    if not attributes:
        raise UsageError(
            f"{path} defines no method: write a function that takes a Picture and returns R, G, B"
        )
    found = {canonical_name(attribute): Plugin(source=path, attribute=attribute) for attribute in attributes}
    for name, plugin in found.items():
        if not callable(getattr(module, plugin.attribute, None)):
            raise UsageError(f"{path} lists {plugin.attribute} in __all__, but that is not a callable")
        if name in METHODS:
            raise UsageError(f"{path}: {name} is the name of a built-in method; rename {plugin.attribute}")
    return found


def _is_method(name: str, value: object, module: ModuleType) -> bool:
    if name.startswith("_") or isinstance(value, Estimator):
        return not name.startswith("_")
    if not callable(value) or getattr(value, "__module__", None) != module.__name__:
        return False
    if isinstance(value, type):
        return issubclass(value, Estimator) and not inspect.isabstract(value)
    try:
        inspect.signature(value).bind(None)
    except (TypeError, ValueError):
        return False
    return True


def _file_module(path: Path) -> ModuleType:
    """The file's module, run again only if the file has changed."""
    with _loading:
        try:
            source = path.read_bytes()
        except OSError as error:
            raise UsageError(f"the plugin {path} cannot be read: {error.strerror}") from None
        if path in _modules and _modules[path][0] == source:
            return _modules[path][1]
        module = ModuleType(f"steadywhite_plugin_{hashlib.sha256(os.fsencode(path)).hexdigest()[:12]}")
        module.__file__, sys.modules[module.__name__] = str(path), module
        if str(path.parent) not in sys.path:  # as for a script, its neighbours can be imported
            sys.path.append(str(path.parent))
        try:
            # Not through the import system, whose bytecode cache misses an edit within the same second.
            exec(compile(source, path, "exec"), vars(module))
        except (Exception, SystemExit) as error:
            raise UsageError(f"the plugin {path} fails to load: {describe_failure(error)}") from error
        _modules[path] = source, module
        return module


def plugins() -> dict[str, Plugin]:
    """The methods of installed packages and of the files loaded so far, by name."""
    found = {
        canonical_name(point.name): Plugin(source=point.module, attribute=point.attr or "")
        for point in entry_points(group=ENTRY_POINT_GROUP)
    }
    return {name: plugin for name, plugin in (found | _from_files()).items() if name not in METHODS}


def _from_files() -> dict[str, Plugin]:
    return {name: plugin for file in _files() for name, plugin in _file_plugins(Path(file).resolve()).items()}


def plugin_method(text: str) -> Plugin:
    name = text.partition(":")[0]
    plugin = _from_files().get(canonical_name(name)) or plugins().get(canonical_name(name))
    if plugin is None:
        raise unknown_name("method", name, [*METHODS, *plugins()])
    settings = given_parameters(text, {"max_side": int | None, **_parameter_types(plugin.target())})
    # An Estimator has a working size of its own, which the user's value must replace.
    own_size = "max_side" in _parameter_types(plugin.target())
    max_side = None if own_size else settings.pop("max_side", None)
    return replace(plugin, max_side=max_side, settings=tuple(settings.items()))


def _parameter_types(target: Any) -> dict[str, Any]:
    kind = target if isinstance(target, type) else type(target)
    if issubclass(kind, Estimator):
        return parameters(kind)
    hints = {}
    with suppress(NameError, TypeError):
        hints = get_type_hints(target)
    listed = list(inspect.signature(target).parameters.values())[0 if kind is target else 1 :]
    return {item.name: hints.get(item.name) or _type_like(item.default) for item in listed}


def _type_like(default: object) -> Any:
    if type(default) in (int, float):
        return _number
    return type(default) if isinstance(default, bool | Path) else str


def _number(text: str) -> float:
    return int(text) if text.lstrip("+-").isdecimal() else float(text)
