"""Four or eight floats that a kernel keeps in a register and computes with as one, by +, − and ×.

Numba vectorises simple loops by itself, but at half the width of some processors, and it cannot
keep a tile of sums in registers. LLVM splits these vectors to fit any processor.
"""

import operator
from collections.abc import Callable

import numpy as np
from llvmlite import ir
from numba import types
from numba.core.base import BaseContext
from numba.core.typing import Signature
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from explorer.utils.compiling import cpu_features

# In narrower registers, a tile of eight-lane sums would spill to memory.
LANES = 8 if "+avx512f" in cpu_features() else 4
_LINE = 8  # floats in a cache line
_VECTOR = ir.VectorType(ir.DoubleType(), LANES)


class _Lanes(types.Type):
    pass


_LANES = _Lanes("lanes")
register_model(_Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def aligned_zeros(n_rows: int, n_columns: int) -> np.ndarray:
    """Each row starts a cache line, and is padded to a whole number of pairs of them."""
    pair = 2 * _LINE
    width = (n_columns + pair - 1) // pair * pair
    if width % 256 == 0:  # Such rows would compete for the same few places in the cache.
        width += pair
    size = n_rows * width
    room = np.zeros(size + _LINE)
    address = room.ctypes.data // room.itemsize  # counted in floats
    start = -address % _LINE  # how far it is to the next line
    return room[start : start + size].reshape(n_rows, -1)


def _address(
    context: BaseContext, builder: ir.IRBuilder, signature: Signature, arguments: tuple
) -> ir.Value:
    values = context.make_array(signature.args[0])(context, builder, arguments[0])
    return builder.bitcast(builder.gep(values.data, [arguments[1]]), _VECTOR.as_pointer())


@intrinsic
def load(_: object, values: types.Type, start: types.Type) -> tuple:
    """`values[start : start + LANES]`, of contiguous floats. Nothing checks the bounds."""

    def generate(
        context: BaseContext, builder: ir.IRBuilder, signature: Signature, arguments: tuple
    ) -> ir.Value:
        return builder.load(_address(context, builder, signature, arguments), align=8, typ=_VECTOR)

    return _LANES(values, types.intp), generate


@intrinsic
def store(_: object, values: types.Type, start: types.Type, lanes: types.Type) -> tuple:
    """The reverse of `load`."""

    def generate(
        context: BaseContext, builder: ir.IRBuilder, signature: Signature, arguments: tuple
    ) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=8)

    return types.void(values, types.intp, _LANES), generate


@intrinsic
def prefetch(_: object, values: types.Type, start: types.Type) -> tuple:
    """Have the cache fetch what a later `load` needs. Any `start` is harmless."""

    def generate(
        context: BaseContext, builder: ir.IRBuilder, signature: Signature, arguments: tuple
    ) -> None:
        address, number = _address(context, builder, signature, arguments), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [address.type, number, number, number])
        fetch = builder.module.declare_intrinsic("llvm.prefetch.p0", fnty=kind)
        builder.call(fetch, [address, number(0), number(3), number(1)])  # read, first level, data

    return types.void(values, types.intp), generate


@intrinsic
def spread(_: object, value: types.Type) -> tuple:
    """`value` in every lane."""

    def generate(
        context: BaseContext, builder: ir.IRBuilder, signature: Signature, arguments: tuple
    ) -> ir.Value:
        first = builder.insert_element(_VECTOR(None), arguments[0], ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))

    return _LANES(types.float64), generate


@intrinsic
def total(_: object, lanes: types.Type) -> tuple:
    """The sum of the lanes."""

    def generate(
        context: BaseContext, builder: ir.IRBuilder, signature: Signature, arguments: tuple
    ) -> ir.Value:
        kind = ir.FunctionType(ir.DoubleType(), [ir.DoubleType(), _VECTOR])
        reduce = builder.module.declare_intrinsic(f"llvm.vector.reduce.fadd.v{LANES}f64", fnty=kind)
        return builder.call(reduce, [ir.DoubleType()(-0.0), arguments[0]], fastmath=["reassoc"])

    return types.float64(_LANES), generate


def _define(operation: Callable, instruction: str) -> None:
    type_callable(operation)(lambda _: lambda a, b: _LANES if a == b == _LANES else None)

    @lower_builtin(operation, _Lanes, _Lanes)
    def generate(
        context: BaseContext, builder: ir.IRBuilder, signature: Signature, arguments: tuple
    ) -> ir.Value:
        return getattr(builder, instruction)(*arguments, flags=["contract"])


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
