"""Sixteen numbers that a kernel treats as one, for solving sixteen small problems in step.

Inside a kernel, lanes take the ordinary operators, with each other or with plain numbers, and the
functions below. LLVM maps them to whatever vector registers the processor has. Unlike a loop that
the compiler may or may not vectorise, every lane rounds alike, so a result never depends on which
lane it fell in. Lanes have the precision of the array that they were loaded from.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from orebox.base.compiled.kernel import kernel
from orebox.base.record import Array

WIDTH = 16
CACHE_LINE = 64

Lanes = Any
Position = tuple[Lanes, Lanes, Lanes]
intrinsic: Any = extending.intrinsic


def lane_kernel(function: Callable[..., Any]) -> Any:
    """A kernel that cannot allocate, and in return counts no references to its arrays."""
    return kernel(function, _nrt=False)


def lane_helper(function: Callable[..., Any]) -> Any:
    """A part of a lane kernel, compiled into it. It may take and return lanes."""
    return kernel(function, _nrt=False, forceinline=True, no_cpython_wrapper=True)


def lane_zeros(*shape: int, dtype: type = np.float64) -> Array:
    """Zeros of shape (*shape, WIDTH), with each row of lanes on a cache line."""
    return _aligned(np.zeros, shape, dtype)


def lane_empty(*shape: int, dtype: type = np.float64) -> Array:
    return _aligned(np.empty, shape, dtype)


def _aligned(make: Callable[..., Array], shape: tuple[int, ...], dtype: type) -> Array:
    size = math.prod(shape) * WIDTH
    spare = make(size + CACHE_LINE, dtype)
    start = -spare.ctypes.data % CACHE_LINE // spare.itemsize
    return spare[start : start + size].reshape(*shape, WIDTH)


def in_lanes(array: Array, dtype: type = np.float64) -> Array:
    """From (problem, ...) to (packet, ..., WIDTH). The last problem repeats to fill its packet."""
    packets = lane_empty(-(-len(array) // WIDTH), *array.shape[1:], dtype=dtype)
    rows = np.arange(len(packets) * WIDTH).reshape(-1, WIDTH)
    np.moveaxis(packets, -1, 1)[:] = array.take(rows, axis=0, mode="clip")
    return packets


class LanesType(types.Type):
    def __init__(self, element: Any) -> None:
        self.element = element
        super().__init__(f"Lanes({element})")


FLOATS, INTEGERS, FLAGS = map(LanesType, (types.float64, types.int64, types.boolean))
SINGLES = LanesType(types.float32)
_VECTORS = {
    SINGLES: ir.VectorType(ir.FloatType(), WIDTH),
    FLOATS: ir.VectorType(ir.DoubleType(), WIDTH),
    INTEGERS: ir.VectorType(ir.IntType(64), WIDTH),
    FLAGS: ir.VectorType(ir.IntType(1), WIDTH),
}


@register_model(LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: LanesType) -> None:
        super().__init__(manager, kind, _VECTORS[kind])


def _kind_of(*given: Any) -> LanesType:
    kinds = [kind for kind in given if isinstance(kind, LanesType)]
    return kinds[0] if kinds else INTEGERS if isinstance(given[0], types.Integer) else FLOATS


def _as_lanes(context: Any, builder: Any, value: Any, given: Any, wanted: LanesType) -> Any:
    if given == wanted:
        return value
    blank, zero = _VECTORS[wanted](ir.Undefined), ir.IntType(32)(0)
    first = builder.insert_element(blank, context.cast(builder, value, given, wanted.element), zero)
    return builder.shuffle_vector(first, blank, ir.VectorType(zero.type, WIDTH)(None))


def _lowering(kind: LanesType, emit: Callable[..., Any]) -> Callable[..., Any]:
    """Code that turns plain numbers into lanes of this kind, and hands all to `emit`."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        lanes = [
            value if given == FLAGS else _as_lanes(context, builder, value, given, kind)
            for value, given in zip(values, signature.args, strict=True)
        ]
        return emit(builder, *lanes)

    return lower


def _define(function: Any, emit: Callable[..., Any], result: LanesType | None = None) -> None:
    """Teach numba a function of two operands, of which at least one is lanes."""

    def typer(left: Any, right: Any) -> LanesType | None:
        ours = isinstance(left, LanesType) or isinstance(right, LanesType)
        return (result or _kind_of(left, right)) if ours else None

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _lowering(_kind_of(*signature.args), emit)(context, builder, signature, values)

    type_callable(function)(lambda _: typer)
    for operands in (LanesType, LanesType), (LanesType, types.Number), (types.Number, LanesType):
        lower_builtin(function, *operands)(lower)


