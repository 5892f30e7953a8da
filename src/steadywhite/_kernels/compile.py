"""How functions are compiled."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
from numba.extending import register_jitable

from steadywhite._kernels.cache import KernelCache
from steadywhite.arrays import Array

Function = TypeVar("Function", bound=Callable[..., Any])

# Enough freedom to vectorise sums, without the assumption that NaN never occurs.
_FAST_MATH = {"reassoc", "contract", "arcp", "nsz"}
_OPTIONS = {"nogil": True, "fastmath": _FAST_MATH, "error_model": "numpy"}


def kernel(function: Function) -> Function:
    """Compile on first use, cache on disk, and run without the GIL."""
    compiled = numba.njit(**_OPTIONS)(function)
    # Raised where neither the package's folder nor the user's cache can be written.
    with suppress(RuntimeError):
        compiled._cache = KernelCache(function)
    return cast(Function, compiled)


def inlined(function: Function) -> Function:
    """A part of kernels that allocates nothing. It costs no call, and counts no references to its arrays."""
    return cast(Function, register_jitable(forceinline=True, _nrt=False, **_OPTIONS)(function))


def read_only(array: Array) -> Array:
    """A read-only view. Numba would compile a kernel once for writable arrays and again for others."""
    view = array.view()
    view.flags.writeable = False
    return view
