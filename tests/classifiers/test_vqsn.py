from types import SimpleNamespace

import numpy as np
import psutil
import pytest
from qiskit.quantum_info import state_fidelity
from scipy.linalg import block_diag
from support.literal_quantum import blobs, qiskit_state

from hepsift.classifiers.qsn import QSN
from hepsift.classifiers.vqsn import VQSN
from hepsift.runtime import progress
from hepsift.runtime.errors import InputError


@pytest.mark.parametrize("rotations", ["ry-rz", "xy2m-xy2p"])
def test_fidelity_and_scores_are_those_of_the_exported_gates(rotations):
    X, y = blobs([30, 11, 20])
    model = VQSN(entanglement="sca", rotations=rotations, steps=200).fit(X, y)
    state = qiskit_state(model.gates(), 9)
    target = QSN(register="full").fit(X, y).state()
    assert model.fidelity_ == pytest.approx(abs(np.vdot(target, state)) ** 2, abs=1e-12)
    assert model.fidelity_ == model.training_curve_.max() > 0.4 > 5 * model.training_curve_[0]
    amplitudes = state.reshape(32, 4, 4)[:, :3] @ model.encoder().states(X).conj().T
    assert model.probabilities(X) == pytest.approx((abs(amplitudes) ** 2).sum(0).T, abs=1e-12)


def test_a_small_class_keeps_its_weight():
    X, y = blobs([1100, 70])
    model = VQSN(steps=200).fit(X, y, sample_weight=1 / np.bincount(y)[y])
    assert np.trace(model.densities_[1]).real == pytest.approx(0.5, abs=0.15)
    assert model.score(X[y == 1], y[y == 1]) > 0.9


@pytest.mark.parametrize("rotations", ["ry-rz", "xy2m-xy2p"])
def test_the_compact_register_holds_two_classes_on_five_qubits_and_ten_cz(rotations):
    X, y = blobs([3000, 1000])
    model = VQSN(register="compact", rotations=rotations).fit(X, y)
    summary = model.summary()
    assert (summary["qubits"], summary["ansatz_cz"]) == (5, 10)
    assert summary["fidelity"] > 0.9999
    assert model.predict_proba(X) == pytest.approx(QSN().fit(X, y).predict_proba(X), abs=0.02)


def test_the_compact_fidelity_is_uhlmanns():
    X, y = blobs([100, 100])
    model, exact = VQSN(register="compact", layers=2).fit(X, y), QSN().fit(X, y)
    expected = state_fidelity(block_diag(*exact.densities_), block_diag(*model.densities_))
    assert model.fidelity_ == pytest.approx(expected, abs=1e-6)
    assert model.fidelity_ < 0.99


@pytest.mark.parametrize("register", ["full", "compact"])
def test_pytorch_trains_as_the_cpu_kernels_do(register):
    X, y = blobs([20, 20])
    cpu, torch = (
        VQSN(register=register, steps=10, restarts=1, device=device).fit(X, y)
        for device in (None, "cpu")
    )
    assert torch.training_curve_ == pytest.approx(cpu.training_curve_, rel=1e-6)
    assert torch.predict_proba(X) == pytest.approx(cpu.predict_proba(X), abs=1e-6)


@pytest.mark.parametrize(("register", "layers"), [("full", 0), ("full", 1), ("compact", 0)])
def test_an_ansatz_whose_score_cannot_depend_on_the_event_is_refused(register, layers):
    with pytest.raises(InputError, match="cannot depend on the event"):
        VQSN(register=register, layers=layers).fit(*blobs([8, 8]))


def test_a_register_too_large_for_memory_is_refused(monkeypatch):
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=2**31))
    with pytest.raises(InputError, match=r'25 qubits needs 2\.5 GiB.*register = "compact"'):
        VQSN(copies=5).fit(*blobs([10_000, 10_000]))


def test_training_shows_its_progress():
    seen = []

    def display(items, label, total):
        for item in items:
            seen.append((label, total))
            yield item

    with progress.shown_by(display):
        VQSN(steps=4).fit(*blobs([8, 8]))
    assert seen == [("Training VQSN on 6 qubits", 5)] * 5
