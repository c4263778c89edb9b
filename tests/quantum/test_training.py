import numpy as np
import pytest
from sklearn.metrics import roc_auc_score
from support.literal_quantum import random_state

from hepsift.classifiers.qsn import QSN
from hepsift.quantum.ansatz import Ansatz
from hepsift.quantum.readout import Readout
from hepsift.quantum.register import compact_layout
from hepsift.quantum.statevector import CpuEngine
from hepsift.quantum.sweep import Stages
from hepsift.quantum.trained_map import map_loss
from hepsift.quantum.training import uhlmann_objective


def assert_gradient_is_exact(objective, point):
    rng = np.random.default_rng(3)
    for _ in range(3):
        step = rng.normal(size=point.view(float).shape).view(point.dtype) * 1e-6
        change = (objective(point + step)[0] - objective(point - step)[0]) / 2
        assert np.vdot(objective(point)[1], step).real == pytest.approx(change, rel=1e-6)


def class_weights(rng):
    return rng.random(30) / 15 * (np.arange(30) % 3 == np.arange(3)[:, None])


def test_the_uhlmann_gradient_is_exact():
    rng, layout, ansatz = np.random.default_rng(0), compact_layout(2, 3), Ansatz(6, 5)
    densities = layout.densities(random_state(rng, 64), 3)
    objective = uhlmann_objective(CpuEngine(Stages.of(ansatz), 6), layout, densities)
    assert_gradient_is_exact(objective, rng.uniform(-3, 3, ansatz.size))


@pytest.mark.parametrize(("qubits", "encoded"), [(3, 2), (6, 6), (8, 7)])
def test_the_variational_classifiers_gradient_is_exact(qubits, encoded):
    rng, ansatz = np.random.default_rng(0), Ansatz(qubits, 3, "sca")
    states = np.array([random_state(rng, 2**encoded) for _ in range(30)])
    readout, weights = Readout(ansatz, encoded, 3), class_weights(rng)
    assert_gradient_is_exact(
        lambda at: readout.loss(at, states, weights), rng.uniform(-3, 3, ansatz.size)
    )


def test_the_trained_maps_gradient_is_exact():
    rng = np.random.default_rng(0)
    scaled, weights = rng.normal(size=(30, 6)), class_weights(rng)
    matrix = random_state(rng, 28).reshape(4, 7)
    assert_gradient_is_exact(lambda at: map_loss(at, scaled, weights), matrix)


def test_the_trained_map_finds_the_feature_that_matters():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2000, 6))
    y = X[:, 2] - X[:, 4] > 1.2
    plain, trained = (
        roc_auc_score(y[1000:], model.fit(X[:1000], y[:1000]).predict_proba(X[1000:])[:, 1])
        for model in (QSN(), QSN(encoding="trained"))
    )
    assert 1 - trained < (1 - plain) / 5
