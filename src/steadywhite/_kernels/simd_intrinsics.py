"""What `simd` declares, on Numba's extension API. It is plain LLVM IR, for any processor."""

import operator
from collections.abc import Callable, Iterable
from typing import Any, TypeAlias

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from steadywhite._kernels.simd import BYTES, LANES, PIXELS

_Code: TypeAlias = Callable[..., Any]
_intrinsic: Callable[[_Code], _Code] = intrinsic
_INT = ir.IntType(32)
_FLAGS = ("contract", "nsz")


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


def _addresses(context: Any, builder: Any, kind: Any, array: Any, index: Any) -> list[Any]:
    first = builder.gep(context.make_array(kind)(context, builder, array).data, [index])
    part = ir.VectorType(context.get_data_type(kind.dtype), PIXELS)
    return [
        builder.bitcast(builder.gep(first, [index.type(lane)]), part.as_pointer())
        for lane in range(0, LANES, PIXELS)
    ]


def _shuffled(builder: Any, first: Any, second: Any, order: Iterable[int]) -> Any:
    lanes = list(order)
    return builder.shuffle_vector(first, second, ir.Constant(ir.VectorType(_INT, len(lanes)), lanes))


def _repeated(builder: Any, number: Any, kind: Any) -> Any:
    empty = ir.Constant(kind, ir.Undefined)
    return _shuffled(builder, builder.insert_element(empty, number, _INT(0)), empty, [0] * kind.count)


def _halves(builder: Any, a: Any, b: Any, c: Any) -> tuple[Any, Any]:
    return _shuffled(builder, a, b, range(2 * PIXELS)), _shuffled(builder, c, c, range(2 * PIXELS))


def _rearranged(builder: Any, first: Any, second: Any, source_of: Callable[[int], int]) -> Any:
    orders = (map(source_of, range(start, start + PIXELS)) for start in range(0, LANES, PIXELS))
    return cgutils.pack_array(builder, [_shuffled(builder, first, second, order) for order in orders])


def _parts(context: Any, builder: Any, kinds: Any, values: Any, lanes: _LanesType) -> list[tuple[Any, ...]]:
    """For each of the three vectors, its piece of every value. A number fills all lanes."""
    part = context.get_value_type(lanes).element
    pieces = (
        cgutils.unpack_tuple(builder, value, 3)
        if isinstance(kind, _LanesType)
        else [_repeated(builder, context.cast(builder, value, kind, lanes.dtype), part)] * 3
        for kind, value in zip(kinds, values, strict=True)
    )
    return list(zip(*pieces, strict=True))


def _lanewise(build: _Code) -> _Code:
    def code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        parts = _parts(context, builder, signature.args, arguments, signature.return_type)
        return cgutils.pack_array(builder, [build(builder, *pieces) for pieces in parts])

    return code


def _as_floats(builder: Any, part: Any) -> Any:
    whole = isinstance(part.type.element, ir.IntType)
    return builder.uitofp(part, ir.VectorType(ir.FloatType(), PIXELS)) if whole else part


def _call(builder: Any, name: str, *vectors: Any) -> Any:
    kind = vectors[0].type
    full_name = f"llvm.{name}.v{PIXELS}f{64 if isinstance(kind.element, ir.DoubleType) else 32}"
    function = cgutils.get_or_insert_function(
        builder.module, ir.FunctionType(kind, [kind] * len(vectors)), full_name
    )
    return builder.call(function, vectors)


@_intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    def code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        parts = [
            builder.load(address, align=1) for address in _addresses(context, builder, array, *arguments)
        ]
        return cgutils.pack_array(builder, [_as_floats(builder, part) for part in parts])

    return _LanesType(types.float64 if array.dtype == types.float64 else types.float32)(
        array, types.intp
    ), code


