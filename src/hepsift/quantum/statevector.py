"""The state vector on the CPU: a stage is a few passes over tiles that sit in registers.

Read as doubles, bit 0 of an index chooses the real or imaginary part and bit q + 1 is qubit q. So
`turn` on bit 0 multiplies by i, and Ry(a) is cos(a/2) (1 + tan(a/2) turn) on its qubit's bit.
Pass 0 takes the five qubits inside a contiguous tile, and the diagonal. Each further pass takes
three qubits, as a tile's rows. The first four passes finish a block while it is in the cache.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, cast

import numpy as np

from hepsift.quantum.sweep import RY, RZ, Engine, Pairs, Stages, cz_signs
from hepsift.quantum.tiles import (
    LANES,
    TILE,
    aligned,
    dot_plus,
    load,
    store,
    times,
    times_plus,
    total,
    turn,
    zero_row,
    zero_tile,
)
from hepsift.runtime.arrays import Array
from hepsift.runtime.jit import kernel
from hepsift.runtime.threads import in_threads

TILE_QUBITS = 5
BLOCK_PASSES = 4
BLOCK_QUBITS = TILE_QUBITS + 3 * (BLOCK_PASSES - 1)
# The rows of `halves`, which has a column per qubit and a last one that rotates nothing.
TAN, COS, COS_Z, SIN_Z = range(4)

# Numba would compile a function anew for each constant that it is passed.
_variable = cast(Callable[[int], int], np.intp)
_inner = kernel(no_cpython_wrapper=True, no_cfunc_wrapper=True)
_inlined = kernel(no_cpython_wrapper=True, no_cfunc_wrapper=True, forceinline=True)


@_inlined
def _tilt_rows(tile: Any, first: float, second: float, third: float) -> Any:
    tile = times_plus(turn(tile, 3), first, tile)
    tile = times_plus(turn(tile, 4), second, tile)
    return times_plus(turn(tile, 5), third, tile)


@_inlined
def _tilt_all(tile: Any, tans: tuple[float, float, float, float, float]) -> Any:
    tile = times_plus(turn(tile, 1), tans[0], tile)
    tile = times_plus(turn(tile, 2), tans[1], tile)
    return _tilt_rows(tile, tans[2], tans[3], tans[4])


@_inlined
def _diagonal(tile: Any, cosines: Any, sines: Any, cos: float, sin: float, signs: Any) -> Any:
    tile = times_plus(turn(tile, 0), sines, times(tile, cosines))
    return times(times_plus(turn(tile, 0), sin, times(tile, cos)), signs)


@_inner
def _tabulate_phases(halves: Array, first: int, last: int, table: Array) -> None:
    """Spread table[0] over the basis states of qubits first to last - 1, with their Rz phases."""
    for qubit in range(first, last):
        cos, sin, size = halves[COS_Z, qubit], halves[SIN_Z, qubit], 1 << (qubit - first)
        for i in range(size):
            re, im = table[i, 0], table[i, 1]
            table[i, 0], table[i, 1] = re * cos + im * sin, im * cos - re * sin
            table[size + i, 0], table[size + i, 1] = re * cos - im * sin, im * cos + re * sin


@_inner
def _phase_slopes(currents: Array, first: int, last: int, slopes: Array) -> None:
    """Rz derivatives from Re(i conj(bra) ket) by basis state; currents[0] ends as their sum."""
    for qubit in range(last - 1, first - 1, -1):
        size, slope = 1 << (qubit - first), 0.0
        for i in range(size):
            slope += currents[size + i] - currents[i]
            currents[i] += currents[size + i]
        slopes[RZ, qubit] = slope


@_inner
def _near_pass(
    ket: Array, bra: Array, signs: Array, halves: Array, block: int, slopes: Array, undo: bool
) -> None:
    qubits = halves.shape[1] - 1
    inside = BLOCK_QUBITS if qubits > BLOCK_QUBITS else qubits
    tiles, tile_qubits = 1 << (inside - TILE_QUBITS), _variable(TILE_QUBITS)
    table, scratch = np.empty((tiles + TILE, 2)), np.empty(tiles + 2 * TILE)

    # The diagonal is a product: a phase for the block, one for the tile, one within the tile.
    re, im = halves[COS, 0] * halves[COS, 1] * halves[COS, 2] * halves[COS, 3] * halves[COS, 4], 0.0
    for qubit in range(inside, qubits):
        cos = halves[COS_Z, qubit]
        sin = halves[SIN_Z, qubit] * (2 * (block >> (qubit - inside) & 1) - 1)
        re, im = re * cos - im * sin, im * cos + re * sin
    table[0, 0], table[0, 1] = re, im
    _tabulate_phases(halves, _variable(0), tile_qubits, table)
    for i in range(TILE):
        scratch[i], scratch[TILE + i] = table[i >> 1, 0], table[i >> 1, 1]
    cosines, sines = load(scratch, 0, LANES), load(scratch, TILE, LANES)
    table[0, 0], table[0, 1] = 1.0, 0.0
    _tabulate_phases(halves, tile_qubits, inside, table)

    tans = halves[TAN, 0], halves[TAN, 1], halves[TAN, 2], halves[TAN, 3], halves[TAN, 4]
    within, s0 = zero_tile(), zero_row()
    s1 = s2 = s3 = s4 = s0
    for tile in range(tiles):
        at = (block * tiles + tile) * TILE
        k, flips, cos, sin = (
            load(ket, at, LANES),
            load(signs, at, LANES),
            table[tile, 0],
            table[tile, 1],
        )
        if not undo:
            store(ket, at, LANES, _diagonal(_tilt_all(k, tans), cosines, sines, cos, sin, flips))
            continue
        b, i_k = load(bra, at, LANES), turn(k, 0)
        within, scratch[tile] = times_plus(b, i_k, within), total(dot_plus(b, i_k, zero_row()))
        k = _tilt_all(_diagonal(k, cosines, sines, cos, sin, flips), tans)
        b = _tilt_all(_diagonal(b, cosines, sines, cos, sin, flips), tans)
        store(ket, at, LANES, k)
        store(bra, at, LANES, b)
        s0, s1 = dot_plus(b, turn(k, 1), s0), dot_plus(b, turn(k, 2), s1)
        s2, s3 = dot_plus(b, turn(k, 3), s2), dot_plus(b, turn(k, 4), s3)
        s4 = dot_plus(b, turn(k, 5), s4)
    if not undo:
        return

    for qubit, slope in enumerate((total(s0), total(s1), total(s2), total(s3), total(s4))):
        slopes[RY, qubit] = slope
    _phase_slopes(scratch, tile_qubits, inside, slopes)
    for qubit in range(inside, qubits):
        slopes[RZ, qubit] = scratch[0] * (2 * (block >> (qubit - inside) & 1) - 1)
    store(scratch, 0, LANES, within)
    for i in range(TILE // 2):
        scratch[i] = scratch[2 * i] + scratch[2 * i + 1]
    _phase_slopes(scratch, _variable(0), tile_qubits, slopes)


@_inner
def _far_pass(
    ket: Array, bra: Array, first: int, halves: Array, block: int, slopes: Array, undo: bool
) -> None:
    qubits = halves.shape[1] - 1
    tiles = 1 << ((BLOCK_QUBITS if qubits > BLOCK_QUBITS else qubits) - TILE_QUBITS)
    # A last pass that is short of three qubits reaches down to some that it leaves alone.
    lowest = first if first + 3 <= qubits else qubits - 3
    q0 = lowest if lowest >= first else qubits
    q1 = lowest + 1 if lowest + 1 >= first else qubits
    q2, stride = lowest + 2, 2 << lowest
    t0, t1, t2 = halves[TAN, q0], halves[TAN, q1], halves[TAN, q2]
    scale = halves[COS, q0] * halves[COS, q1] * halves[COS, q2]
    s0 = s1 = s2 = zero_row()
    for tile in range(block * tiles, (block + 1) * tiles):
        column = tile * LANES & (stride - 1)
        at = (tile * LANES - column) * LANES + column
        k = times(_tilt_rows(load(ket, at, stride), t0, t1, t2), scale)
        store(ket, at, stride, k)
        if undo:
            b = times(_tilt_rows(load(bra, at, stride), t0, t1, t2), scale)
            store(bra, at, stride, b)
            s0, s1 = dot_plus(b, turn(k, 3), s0), dot_plus(b, turn(k, 4), s1)
            s2 = dot_plus(b, turn(k, 5), s2)
    slopes[RY, q0], slopes[RY, q1], slopes[RY, q2] = total(s0), total(s1), total(s2)


@kernel(no_cfunc_wrapper=True)
def _run_passes(
    ket: Array,
    bra: Array,
    signs: Array,
    angles: Array,
    slopes: Array,
    undo: bool,
    passes: Array,
    start: int,
    stop: int,
) -> None:
    halves = np.empty((4, slopes.shape[2]))
    half = -0.5 if undo else 0.5
    for qubit in range(halves.shape[1]):
        y = half * angles[RY, qubit] if qubit < angles.shape[1] else 0.0
        z = half * angles[RZ, qubit] if qubit < angles.shape[1] else 0.0
        halves[TAN, qubit], halves[COS, qubit] = math.tan(y), math.cos(y)
        halves[COS_Z, qubit], halves[SIN_Z, qubit] = math.cos(z), math.sin(z)
    for block in range(start, stop):
        for number in passes:
            if number == 0:
                _near_pass(ket, bra, signs, halves, block, slopes[block], undo)
            else:
                _far_pass(
                    ket, bra, TILE_QUBITS + 3 * (number - 1), halves, block, slopes[block], undo
                )


class CpuEngine(Engine):
    xp = np

    def __init__(self, stages: Stages, qubits: int) -> None:
        super().__init__(stages)
        padded = max(qubits, TILE_QUBITS)
        # The offset keeps the rows of a ket tile and of a bra tile in different sets of the cache.
        self._doubles = aligned(2 << padded), aligned(2 << padded, lines=36)
        self.ket, self.bra = (doubles.view(complex)[: 2**qubits] for doubles in self._doubles)
        self._signs = {pairs: cz_signs(pairs, padded).repeat(2) for pairs in set(stages.pairs)}
        # Sums are kept by block, so that they do not depend on the number of threads.
        self._slopes = np.zeros((2 ** max(0, padded - BLOCK_QUBITS), 2, padded + 1))
        passes = np.arange(1 + max(0, math.ceil((stages.qubits - TILE_QUBITS) / 3)))
        self._undoing = [passes[:BLOCK_PASSES], *passes[BLOCK_PASSES:, None]]
        self._applying = [group[::-1].copy() for group in reversed(self._undoing)]

    def put(self, vector: Array) -> Array:
        return vector

    def state(self) -> Array:
        return np.asarray(self.ket)

    def apply(self, angles: Array, pairs: Pairs) -> None:
        self._run(angles, pairs, undo=False)

    def undo(self, angles: Array, pairs: Pairs) -> Array:
        self._run(angles, pairs, undo=True)
        return np.asarray(np.add.reduce(self._slopes)[:, : angles.shape[1]] / 2)

    def _run(self, angles: Array, pairs: Pairs, *, undo: bool) -> None:
        stage = (*self._doubles, self._signs[pairs], angles, self._slopes, undo)
        blocks = len(self._slopes)
        for passes in self._undoing if undo else self._applying:
            if blocks == 1:
                _run_passes(*stage, passes, 0, 1)
            else:
                in_threads(partial(_run_passes, *stage, passes), blocks, grain=8)
