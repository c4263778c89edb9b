"""Exact class probabilities on a noisy device, for many events at once.

The density matrix is a real tensor with an axis (I, X, Y, Z) for each qubit in use. A qubit enters
at its first gate and is summed out after its last, and what all events share is simulated once.
"""

import math
from collections import Counter
from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

from hepsift.quantum.circuit import Circuit, of_events, varies
from hepsift.quantum.error_rates import Noise
from hepsift.quantum.gates import Gate, matrix
from hepsift.runtime.arrays import Array
from hepsift.runtime.errors import InputError
from hepsift.runtime.threads import in_threads

WIDEST = 12  # qubits in use at once: 128 MiB
BLOCK = 1 << 18  # numbers in the density matrices of the events that go through together


_PAULIS = np.array([[[1, 0], [0, 1]], [[0, 1], [1, 0]], [[0, -1j], [1j, 0]], [[1, 0], [0, -1]]])
_PAIRS = np.array([np.kron(a, b) for a in _PAULIS for b in _PAULIS])
_CZ = matrix(Gate("cz", (0, 1)))
_CZ_TRANSFER = np.einsum("iab,jba->ij", _PAIRS, _CZ @ _PAIRS @ _CZ).real / 4


def _transfer(gate: Gate, noise: Noise) -> Array:
    """What a noisy gate does to Pauli coefficients, as (events or 1, out, in)."""
    if gate.name == "cz":
        transfer: Array = _CZ_TRANSFER[None].copy()
    else:
        angle = np.atleast_1d(gate.angles[0])
        a, b, axis = (1, 2, 3) if gate.name == "rz" else (3, 1, 2)
        transfer = np.zeros((len(angle), 4, 4))
        transfer[:, 0, 0] = transfer[:, axis, axis] = 1
        transfer[:, a, a] = transfer[:, b, b] = np.cos(angle)
        transfer[:, b, a] = np.sin(angle)
        transfer[:, a, b] = -transfer[:, b, a]
    transfer[:, 1:] *= 1 - noise.depolarising(gate.name)
    return transfer


class _Step(NamedTuple):
    qubits: tuple[int, ...]
    gates: list[Gate]  # one CZ, or a run on one qubit
    finished: tuple[int, ...] = ()  # the qubits that no later step touches


def _narrow_order(gates: Sequence[Gate]) -> list[Gate]:
    """The gates in an equivalent order that finishes qubits early, so few are in use at once."""
    before: list[list[int]] = []
    last: dict[int, int] = {}
    for index, gate in enumerate(gates):
        before.append([last[qubit] for qubit in gate.qubits if qubit in last])
        last |= dict.fromkeys(gate.qubits, index)
    order: dict[int, None] = {}

    def still_needed(qubit: int) -> set[int]:
        found, waiting = set(), [last[qubit]]
        while waiting:
            if (index := waiting.pop()) not in found and index not in order:
                found.add(index)
                waiting += before[index]
        return found

    left, used = sorted(last), set[int]()
    while left:
        cones = {qubit: still_needed(qubit) for qubit in left}
        new = {q: {p for i in cone for p in gates[i].qubits} - used for q, cone in cones.items()}
        chosen = min(left, key=lambda qubit: (len(new[qubit]), len(cones[qubit])))
        order |= dict.fromkeys(sorted(cones[chosen]))
        used |= new[chosen]
        left.remove(chosen)
    return [gates[index] for index in order]


def _plan(circuit: Circuit) -> tuple[list[_Step], list[_Step]]:
    """The steps that all events share, and those that follow from an event's own angles."""
    shared: list[Gate] = []
    own: list[Gate] = []
    reached: set[int] = set()
    for gate in circuit.gates:
        if varies(gate) or reached.intersection(gate.qubits):
            reached.update(gate.qubits)
        (own if reached.intersection(gate.qubits) else shared).append(gate)
    # A measured qubit with no gate still has a step, in which it is read.
    idle = set(circuit.measured).difference(*(gate.qubits for gate in circuit.gates))
    shared += [Gate("rz", (qubit,), (0.0,)) for qubit in sorted(idle)]
    plans = _fused(_narrow_order(shared)), _fused(_narrow_order(own))
    remaining = Counter(qubit for plan in plans for step in plan for qubit in step.qubits)
    for plan in plans:
        for index, step in enumerate(plan):
            remaining.subtract(step.qubits)
            plan[index] = step._replace(finished=tuple(q for q in step.qubits if not remaining[q]))
    return plans


