import numpy as np
import pytest
from qiskit.primitives import BackendSamplerV2, StatevectorSampler
from qiskit.transpiler import CouplingMap
from qiskit_aer import AerSimulator
from support.circuits import random_circuit

from hepsift.quantum.error_rates import PRESETS, Noise
from hepsift.quantum.noise import noisy_probabilities
from hepsift.quantum.routing import routed
from hepsift.quantum.samplers import run_on_aer, run_on_sampler
from hepsift.quantum.simplify import simplified

SHOTS = 4000
CIRCUIT = simplified(random_circuit(5, events=2))


def assert_agrees(counts, circuit, noise):
    found = [[row.get(circuit.outcome(k), 0) for k in range(3)] for row in counts]
    expected = SHOTS * noisy_probabilities(circuit, 2, noise)
    assert np.all(np.abs(found - expected) <= 4 * np.sqrt(expected) + 1e-6)


def test_aer_samples_the_noisy_probabilities_on_far_apart_physical_qubits():
    circuit = routed(CIRCUIT, [(q, q + 1) for q in range(60, 65)])
    noise = PRESETS["tianyan176-2"].scaled(2)
    counts = run_on_aer([circuit.of_event(0), circuit.of_event(1)], SHOTS, noise, seed=0)
    assert_agrees(counts, circuit, noise)


def on_a_backend():
    backend = AerSimulator(coupling_map=CouplingMap.from_line(5), basis_gates=["rz", "sx", "cx"])
    return BackendSamplerV2(backend=backend, options={"seed_simulator": 0})


@pytest.mark.parametrize("make", [lambda: StatevectorSampler(seed=0), on_a_backend])
def test_any_sampler_runs_the_circuits(make):
    counts = run_on_sampler([CIRCUIT.of_event(0), CIRCUIT.of_event(1)], SHOTS, make())
    assert_agrees(counts, CIRCUIT, Noise())
