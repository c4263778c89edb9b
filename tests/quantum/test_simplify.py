import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.circuits import literal_probabilities, random_circuit

from hepsift.quantum.ansatz import Ansatz
from hepsift.quantum.circuit import Circuit
from hepsift.quantum.gates import Gate
from hepsift.quantum.simplify import merged, pruned, simplified


@pytest.mark.parametrize("shorten", [pruned, merged, simplified])
@given(st.integers(0, 10**6), st.integers(0, 40))
def test_the_measured_probabilities_stay(shorten, seed, length):
    circuit = random_circuit(seed, length=length, events=2)
    np.testing.assert_allclose(
        literal_probabilities(shorten(circuit).of_event(1)),
        literal_probabilities(circuit.of_event(1)),
        atol=1e-12,
    )


def test_a_ring_widens_the_light_cone_by_two_qubits_a_layer():
    ansatz = Ansatz(qubits=19, layers=3, entanglement="sca")
    circuit = Circuit(ansatz.gates(np.ones(ansatz.size)), (0, 1), (2,), classes=2)
    assert pruned(circuit).cost()["qubits"] == 3 + 2 * 3
    assert pruned(circuit).cost()["cz"] == 4 + 6 + 8


def test_a_run_becomes_one_gate_and_an_identity_none():
    run = [Gate("h", (0,)), Gate("xy2p", (0,), (0.3,)), Gate("rz", (0,), (1.0,))]
    circuit = Circuit([*run, Gate("h", (1,)), Gate("h", (1,))], (0,), (1,), classes=2)
    assert [(gate.name, gate.qubits) for gate in merged(circuit).gates] == [("ry", (0,))]


def test_depths_count_gates_that_act_together_once():
    gates = [Gate("ry", (q,), (1.0,)) for q in (0, 0, 1, 2, 3)]
    gates += [Gate("cz", pair) for pair in ((0, 1), (2, 3), (1, 2))]
    cost = Circuit(gates, (0,), (1,), classes=2).cost()
    assert (cost["u"], cost["total"], cost["depth"], cost["two_qubit_depth"]) == (4, 7, 3, 2)
