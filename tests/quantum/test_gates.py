import numpy as np
import pytest
from support.literal_quantum import qiskit_state

from hepsift.quantum.ansatz import Ansatz
from hepsift.quantum.gates import Gate, inverse, light_cone, matrix

GATES = [
    *(Gate(name, (0,)) for name in ("h", "x")),
    *(Gate(name, (0,), (0.7,)) for name in ("ry", "rz", "xy2p", "xy2m")),
    Gate("u", (0,), (0.3, 1.1, -2.0)),
    *(Gate(name, (1, 0)) for name in ("cz", "cx")),
]


@pytest.mark.parametrize("gate", GATES, ids=lambda gate: gate.name)
def test_a_gate_is_qiskits_up_to_a_phase_and_its_inverse_undoes_it(gate):
    qubits = len(gate.qubits)
    start = [Gate("u", (q,), (1.0 + q, 0.4, 0.0)) for q in range(qubits)]
    ours = matrix(gate) @ qiskit_state(start, qubits)
    assert abs(np.vdot(ours, qiskit_state([*start, gate], qubits))) == pytest.approx(1)
    assert matrix(*inverse([gate])) @ matrix(gate) == pytest.approx(np.eye(2**qubits))


def test_the_light_cone_keeps_what_is_measured():
    ansatz = Ansatz(8, 2)
    gates = ansatz.gates(np.random.default_rng(0).uniform(-3, 3, ansatz.size))
    whole, cone = (
        (abs(qiskit_state(circuit, 8)) ** 2).reshape(-1, 4).sum(axis=0)
        for circuit in (gates, light_cone(gates, [0, 1]))
    )
    assert cone == pytest.approx(whole)
    assert {q for gate in light_cone(gates, [0, 1]) for q in gate.qubits} == {0, 1, 2, 3}
