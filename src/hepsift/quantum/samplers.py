"""Running circuits on Qiskit Aer, or on any Qiskit sampler."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from hepsift.quantum.circuit import Circuit
from hepsift.quantum.counts import Counts
from hepsift.quantum.error_rates import Noise
from hepsift.quantum.export import to_qiskit
from hepsift.runtime.optional import require


def aer_noise_model(noise: Noise) -> Any:
    errors = require("qiskit_aer.noise")
    model = errors.NoiseModel(basis_gates=["rz", "ry", "cz"])
    for name, qubits in (("ry", 1), ("cz", 2)):
        if chance := noise.depolarising(name):
            model.add_all_qubit_quantum_error(errors.depolarizing_error(chance, qubits), name)
    if flip := noise.readout:
        model.add_all_qubit_readout_error([[1 - flip, flip], [flip, 1 - flip]])
    return model


def run_on_aer(circuits: Sequence[Circuit], shots: int, noise: Noise, seed: int) -> list[Counts]:
    simulator = require("qiskit_aer").AerSimulator(noise_model=aer_noise_model(noise))
    programs = [to_qiskit(circuit) for circuit in circuits]
    # Aer's streams for nearby seeds overlap.
    seed = int(np.random.SeedSequence(seed).generate_state(1)[0])
    result = simulator.run(programs, shots=shots, seed_simulator=seed).result()
    return [dict(result.get_counts(index)) for index in range(len(programs))]


def run_on_sampler(circuits: Sequence[Circuit], shots: int, sampler: Any) -> list[Counts]:
    """If the SamplerV2 has a backend, the circuits are first compiled for it."""
    programs = [to_qiskit(circuit) for circuit in circuits]
    backend = getattr(sampler, "backend", None)
    if backend is not None:
        backend = backend() if callable(backend) else backend  # a method in IBM's runtime
        programs = require("qiskit").transpile(programs, backend, seed_transpiler=0)
    return [result.data.c.get_counts() for result in sampler.run(programs, shots=shots).result()]
