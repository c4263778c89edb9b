import numpy as np
import pytest
from support.literal_quantum import qiskit_state, random_state

from hepsift.quantum.ansatz import Ansatz
from hepsift.quantum.statevector import CpuEngine
from hepsift.quantum.sweep import Stages
from hepsift.quantum.torch_engine import TorchEngine, free_memory
from hepsift.runtime.errors import InputError


def engines(ansatz):
    stages = Stages.of(ansatz)
    return CpuEngine(stages, ansatz.qubits), TorchEngine(stages, "cpu")


def swept(engine, parameters, target):
    engine.forward(parameters)
    return engine.state().copy(), *engine.fidelity(engine.put(target))


@pytest.mark.parametrize(
    "ansatz",
    [
        Ansatz(2, 2),
        Ansatz(3, 2, "sca", "xy2m-xy2p"),
        Ansatz(5, 2, "sca"),
        Ansatz(6, 2, "pairwise", "xy2m-xy2p"),
        Ansatz(7, 1, "sca"),
    ],
)
def test_state_and_gradient_match_qiskit_and_the_parameter_shift_rule(ansatz):
    rng = np.random.default_rng(1)
    parameters, target = rng.uniform(-4, 4, ansatz.size), random_state(rng, 2**ansatz.qubits)

    def fidelity(at):
        return abs(np.vdot(target, qiskit_state(ansatz.gates(at), ansatz.qubits))) ** 2

    # An XY2 gate's angle has two frequencies, so the two-term rule holds only for small shifts.
    shift = np.pi / 2 if ansatz.rotations == "ry-rz" else 1e-5
    expected = [
        (fidelity(parameters + step) - fidelity(parameters - step)) / (2 * np.sin(shift))
        for step in shift * np.eye(ansatz.size)
    ]
    for engine in engines(ansatz):
        state, value, gradient = swept(engine, parameters, target)
        assert state == pytest.approx(
            qiskit_state(ansatz.gates(parameters), ansatz.qubits), abs=1e-13
        )
        assert value == pytest.approx(fidelity(parameters), abs=1e-13)
        assert gradient == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("qubits", [9, 13, 14, 15, 16, 18])
def test_blocked_passes_match_pytorch_with_any_number_of_threads(qubits, monkeypatch):
    ansatz, rng = Ansatz(qubits, 2, "sca"), np.random.default_rng(qubits)
    parameters, target = rng.uniform(-4, 4, ansatz.size), random_state(rng, 2**qubits)
    cpu, torch = engines(ansatz)
    results = []
    for threads in "13":
        monkeypatch.setenv("OMP_NUM_THREADS", threads)
        results.append(swept(cpu, parameters, target))
    for one, three, expected in zip(*results, swept(torch, parameters, target), strict=True):
        np.testing.assert_array_equal(one, three)
        np.testing.assert_allclose(one, expected, rtol=0, atol=1e-12 * np.abs(expected).max())


def test_half_turns_do_not_overflow_the_tangents():
    ansatz = Ansatz(12, 1)
    parameters = np.full(ansatz.size, np.pi)
    engine, _ = engines(ansatz)
    engine.forward(parameters)
    assert engine.state() == pytest.approx(qiskit_state(ansatz.gates(parameters), 12), abs=1e-13)


@pytest.mark.parametrize("device", ["gpu", "cuda:99", "meta"])
def test_an_unusable_device_is_refused(device):
    with pytest.raises(InputError, match="Leave `device` out"):
        free_memory(device)
