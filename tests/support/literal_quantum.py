"""Independent statements of what the quantum code computes."""

import numpy as np
from qiskit import QuantumCircuit
from qiskit.quantum_info import Statevector


def qiskit_state(gates, qubits):
    circuit = QuantumCircuit(qubits)
    for name, wires, angles in gates:
        if name in ("xy2p", "xy2m"):
            circuit.r(np.pi / 2 if name == "xy2p" else -np.pi / 2, *angles, *wires)
        else:
            getattr(circuit, name)(*angles, *wires)
    return Statevector(circuit).data


def random_state(rng, size):
    state = rng.normal(size=(size, 2)) @ [1, 1j]
    return state / np.linalg.norm(state)


def equation_2(X, training, weights):
    """The paper's amplitude encoding of six or seven z-scored features."""
    mean = np.average(training, axis=0, weights=abs(weights))
    spread = np.sqrt(np.average((training - mean) ** 2, axis=0, weights=abs(weights)))
    padded = np.c_[(X - mean) / spread, np.ones(len(X)), np.zeros((len(X), 7 - X.shape[1]))]
    return (padded[:, ::2] + 1j * padded[:, 1::2]) / np.linalg.norm(padded, axis=1, keepdims=True)


def sum_of_overlaps(tested, trained, y, weights):
    """P(success and class), by event and class."""
    overlaps = abs(tested.conj() @ trained.T) ** 2 * weights / weights.sum()
    return np.stack([overlaps[:, y == k].sum(axis=1) for k in np.unique(y)], axis=1)


def blobs(sizes, features=6, seed=0, distance=1.5):
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
    centres = distance * np.random.default_rng(len(sizes)).normal(size=(len(sizes), features))
    return 100 + 10 * (centres[y] + rng.normal(size=(len(y), features))), y
