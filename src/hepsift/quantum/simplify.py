"""Shorter circuits with the same measured probabilities, in the gates Rz, Ry and CZ."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import reduce

import numpy as np

from hepsift.quantum.circuit import Circuit
from hepsift.quantum.gates import Angle, Gate, matrix
from hepsift.quantum.preparation import euler_angles

NEGLIGIBLE = 1e-13  # radians


def simplified(circuit: Circuit) -> Circuit:
    return pruned(merged(pruned(circuit)))


def pruned(circuit: Circuit) -> Circuit:
    """Only the light cone of the measurements.

    Diagonal gates commute, so a ring of CZ widens the cone by one qubit a side, not all round.
    """
    # Going backwards: the qubits that matter, and those of them whose phase matters too.
    seen, coherent = set(circuit.measured), set[int]()
    kept = []
    for gate in reversed(circuit.gates):
        diagonal, target = gate.name in ("rz", "cz"), gate.qubits[-1]
        if coherent.intersection(gate.qubits) or (not diagonal and target in seen):
            kept.append(gate)
            seen.update(gate.qubits)
            if not diagonal:
                coherent.add(target)
    return replace(circuit, gates=kept[::-1])


def merged(circuit: Circuit) -> Circuit:
    """Each run of one-qubit gates as Rz and then Ry; its last Rz slides on into the next run."""
    gates: list[Gate] = []
    runs: dict[int, list[Gate]] = {qubit: [] for qubit in circuit.qubits}
    tilted = set()

    def close(qubit: int) -> None:
        if all(gate.name == "rz" for gate in runs[qubit]):
            return
        theta, phi, lam = euler_angles(reduce(np.matmul, map(matrix, reversed(runs[qubit]))))
        if _is_zero(theta):
            runs[qubit] = [Gate("rz", (qubit,), (phi + lam,))]
            return
        if qubit in tilted and not _is_zero(lam):  # on |0>, Rz is only a global phase
            gates.append(Gate("rz", (qubit,), (lam,)))
        gates.append(Gate("ry", (qubit,), (theta,)))
        runs[qubit] = [Gate("rz", (qubit,), (phi,))]
        tilted.add(qubit)

    for gate in _without_cnot(circuit.gates):
        if gate.name == "cz":
            for qubit in gate.qubits:
                close(qubit)
            gates.append(gate)
        else:
            runs[gate.qubits[0]].append(gate)
    for qubit in runs:
        close(qubit)
    return replace(circuit, gates=gates)


def _is_zero(angle: Angle) -> bool:
    """Never true of an event's own angle, so that all events have the same gates."""
    return np.ndim(angle) == 0 and bool(np.abs(angle) < NEGLIGIBLE)


def _without_cnot(gates: Sequence[Gate]) -> Iterator[Gate]:
    for gate in gates:
        if gate.name == "cx":
            hadamard = Gate("h", gate.qubits[1:])
            yield from (hadamard, Gate("cz", gate.qubits), hadamard)
        else:
            yield gate