# Arithmetic and comparisons are for floats; the bitwise operators, for integers and flags.
for _name, _emit in {
    "add": ir.IRBuilder.fadd,
    "sub": ir.IRBuilder.fsub,
    "mul": ir.IRBuilder.fmul,
    "truediv": ir.IRBuilder.fdiv,
    "and": ir.IRBuilder.and_,
    "or": ir.IRBuilder.or_,
    "lshift": ir.IRBuilder.shl,
    "rshift": ir.IRBuilder.lshr,
}.items():
    _define(getattr(operator, f"__{_name}__"), _emit)
    _define(getattr(operator, f"__i{_name}__"), _emit)
for _name, _sign in {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "=="}.items():
    _define(getattr(operator, _name), lambda b, x, y, s=_sign: b.fcmp_ordered(s, x, y), FLAGS)


def _of_floats(emit: Callable[..., Any], *operands: Any) -> Any:
    kind = SINGLES if SINGLES in operands else FLOATS
    return kind(*operands), _lowering(kind, emit)


def _llvm(name: str) -> Callable[..., Any]:
    def emit(builder: Any, *lanes: Any) -> Any:
        vector = lanes[0].type
        shape = ir.FunctionType(vector, [vector] * len(lanes))
        full_name = f"llvm.{name}.v{WIDTH}{vector.element.intrinsic_name}"
        return builder.call(cgutils.get_or_insert_function(builder.module, shape, full_name), lanes)

    return emit


def _choosing(sign: str) -> Callable[..., Any]:
    return lambda builder, x, y: builder.select(builder.fcmp_ordered(sign, x, y), x, y)


@intrinsic
def lanes_of(_: Any, number: Any) -> Any:
    return FLOATS(number), _lowering(FLOATS, lambda _, lanes: lanes)


@intrinsic
def zeros_like(_: Any, array: Any) -> Any:
    kind = LanesType(array.dtype)
    return kind(array), lambda *_: _VECTORS[kind](None)


@intrinsic
def multiply_add(_: Any, left: Any, right: Any, added: Any) -> Any:
    return _of_floats(_llvm("fmuladd"), left, right, added)


@intrinsic
def sqrt(_: Any, lanes: Any) -> Any:
    return _of_floats(_llvm("sqrt"), lanes)


@intrinsic
def minimum(_: Any, left: Any, right: Any) -> Any:
    return _of_floats(_choosing("<"), left, right)


@intrinsic
def maximum(_: Any, left: Any, right: Any) -> Any:
    return _of_floats(_choosing(">"), left, right)


@intrinsic
def where(_: Any, flags: Any, chosen: Any, otherwise: Any) -> Any:
    kind = _kind_of(chosen, otherwise)
    return kind(flags, chosen, otherwise), _lowering(kind, ir.IRBuilder.select)


@intrinsic
def any_of(_: Any, flags: Any) -> Any:
    packed = ir.IntType(WIDTH)
    return types.boolean(flags), _lowering(
        FLAGS, lambda b, lanes: b.icmp_unsigned("!=", b.bitcast(lanes, packed), packed(0))
    )


@intrinsic
def sum_of(_: Any, lanes: Any) -> Any:
    """Of all the lanes, by halves."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        total, places = values[0], ir.VectorType(ir.IntType(32), WIDTH)
        for shift in (WIDTH >> step for step in range(1, WIDTH.bit_length())):
            moved = places([(lane + shift) % WIDTH for lane in range(WIDTH)])
            total = builder.fadd(total, builder.shuffle_vector(total, total, moved))
        return builder.extract_element(total, places.element(0))

    return lanes.element(lanes), lower


@intrinsic
def in_double(_: Any, lanes: Any) -> Any:
    """Single precision as double."""
    return FLOATS(lanes), _lowering(SINGLES, lambda b, x: b.fpext(x, _VECTORS[FLOATS]))


@intrinsic
def to_bits(_: Any, lanes: Any) -> Any:
    return INTEGERS(lanes), _lowering(FLOATS, lambda b, x: b.bitcast(x, _VECTORS[INTEGERS]))


@intrinsic
def from_bits(_: Any, lanes: Any) -> Any:
    return FLOATS(lanes), _lowering(INTEGERS, lambda b, x: b.bitcast(x, _VECTORS[FLOATS]))


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    array = signature.args[0]
    first = context.make_array(array)(context, builder, values[0]).data
    vectors = builder.bitcast(first, _VECTORS[LanesType(array.dtype)].as_pointer())
    return builder.gep(vectors, [values[1]])


@intrinsic
def load(_: Any, array: Any, row: Any) -> Any:
    """The lanes in a row of a contiguous array, taken as having the shape (rows, WIDTH)."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, signature, values), align=8)

    return LanesType(array.dtype)(array, types.intp), lower


