import numpy as np
import pytest
from sklearn.base import clone
from sklearn.utils.estimator_checks import parametrize_with_checks
from support.literal_quantum import blobs

from hepsift.classifiers import storage
from hepsift.classifiers.qsn import QSN
from hepsift.classifiers.qsvm import QSVM
from hepsift.classifiers.vqc import VQC
from hepsift.classifiers.vqsn import VQSN
from hepsift.runtime.errors import InputError

ENCODINGS = ["amplitude", "trained", "bloch", "angle", "zz"]
MODELS = [
    *(QSN(encoding=name) for name in ENCODINGS),
    QSN(register="full", shots=30, copies=2),
    VQSN(steps=20, successes=30),
    VQSN(register="compact", steps=20, restarts=1, rotations="xy2m-xy2p"),
    VQC(steps=5),
    QSVM(steps=5),
]


@parametrize_with_checks(
    [
        QSN(),
        VQSN(steps=150, learning_rate=0.05),
        VQSN(register="compact", steps=40, restarts=1),
        VQC(steps=20),
        QSVM(),
    ]
)
def test_follows_scikit_learn(estimator, check):
    check(estimator)


@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_scores_survive_storage_and_any_batching(model, tmp_path):
    X, y = blobs([90, 40, 30], features=4)
    model = clone(model).fit(X, y)
    storage.save(model, tmp_path)
    loaded = storage.load(tmp_path)
    batches = [loaded.predict_proba(part) for part in np.split(X, [0, 1, 3, 70])]
    np.testing.assert_array_equal(np.concatenate(batches), model.predict_proba(X))
    assert loaded.summary() == model.summary()
    if isinstance(model, QSN):
        np.testing.assert_array_equal(loaded.state(), model.state())


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_a_constant_feature_changes_nothing_whatever_it_is_later(encoding):
    X, y = blobs([50, 50], features=3)
    plain = QSN(encoding=encoding).fit(X, y).predict_proba(X)
    model = QSN(encoding=encoding).fit(np.insert(X, 1, 0.1, axis=1), y)
    tolerance = 0.05 if encoding == "trained" else 1e-12  # training starts from another order
    assert model.predict_proba(np.insert(X, 1, 7, axis=1)) == pytest.approx(plain, abs=tolerance)


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_features_that_are_all_constant_give_the_priors(encoding):
    model = QSN(encoding=encoding).fit(np.ones((4, 3)), [0, 0, 0, 1])
    assert model.predict_proba([[1, 2, 3]])[0] == pytest.approx([0.75, 0.25])


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_one_feature_is_enough_and_an_outlier_has_a_score(encoding):
    X, y = blobs([200, 200], features=1, distance=6)
    model = QSN(encoding=encoding).fit(X, y)
    assert model.score(X, y) > 0.9
    assert model.predict_proba([[1e200], [-1e200]]).sum(axis=1) == pytest.approx(1)


def test_quantiles_follow_the_weights_and_keep_ties_together():
    X, y = np.array([[1.0], [1.0], [2.0], [10.0]]), [0, 1, 0, 1]
    encoding = QSN(encoding="angle").fit(X, y, sample_weight=[1, 1, 4, 2]).encoder()
    assert encoding.scaled(np.array([[-5], [1], [2], [6], [10]]))[:, 0] == pytest.approx(
        [-0.75, -0.75, 0, 0.375, 0.75]
    )


@pytest.mark.parametrize(
    ("model", "complaint"),
    [
        (QSN(encoding="amplitud"), "encoding = 'amplitud'.*'amplitude'"),
        (QSN(shots=0), "shots = 0"),
        (QSN(shots=10, successes=10), "not both"),
        (QSN(bandwidth=np.inf), "bandwidth = inf"),
        (QSN(encoding="angle", copies=3), "18 qubits is over the limit of 12"),
        (VQSN(layers=10**9), "layers = 1000000000"),
        (VQSN(entanglement="ring"), "'pairwise' or 'sca'"),
        (QSVM(C=-1), "C = -1"),
    ],
    ids=repr,
)
def test_a_bad_setting_is_refused_by_name(model, complaint):
    with pytest.raises(InputError, match=complaint):
        model.fit(*blobs([10, 10]))


def test_settings_may_be_numpy_numbers_as_in_a_grid_search():
    model = QSN(copies=np.int64(2), bandwidth=np.int64(1), random_state=np.random.RandomState(0))
    assert model.fit(*blobs([10, 10])).encoder().qubits == 4


@pytest.mark.parametrize(("weight", "complaint"), [(0, "zero weight"), (-1, "add up to -10")])
def test_a_class_without_positive_weight_is_refused(weight, complaint):
    X, y = blobs([10, 10])
    with pytest.raises(InputError, match=complaint):
        QSN().fit(X, y, sample_weight=np.where(y, weight, 1))
