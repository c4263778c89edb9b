"""The three-point correlation of an event's energy flow."""

from functools import lru_cache
from itertools import combinations_with_replacement
from typing import Annotated

import numpy as np
from pydantic import Field

from hepsift.observables.calling import Positive, observable
from hepsift.observables.columns import Column, Objects
from hepsift.observables.harmonics import FAST, Weight, harmonics, weights_of
from hepsift.runtime.arrays import Array
from hepsift.runtime.jit import kernel
from hepsift.runtime.threads import in_threads

BATCH = 4096  # events whose harmonics are held at once


def triples(lmax: int) -> list[tuple[int, int, int]]:
    """The (l1, l2, l3) of each component: triangles with an even sum. l1 = 0 would repeat H_l.

    >>> triples(3)
    [(1, 1, 2), (1, 2, 3), (2, 2, 2), (2, 3, 3)]
    """
    choices = combinations_with_replacement(range(1, lmax + 1), 3)
    return [(a, b, c) for a, b, c in choices if c <= a + b and (a + b + c) % 2 == 0]


@observable
def bispectrum(
    particles: Objects,
    *,
    lmax: Annotated[int, Field(ge=2, le=30)] = 4,
    sqrt_s: Positive,
    weight: Weight = "energy",
) -> Column:
    """B = sum_ijk E_i E_j E_k K(n_i, n_j, n_k) / s^(3/2), for each of `triples(lmax)`.

    K is the mean over directions n of P_l1(n . n_i) P_l2(n . n_j) P_l3(n . n_k), scaled to be 1
    for three parallel particles.
    """
    px, py, pz, _ = particles.momenta
    offsets, weights = particles.grouping.offsets, weights_of(particles, weight) / sqrt_s
    basis, areas, orders, parallel = _sphere(lmax)
    spectrum = np.empty((len(offsets) - 1, len(orders)))

    def work(first: int, last: int) -> None:
        for start in range(first, last, BATCH):
            edges = offsets[start : min(start + BATCH, last) + 1]
            flow = harmonics(px, py, pz, weights, edges[:-1], edges[1:], lmax)
            _integrate(flow, basis, areas, orders, spectrum[start : start + len(flow)])

    in_threads(work, len(spectrum), grain=200)
    return Column(spectrum / parallel)


@lru_cache(maxsize=4)
def _sphere(lmax: int) -> tuple[Array, Array, Array, Array]:
    """A grid that integrates a product of three harmonics exactly, and their values on it."""
    heights, widths = np.polynomial.legendre.leggauss(3 * lmax // 2 + 1)
    # The integrand is even, so the northern half will do, with the equator counted half.
    widths = np.where(heights > 1e-9, widths, widths / 2)[heights > -1e-9]
    heights, meridians = heights[heights > -1e-9], 3 * lmax + 1
    z, areas = np.repeat(heights, meridians), np.repeat(widths, meridians)
    phi = np.tile(2 * np.pi * np.arange(meridians) / meridians, len(heights))
    x, y = np.sqrt(1 - z * z) * np.cos(phi), np.sqrt(1 - z * z) * np.sin(phi)
    points = np.arange(len(z))
    values = harmonics(x, y, z, np.ones(len(z)), points, points + 1, lmax)
    basis, orders = np.ascontiguousarray(values.T), np.array(triples(lmax))
    parallel = np.empty((1, len(orders)))
    _integrate(values[:1], basis, areas, orders, parallel)
    return basis, areas, orders, parallel


@kernel(fastmath=FAST)
def _integrate(flow: Array, basis: Array, areas: Array, orders: Array, out: Array) -> None:
    maps = np.empty((int(np.sqrt(len(basis))), len(areas)))
    for event in range(len(flow)):
        for ell in range(1, len(maps)):
            for point in range(len(areas)):
                maps[ell, point] = 0.0
            for index in range(ell * ell, (ell + 1) ** 2):
                coefficient = flow[event, index]
                for point in range(len(areas)):
                    maps[ell, point] += coefficient * basis[index, point]
        for component in range(len(orders)):
            a, b, c = orders[component, 0], orders[component, 1], orders[component, 2]
            total = 0.0
            for point in range(len(areas)):
                total += areas[point] * maps[a, point] * maps[b, point] * maps[c, point]
            out[event, component] = total