@intrinsic
def store(_: Any, array: Any, row: Any, lanes: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> None:
        stored = _as_lanes(context, builder, values[2], lanes, LanesType(array.dtype))
        builder.store(stored, _address(context, builder, signature, values), align=8)

    return types.void(array, types.intp, lanes), lower


@lane_helper
def load_position(array: Array) -> Position:
    """The lanes in the first three rows."""
    return load(array, 0), load(array, 1), load(array, 2)


@lane_helper
def turned(frame: Array, position: Position) -> Position:
    """`frame @ position`."""
    x, y, z = position
    return (
        frame[0, 0] * x + frame[0, 1] * y + frame[0, 2] * z,
        frame[1, 0] * x + frame[1, 1] * y + frame[1, 2] * z,
        frame[2, 0] * x + frame[2, 1] * y + frame[2, 2] * z,
    )


@lane_helper
def squared_length(x: Lanes, y: Lanes, z: Lanes) -> Lanes:
    return multiply_add(x, x, multiply_add(y, y, z * z))


@intrinsic
def _is_single(_: Any, lanes: Any) -> Any:
    return types.boolean(lanes), lambda *_: ir.IntType(1)(lanes == SINGLES)


@intrinsic
def _low_bits_as_exponent(_: Any, lanes: Any) -> Any:
    form = np.finfo(lanes.element.name)
    bits = ir.VectorType(ir.IntType(form.bits), WIDTH)
    shift = bits([form.nmant] * WIDTH)
    return _of_floats(lambda b, x: b.bitcast(b.shl(b.bitcast(x, bits), shift), x.type), lanes)


_LOG_2, _LOG_2_REST = 0.6931471803691238, 1.9082149292705877e-10
_TAYLOR = tuple(1 / math.factorial(order) for order in range(13))
# The polynomial of least relative error for 2 ** x, from -0.5 to 0.5.
_MINIMAX = 1.0, 0.69314697760, 0.24022242083, 0.05550733745, 0.00967151281, 0.00132647272


@lane_helper
def exp(power: Lanes) -> Lanes:
    """Good to 1e-14 for powers within ±700, and level beyond. In single precision, 2e-6 and ±80."""
    limit = 80.0 if _is_single(power) else 700.0
    return exp_of(1.0, minimum(maximum(power, -limit), limit))


@lane_helper
def exp_of(rate: float, lanes: Lanes) -> Lanes:
    """exp(rate * lanes), for powers that are known to be within the limits of `exp`."""
    # Adding a huge number rounds to a whole one, and leaves it in the lowest bits.
    rounder = 1.5 * 2.0**23 + 127 if _is_single(lanes) else 1.5 * 2.0**52 + 1023
    shifted = multiply_add(lanes, rate / np.log(2.0), rounder)
    # Even and odd terms are summed apart, so that neither waits for the other.
    if _is_single(lanes):
        rest = multiply_add(lanes, rate / np.log(2.0), rounder - shifted)
        square = rest * rest
        even = multiply_add(square, _MINIMAX[4], _MINIMAX[2])
        odd = multiply_add(multiply_add(square, _MINIMAX[5], _MINIMAX[3]), square, _MINIMAX[1])
    else:
        rest = multiply_add(shifted - rounder, -_LOG_2, rate * lanes)
        rest = multiply_add(shifted - rounder, -_LOG_2_REST, rest)
        square = rest * rest
        even = multiply_add(square, _TAYLOR[12], _TAYLOR[10])
        odd = multiply_add(square, _TAYLOR[11], _TAYLOR[9])
        for order in range(8, 0, -2):
            even = multiply_add(even, square, _TAYLOR[order])
            odd = multiply_add(odd, square, _TAYLOR[order - 1])
    return multiply_add(even, square, multiply_add(odd, rest, 1.0)) * _low_bits_as_exponent(shifted)
