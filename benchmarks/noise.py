"""Noisy scores for 10,000 events beside one Aer job per event."""

import time
from collections.abc import Iterator

import numpy as np
from qiskit_aer import AerSimulator

from benchmarks.classical import events
from benchmarks.harness import Comparison, best_time
from hepsift.classifiers.circuits import circuit_of
from hepsift.classifiers.qsn import QSN
from hepsift.classifiers.vqsn import VQSN
from hepsift.quantum.error_rates import PRESETS
from hepsift.quantum.export import to_qiskit
from hepsift.quantum.noise import noisy_probabilities
from hepsift.quantum.samplers import aer_noise_model
from hepsift.quantum.shots import draw, event_keys
from hepsift.quantum.simplify import simplified
from hepsift.runtime.threads import thread_count

EVENTS, AER_EVENTS, SHOTS = 10_000, 500, 1000
NOISE = PRESETS["tianyan176-2"]


def compare(label, model):
    model.fit(*events(1024, 6, seed=0))
    X, _ = events(EVENTS, 6, seed=1)

    def ours():
        joint = noisy_probabilities(simplified(circuit_of(model, X)), EVENTS, NOISE)
        return joint, draw(joint, event_keys(X), 0, shots=SHOTS)

    circuit = simplified(circuit_of(model, X))
    programs = [to_qiskit(circuit.of_event(event)) for event in range(AER_EVENTS)]
    simulator = AerSimulator(
        method="density_matrix",
        noise_model=aer_noise_model(NOISE),
        max_parallel_threads=thread_count(),
    )
    start = time.perf_counter()
    counts = [
        simulator.run(program, shots=SHOTS, seed_simulator=10**4 * seed).result().get_counts()
        for seed, program in enumerate(programs)
    ]
    theirs = (time.perf_counter() - start) * EVENTS / AER_EVENTS
    found = np.array([[row.get(circuit.outcome(k), 0) for k in (0, 1)] for row in counts])
    chances = ours()[0][:AER_EVENTS]
    pulls = (found - SHOTS * chances) / np.sqrt(SHOTS * chances * (1 - chances))
    assert abs(pulls.mean()) < 0.15
    assert 0.9 < pulls.std() < 1.1
    return Comparison(
        f"Noisy scores, {label}, {EVENTS:,} events of {SHOTS:,} shots",
        best_time(ours),
        f"one Aer job per event (timed on {AER_EVENTS})",
        theirs,
        100,
    )


def run() -> Iterator[Comparison]:
    yield compare("compact QSN", QSN())
    yield compare("compact VQSN", VQSN(register="compact"))
