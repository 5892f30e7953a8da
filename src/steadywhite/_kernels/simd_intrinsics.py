"""What `simd` declares: `vectors` as a type of Numba's, through its extension API."""

import operator
from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from steadywhite._kernels.simd import LANES, PIXELS
from steadywhite._kernels.vectors import Memory, Value, when, writing

_Code: TypeAlias = Callable[..., Any]
_intrinsic: Callable[[_Code], _Code] = intrinsic
_STARTS = range(0, LANES, PIXELS)


class _LanesType(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"lanes({dtype})")


class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: _LanesType) -> None:
        # Three vectors of eight: LLVM keeps one of 24, not a power of two, as scalars between blocks.
        part = ir.VectorType(manager.lookup(kind.dtype).get_value_type(), PIXELS)
        super().__init__(manager, kind, ir.ArrayType(part, 3))


register_model(_LanesType)(_LanesModel)


def _lowered(write: _Code) -> _Code:
    """Numba's code for a function of `Memory`, of a `Value`, and of lanes as lists of three vectors."""

    def code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def stand_in(kind: Any, argument: Any) -> Any:
            if isinstance(kind, _LanesType):
                return [Value(part, str(kind.dtype)) for part in cgutils.unpack_tuple(builder, argument, 3)]
            if isinstance(kind, types.Array):
                dtype, array = np.dtype(str(kind.dtype)), context.make_array(kind)(context, builder, argument)
                return replace(
                    Memory.at(array.data, dtype, [dtype.itemsize]), size=Value(array.nitems, np.int64)
                )
            return Value(argument, str(types.unliteral(kind)))

        with writing(builder):
            result = write(*map(stand_in, signature.args, arguments))
            if isinstance(result, list):
                return cgutils.pack_array(
                    builder, [part.astype(str(signature.return_type.dtype)).code for part in result]
                )
        return None if result is None else result.code

    return code


def _each_vector(function: _Code, *operands: Any) -> list[Value]:
    """A number fills all lanes."""
    dtype = next(operand[0].dtype for operand in operands if isinstance(operand, list))
    return list(
        map(function, *(part if isinstance(part, list) else [part.astype(dtype)] * 3 for part in operands))
    )


@_intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    lanes = _LanesType(types.float64 if array.dtype == types.float64 else types.float32)
    return lanes(array, types.intp), _lowered(
        lambda row, i: [row[i:][start:].load(PIXELS) for start in _STARTS]
    )


@_intrinsic
def weighted(_: Any, lanes: Any, counts: Any, weights: Any, pixel: Any) -> Any:
    def write(parts: list[Value], counts: Memory, weights: Memory, x: Value) -> list[Value]:
        kept = Memory.scratch(parts[0].dtype, 3, PIXELS)
        for k, part in enumerate(parts):
            kept[k] = part
        some_skipped = counts[x:].view(np.uint64)[0] != int.from_bytes([1] * PIXELS)
        for needed, factors in ((some_skipped, counts), (weights.size > 0, weights)):
            with when(needed):
                each = factors[x:].load(PIXELS).astype(kept.dtype)
                for k, start in enumerate(_STARTS):
                    kept[k] = (
                        kept[k].load(PIXELS) * each[[lane // 3 for lane in range(start, start + PIXELS)]]
                    )
        return [kept[k].load(PIXELS) for k in range(3)]

    return lanes(lanes, counts, weights, types.intp), _lowered(write)


@_intrinsic
def store(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    def write(row: Memory, i: Value, parts: list[Value]) -> None:
        for start, part in zip(_STARTS, parts, strict=True):
            row[i:][start:] = part

    return types.none(array, types.intp, lanes), _lowered(write)


@_intrinsic
def below(_: Any, a: Any, b: Any) -> Any:
    def write(*operands: Any) -> Any:
        first, second, third = (part.bits() for part in _each_vector(np.less, *operands))
        return first | second << PIXELS | third << 2 * PIXELS

    return types.int32(a, b), _lowered(write)


@_intrinsic
def square_root(_: Any, lanes: Any) -> Any:
    return lanes(lanes), _lowered(lambda parts: _each_vector(np.sqrt, parts))


def _define(function: _Code, *operations: _Code) -> None:
    def result_type(a: Any, b: Any) -> Any:
        return a if isinstance(a, _LanesType) else b if isinstance(b, _LanesType) else None

    for operation in operations:
        type_callable(operation)(lambda _: result_type)
        for kinds in ((_LanesType, _LanesType), (_LanesType, types.Number), (types.Number, _LanesType)):
            lower_builtin(operation, *kinds)(_lowered(lambda a, b: _each_vector(function, a, b)))


_define(np.add, operator.add, operator.iadd)
_define(np.subtract, operator.sub)
_define(np.multiply, operator.mul, operator.imul)
_define(np.power, operator.pow)
_define(np.minimum, min)
_define(np.maximum, max)
