"""A tile of 8 x 8 doubles that a Numba kernel keeps in vector registers.

Numba vectorises long loops, but a gate on a low qubit pairs neighbouring numbers. With these few
operations a kernel states its vectors itself, and LLVM maps them onto whatever the processor has.
Number an element 8 * row + lane: bits 0 to 2 of that choose the lane, and bits 3 to 5 the row.
"""

from collections.abc import Callable
from typing import Any, cast

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

from hepsift.runtime.arrays import Array

LANES = 8
TILE = LANES * LANES

_VECTOR = ir.VectorType(ir.DoubleType(), LANES)
_FUSED = ("contract",)


def aligned(size: int, lines: int = 0) -> Array:
    """Zeros that start `lines` cache lines into a page: a vector across two lines costs double."""
    room = np.zeros(size + 512)
    first = (LANES * lines - room.ctypes.data // 8) % 512
    return room[first : first + size]


class _Rows(types.Type):  # type: ignore[misc]
    def __init__(self, count: int) -> None:
        self.count = count
        super().__init__(f"Rows({count})")


@register_model(_Rows)
class _RowsModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, rows: _Rows) -> None:
        super().__init__(manager, rows, ir.ArrayType(_VECTOR, rows.count))


_TILE, _ROW = _Rows(LANES), _Rows(1)


def _operation(define: Callable[..., Any]) -> Callable[..., Any]:
    return cast(Callable[..., Any], intrinsic(prefer_literal=True)(define))


def _lanes(numbers: Any) -> Any:
    return ir.Constant(ir.VectorType(ir.IntType(32), LANES), list(numbers))


def _rows(builder: Any, value: Any) -> list[Any]:
    """The vectors of a tile or row. A number stands for a tile that is full of it."""
    if isinstance(value.type, ir.ArrayType):
        return list(cgutils.unpack_tuple(builder, value))
    first = builder.insert_element(ir.Constant(_VECTOR, None), value, ir.IntType(32)(0))
    return [builder.shuffle_vector(first, first, _lanes([0] * LANES))] * LANES


def _addresses(context: Any, builder: Any, signature: Any, values: Any) -> list[Any]:
    array, start, stride = values[:3]
    data = context.make_array(signature.args[0])(context, builder, array).data
    vector = ir.VectorType(context.get_data_type(signature.args[0].dtype), LANES).as_pointer()
    offsets = (builder.add(start, builder.mul(stride, stride.type(row))) for row in range(LANES))
    return [builder.bitcast(builder.gep(data, [offset]), vector) for offset in offsets]


def _fused(builder: Any, a: Any, b: Any, c: Any) -> Any:
    return builder.fadd(builder.fmul(a, b, flags=_FUSED), c, flags=_FUSED)


@_operation
def load(_: Any, array: Any, start: Any, stride: Any) -> Any:
    """The tile whose rows begin at array[start + row * stride]. Integers become doubles."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        rows = [builder.load(at, align=1) for at in _addresses(context, builder, signature, values)]
        if isinstance(array.dtype, types.Integer):
            rows = [builder.sitofp(row, _VECTOR) for row in rows]
        return cgutils.pack_array(builder, rows)

    return _TILE(array, types.intp, types.intp), emit


@_operation
def store(_: Any, array: Any, start: Any, stride: Any, tile: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        addresses = _addresses(context, builder, signature, values)
        for row, at in zip(_rows(builder, values[3]), addresses, strict=True):
            builder.store(row, at, align=1)

    return types.void(array, types.intp, types.intp, tile), emit


@_operation
def zero_tile(_: Any) -> Any:
    return _TILE(), lambda *_: ir.Constant(ir.ArrayType(_VECTOR, LANES), None)


@_operation
def zero_row(_: Any) -> Any:
    return _ROW(), lambda *_: ir.Constant(ir.ArrayType(_VECTOR, 1), None)


@_operation
def times(_: Any, a: Any, b: Any) -> Any:
    """a * b, element by element; b may be a number."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pairs = zip(*(_rows(builder, value) for value in values), strict=True)
        return cgutils.pack_array(builder, [builder.fmul(*pair) for pair in pairs])

    return _TILE(a, b), emit


@_operation
def times_plus(_: Any, a: Any, b: Any, c: Any) -> Any:
    """a * b + c, element by element; b may be a number."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        triples = zip(*(_rows(builder, value) for value in values), strict=True)
        return cgutils.pack_array(builder, [_fused(builder, *triple) for triple in triples])

    return _TILE(a, b, c), emit


@_operation
def dot_plus(_: Any, a: Any, b: Any, row: Any) -> Any:
    """The row plus every row of a * b."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        left, right, (result,) = (_rows(builder, value) for value in values)
        for pair in zip(left, right, strict=True):
            result = _fused(builder, *pair, result)
        return cgutils.pack_array(builder, [result])

    return _ROW(a, b, row), emit


@_operation
def total(_: Any, row: Any) -> Any:
    """The sum of a row's lanes."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        (sums,) = _rows(builder, values[0])
        for bit in (4, 2, 1):
            partners = _lanes(lane ^ bit for lane in range(LANES))
            sums = builder.fadd(sums, builder.shuffle_vector(sums, sums, partners))
        return builder.extract_element(sums, ir.IntType(32)(0))

    return types.float64(row), emit


@_operation
def turn(_: Any, tile: Any, bit: Any) -> Any:
    """(a, b) -> (-b, a) for each pair of elements that differ in `bit`, which is a constant."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        rows = _rows(builder, values[0])
        across, along = divmod(1 << bit.literal_value, LANES)
        if across:
            turned = [
                rows[row ^ across] if row & across else builder.fneg(rows[row ^ across])
                for row in range(LANES)
            ]
        else:
            partners = _lanes(lane ^ along for lane in range(LANES))
            signs = ir.Constant(_VECTOR, [1.0 if lane & along else -1.0 for lane in range(LANES)])
            turned = [builder.fmul(builder.shuffle_vector(r, r, partners), signs) for r in rows]
        return cgutils.pack_array(builder, turned)

    return _TILE(tile, bit), emit
