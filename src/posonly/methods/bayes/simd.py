"""`Lanes`: eight floats that a kernel computes with as if they were one.

Each operation is one or two of the processor's vector instructions, which numba does not use for a
loop as short as eight. Lanes take + - * /, with each other and with a float, and exist only within
kernels. They are stored as the rows of a C-contiguous array of shape (n, LANES).
"""

import operator
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from llvmlite import ir
from numba import types
from numba.core.base import BaseContext
from numba.core.typing import Signature
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from posonly._utils.jit import inlined

LANES = 8  # as many as a round of the wrapper has new candidates
Lanes: TypeAlias = Any  # a type checker cannot see into compiled code

_Values: TypeAlias = Sequence[ir.Value]
_Intrinsic: TypeAlias = tuple[Signature, Callable[..., ir.Value | None]]

_FLOATS = ir.VectorType(ir.DoubleType(), LANES)
_WORDS = ir.VectorType(ir.IntType(64), LANES)
_ALIGNMENT = 8  # that of one float, since an array may start anywhere
_FUSED = ("contract",)  # as in every kernel, a product and a sum may be one instruction

# The layout of a 64-bit float, and the bits of three of them.
_FRACTION_WIDTH = 52
_EXPONENT_BIAS = 1023
_BITS_OF_ROOT_HALF = 0x3FE6A09E667F3BCD
_BITS_OF_ONE = 0x3FF0000000000000
_BITS_OF_TWO_TO_52 = 0x4330000000000000
_STORED = types.float64[:, ::1]
_COMPLEX = types.complex128[::1]
_PARTS = ir.VectorType(ir.DoubleType(), 2)

LOG_OF_TWO = 0.6931471805599453


class _LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__(name="Lanes")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: object, kind: _LanesType) -> None:
        super().__init__(manager, kind, _FLOATS)


_LANES = _LanesType()
_OPERANDS = [(_LANES, _LANES), (_LANES, types.float64), (types.float64, _LANES)]


def _built_in(define: Callable[..., _Intrinsic]) -> Callable[..., Lanes]:
    """A kernel calls the result without the first argument, which is numba's."""
    return intrinsic(define)


def _as_vector(builder: ir.IRBuilder, value: ir.Value) -> ir.Value:
    if value.type == _FLOATS:
        return value
    in_first_lane = builder.insert_element(_FLOATS(0.0), value, ir.IntType(32)(0))
    all_from_first = ir.VectorType(ir.IntType(32), LANES)(0)
    return builder.shuffle_vector(in_first_lane, in_first_lane, all_from_first)


def _define_operator(operation: Callable[..., object], instruction: str) -> None:
    def result_type(left: types.Type, right: types.Type) -> types.Type | None:
        return _LANES if (left, right) in _OPERANDS else None

    def generate(_: BaseContext, builder: ir.IRBuilder, __: Signature, values: _Values) -> ir.Value:
        left, right = (_as_vector(builder, value) for value in values)
        return getattr(builder, instruction)(left, right, flags=_FUSED)

    type_callable(operation)(lambda context: result_type)
    for operands in _OPERANDS:
        lower_builtin(operation, *operands)(generate)


_define_operator(operator.add, "fadd")
_define_operator(operator.iadd, "fadd")
_define_operator(operator.sub, "fsub")
_define_operator(operator.mul, "fmul")
_define_operator(operator.truediv, "fdiv")


@_built_in
def spread(typing: object, number: types.Type) -> _Intrinsic:
    """The same float in every lane."""

    def generate(_: BaseContext, builder: ir.IRBuilder, __: Signature, values: _Values) -> ir.Value:
        return _as_vector(builder, values[0])

    return _LANES(types.float64), generate


def _address(
    context: BaseContext, builder: ir.IRBuilder, array: ir.Value, row: ir.Value
) -> ir.Value:
    data = context.make_array(_STORED)(context, builder, array).data
    return builder.gep(builder.bitcast(data, _FLOATS.as_pointer()), [row])


@_built_in
def load(typing: object, array: types.Type, row: types.Type) -> _Intrinsic:
    """`array[row]`."""

    def generate(
        context: BaseContext, builder: ir.IRBuilder, _: Signature, values: _Values
    ) -> ir.Value:
        return builder.load(_address(context, builder, *values), align=_ALIGNMENT)

    return _LANES(_STORED, types.int64), generate


@_built_in
def store(typing: object, array: types.Type, row: types.Type, lanes: types.Type) -> _Intrinsic:
    """`array[row] = lanes`."""

    def generate(
        context: BaseContext, builder: ir.IRBuilder, _: Signature, values: _Values
    ) -> None:
        builder.store(values[2], _address(context, builder, *values[:2]), align=_ALIGNMENT)

    return types.void(_STORED, types.int64, _LANES), generate


