"""Allowed regions: the values of a coefficient at which some statistic stays under a level.

A region is an array (replica, interval, 2) of rising ends, infinite where it is open. Every replica
has the intervals of replica 0, moved to first order, so that each end has a jackknife error.
"""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.optimize.elementwise import find_root

from hepsift.inference.yields import GROUPS
from hepsift.runtime.arrays import Array

MOST_TURNS = 6  # more than a quadratic signal gives; any others are rounding

Region = Array
# From values of the coefficient, and the replica in which to take each, to a number for each.
Statistic = Callable[[Array, Array], Array]


def nominal(statistic: Statistic, values: Array) -> Array:
    return statistic(values, np.zeros(len(values), dtype=int))


def with_replicas(intervals: Array, statistic: Statistic) -> Region:
    """The region with these (interval, 2) ends, each of which keeps its value of `statistic`."""
    region = np.repeat(intervals[None], 1 + GROUPS, axis=0)
    finite = np.isfinite(intervals)
    ends = intervals[finite]
    if len(ends):
        gaps = np.abs(ends[:, None] - np.append(ends, 0))
        step = 1e-3 * np.min(gaps, axis=1, where=gaps > 0, initial=np.inf)
        after, before = np.split(nominal(statistic, np.concatenate([ends + step, ends - step])), 2)
        replicas = np.repeat(np.arange(1 + GROUPS), len(ends))
        values = statistic(np.tile(ends, 1 + GROUPS), replicas).reshape(1 + GROUPS, -1)
        region[:, finite] -= (values - values[0]) * 2 * step / (after - before)
    return region


def scan(statistic: Statistic, nodes: Array) -> tuple[Array, Array]:
    """Rising nodes and the statistic there, with more nodes around the lowest dips and peaks."""
    nodes = np.unique(nodes)
    values = nominal(statistic, nodes)
    for _ in range(3):
        turning = np.concatenate([dips(values), dips(-values)])
        turning = turning[values[turning] > 1e-4]
        turning = turning[np.argsort(values[turning])[:MOST_TURNS]]
        if not len(turning):
            break
        near, far = nodes[np.tile(turning, 2)], nodes[np.concatenate([turning - 1, turning + 1])]
        more = np.linspace(near, far, 7)[1:-1].ravel()
        nodes, order = np.unique(np.concatenate([nodes, more]), return_index=True)
        values = np.concatenate([values, nominal(statistic, more)])[order]
    return nodes, values


def dips(values: Array) -> Array:
    """The places of the local minima."""
    middle = values[1:-1]
    return 1 + np.flatnonzero((middle < values[:-2]) & (middle <= values[2:]))


def regions_below(statistic: Statistic, nodes: Array, levels: Sequence[float]) -> list[Region]:
    """The region under each level. One that reaches the first or last node is open there."""
    nodes, values = scan(statistic, nodes)
    inside = values < np.reshape(levels, (-1, 1))
    level, place = np.nonzero(np.diff(inside, axis=1))
    crossings = find_root(
        lambda value, height: nominal(statistic, value) - height,
        (nodes[place], nodes[place + 1]),
        args=(np.asarray(levels)[level],),
        tolerances={"xrtol": 1e-9, "fatol": 1e-6},
    ).x
    intervals = [
        np.concatenate([[-np.inf] * int(row[0]), crossings[level == i], [np.inf] * int(row[-1])])
        for i, row in enumerate(inside)
    ]
    together = with_replicas(np.concatenate(intervals).reshape(-1, 2), statistic)
    return np.split(together, np.cumsum([len(ends) // 2 for ends in intervals])[:-1], axis=1)


def length(region: Region) -> Array:
    """The total length in each replica."""
    total: Array = np.sum(region[..., 1] - region[..., 0], axis=-1)
    return total
