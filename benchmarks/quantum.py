"""The adjoint sweep, QSN's scorer and the compact register."""

from collections.abc import Iterator

import numpy as np
import pennylane as qml

from benchmarks.harness import Comparison, best_time
from hepsift.classifiers.qsn import QSN
from hepsift.classifiers.vqsn import VQSN
from hepsift.quantum.ansatz import Ansatz
from hepsift.quantum.statevector import CpuEngine
from hepsift.quantum.sweep import Stages


def events(size: int, seed: int, features: int = 6) -> tuple[np.ndarray, np.ndarray]:
    """Falling spectra, harder for the signal."""
    y = np.arange(size) % 2
    hardness = 1 + y[:, None] * np.linspace(1, 5, features)
    return np.random.default_rng(seed).gamma(2, 50, (size, features)) * hardness, y


def gradient(qubits: int, layers: int, target: float) -> Comparison:
    """Of <Z> on one qubit, Lightning's cheapest observable; a fidelity costs us the same."""
    ansatz = Ansatz(qubits, layers, "sca")
    parameters = np.random.default_rng(0).uniform(-1, 1, ansatz.size)
    engine, twice_z = CpuEngine(Stages.of(ansatz), qubits), np.resize([2 + 0j, -2], 2**qubits)

    def ours() -> np.ndarray:
        engine.forward(parameters)
        np.multiply(engine.ket, twice_z, out=engine.bra)
        return engine.backward()

    kinds = {"ry": qml.RY, "rz": qml.RZ, "cz": qml.CZ}
    gates = [kinds[name](*angles, wires) for name, wires, angles in ansatz.gates(parameters)]
    tape = qml.tape.QuantumScript(gates, [qml.expval(qml.Z(0))])
    device = qml.device("lightning.qubit", wires=qubits, c_dtype=np.complex128)

    def theirs() -> np.ndarray:
        return np.ravel(device.execute_and_compute_derivatives([tape])[1])

    np.testing.assert_allclose(ours(), theirs(), atol=1e-10)
    task = f"VQSN gradient, {qubits} qubits, {layers} SCA layers, complex128"
    return Comparison(task, best_time(ours), "Lightning adjoint", best_time(theirs), target)


def scoring(size: int, features: int) -> Comparison:
    model = QSN().fit(*events(2**15, 0, features))
    X, _ = events(size, 1, features)
    encoding, densities = model.encoder(), model.densities_

    def theirs() -> np.ndarray:
        padded = np.zeros((len(X), 2 * densities.shape[1]))
        padded[:, :features], padded[:, features] = (X - encoding.mean) / encoding.scale, 1
        states = padded.view(complex) / np.linalg.norm(padded, axis=1, keepdims=True)
        joint = np.array(
            [np.einsum("ni,ni->n", states.conj() @ rho, states).real for rho in densities]
        )
        return (joint / joint.sum(axis=0)).T

    np.testing.assert_allclose(model.predict_proba(X), theirs(), atol=1e-12)
    ours = best_time(lambda: model.predict_proba(X), 7)
    task = f"QSN scores, {size:,} events of {features} features"
    return Comparison(task, ours, "NumPy quadratic form", best_time(theirs, 7), 5)


def compact_register() -> Comparison:
    X, y = events(2**18, 0)
    compact, full = VQSN(register="compact").fit(X, y), VQSN(register="full")
    ours, theirs = best_time(lambda: compact.fit(X, y)), best_time(lambda: full.fit(X, y), 1)
    assert compact.fidelity_ > 0.999 > full.fidelity_
    assert compact.score(X, y) > full.score(X, y) - 0.01
    task = "Compact VQSN fit, 2^18 events, default settings"
    return Comparison(task, ours, "our full register", theirs, 100)


def run() -> Iterator[Comparison]:
    yield gradient(19, 10, target=5)
    yield gradient(12, 5, target=2)
    yield scoring(2**18, 6)
    yield scoring(100_000, 13)
    yield compact_register()
