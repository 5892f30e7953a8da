"""A key that changes whenever a method's answers could: its parameters, code, data and weights."""

import hashlib
import os
import sys
import sysconfig
from collections.abc import Iterator
from dataclasses import fields
from functools import cache
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

import steadywhite
from steadywhite.estimators.base import Custom, Estimator
from steadywhite.estimators.plugins import Plugin

_PACKAGE = Path(steadywhite.__file__).parent
_NO_BEARING_ON_ESTIMATES = {"__pycache__", "cli", "report", "training"}
_INSTALLED = tuple({sysconfig.get_path(key) for key in ("stdlib", "platstdlib", "purelib", "platlib")})
# Code that names such a file probably reads it. Any other file may be a log, which it writes.
_MODEL_SUFFIXES = (
    *(".npy", ".npz", ".pt", ".pth", ".ckpt", ".onnx", ".safetensors", ".h5", ".keras", ".tflite"),
    *(".pkl", ".pickle", ".joblib", ".mat", ".bin", ".json", ".yaml", ".yml", ".toml"),
)


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:32]


@cache
def library_digest() -> str:
    """Of this package's code and shipped weights."""
    paths = sorted(path for path in _PACKAGE.rglob("*") if path.is_file())
    kept = [path for path in paths if not _NO_BEARING_ON_ESTIMATES & {*path.relative_to(_PACKAGE).parts}]
    return digest(*map(file_digest, kept))


def method_key(estimator: Estimator) -> str | None:
    """None if the method holds something that cannot be inspected, and has no `fingerprint` attribute."""
    subject: Any = estimator.function if isinstance(estimator, Custom) else estimator
    walk = _Walk()
    try:
        if isinstance(estimator, Plugin):
            # A plugin starts afresh from its source, so what cannot be inspected follows from the rest.
            subject, walk.lenient = estimator.target(), True
            walk.own_package = str(getattr(subject, "__module__", "")).partition(".")[0]
            walk.add((estimator.attribute, estimator.settings, estimator.source, subject))
            # Through its module, as a decorator or an import may hide where the code lives.
            walk.add(estimator.module())
            walk.add_files(estimator.module().__file__, *dict(estimator.settings).values())
        declared = getattr(subject, "fingerprint", None)
        walk.lenient |= declared is not None
        walk.add((declared, estimator.max_side, subject))
    except (TypeError, RecursionError, OSError):
        return None
    return digest(library_digest(), walk.hash.hexdigest())


class _Walk:
    """Hashes all that an object can reach, short of the insides of installed libraries."""

    def __init__(self) -> None:
        self.hash, self.lenient, self.own_package = hashlib.sha256(), False, ""
        # Holding each object keeps its id from being used again.
        self._seen: dict[int, tuple[int, object]] = {}

    def _note(self, *parts: object) -> None:
        self.hash.update(ascii(parts).encode())

    def _file(self, path: Path) -> None:
        self._note(file_digest(path) if os.path.isfile(path) else None)  # noqa: PTH113 (never raises)

    def _model_file(self, name: object, folder: Path = Path()) -> None:
        if isinstance(name, str) and name[-20:].lower().endswith(_MODEL_SUFFIXES):
            self._file(folder / name)

    def add_files(self, *parameters: object) -> None:
        """A file that a parameter names is a model, whatever its suffix."""
        for parameter in parameters:
            if isinstance(parameter, str | Path):
                self._file(Path(parameter))

    def add(self, value: Any) -> None:
        if value is None or value is ... or isinstance(value, int | float | complex | str | bytes):
            self._note(value)
            self._model_file(value)
        elif isinstance(value, Path):
            self._note(str(value))
            self._model_file(str(value))
        elif type(value) in (tuple, list):
            self._note(len(value))
            for item in value:
                self.add(item)
        elif id(value) in self._seen:
            self._note("again", self._seen[id(value)][0])
        else:
            self._seen[id(value)] = len(self._seen), value
            self._note(type(value).__qualname__)
            self.add(self._parts(value))

    def _parts(self, value: Any) -> object:
        if type(value) is dict:
            return list(value.items())
        if isinstance(value, set | frozenset):
            return sorted(value, key=repr)
        if isinstance(value, np.ndarray) and not value.dtype.hasobject:
            self.hash.update(value.tobytes())
            return str(value.dtype), value.shape
        if isinstance(value, ModuleType | type):
            return self._namespace(value)
        if isinstance(value, FunctionType):
            return self._function(value)
        if isinstance(value, CodeType):
            return self._code(value)
        if isinstance(value, property):
            return value.fget
        if hasattr(type(value), "detach") and hasattr(type(value), "numpy"):  # a tensor pickles its address
            return value.detach().cpu().numpy()
        if callable(value) and hasattr(value, "__wrapped__"):
            return value.__wrapped__
        if isinstance(value, Estimator) and not isinstance(value, Plugin):
            settings = [getattr(value, field.name) for field in fields(value)]
            self.add_files(*settings)
            if not self._is_own(type(value).__module__):  # the rest is what it has loaded since
                return type(value), settings
        return self._state(value)

    def _state(self, value: Any) -> object:
        if isinstance(value, np.ufunc):
            return value.__name__
        try:
            recipe = value.__reduce_ex__(4)
        except Exception as error:
            if self.lenient:
                return None
            raise TypeError(value) from error
        if isinstance(recipe, str):
            return recipe
        return [list(part) if isinstance(part, Iterator) else part for part in recipe]

    def _is_own(self, module_name: str | None) -> bool:
        """The user's code: a script, a notebook, a plugin, or a module beside one."""
        module, package = sys.modules.get(module_name or ""), (module_name or "").partition(".")[0]
        if package == "steadywhite" or package in sys.stdlib_module_names - {"__main__"}:
            return False
        path = getattr(module, "__file__", None) or ""
        return package == self.own_package or not (path.startswith(_INSTALLED) or "site-packages" in path)

    def _library(self, module_name: str | None, name: str) -> object:
        package = sys.modules.get((module_name or "").partition(".")[0])
        return module_name, name, str(getattr(package, "__version__", ""))

    def _namespace(self, value: ModuleType | type) -> object:
        home = value.__name__ if isinstance(value, ModuleType) else value.__module__
        if not self._is_own(home):
            return self._library(home, value.__name__)
        members = [
            (name, member)
            for name, member in vars(value).items()
            if not name.startswith(("__", "_abc_")) or name in ("__call__", "__init__", "__post_init__")
        ]
        return members, getattr(value, "__bases__", ())

    def _function(self, function: FunctionType) -> object:
        cells = [cell.cell_contents for cell in function.__closure__ or ()]
        if not self._is_own(function.__module__):
            return self._library(function.__module__, function.__qualname__), cells
        scope = function.__globals__
        used = [(name, scope[name]) for name in _names(function.__code__) if name in scope]
        return function.__code__, function.__defaults__, function.__kwdefaults__, vars(function), cells, used

    def _code(self, code: CodeType) -> object:
        folder = Path(code.co_filename).parent
        for name in code.co_names:  # a neighbour that is imported inside the function
            self._file(folder / f"{name}.py")
        for constant in code.co_consts:
            self._model_file(constant, folder)
        return code.co_code, code.co_consts, code.co_names


def _names(code: CodeType) -> list[str]:
    inner = [
        name for constant in code.co_consts if isinstance(constant, CodeType) for name in _names(constant)
    ]
    return [*code.co_names, *inner]
