"""Amplitude amplification of the shots that survive post-selection."""

from collections.abc import Sequence
from dataclasses import replace

from hepsift.quantum.circuit import MOST_GATES, Circuit, require_writable
from hepsift.quantum.export import gates_from_qiskit
from hepsift.quantum.gates import Gate, inverse, placed
from hepsift.runtime.optional import require


def amplified(circuit: Circuit, rounds: int, most_gates: int = MOST_GATES) -> Circuit:
    """A success rate sin²θ becomes sin²((2 rounds + 1) θ); the classes keep their shares."""
    if not rounds:
        return circuit
    gates, marking = circuit.gates, _flip_zero(circuit.postselected)
    for unused in range(circuit.classes, 2 ** len(circuit.label)):  # these shots fail too
        ones = [Gate("x", (qubit,)) for bit, qubit in enumerate(circuit.label) if unused >> bit & 1]
        marking += [*ones, *_flip_zero(circuit.measured), *ones]
    cycle = [*marking, *inverse(gates), *_flip_zero(circuit.qubits), *gates]
    require_writable(
        len(gates) + rounds * len(cycle), "use fewer rounds of amplification", most_gates
    )
    return replace(circuit, gates=[*gates, *cycle * rounds])


def _flip_zero(qubits: Sequence[int]) -> list[Gate]:
    """Change the sign of the states in which all of `qubits` are 0."""
    qiskit = require("qiskit")
    program = qiskit.QuantumCircuit(len(qubits))
    program.x(program.qubits)
    program.h(0)
    if len(qubits) == 1:
        program.x(0)
    else:
        program.mcx(program.qubits[1:], 0)
    program.h(0)
    program.x(program.qubits)
    program = qiskit.transpile(
        program, basis_gates=["u", "cz"], optimization_level=1, qubits_initially_zero=False
    )
    return placed(gates_from_qiskit(program), qubits)