@_built_in
def add_complex(
    typing: object, target: types.Type, place: types.Type, source: types.Type, row: types.Type
) -> _Intrinsic:
    """`target[place] += source[row]`, for complex arrays. numba would add each part by itself."""

    def generate(
        context: BaseContext, builder: ir.IRBuilder, _: Signature, values: _Values
    ) -> None:
        def address(array: ir.Value, index: ir.Value) -> ir.Value:
            data = context.make_array(_COMPLEX)(context, builder, array).data
            return builder.gep(builder.bitcast(data, _PARTS.as_pointer()), [index])

        changed = address(*values[:2])
        terms = [builder.load(term, align=_ALIGNMENT) for term in (changed, address(*values[2:]))]
        builder.store(builder.fadd(*terms), changed, align=_ALIGNMENT)

    return types.void(_COMPLEX, types.int64, _COMPLEX, types.int64), generate


@_built_in
def where_positive(typing: object, tested: types.Type, kept: types.Type) -> _Intrinsic:
    """`np.where(tested > 0, kept, 0)`."""

    def generate(_: BaseContext, builder: ir.IRBuilder, __: Signature, values: _Values) -> ir.Value:
        is_positive = builder.fcmp_ordered(">", values[0], _FLOATS(0.0))
        return builder.select(is_positive, values[1], _FLOATS(0.0))

    return _LANES(_LANES, _LANES), generate


@_built_in
def _split(typing: object, number: types.Type) -> _Intrinsic:
    """Return m and e, of lanes or of one float: it is m * 2**e, with m between √½ and √2."""
    floats = _FLOATS if number == _LANES else _FLOATS.element
    words = _WORDS if number == _LANES else _WORDS.element

    def generate(
        context: BaseContext, builder: ir.IRBuilder, signature: Signature, values: _Values
    ) -> ir.Value:
        bits = builder.bitcast(values[0], words)
        bits = builder.add(bits, words(_BITS_OF_ONE - _BITS_OF_ROOT_HALF))
        fraction = builder.and_(bits, words(2**_FRACTION_WIDTH - 1))
        mantissa = builder.bitcast(builder.add(fraction, words(_BITS_OF_ROOT_HALF)), floats)
        exponent = _exponent_of(builder, bits, floats)
        return context.make_tuple(builder, signature.return_type, [mantissa, exponent])

    return types.UniTuple(number, 2)(number), generate


@_built_in
def _bring_near(typing: object, target: types.Type, number: types.Type) -> _Intrinsic:
    """Return number * 2**e and e, such that the first is within a factor of 1.51 of `target`.

    The bits of a float, read as an integer, are nearly a multiple of its logarithm.
    """

    def generate(
        context: BaseContext, builder: ir.IRBuilder, signature: Signature, values: _Values
    ) -> ir.Value:
        target_bits, bits = (builder.bitcast(value, _WORDS) for value in values)
        gap = builder.add(builder.sub(target_bits, bits), _WORDS(2 ** (_FRACTION_WIDTH - 1)))
        whole_gap = builder.and_(gap, _WORDS(-(2**_FRACTION_WIDTH)))
        near = builder.bitcast(builder.add(bits, whole_gap), _FLOATS)
        exponent = _exponent_of(builder, builder.add(gap, _WORDS(_BITS_OF_ONE)), _FLOATS)
        return context.make_tuple(builder, signature.return_type, [near, exponent])

    return types.UniTuple(_LANES, 2)(_LANES, _LANES), generate


def _exponent_of(builder: ir.IRBuilder, bits: ir.Value, floats: ir.Type) -> ir.Value:
    """Not every processor turns a vector of 64-bit integers into floats.

    The low bits of the float 2**52 count in ones, so the exponent is written there instead.
    """
    biased = builder.lshr(bits, bits.type(_FRACTION_WIDTH))
    shifted = builder.bitcast(builder.or_(biased, bits.type(_BITS_OF_TWO_TO_52)), floats)
    return builder.fsub(shifted, floats(2.0**_FRACTION_WIDTH + _EXPONENT_BIAS))


@inlined
def log(x: Lanes) -> Lanes:
    mantissa, exponent = _split(x)
    return exponent * LOG_OF_TWO + finish_log((mantissa - 1.0) / (mantissa + 1.0))


@inlined
def begin_log(above: Lanes, below: Lanes) -> tuple[Lanes, Lanes]:
    """Return e and z, with a single division: above / below is 2**e (1 + z) / (1 - z)."""
    near, exponent = _bring_near(above, below)
    return exponent, (above - near) / (above + near)


@inlined
def finish_log(z: Lanes) -> Lanes:
    """Return log((1 + z) / (1 - z)) = 2 (z + z**3 / 3 + z**5 / 5 + ...).

    As |z| < 0.21, nine terms are right to 1e-14. The processor works on their two halves at once.
    """
    z2 = z * z
    z4 = z2 * z2
    low = (2.0 + z2 * (2 / 3)) + z4 * (2 / 5 + z2 * (2 / 7))
    high = (2 / 9 + z2 * (2 / 11)) + z4 * ((2 / 13 + z2 * (2 / 15)) + z4 * (2 / 17))
    return z * (low + z4 * z4 * high)
