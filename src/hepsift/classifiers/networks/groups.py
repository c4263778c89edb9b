"""Gathers an event's particles into a few groups, in a time linear in their number.

The hardest particle seeds the first group. Each further seed is the particle with the most
transverse momentum to its nearest seed, and every particle joins the seed nearest in angle.
It is Durham clustering from the top down, and some twenty times cheaper.
"""

import numpy as np

from hepsift.runtime.arrays import Array
from hepsift.runtime.jit import kernel


@kernel(fastmath=True)
def assign(energy: Array, x: Array, y: Array, z: Array, offsets: Array, groups: int) -> Array:
    """Each particle's group, counted through the events: event i has those from i * groups."""
    group = np.empty(len(energy), np.int64)
    distance = np.empty(len(energy), np.float32)
    for event in range(len(offsets) - 1):
        start, stop = np.uint64(offsets[event]), np.uint64(offsets[event + 1])
        for i in range(start, stop):
            group[i], distance[i] = event * groups, 3.0
        for k in range(groups):
            seed, hardest = start, np.float32(0)
            for i in range(start, stop):
                hardness = energy[i] * energy[i] * distance[i]
                if hardness > hardest:
                    seed, hardest = np.uint64(i), hardness
            if hardest == 0:
                break
            sx, sy, sz = x[seed], y[seed], z[seed]
            for i in range(start, stop):
                # 1 - cos(angle), in a form that is exactly zero for the seed itself.
                apart = np.float32(0.5) * ((x[i] - sx) ** 2 + (y[i] - sy) ** 2 + (z[i] - sz) ** 2)
                group[i] = event * groups + k if apart < distance[i] else group[i]
                distance[i] = min(apart, distance[i])
    return group


@kernel()
def gather(
    group: Array, energy: Array, axes: Array, total: int
) -> tuple[Array, Array, Array, Array]:
    """The order that brings each group's particles together, and each group's size and sums.

    `axes` has a particle's x, y, z and cosine to the beam. The sums are of energy times these,
    then of energy. Last comes, in the new order, each particle's share of its group's energy
    and 1 - cos of its angle to the group.
    """
    sizes, sums = np.zeros(total, np.int64), np.zeros((total, 5), np.float32)
    for i in range(len(group)):
        sizes[group[i]] += 1
        sums[group[i], 4] += energy[i]
        for axis in range(4):
            sums[group[i], axis] += energy[i] * axes[axis, i]
    place, filled = np.empty(total, np.int64), 0
    for k in range(total):
        place[k] = filled
        filled += sizes[k]
    order, within = np.empty(len(group), np.int64), np.empty((2, len(group)), np.float32)
    for i in range(len(group)):
        k = group[i]
        px, py, pz = sums[k, 0], sums[k, 1], sums[k, 2]
        along = px * axes[0, i] + py * axes[1, i] + pz * axes[2, i]
        order[place[k]] = i
        within[0, place[k]] = energy[i] / max(sums[k, 4], 1e-20)
        within[1, place[k]] = max(1 - along / np.sqrt(px * px + py * py + pz * pz + 1e-20), 0)
        place[k] += 1
    return order, sizes, sums, within
