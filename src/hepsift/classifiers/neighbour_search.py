"""The exact vote of the k nearest neighbours, without ever sorting them.

The search runs in float32. Only the few points that rounding could move across the k-th distance
are measured again in float64. No query learns from another, so batching changes nothing.
"""

from typing import Any

import numpy as np

from hepsift.classifiers.neighbour_tree import WIDTH, collect_boxes, collect_points
from hepsift.runtime.arrays import Array
from hepsift.runtime.jit import kernel

ROUNDING = 2.0**-24
TIE = 1 << 13  # float64 steps, about 1e-12: equal distances that the z-score has rounded apart
LARGEST = 0x7F7FFFFF  # the bits of the largest finite float32; padding lies beyond it


@kernel(no_cpython_wrapper=True)
def _bracket(values: Array, count: Any, k: Any, slack: Any) -> tuple[int, int]:
    """Bounds on the k-th least of values[:count]: equal, or with at most `slack` values between."""
    kind = values.dtype.type
    low = high = values[0]
    for i in range(count):
        low, high = min(low, values[i]), max(high, values[i])
    below, up_to = 0, count
    while low < high and up_to - below > slack:
        middle = kind(low + (high - low) // 2)
        under, over, found = low, high, np.int32(0)
        for i in range(count):
            value = values[i]
            found = np.int32(found + (value <= middle))
            under = max(under, value if value <= middle else low)
            over = min(over, high if value <= middle else value)
        if found >= k:
            high, up_to = under, int(found)
        else:
            low, below = over, int(found)
    return low, high


@kernel(no_cpython_wrapper=True)
def _moved(bits: int, relative: float, absolute: float) -> Any:
    """A squared distance, as float32 bits, once the distance has grown by the given errors."""
    radius = np.sqrt(np.float64(np.int32(bits).view(np.float32))) * (1 + relative) + absolute
    return np.int64(np.float32(radius**2).view(np.int32)) if radius > 0 else 0


@kernel()
def vote(
    k: int,
    queries: Array,
    votes: Array,
    points: Array,
    labels: Array,
    weights: Array,
    leaves: Array,
    boxes: Array,
    first_children: Array,
) -> None:
    """Add each query's vote to its row of `votes`. Points tied for the last places share them."""
    size, features = points.shape
    distances, numbers = np.empty(size, np.int32), np.empty(size, np.int32)
    gaps, waiting = np.empty(8 * WIDTH, np.int32), np.empty(8 * WIDTH, np.int32)
    exact, query = np.empty(size, np.int64), np.empty(features, np.float32)
    relative = 4 * (features + 4) * ROUNDING
    for row in range(len(queries)):
        length = 0.0
        for feature in range(features):
            query[feature] = queries[row, feature]
            length += queries[row, feature] ** 2
        absolute = 8 * ROUNDING * np.sqrt(length) + 1e-18

        # Walk the tree, near cells first, and draw in the limit whenever candidates pile up.
        count = np.int64(0)
        limit, too_many = LARGEST, np.int64(k + k // 2 + 16)
        gaps[0], waiting[0], depth = 0, len(leaves) + len(boxes) - 1, 1
        while depth:
            depth -= 1
            cell = waiting[depth]
            if gaps[depth] > limit:
                continue
            if cell >= len(leaves):
                node, start = cell - len(leaves), depth
                first = first_children[node]
                depth = collect_boxes(boxes, node, query, limit, first, gaps, waiting, depth)
                if first < len(leaves) and limit < LARGEST:
                    continue  # sorting these leaves would cost more than it saves
                for i in range(start + 1, depth):
                    gap, child = gaps[i], waiting[i]
                    while i > start and gaps[i - 1] < gap:
                        gaps[i], waiting[i] = gaps[i - 1], waiting[i - 1]
                        i -= 1
                    gaps[i], waiting[i] = gap, child
                continue
            first = cell * WIDTH
            count = collect_points(leaves, cell, query, limit, first, distances, numbers, count)
            if count >= too_many:
                limit = _moved(_bracket(distances, count, k, k // 4 + 2)[1], relative, absolute)
                kept = np.uint64(0)
                for i in range(count):
                    distance = distances[i]
                    distances[kept], numbers[kept] = distance, numbers[i]
                    kept += np.uint64(distance <= limit)
                count = np.int64(kept)
                too_many = count + count * 3 // 4 + 16

        # Points well inside the k-th distance vote; those near it are measured again.
        low, high = _bracket(distances, count, k, np.int64(8))
        low, high = _moved(low, -relative, -absolute), _moved(high, relative, absolute)
        inside = doubtful = np.uint64(0)
        for i in range(count):
            distance, point = distances[i], numbers[i]
            distances[inside], numbers[doubtful] = point, point
            inside += np.uint64(distance < low)
            doubtful += np.uint64((distance >= low) & (distance <= high))
        for i in range(inside):
            point = np.uint32(distances[i])
            votes[row, labels[point]] += weights[point]
        count, places = np.int64(doubtful), np.int64(k - np.int64(inside))
        for i in range(count):
            total = 0.0
            for feature in range(features):
                total += (points[numbers[i], feature] - queries[row, feature]) ** 2
            exact[i] = np.float64(total).view(np.int64)
        last, tied = _bracket(exact, count, places, np.int64(0))[0], 0
        for i in range(count):
            places -= exact[i] < last - TIE
            tied += abs(exact[i] - last) <= TIE
        for i in range(count):
            if exact[i] <= last + TIE:
                share = 1.0 if exact[i] < last - TIE else places / tied
                votes[row, labels[numbers[i]]] += share * weights[numbers[i]]
