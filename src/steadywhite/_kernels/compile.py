"""Functions that Numba compiles. Numba is imported only when one of them is called."""

from collections.abc import Callable, Hashable
from functools import cached_property, update_wrapper
from importlib import import_module
from pathlib import Path
from types import FunctionType
from typing import Any, TypeVar, cast

from steadywhite._kernels.cache import argument_type, code_parts, describe, digest
from steadywhite.arrays import Array

Function = TypeVar("Function", bound=Callable[..., Any])

# Enough freedom to vectorise sums, without the assumption that NaN never occurs.
_FAST_MATH = ("reassoc", "contract", "arcp", "nsz")
_OPTIONS = {"error_model": "numpy", "nogil": True}
_INTRINSIC_MODULES = [f"steadywhite._kernels.{name}" for name in ("simd_intrinsics", "simd", "vectors")]


def kernel(function: Function) -> Function:
    """Compile on first use, cache on disk, and run without the GIL. Arguments are passed by position."""
    return cast(Function, _Kernel(function))


def inlined(function: Function) -> Function:
    """A part of kernels that allocates nothing, and costs no call."""
    return cast(Function, _Inlined(function))


def intrinsic(declaration: Function) -> Function:
    """Stands for the function of the same name in `simd_intrinsics`."""
    return cast(Function, _Intrinsic(declaration))


def read_only(array: Array) -> Array:
    """A read-only view. Numba would compile a kernel once for writable arrays and again for others."""
    view = array.view()
    view.flags.writeable = False
    return view


class _Deferred:
    """A function that Numba has yet to see."""

    def __init__(self, function: Any) -> None:
        self.function = function
        update_wrapper(cast(Any, self), function)

    @cached_property
    def uses(self) -> dict[str, Any]:
        """The globals that it names."""
        names = {name for part in code_parts(self.function.__code__) for name in part.co_names}
        return {
            name: self.function.__globals__[name] for name in sorted(names & self.function.__globals__.keys())
        }

    @cached_property
    def digest(self) -> str:
        """Changes with its code, and with each constant and function that it uses, however far away."""
        used = [part.digest if isinstance(part, _Deferred) else describe(part) for part in self.uses.values()]
        return digest(
            type(self).__name__, describe((self.function.__code__, self.function.__defaults__)), used
        )

    @cached_property
    def callee(self) -> Any:
        """What other kernels call."""
        return self.jitted(self.function.__qualname__)

    def jitted(self, name: str, **options: bool) -> Any:
        import numba

        return numba.njit(self.resolved(name), fastmath=set(_FAST_MATH), **_OPTIONS, **options)

    def resolved(self, name: str) -> FunctionType:
        """A copy that sees Numba's own objects in place of deferred ones."""
        callees = {key: part.callee for key, part in self.uses.items() if isinstance(part, _Deferred)}
        copy = FunctionType(
            self.function.__code__, self.function.__globals__ | callees, None, self.function.__defaults__
        )
        copy.__qualname__ = name
        return copy


class _Kernel(_Deferred):
    def __init__(self, function: Any) -> None:
        super().__init__(function)
        self._forms: dict[Hashable, Callable[..., Any]] = {}

    def __reduce__(self) -> str:
        return str(self.function.__qualname__)

    def __call__(self, *arguments: Any) -> Any:
        types = argument_type(arguments)
        form = self._forms.get(types) or self._forms.setdefault(types, self._form(types))
        try:
            return form(*arguments)
        except OSError:
            # It was compiled, but could not be saved. A full disk only means compiling again next time.
            return form(*arguments)

    def _form(self, types: Hashable) -> Any:
        import numba
        from llvmlite.binding import get_host_cpu_name

        compiler = numba.__version__, get_host_cpu_name(), _FAST_MATH, _OPTIONS
        name = f"{self.function.__name__}_{digest(self.digest, types, compiler)}"
        try:
            return self.jitted(name, cache=True)
        except RuntimeError:
            # Neither the package's folder nor the user's cache can be written.
            return self.jitted(name)


class _Inlined(_Deferred):
    @cached_property
    def callee(self) -> Any:
        from numba.extending import register_jitable

        register = register_jitable(forceinline=True, fastmath=set(_FAST_MATH), **_OPTIONS)
        return register(self.resolved(self.function.__qualname__))


class _Intrinsic(_Deferred):
    @cached_property
    def digest(self) -> str:
        sources = (import_module(name).__file__ for name in _INTRINSIC_MODULES)
        return digest(self.function.__name__, [Path(str(source)).read_bytes() for source in sources])

    @cached_property
    def callee(self) -> Any:
        return getattr(import_module(_INTRINSIC_MODULES[0]), self.function.__name__)