def _fused(gates: Sequence[Gate]) -> list[_Step]:
    steps: list[_Step] = []
    for gate in gates:
        if steps and steps[-1].qubits == gate.qubits:
            steps[-1].gates.append(gate)
        else:
            steps.append(_Step(gate.qubits, [gate]))
    return steps


def _sizes(circuit: Circuit, steps: Sequence[_Step]) -> list[int]:
    """How many numbers the density matrix holds at each step."""
    sizes, axes = [], dict[int, int]()
    for step in steps:
        axes |= dict.fromkeys(step.qubits, 4)
        sizes.append(math.prod(axes.values()))
        axes |= {qubit: 2 if qubit in circuit.label else 1 for qubit in step.finished}
    return sizes


def effort(circuit: Circuit, events: int) -> float:
    """About how many numbers `noisy_probabilities` updates; infinite if it would refuse."""
    shared, own = _plan(circuit)
    sizes = _sizes(circuit, shared + own)
    if max(sizes) > 4**WIDEST:
        return np.inf
    return sum(sizes[: len(shared)]) + events * sum(sizes[len(shared) :])


def _evolve(
    state: Array, axes: list[int], steps: Sequence[_Step], circuit: Circuit, noise: Noise
) -> tuple[Array, list[int]]:
    """`state` has an axis for events, then one for each qubit in `axes`."""
    contrast = 1 - 2 * noise.readout
    readings = np.array([[1, 0, 0, contrast], [1, 0, 0, -contrast]]) / 2
    effects = dict.fromkeys(circuit.postselected, readings[:1])
    effects |= dict.fromkeys(circuit.label, readings)
    for step in steps:
        entering = [
            np.eye(4) if q in axes else np.array([[1.0], [0], [0], [1]]) for q in step.qubits
        ]
        leaving = [
            effects.get(q, np.eye(1, 4)) if q in step.finished else np.eye(4) for q in step.qubits
        ]
        transfer = reduce(np.kron, leaving)
        for gate in reversed(step.gates):
            transfer = transfer @ _transfer(gate, noise)
        transfer = transfer @ reduce(np.kron, entering)
        places = [1 + axes.index(qubit) for qubit in step.qubits if qubit in axes]
        state = np.moveaxis(state, places, range(1, 1 + len(places)))
        others = state.shape[1 + len(places) :]
        state = transfer @ state.reshape(len(state), transfer.shape[-1], -1)
        state = state.reshape(len(state), *map(len, leaving), *others)
        axes = [*step.qubits, *(qubit for qubit in axes if qubit not in step.qubits)]
        gone = [1 + i for i, effect in enumerate(leaving) if len(effect) == 1]
        state = state.squeeze(tuple(gone))
        axes = [qubit for i, qubit in enumerate(axes, 1) if i not in gone]
    return state, axes


def noisy_probabilities(circuit: Circuit, events: int, noise: Noise) -> Array:
    """For a merged circuit, the (events, classes) chances that a shot survives with each class."""
    shared, own = _plan(circuit)
    sizes = _sizes(circuit, shared + own)
    if max(sizes) > 4**WIDEST:
        raise InputError(
            f"simulating this circuit's noise takes {max(sizes).bit_length() // 2} qubits at once, "
            f'and the limit is {WIDEST}; use register = "compact", or fewer layers'
        )
    start = _evolve(np.ones(1), [], shared, circuit, noise)
    block = max(1, BLOCK // max(sizes[len(shared) :], default=1))
    joint = np.empty((events, circuit.classes))

    def work(first: int, stop: int) -> None:
        for low in range(first, stop, block):
            rows = slice(low, min(low + block, stop))
            steps = [step._replace(gates=[of_events(g, rows) for g in step.gates]) for step in own]
            state, axes = _evolve(*start, steps, circuit, noise)
            state = state.transpose(0, *(1 + axes.index(q) for q in reversed(circuit.label)))
            joint[rows] = state.reshape(len(state), -1)[:, : circuit.classes]

    in_threads(work, events, grain=block)
    return np.maximum(joint, 0)
