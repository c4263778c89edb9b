from collections import Counter

import numpy as np
import pytest
from support.circuits import state_of

from hepsift.quantum.gates import of_event
from hepsift.quantum.preparation import prepare, prepare_briefly


def states(qubits):
    """Complex, real, sparse, uniform and basis states."""
    random, size = np.random.default_rng(qubits), 2**qubits
    dense = random.normal(size=size) + 1j * random.normal(size=size)
    rows = [dense, dense.real, dense * (np.arange(size) % 3 == 0), np.ones(size), np.eye(size)[-1]]
    return np.array(rows) / np.linalg.norm(rows, axis=1, keepdims=True)


@pytest.mark.parametrize("qubits", range(1, 6))
def test_both_methods_make_the_state(qubits):
    batch = prepare(states(qubits))
    for event, state in enumerate(states(qubits)):
        for gates in (of_event(batch, event), prepare(state), prepare_briefly(state)):
            made = state_of(gates, qubits).data
            np.testing.assert_allclose(made * np.vdot(made, state), state, atol=1e-12)


def test_gate_counts():
    assert Counter(gate.name for gate in prepare(states(3))) == {"ry": 7, "rz": 7, "cx": 8}
    assert sum(gate.name == "cz" for gate in prepare_briefly(states(5)[0])) == 2**5 - 5 - 1
