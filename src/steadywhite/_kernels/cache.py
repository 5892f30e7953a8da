"""Names under which Numba's disk cache can safely keep a kernel.

Numba looks for changes in a kernel's own file only, and keeps one index for each function, in which two
processes that compile at once can swap their code. So each compiled form of a kernel is a function of its
own, named after a digest of all that it uses, of its arguments' types and of the processor.
"""

import hashlib
from collections.abc import Iterator
from types import CodeType
from typing import Any

import numpy as np


def code_parts(code: CodeType) -> Iterator[CodeType]:
    """The code, and that of the functions and comprehensions within it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from code_parts(constant)


def describe(value: object) -> object:
    """What compiled code freezes of a value, in a form whose `repr` is the same in every process."""
    if isinstance(value, CodeType):
        return value.co_code, value.co_names, describe(value.co_consts)
    if isinstance(value, tuple):
        return getattr(value, "_fields", ()), *map(describe, value)
    if isinstance(value, frozenset):
        return sorted(map(repr, value))
    if isinstance(value, np.ndarray | np.generic):
        return value.dtype.str, value.shape, value.tobytes()
    return getattr(value, "__name__", value), getattr(value, "_fields", ())


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def argument_type(value: Any) -> Any:
    """Equal for arguments that Numba compiles alike, and much quicker than `numba.typeof`."""
    if isinstance(value, np.ndarray):
        flags = value.flags
        layout = "C" if flags.c_contiguous else "F" if flags.f_contiguous else "A"
        return value.dtype, value.ndim, layout, flags.writeable, flags.aligned
    return (type(value), *map(argument_type, value)) if isinstance(value, tuple) else type(value)
