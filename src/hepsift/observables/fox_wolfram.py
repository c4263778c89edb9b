"""Fox-Wolfram moments: the angular power spectrum of an event."""

from functools import lru_cache
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from hepsift.observables.calling import Positive, observable
from hepsift.observables.chebyshev import BUNDLE, LANES, add_orders
from hepsift.observables.columns import Column, Objects
from hepsift.observables.harmonics import FAST, Weight, harmonics, weights_of
from hepsift.runtime.arrays import Array
from hepsift.runtime.jit import kernel
from hepsift.runtime.threads import in_threads

PAIRS = 1536  # at a time, to stay in the first-level cache
STABLE_HARMONICS = 1000  # past this l their polynomials overflow


@observable
def fox_wolfram(
    particles: Objects,
    *,
    lmax: Annotated[int, Field(ge=0, le=2000)] = 50,
    sqrt_s: Positive,
    part: Literal["all", "self", "inter"] = "all",
    weight: Weight = "energy",
    cross: Weight | None = None,
) -> Column:
    """H_l = sum_ij E_i E_j P_l(cos Omega_ij) / s for l = 0 to `lmax`, as (events, lmax + 1).

    `part` keeps the terms with i = j ("self") or the others ("inter"). `weight` replaces the
    energy; with `cross`, i carries one weight and j the other. A particle at rest counts in
    H_0 alone. Two equal particles back to back give (1 + (-1)^l) / 2:

    >>> pair = [dict(px=0.0, py=0.0, pz=pz, E=120.0) for pz in (120.0, -120.0)]
    >>> abs(fox_wolfram([pair], lmax=3, sqrt_s=240.0).round(12)).tolist()
    [[1.0, 0.0, 1.0, 0.0]]
    """
    px, py, pz, _ = particles.momenta
    lists = particles.grouping
    u = weights_of(particles, weight)
    v = u if cross in (None, weight) else weights_of(particles, cross)
    moments = np.zeros((len(lists), lmax + 1))
    # Pairs cost N^2 l and harmonics N l^2.
    crowd = 5 * lmax + 64 if lmax <= STABLE_HARMONICS else int(lists.counts.max(initial=0))
    to_legendre = _chebyshev_to_legendre(lmax)

    def work(first: int, last: int) -> None:
        offsets, out = lists.offsets[first : last + 1], moments[first:last]
        _sum_pairs(px, py, pz, u, v, offsets, crowd, to_legendre, out)
        crowded = np.flatnonzero(lists.counts[first:last] > crowd)
        step = max(1, 2**20 // (lmax + 1) ** 2)
        for events in (crowded[at : at + step] for at in range(0, len(crowded), step)):
            a = harmonics(px, py, pz, u, offsets[events], offsets[events + 1], lmax)
            b = (
                a
                if v is u
                else harmonics(px, py, pz, v, offsets[events], offsets[events + 1], lmax)
            )
            out[events] = np.add.reduceat(a * b, np.arange(lmax + 1) ** 2, axis=1)

    if part != "self":
        in_threads(work, len(lists), grain=max(1, 4000 * len(lists) // max(len(px), 1)))
    if part != "all":
        own = np.empty_like(moments)
        own[:] = lists.reduce(np.add, u * v * (particles["p"] != 0))[:, None]
        own[:, 0] = lists.reduce(np.add, u * v)
        moments = own if part == "self" else moments - own
    moments *= 1 / sqrt_s**2
    return Column(moments)


@lru_cache(maxsize=8)
def _chebyshev_to_legendre(lmax: int) -> Array:
    """M[k, l], with P_l = sum_k M[k, l] T_k. It is positive and its columns sum to 1: stable."""
    steps = np.arange(1, lmax + 1)
    central = np.cumprod([1.0, *((steps - 0.5) / steps)])
    matrix = np.zeros((lmax + 1, (lmax // 32 + 1) * 32))  # whole vectors, with no scalar tail
    for ell in range(lmax + 1):
        j = np.arange(ell + 1)
        np.add.at(matrix[:, ell], np.abs(ell - 2 * j), central[j] * central[ell - j])
    return matrix


@kernel(fastmath=FAST)
def _sum_pairs(
    px: Array,
    py: Array,
    pz: Array,
    u: Array,
    v: Array,
    offsets: Array,
    crowd: int,
    to_legendre: Array,
    out: Array,
) -> None:
    """The moments of every event with at most `crowd` particles."""
    orders = out.shape[1]
    sums, moments = np.empty((orders // 2 * 2, LANES)), np.empty(len(to_legendre[0]))
    room = 2 * crowd + 2 * BUNDLE
    x, y, z, a, b = np.zeros(room), np.zeros(room), np.zeros(room), np.zeros(room), np.zeros(room)
    cosines, weights = np.zeros(PAIRS + room), np.zeros(PAIRS + room)
    for event in range(len(offsets) - 1):
        start, n = offsets[event], offsets[event + 1] - offsets[event]
        if n > crowd:
            continue
        own = total_u = total_v = moving_u = moving_v = 0.0
        for i in range(n):
            row = np.uint64(start + i)
            p = np.sqrt(px[row] ** 2 + py[row] ** 2 + pz[row] ** 2)
            scale, moves = (0.0, 0.0) if p == 0 else (1 / p, 1.0)
            x[i], y[i], z[i] = px[row] * scale, py[row] * scale, pz[row] * scale
            a[i], b[i] = u[row] * moves, v[row] * moves
            own, total_u, total_v = own + a[i] * b[i], total_u + u[row], total_v + v[row]
            moving_u, moving_v = moving_u + a[i], moving_v + b[i]
        for i in range(n // 2):
            j = np.uint64(n + i)
            x[j], y[j], z[j], a[j], b[j] = x[i], y[i], z[i], a[i], b[i]
        sums.fill(0.0)
        filled = 0
        # Particle i meets i + shift, round a ring: every row of pairs is then long and contiguous.
        for shift in range(1, n // 2 + 1):
            length = shift if 2 * shift == n else n
            for i in range((length + LANES - 1) // LANES * LANES):
                j, at = np.uint64(i + shift), np.uint64(i + filled)
                cosines[at] = x[i] * x[j] + y[i] * y[j] + z[i] * z[j]
                weights[at] = a[i] * b[j] + a[j] * b[i]
            filled += length
            if filled >= PAIRS or shift == n // 2:
                for i in range(BUNDLE):
                    cosines[np.uint64(filled + i)] = weights[np.uint64(filled + i)] = 0.0
                for first in range(0, filled, BUNDLE):
                    add_orders(cosines, weights, first, sums)
                filled = 0
        for ell in range(len(moments)):
            moments[ell] = to_legendre[0, ell] * moving_u * moving_v
        for k in range(1, orders):
            total = own
            for lane in range(LANES):
                total += sums[k - 1, lane]
            for ell in range(len(moments)):
                moments[ell] += to_legendre[k, ell] * total
        for ell in range(1, orders):
            out[event, ell] = moments[ell]
        out[event, 0] = total_u * total_v
