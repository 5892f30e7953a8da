"""Keys for the cache, which change whenever an answer could: with a file, or a method's code and weights."""

import hashlib
import os
import pickle
import sys
import sysconfig
from collections.abc import Iterator
from dataclasses import fields
from functools import cache
from pathlib import Path
from types import CodeType, FunctionType, ModuleType, SimpleNamespace
from typing import Any

import numpy as np

import steadywhite
from steadywhite.color.spaces import color_space
from steadywhite.datasets import Sample
from steadywhite.estimators.base import Custom, Estimator
from steadywhite.estimators.plugins import Plugin

_PACKAGE = Path(steadywhite.__file__).parent
_NO_BEARING = {"__pycache__", "cli", "report", "training"}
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
def _package_digest(weights: bool) -> str:
    """Of this package's code, or of its shipped weights."""
    paths = {path: {*path.relative_to(_PACKAGE).parts} for path in sorted(_PACKAGE.rglob("*"))}
    kept = (
        path for path, parts in paths.items() if ("weights" in parts) == weights and not _NO_BEARING & parts
    )
    return digest(*(file_digest(path) for path in kept if path.is_file()))


def sample_key(sample: Sample, max_side: int | None) -> str:
    """Of its content and of how that is read. Empty if it cannot be read, which reading it will tell."""
    try:
        contents = [(file_digest(p), p.suffix.lower()) for p in (sample.path, sample.right_version) if p]
    except OSError:
        return ""
    space = sample.reading.space and color_space(sample.reading.space)
    meaning = (sample.reading, sample.blank_pixels, space and (space.curve, space.matrix))
    return digest(contents, meaning, max_side, _package_digest(weights=False))


def method_key(estimator: Estimator) -> str | None:
    """None if the method holds something that cannot be inspected, and has no `fingerprint` attribute."""
    subject: Any = estimator.function if isinstance(estimator, Custom) else estimator
    hasher, more = _Hasher(), list[object]()
    try:
        if isinstance(estimator, Plugin):
            # A plugin starts afresh from its source, so what cannot be inspected follows from the rest.
            subject, module, hasher.lenient = estimator.target(), estimator.module(), True
            hasher.own_package = str(getattr(subject, "__module__", "")).partition(".")[0]
            files = _digests(module.__file__, *dict(estimator.settings).values())
            # With its module, as a decorator or an import may hide where the code lives.
            more = [estimator.attribute, estimator.settings, estimator.source, module, files]
        declared = getattr(subject, "fingerprint", None)
        hasher.lenient |= declared is not None
        hasher.dump((declared, estimator.max_side, subject, more))
    except Exception:  # pickling runs the user's own code
        return None
    # Any other method may use any of the shipped models.
    is_classical = type(estimator).__module__.startswith("steadywhite.estimators.classical.")
    return digest(
        _package_digest(weights=False), is_classical or _package_digest(weights=True), hasher.hash.hexdigest()
    )


def _digests(*names: object) -> list[str]:
    """Of those that are the names of files."""
    paths = (Path(name) for name in names if isinstance(name, str | Path))
    return [file_digest(path) for path in paths if os.path.isfile(path)]  # noqa: PTH113 (never raises)


def _is_model_name(value: object) -> bool:
    return isinstance(value, str) and value[-20:].lower().endswith(_MODEL_SUFFIXES)


class _Hasher(pickle.Pickler):
    """Pickles into a hash, which unlike a pickle covers the user's code and the models that it names."""

    def __init__(self) -> None:
        self.hash, self.lenient, self.own_package = hashlib.sha256(), False, ""
        super().__init__(SimpleNamespace(write=self.hash.update), protocol=4)

    def persistent_id(self, value: Any) -> object:
        """For the built-in types, which `reducer_override` never sees."""
        value = str(value) if isinstance(value, Path) else value
        if type(value) is str:
            # Always as new bytes, since a pickle tells equal strings from one string that is used twice.
            return ascii([value, *(_digests(value) if _is_model_name(value) else ())]).encode()
        return sorted(value, key=repr) if type(value) in (set, frozenset) else None

    def reducer_override(self, value: Any) -> Any:
        # As the state of a stand-in, the parts may refer back to the object.
        return (
            NotImplemented
            if value is object
            else (object, (), [type(value).__qualname__, self._parts(value)])
        )

    def _parts(self, value: Any) -> object:
        if isinstance(value, np.ndarray) and not value.dtype.hasobject:
            return str(value.dtype), value.shape, hashlib.sha256(value.tobytes()).digest()
        if isinstance(value, ModuleType | type):
            return self._namespace(value)
        if isinstance(value, FunctionType):
            return self._function(value)
        if isinstance(value, CodeType):
            # Its models, and the neighbours that it imports as it runs.
            named = [*filter(_is_model_name, value.co_consts), *(f"{name}.py" for name in value.co_names)]
            files = _digests(*(Path(value.co_filename).parent / name for name in named))
            return value.co_code, value.co_consts, value.co_names, files
        if isinstance(value, property):
            return value.fget
        if hasattr(type(value), "detach") and hasattr(type(value), "numpy"):  # a tensor pickles its address
            return value.detach().cpu().numpy()
        if callable(value) and hasattr(value, "__wrapped__"):
            return value.__wrapped__
        if isinstance(value, Estimator) and not isinstance(value, Plugin):
            # A file that a parameter names is a model, whatever its suffix. All else that a built-in method
            # holds, it has loaded since.
            settings = [getattr(value, field.name) for field in fields(value)]
            rest = self._state(value) if self._is_own(type(value).__module__) else None
            return type(value), settings, _digests(*settings), rest
        return value.__name__ if isinstance(value, np.ufunc) else self._state(value)

    def _state(self, value: Any) -> object:
        try:
            recipe = value.__reduce_ex__(4)
        except Exception:
            if self.lenient:
                return None
            raise
        return (
            recipe if isinstance(recipe, str) else [list(p) if isinstance(p, Iterator) else p for p in recipe]
        )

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


def _names(code: CodeType) -> list[str]:
    inner = (
        name for constant in code.co_consts if isinstance(constant, CodeType) for name in _names(constant)
    )
    return [*code.co_names, *inner]
