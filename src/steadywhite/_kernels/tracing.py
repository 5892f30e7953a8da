"""Kernels that LLVM compiles directly, in a few hundredths of a second.

Numba needs half a second to load even a cached kernel, which is longer than a whole photo takes. So what
every command runs is written with `vectors`: the function is called once, with stand-ins for its arguments,
and what it does to them becomes the machine code. Its own `if` and `for` are settled then; `when` and `loop`
remain.
"""

import ctypes
import struct
from collections.abc import Callable, Hashable, Iterator
from contextlib import suppress
from functools import cache
from typing import Any

import numpy as np
from llvmlite import binding, ir

from steadywhite._kernels.bands import in_bands
from steadywhite._kernels.locks import fork_safe_lock
from steadywhite._kernels.vectors import Memory, Value, loop, writing

# Strides of up to this many numbers, such as those within and between pixels, are compiled in.
_FIXED_STRIDE = 4
_Compiled = ctypes.CFUNCTYPE(None, ctypes.c_char_p, ctypes.c_int64, ctypes.c_int64)
# Of two threads that compiled the same kernel at once, one would run code that the cache does not keep.
_compiling = fork_safe_lock()


def compiled_rows(
    function: Callable[..., None], *arguments: Any, **constants: Hashable
) -> Callable[[int, int], None]:
    """Machine code that runs `function(y, *arguments, **constants)` for each y of a range, without the GIL.

    The function receives arrays as `Memory`, and ints and floats as a `Value` of int64 or float32, also
    within tuples. None and the constants arrive as they are. Each combination of them, and of types, is
    compiled apart.
    """
    words: list[float] = []
    description = _flatten(arguments, words)
    with _compiling:
        entry, _ = _compile(function, description, tuple(constants.items()))
    packed = struct.pack("".join(["d" if type(word) is float else "q" for word in words]), *words)

    # The default argument keeps the arrays alive.
    def run(start: int, stop: int, _: object = arguments) -> None:
        if start < stop:
            entry(packed, start, stop)

    return run


def for_each_row(
    function: Callable[..., None], rows: int, row_cost: int, *arguments: Any, **constants: Hashable
) -> None:
    """Run `compiled_rows` in bands. `row_cost` is roughly the operations in a row."""
    in_bands(compiled_rows(function, *arguments, **constants), rows, row_cost)


def _flatten(argument: Any, words: list[float]) -> Any:
    """Add to `words` what may differ from call to call, and return a description of the rest."""
    if isinstance(argument, np.ndarray):
        fixed = tuple(s if abs(s) <= _FIXED_STRIDE * argument.itemsize else None for s in argument.strides)
        words += [argument.ctypes.data, *argument.strides]
        return Memory, argument.dtype, fixed
    if isinstance(argument, tuple):
        return type(argument), *[_flatten(part, words) for part in argument]
    if argument is not None:
        whole = isinstance(argument, (int, np.integer))
        words.append(int(argument) if whole else float(argument))
        return (int,) if whole else (float,)
    return None


def _stand_in(description: Any, words: Iterator[Value]) -> Any:
    if description is None:
        return None
    kind, *parts = description
    if kind is Memory:
        address, strides = next(words), zip(parts[1], words, strict=False)
        return Memory.at(
            address.code, parts[0], [word if fixed is None else fixed for fixed, word in strides]
        )
    if kind in (int, float):
        return next(words) if kind is int else next(words).view(np.float64).astype(np.float32)
    return getattr(kind, "_make", kind)([_stand_in(part, words) for part in parts])


@cache
def _compile(function: Callable[..., None], description: Any, constants: Any) -> tuple[Any, Any]:
    """The entry point, and the engine that owns its code."""
    module, word = ir.Module(), ir.IntType(64)
    entry = ir.Function(module, ir.FunctionType(ir.VoidType(), [word.as_pointer(), word, word]), "kernel")
    entry.attributes.add("nounwind")
    builder, (packed, start, stop) = ir.IRBuilder(entry.append_basic_block()), entry.args
    with writing(builder):
        words = Memory.at(packed, np.int64, [8])
        arguments = _stand_in(description, (words[index] for index in range(2**16)))
        with loop(Value(start, np.int64), Value(stop, np.int64)) as y:
            function(y, *arguments, **dict(constants))
    builder.ret_void()
    engine = binding.create_mcjit_compiler(binding.parse_assembly(str(module)), _this_processor())
    engine.finalize_object()
    return _Compiled(engine.get_function_address("kernel")), engine


def _this_processor() -> Any:
    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    features = ""
    # Raised where LLVM knows a processor by its name alone.
    with suppress(RuntimeError):
        features = binding.get_host_cpu_features().flatten()
    target = binding.Target.from_triple(binding.get_process_triple())
    return target.create_target_machine(cpu=binding.get_host_cpu_name(), features=features, jit=True)