@_intrinsic
def load_per_pixel(_: Any, array: Any, index: Any) -> Any:
    def code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        values = builder.load(_addresses(context, builder, array, *arguments)[0], align=1)
        values = _as_floats(builder, values)
        return _rearranged(builder, values, values, lambda lane: lane // 3)

    return _LanesType(types.float32)(array, types.intp), code


@_intrinsic
def store(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    def code(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        addresses = _addresses(context, builder, array, arguments[0], arguments[1])
        parts = cgutils.unpack_tuple(builder, arguments[2], 3)
        if isinstance(array.dtype, types.Integer):
            # Joined into one vector, the limits and the narrowing become a few saturating packs.
            first, second = _halves(builder, *parts)
            joined = _shuffled(builder, first, second, range(4 * PIXELS))
            joined = builder.fptosi(joined, whole := ir.VectorType(_INT, 4 * PIXELS))
            for name, limit in (("<", 0), (">", array.dtype.maxval)):
                bound = ir.Constant(whole, [limit] * whole.count)
                joined = builder.select(builder.icmp_signed(name, joined, bound), bound, joined)
            joined = builder.trunc(joined, ir.VectorType(context.get_data_type(array.dtype), whole.count))
            parts = cgutils.unpack_tuple(builder, _rearranged(builder, joined, joined, lambda lane: lane), 3)
        for part, address in zip(parts, addresses, strict=True):
            builder.store(part, address, align=1)

    return types.none(array, types.intp, lanes), code


@_intrinsic
def next_channel(_: Any, lanes: Any) -> Any:
    def code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first, second = _halves(builder, *cgutils.unpack_tuple(builder, arguments[0], 3))
        return _rearranged(builder, first, second, lambda lane: lane - lane % 3 + (lane + 1) % 3)

    return lanes(lanes), code


@_intrinsic
def below(_: Any, a: Any, b: Any) -> Any:
    def code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        parts = _parts(context, builder, signature.args, arguments, a if isinstance(a, _LanesType) else b)
        bits = _INT(0)
        for index, pieces in enumerate(parts):
            byte = builder.bitcast(builder.fcmp_ordered("<", *pieces), ir.IntType(PIXELS))
            bits = builder.or_(bits, builder.shl(builder.zext(byte, _INT), _INT(PIXELS * index)))
        return bits

    return types.int32(a, b), code


@_intrinsic
def scale_bytes(_: Any, source: Any, gains: Any, out: Any, index: Any, limit: Any) -> Any:
    """Multiply `BYTES` uint8 values by as many uint16 gains in 4096ths; tell whether any was above `limit`.

    Integers do this three times as fast as floats, but LLVM finds that form only when it is spelled out.
    """

    def code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        narrow, middle, wide = (ir.VectorType(ir.IntType(bits), BYTES // 3) for bits in (8, 16, 32))
        ceiling, above = _repeated(builder, arguments[4], narrow), ir.Constant(ir.IntType(narrow.count), 0)

        def at(number: int, index: Any, kind: Any) -> Any:
            data = context.make_array(signature.args[number])(context, builder, arguments[number]).data
            return builder.bitcast(builder.gep(data, [index]), kind.as_pointer())

        for start in range(0, BYTES, narrow.count):
            first = builder.add(arguments[3], offset := arguments[3].type(start))
            values, gain = (
                builder.load(at(0, first, narrow), align=1),
                builder.load(at(1, offset, middle), align=1),
            )
            above = builder.or_(
                above, builder.bitcast(builder.icmp_unsigned(">", values, ceiling), above.type)
            )
            raised = builder.shl(builder.zext(values, middle), middle(8))
            product = builder.mul(builder.zext(raised, wide), builder.zext(gain, wide))
            sixteenths = builder.trunc(builder.lshr(product, wide(16)), middle)
            whole = builder.lshr(builder.add(sixteenths, middle(8)), middle(4))
            whole = builder.select(builder.icmp_signed(">", whole, middle(255)), middle(255), whole)
            builder.store(builder.trunc(whole, narrow), at(2, first, narrow), align=1)
        return builder.icmp_unsigned("!=", above, above.type(0))

    return types.boolean(source, gains, out, types.intp, types.uint8), code


@_intrinsic
def square_root(_: Any, lanes: Any) -> Any:
    return lanes(lanes), _lanewise(lambda builder, part: _call(builder, "sqrt", part))


def _define(build: _Code, *operations: _Code) -> None:
    def result_type(a: Any, b: Any) -> Any:
        return a if isinstance(a, _LanesType) else b if isinstance(b, _LanesType) else None

    for operation in operations:
        type_callable(operation)(lambda _: result_type)
        for kinds in ((_LanesType, _LanesType), (_LanesType, types.Number), (types.Number, _LanesType)):
            lower_builtin(operation, *kinds)(_lanewise(build))


_define(lambda builder, a, b: builder.fadd(a, b, flags=_FLAGS), operator.add, operator.iadd)
_define(lambda builder, a, b: builder.fsub(a, b, flags=_FLAGS), operator.sub)
_define(lambda builder, a, b: builder.fmul(a, b, flags=_FLAGS), operator.mul, operator.imul)
_define(lambda builder, a, b: _call(builder, "pow", a, b), operator.pow)
# As Python's own, these return the first argument if either is NaN.
_define(lambda builder, a, b: builder.select(builder.fcmp_ordered("<", b, a), b, a), min)
_define(lambda builder, a, b: builder.select(builder.fcmp_ordered(">", b, a), b, a), max)
