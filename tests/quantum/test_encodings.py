import numpy as np
import pytest
from qiskit.circuit.library import zz_feature_map
from qiskit.quantum_info import Statevector
from support.literal_quantum import blobs, qiskit_state

from hepsift.classifiers.qsn import QSN
from hepsift.quantum.gates import of_event

POINTS = np.random.default_rng(0).uniform(-1, 1, (6, 3))


def unscaled(name, X):
    model = QSN(encoding=name, scaling="none", bandwidth=1)
    return model.fit(X, np.arange(len(X)) % 2).encoder().states(X)


@pytest.mark.parametrize("copies", [1, 2])
@pytest.mark.parametrize(
    ("name", "qubits"), [("amplitude", 2), ("trained", 2), ("bloch", 3), ("angle", 5), ("zz", 5)]
)
def test_the_gates_prepare_the_states(name, qubits, copies):
    X, y = blobs([3, 3], features=5)
    encoding = QSN(encoding=name, copies=copies).fit(X, y).encoder()
    assert encoding.qubits == copies * qubits
    for event, state in enumerate(encoding.states(X[:2])):
        prepared = qiskit_state(of_event(encoding.gates(X), event), encoding.qubits)
        assert abs(np.vdot(prepared, state)) == pytest.approx(1, abs=1e-12)


@pytest.mark.parametrize(("features", "qubits"), [(1, 1), (3, 1), (4, 2), (7, 2), (8, 3), (13, 3)])
def test_the_amplitude_encoding_takes_the_fewest_qubits(features, qubits):
    assert QSN().fit(*blobs([3, 3], features)).encoder().qubits == qubits


def test_the_bloch_encoding_is_the_papers():
    x, y = POINTS[:, :2].T
    phase, angle = np.exp(1j * (y + 1) * np.pi / 2), (x + 1) * np.pi / 4
    expected = np.c_[phase * np.cos(angle), np.sin(angle) / phase]
    assert unscaled("bloch", POINTS[:, :2]) == pytest.approx(expected)


def test_the_zz_encoding_is_qiskits_at_pi_plus_the_features():
    for point, state in zip(POINTS, unscaled("zz", POINTS), strict=True):
        expected = Statevector(zz_feature_map(3).assign_parameters(np.pi + point)).data
        assert abs(np.vdot(expected, state)) == pytest.approx(1, abs=1e-12)
