"""Numbers, vectors and arrays that stand for machine code: working with them writes LLVM's instructions.

A `Value` takes NumPy's operators and a few of its functions, so one formula serves both arrays and kernels.
Nothing here is particular to a processor, and no index is checked.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numpy.lib.mixins import NDArrayOperatorsMixin
from numpy.typing import DTypeLike

# A `Value`, or a plain number or NumPy array in its place.
Operand: TypeAlias = Any
# NumPy's own, whose annotations allow only arrays.
minimum: Callable[..., Operand] = np.minimum
maximum: Callable[..., Operand] = np.maximum

_builder: ContextVar[Any] = ContextVar("builder")
_LANE = ir.IntType(32)
# Multiplications may fuse with additions.
_FLOAT_FLAGS = ("contract", "nsz")
_ARITHMETIC = {"add": "add", "subtract": "sub", "multiply": "mul", "divide": "div", "floor_divide": "sdiv"}
_BITWISE = {"bitwise_and": "and_", "bitwise_or": "or_", "left_shift": "shl", "right_shift": "lshr"}
_COMPARISONS = {
    "less": "<",
    "less_equal": "<=",
    "greater": ">",
    "greater_equal": ">=",
    "equal": "==",
    "not_equal": "!=",
}
_FUNCTIONS = {"sqrt": "sqrt", "power": "pow"}


@contextmanager
def writing(builder: Any) -> Iterator[None]:
    """Within this block, instructions go to an `llvmlite.ir.IRBuilder`."""
    token = _builder.set(builder)
    try:
        yield
    finally:
        _builder.reset(token)


@cache
def _llvm_type(dtype: np.dtype[Any], lanes: int = 0) -> Any:
    if lanes:
        return ir.VectorType(_llvm_type(dtype), lanes)
    if dtype.kind == "f":
        return ir.FloatType() if dtype.itemsize == 4 else ir.DoubleType()
    return ir.IntType(1 if dtype.kind == "b" else 8 * dtype.itemsize)


class Value(NDArrayOperatorsMixin):
    """A number, or a vector of `lanes` numbers. With a NaN, `minimum` and `maximum` give their first."""

    def __init__(self, code: Any, dtype: DTypeLike) -> None:
        self.code, self.dtype = code, np.dtype(dtype)
        self.lanes: int = code.type.count if isinstance(code.type, ir.VectorType) else 0

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **_: Any) -> "Value":
        builder, name, values = _builder.get(), ufunc.__name__, _alike(*inputs)
        dtype, codes = values[0].dtype, [value.code for value in values]
        if name in ("minimum", "maximum"):
            first, second = values
            return where(second < first if name == "minimum" else second > first, second, first)
        if name in _COMPARISONS:
            compare = {"f": builder.fcmp_ordered, "i": builder.icmp_signed}.get(
                dtype.kind, builder.icmp_unsigned
            )
            return Value(compare(_COMPARISONS[name], *codes), bool)
        if name in _FUNCTIONS:
            kind, full_name = (
                codes[0].type,
                f"llvm.{_FUNCTIONS[name]}.v{values[0].lanes}f{8 * dtype.itemsize}",
            )
            signature = ir.FunctionType(kind, [kind] * len(codes))
            function = builder.module.globals.get(full_name) or ir.Function(
                builder.module, signature, full_name
            )
            return Value(builder.call(function, codes), dtype)
        if dtype.kind == "f":
            return Value(getattr(builder, "f" + _ARITHMETIC[name])(*codes, flags=_FLOAT_FLAGS), dtype)
        return Value(getattr(builder, (_ARITHMETIC | _BITWISE)[name])(*codes), dtype)

    def __array_function__(self, function: Any, _: Any, arguments: Any, keywords: Any) -> Any:
        return where(*arguments) if function is np.where else NotImplemented

    def __getitem__(self, lanes: int | slice | Sequence[int]) -> "Value":
        if isinstance(lanes, int):
            return Value(_builder.get().extract_element(self.code, _LANE(lanes)), self.dtype)
        return _shuffled(self, self, range(self.lanes)[lanes] if isinstance(lanes, slice) else lanes)

    def astype(self, dtype: DTypeLike) -> "Value":
        """Floats are truncated, and must fit."""
        old, new = self.dtype, np.dtype(dtype)
        if old == new:
            return self
        if old.kind == "f":
            operation = "fptosi" if new.kind != "f" else "fpext" if new.itemsize > old.itemsize else "fptrunc"
        elif new.kind == "f":
            operation = "sitofp" if old.kind == "i" else "uitofp"
        else:
            operation = "trunc" if new.itemsize < old.itemsize else "sext" if old.kind == "i" else "zext"
        return Value(getattr(_builder.get(), operation)(self.code, _llvm_type(new, self.lanes)), new)

    def view(self, dtype: DTypeLike) -> "Value":
        """The same bits as numbers of another type."""
        new = np.dtype(dtype)
        kind = _llvm_type(new, self.lanes * self.dtype.itemsize // new.itemsize)
        return Value(_builder.get().bitcast(self.code, kind), new)

    def bits(self) -> "Value":
        """A vector of at most 32 truth values as one integer, with a bit for each."""
        builder = _builder.get()
        return Value(builder.zext(builder.bitcast(self.code, ir.IntType(self.lanes)), _LANE), np.uint32)

    def any(self) -> Operand:
        return self.bits() > 0


def _shuffled(first: Value, second: Value, lanes: Sequence[int]) -> Value:
    order = ir.Constant(ir.VectorType(_LANE, len(lanes)), list(lanes))
    return Value(_builder.get().shuffle_vector(first.code, second.code, order), first.dtype)


def _like(operand: Operand, dtype: np.dtype[Any], lanes: int) -> Value:
    if not isinstance(operand, Value):
        number = ir.Constant(_llvm_type(dtype), dtype.type(operand).item())
        return Value(ir.Constant(_llvm_type(dtype, lanes), [number] * lanes) if lanes else number, dtype)
    value = operand.astype(dtype)
    return value if value.lanes == lanes else vector([value])[[0] * lanes]


def _alike(*operands: Operand, lanes: int = 0) -> list[Value]:
    """In one type and length. A plain number takes the type of the others, or else is an int32."""
    values = [operand for operand in operands if isinstance(operand, Value)]
    dtype = np.result_type(*[value.dtype for value in values] or [np.dtype(np.int32)])
    return [_like(operand, dtype, max([lanes, *(value.lanes for value in values)])) for operand in operands]


def where(condition: Value, chosen: Operand, other: Operand) -> Value:
    chosen, other = _alike(chosen, other, lanes=condition.lanes)
    return Value(_builder.get().select(condition.code, chosen.code, other.code), chosen.dtype)


def vector(numbers: Sequence[Value]) -> Value:
    code = ir.Constant(_llvm_type(numbers[0].dtype, len(numbers)), ir.Undefined)
    for lane, number in enumerate(numbers):
        code = _builder.get().insert_element(code, number.code, _LANE(lane))
    return Value(code, numbers[0].dtype)


def interleaved(first: Value, second: Value, third: Value) -> Value:
    """One vector that takes its lanes from the three in turn."""
    count = first.lanes
    halves = _shuffled(first, second, range(2 * count)), _shuffled(third, third, range(2 * count))
    return _shuffled(*halves, [lane // 3 + lane % 3 * count for lane in range(3 * count)])


@dataclass(frozen=True)
class Memory:
    """An array. An index is a number or `start:`, and with a number for each axis it reads or writes."""

    address: Any
    dtype: np.dtype[Any]
    strides: tuple[Operand, ...]
    # Known only for Numba's arrays.
    size: Operand = None

    @classmethod
    def at(cls, address: Any, dtype: DTypeLike, strides: Sequence[Operand]) -> "Memory":
        """`strides` are in bytes."""
        pointer = _llvm_type(np.dtype(np.uint8)).as_pointer()
        convert = _builder.get().inttoptr if isinstance(address.type, ir.IntType) else _builder.get().bitcast
        return cls(convert(address, pointer), np.dtype(dtype), tuple(strides))

    @classmethod
    def scratch(cls, dtype: DTypeLike, *shape: int) -> "Memory":
        """Working space on the stack."""
        builder, like = _builder.get(), np.empty(shape, dtype)
        with builder.goto_entry_block():
            room = builder.alloca(ir.ArrayType(ir.IntType(8), like.nbytes))
        room.align = 32
        return cls.at(room, dtype, like.strides)

    @property
    def is_packed(self) -> bool:
        """Whether it is known to be a run of numbers, or of RGB pixels, with no gaps."""
        size = self.dtype.itemsize
        known = all(isinstance(stride, int) for stride in self.strides)
        return known and self.strides in ((), (size,), (3 * size, size))

    def __getitem__(self, key: Any) -> Any:
        part = self._part(key)
        return part if part.strides else part.load(0)

    def __setitem__(self, key: Any, value: Value) -> None:
        """A vector fills as many places as it has lanes."""
        part, value = self._part(key), value.astype(self.dtype)
        if part.is_packed:
            _builder.get().store(value.code, part._pointer(value.lanes), align=1)
        else:
            for lane in range(value.lanes):
                part[lane] = value[lane]

    def load(self, lanes: int) -> Value:
        """The first numbers, as a vector."""
        if self.is_packed:
            return Value(_builder.get().load(self._pointer(lanes), align=1), self.dtype)
        return self.take(range(lanes))

    def clear(self, count: int) -> None:
        """Set the first numbers of a contiguous array to 0."""
        _builder.get().store(_like(0, self.dtype, count).code, self._pointer(count), align=1)

    def take(self, places: Sequence[Operand]) -> Value:
        return vector([self[place] for place in places])

    def view(self, dtype: DTypeLike) -> "Memory":
        """The same addresses, read as another type."""
        return replace(self, dtype=np.dtype(dtype))

    def _pointer(self, lanes: int) -> Any:
        return _builder.get().bitcast(self.address, _llvm_type(self.dtype, lanes).as_pointer())

    def _part(self, key: Any) -> "Memory":
        indices, address, strides = key if isinstance(key, tuple) else (key,), self.address, []
        for index, stride in zip(indices, self.strides, strict=False):
            if isinstance(index, slice):
                strides.append(stride)
            first = index.start if isinstance(index, slice) else index
            if isinstance(first, Value) or first:
                offset = (first.astype(np.int64) if isinstance(first, Value) else first) * stride
                address = _builder.get().gep(address, [_like(offset, np.dtype(np.int64), 0).code])
        return replace(self, address=address, strides=(*strides, *self.strides[len(indices) :]))


@contextmanager
def loop(start: Operand, stop: Operand, step: int = 1) -> Iterator[Value]:
    """The block runs for each number of `range(start, stop, step)`, which must not be empty."""
    builder, first = _builder.get(), _like(start, np.dtype(np.int64), 0)
    entry, body = builder.block, builder.append_basic_block()
    builder.branch(body)
    builder.position_at_end(body)
    counter = Value(builder.phi(first.code.type), np.int64)
    yield counter
    following, end = counter + step, builder.append_basic_block()
    counter.code.add_incoming(first.code, entry)
    counter.code.add_incoming(following.code, builder.block)
    builder.cbranch((following < stop).code, body, end)
    builder.position_at_end(end)


@contextmanager
def when(condition: Value) -> Iterator[None]:
    """The block runs only if the condition holds. What it computes must leave it through memory."""
    with _builder.get().if_then(condition.code):
        yield
