"""How functions are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

from steadywhite.arrays import Array

Function = TypeVar("Function", bound=Callable[..., Any])

# Enough freedom to vectorise sums, without the assumption that NaN never occurs.
_FAST_MATH = {"reassoc", "contract", "arcp", "nsz"}


def kernel(function: Function) -> Function:
    """Compile on first use, cache on disk, and run without the GIL."""
    compile_ = numba.njit(cache=True, nogil=True, fastmath=_FAST_MATH, error_model="numpy")
    return cast(Function, compile_(function))


def read_only(array: Array) -> Array:
    """A read-only view. Numba would compile a kernel once for writable arrays and again for others."""
    view = array.view()
    view.flags.writeable = False
    return view
