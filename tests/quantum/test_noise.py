from dataclasses import replace

import numpy as np
import pytest
from qiskit.quantum_info import SuperOp, average_gate_fidelity
from qiskit_aer import AerSimulator
from qiskit_aer.noise import depolarizing_error
from support.circuits import class_chances, literal_probabilities, random_circuit

from hepsift.quantum import noise as noise_module
from hepsift.quantum.ansatz import Ansatz
from hepsift.quantum.circuit import Circuit
from hepsift.quantum.error_rates import PRESETS, Noise
from hepsift.quantum.export import to_qiskit
from hepsift.quantum.noise import effort, noisy_probabilities
from hepsift.quantum.samplers import aer_noise_model
from hepsift.quantum.simplify import simplified
from hepsift.runtime.errors import InputError

NOISE = PRESETS["tianyan176-2"].scaled(3)


def in_aer(circuit, noise):
    program = to_qiskit(circuit).remove_final_measurements(inplace=False)
    program.save_probabilities(circuit.measured)
    simulator = AerSimulator(method="density_matrix", noise_model=aer_noise_model(noise))
    flips = np.ones((1, 1))
    for _ in circuit.measured:
        flips = np.kron(flips, np.where(np.eye(2), 1 - noise.readout, noise.readout))
    return class_chances(flips @ simulator.run(program).result().data()["probabilities"], circuit)


@pytest.mark.parametrize("seed", range(12))
def test_noisy_probabilities_match_aers_density_matrix(seed, monkeypatch):
    monkeypatch.setattr(noise_module, "BLOCK", 64)
    circuit = simplified(random_circuit(seed, qubits=6, length=5 * seed, events=3))
    expected = [in_aer(circuit.of_event(event), NOISE) for event in range(3)]
    np.testing.assert_allclose(noisy_probabilities(circuit, 3, NOISE), expected, atol=1e-12)


def test_no_noise_is_the_ideal_circuit_and_all_noise_is_a_coin():
    circuit = simplified(random_circuit(1, events=1))
    ideal = literal_probabilities(circuit.of_event(0))
    np.testing.assert_allclose(noisy_probabilities(circuit, 1, Noise())[0], ideal, atol=1e-12)
    np.testing.assert_allclose(noisy_probabilities(circuit, 1, NOISE.scaled(1000)), 1 / 8)


@pytest.mark.parametrize(("name", "qubits", "quoted"), [("ry", 1, 0.0028), ("cz", 2, 0.016)])
def test_the_presets_errors_are_average_gate_infidelities(name, qubits, quoted):
    channel = SuperOp(depolarizing_error(PRESETS["tianyan176-2"].depolarising(name), qubits))
    assert 1 - average_gate_fidelity(channel) == pytest.approx(quoted)


def ansatz_circuit(layers, entanglement):
    ansatz = Ansatz(20, layers, entanglement)
    return Circuit(ansatz.gates(np.ones(ansatz.size)), (0, 1), (2,), classes=2)


def test_a_wide_but_shallow_register_is_cheap():
    everything = replace(ansatz_circuit(3, "pairwise"), postselected=tuple(range(3, 20)))
    assert effort(simplified(everything), 1) < 1e6


def test_a_register_too_entangled_to_simulate_is_refused():
    with pytest.raises(InputError, match="qubits at once, and the limit is 12"):
        noisy_probabilities(simplified(ansatz_circuit(15, "sca")), 1, NOISE)
