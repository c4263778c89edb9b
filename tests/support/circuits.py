"""Random circuits, and other people's simulators for ours to agree with."""

import cqlib
import numpy as np
from cqlib.simulator import StatevectorSimulator
from qiskit import QuantumCircuit
from qiskit.quantum_info import Statevector

from hepsift.quantum.circuit import Circuit
from hepsift.quantum.gates import Gate, matrix

ANGLES = {"h": 0, "x": 0, "ry": 1, "rz": 1, "xy2p": 1, "xy2m": 1, "u": 3, "cz": 0, "cx": 0}


def random_circuit(seed, qubits=5, length=30, events=None):
    """With `events`, some gates of its second half have an angle for each."""
    random, gates = np.random.default_rng(seed), []
    for place in range(length):
        name = random.choice([*ANGLES, "cz", "cx"]).item()
        targets = random.permutation(qubits)[: 1 + name.startswith("c")].tolist()
        shape = events if place > length / 2 and random.random() < 0.5 else None
        angles = tuple(random.uniform(-7, 7, shape) for _ in range(ANGLES[name]))
        gates.append(Gate(name, tuple(targets), angles))
    kept, *label = random.permutation(qubits)[:3].tolist()
    return Circuit(gates, (kept,), tuple(label), classes=3)


def state_of(gates, qubits):
    program = QuantumCircuit(qubits)
    for gate in gates:
        program.unitary(matrix(gate), gate.qubits[::-1])
    return Statevector(program)


def literal_probabilities(circuit):
    state = state_of(circuit.gates, 1 + circuit.qubits[-1])
    return class_chances(state.probabilities(circuit.measured), circuit)


def class_chances(by_outcome, circuit):
    return np.array([by_outcome[int(circuit.outcome(k), 2)] for k in range(circuit.classes)])


def in_qiskit(program, circuit):
    """The class probabilities of a Qiskit circuit, going by its own measurements."""
    reads = {
        program.find_bit(step.clbits[0]).index: program.find_bit(step.qubits[0]).index
        for step in program.data
        if step.name == "measure"
    }
    state = Statevector(program.remove_final_measurements(inplace=False))
    return class_chances(state.probabilities([reads[bit] for bit in sorted(reads)]), circuit)


def qcis_outcomes(text):
    """The qubits that a program measures, and each outcome's chance with the first as bit 0."""
    program = cqlib.Circuit.load(text)
    order = [qubit.index for qubit in program.qubits]
    measured = [int(line[3:]) for line in text.splitlines() if line.startswith("M ")]
    amplitudes = list(StatevectorSimulator(program, omp_threads=1).statevector().values())
    return measured, Statevector(amplitudes).probabilities([order.index(q) for q in measured])


def in_cqlib(text, circuit):
    return class_chances(qcis_outcomes(text)[1], circuit)
