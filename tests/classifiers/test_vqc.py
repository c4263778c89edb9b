import numpy as np
import pytest
from support.literal_quantum import blobs, qiskit_state

from hepsift.classifiers.vqc import VQC
from hepsift.quantum.gates import of_event


@pytest.mark.parametrize(("encoding", "features"), [("amplitude", 2), ("zz", 3), ("angle", 6)])
def test_scores_are_the_chances_of_reading_each_class(encoding, features):
    X, y = blobs([40, 30, 50], features, distance=3)
    model = VQC(encoding=encoding, steps=30).fit(X, y)
    assert model.score(X, y) > 0.7  # chance gives 0.4
    for event in range(3):
        gates = of_event(model.encoder().gates(X), event) + model.gates()
        chances = (abs(qiskit_state(gates, model.layout().qubits)) ** 2).reshape(-1, 4).sum(0)[:3]
        assert model.predict_proba(X)[event] == pytest.approx(chances / chances.sum(), abs=1e-12)


def test_negative_weights_count_against_their_class():
    X, y = np.repeat([[0.0], [1.0]], 3, axis=0), [0, 1, 1, 0, 1, 1]
    model = VQC().fit(X + np.arange(6)[:, None] * 1e-9, y, sample_weight=[3, 2, -1, 1, 4, -1])
    assert model.predict_proba([[0], [1]])[:, 1] == pytest.approx([0.25, 0.75], abs=1e-3)
