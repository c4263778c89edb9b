"""The variational classifier and the quantum-kernel SVM beside qiskit-machine-learning's.

Both sides have the same ZZ feature map of the same scaled features, and no shot noise.
"""

from collections.abc import Iterator

import numpy as np
from qiskit.circuit.library import n_local, zz_feature_map
from qiskit_machine_learning import algorithms, kernels, optimizers

from benchmarks.harness import Comparison, best_time
from benchmarks.quantum import events
from hepsift.classifiers.qsvm import QSVM
from hepsift.classifiers.vqc import VQC

FEATURES = 3


def compare(name: str, ours, theirs, peer: str, size: int) -> Comparison:
    (X, y), (tested, truth) = events(size, 0, FEATURES), events(1000, 1, FEATURES)
    scaled = ours.fit(X, y).encoder().scaled
    their_time = best_time(lambda: theirs.fit(np.pi + scaled(X), y), 1)
    accuracies = ours.score(tested, truth), theirs.score(np.pi + scaled(tested), truth)
    assert accuracies[0] >= accuracies[1] - 0.01, accuracies
    task = "{} fit, {:,} events (accuracy {:.3f}, the peer's {:.3f})".format(
        name, size, *accuracies
    )
    return Comparison(task, best_time(lambda: ours.fit(X, y)), peer, their_time, 5)


def run() -> Iterator[Comparison]:
    feature_map = zz_feature_map(FEATURES)
    kernel = kernels.FidelityStatevectorKernel(feature_map=feature_map)
    yield compare(
        "QSVM", QSVM(encoding="zz"), algorithms.QSVC(quantum_kernel=kernel), "Qiskit QSVC", 1000
    )
    ansatz = n_local(FEATURES, ["ry", "rz"], "cz", "circular", reps=2)
    peer = algorithms.VQC(
        feature_map=feature_map,
        ansatz=ansatz,
        optimizer=optimizers.COBYLA(maxiter=80),
        initial_point=np.random.default_rng(0).uniform(-1, 1, ansatz.num_parameters),
    )
    yield compare("VQC", VQC(encoding="zz", layers=2), peer, "Qiskit VQC", 300)
