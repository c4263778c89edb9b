"""A k-d tree laid out for vector instructions: WIDTH points a leaf, WIDTH boxes a node."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from hepsift.runtime.arrays import Array

WIDTH = 32


def tree_order(points: Array, leaf: int = WIDTH) -> Array:
    """The order in which every aligned run of leaf * 2^n points is one cell of a k-d tree."""
    columns = np.ascontiguousarray(points.T, np.float32)
    order = np.arange(len(points))
    for level in reversed(range(((len(points) - 1) // leaf).bit_length())):
        half = leaf << level
        whole = len(order) - len(order) % (2 * half)
        for cells in (order[:whole].reshape(-1, 2 * half), order[None, whole:]):
            if len(cells) and cells.shape[1] > half:
                sample = columns.take(cells[:, :: max(4, half // 64)].T, axis=1)
                widest = sample.var(axis=1).argmax(axis=0)
                ranks = columns.take(cells + len(order) * widest[:, None]).argpartition(half)
                ranks += cells.shape[1] * np.arange(len(cells))[:, None]
                cells[:] = cells.take(ranks)
    return order


def _blocks(rows: Array, filler: float) -> Array:
    """Rows of features as (block, feature, WIDTH)."""
    padded = np.pad(rows, ((0, -len(rows) % WIDTH), (0, 0)), constant_values=filler)
    return padded.reshape(-1, WIDTH, rows.shape[1]).transpose(0, 2, 1)


def build(points: Array) -> tuple[Array, Array, Array]:
    """The leaves, the nodes' boxes and each node's first child, for points in tree order.

    Leaves are numbered first, then nodes, and the root comes last.
    """
    low = high = points.astype(np.float32)
    leaves = _blocks(low, np.inf)
    boxes: list[Array] = []
    first_children, numbered = [], 0
    while not boxes or len(low) > WIDTH:
        starts = np.arange(0, len(low), WIDTH)
        low, high = np.minimum.reduceat(low, starts), np.maximum.reduceat(high, starts)
        boxes.append(np.concatenate([_blocks(low, np.inf), _blocks(high, -np.inf)], axis=1))
        first_children.append(numbered + np.arange(0, len(low), WIDTH))
        numbered += len(low)
    return (
        np.ascontiguousarray(leaves),
        np.ascontiguousarray(np.concatenate(boxes)),
        np.concatenate(first_children),
    )


def _collector(of_boxes: bool) -> Any:
    """collect(blocks, block, query, limit, first, distances, numbers, count) -> new count.

    Appends the squared distance and the number, from `first` up, of each of a block's points or
    boxes that lies within `limit`. Distances are float32 read as int32, which keeps their order.
    Numba's vectoriser cannot emit the compressing store that does this without branches.
    """
    int32 = ir.IntType(32)
    floats, integers = ir.VectorType(ir.FloatType(), WIDTH), ir.VectorType(int32, WIDTH)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        blocks, block, query, limit, first, distances, numbers, count = (
            context.make_array(kind)(context, builder, value)
            if isinstance(kind, types.Array)
            else value
            for kind, value in zip(signature.args, arguments, strict=True)
        )

        def call(name: str, result: Any, *values: Any) -> Any:
            kind = ir.FunctionType(result, [value.type for value in values])
            return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), values)

        def repeated(value: Any) -> Any:
            vector = builder.insert_element(ir.VectorType(value.type, WIDTH)(None), value, int32(0))
            return builder.shuffle_vector(vector, vector, integers(None))

        def larger(a: Any, b: Any) -> Any:
            return builder.select(builder.fcmp_ordered(">", a, b), a, b)

        def row(index: Any) -> Any:
            start = builder.mul(block, builder.extract_value(blocks.shape, 1))
            rows = builder.bitcast(blocks.data, floats.as_pointer())
            return builder.load(builder.gep(rows, [builder.add(start, index)]), align=4)

        total = cgutils.alloca_once(builder, floats)
        builder.store(floats(None), total)
        with cgutils.for_range(builder, query.nitems) as loop:
            x = repeated(builder.load(builder.gep(query.data, [loop.index])))
            gap = builder.fsub(row(loop.index), x)
            if of_boxes:
                beyond = builder.fsub(x, row(builder.add(loop.index, query.nitems)))
                gap = larger(larger(gap, beyond), floats(None))
            summed = call(f"llvm.fmuladd.v{WIDTH}f32", floats, gap, gap, builder.load(total))
            builder.store(summed, total)
        bits = builder.bitcast(builder.load(total), integers)
        near = builder.icmp_signed("<=", bits, repeated(builder.trunc(limit, int32)))
        lanes = builder.add(repeated(builder.trunc(first, int32)), integers(list(range(WIDTH))))
        found = builder.ctpop(builder.bitcast(near, ir.IntType(WIDTH)))
        with builder.if_then(cgutils.is_not_null(builder, found)):
            for values, array in ((bits, distances), (lanes, numbers)):
                end = builder.gep(array.data, [count])
                call(f"llvm.masked.compressstore.v{WIDTH}i32", ir.VoidType(), values, end, near)
        return builder.add(count, builder.zext(found, count.type))

    def collect(
        context: Any,
        blocks: Any,
        block: Any,
        query: Any,
        limit: Any,
        first: Any,
        distances: Any,
        numbers: Any,
        count: Any,
    ) -> Any:
        whole = types.int64
        return whole(blocks, whole, query, whole, whole, distances, numbers, whole), generate

    return intrinsic(collect)


collect_points, collect_boxes = _collector(of_boxes=False), _collector(of_boxes=True)
