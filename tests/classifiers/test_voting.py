import numpy as np
import pytest
from sklearn.base import clone
from sklearn.utils.estimator_checks import parametrize_with_checks

from hepsift.classifiers import storage
from hepsift.classifiers.distance_vote import DistanceVote
from hepsift.classifiers.neighbours import KNN, TKNN
from hepsift.classifiers.trees import BoostedTrees
from hepsift.runtime.errors import InputError

MODELS = [TKNN(), KNN(5), DistanceVote(), BoostedTrees(trees=5)]


def weights_are_not_copies(model):
    reason = "k and the least leaf count events, not weight"
    check = "check_sample_weight_equivalence_on_dense_data"
    return {} if isinstance(model, DistanceVote) else {check: reason}


@parametrize_with_checks(MODELS, expected_failed_checks=weights_are_not_copies)
def test_scikit_learns_conventions(estimator, check):
    check(estimator)


@pytest.fixture(params=MODELS, ids=repr)
def model(request):
    return clone(request.param)


@pytest.fixture(scope="module")
def events():
    random = np.random.default_rng(0)
    y = np.arange(3000) % 3
    return (random.normal(size=(3000, 3)) + y[:, None]).round(1), y, random.uniform(0.1, 2, 3000)


def test_scores_do_not_depend_on_batches_or_threads(model, events, monkeypatch):
    X = events[0] + 0.05
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    whole = model.fit(*events).predict_proba(X)
    monkeypatch.setenv("OMP_NUM_THREADS", "3")
    parts = [model.predict_proba(part) for part in np.split(X, [0, 1, 300])]
    np.testing.assert_array_equal(np.concatenate(parts), whole)


def test_a_stored_model_gives_the_same_scores(model, events, tmp_path):
    storage.save(model.fit(*events), tmp_path)
    X = events[0][:50] + 0.03
    np.testing.assert_array_equal(storage.load(tmp_path).predict_proba(X), model.predict_proba(X))


def test_the_unit_of_weight_and_a_constant_feature_change_nothing(model, events):
    X, y, weights = events
    expected = model.fit(X, y, weights).predict_proba(X[:50])
    padded = np.column_stack([X, np.full(len(X), 7.0)])
    found = model.fit(padded, y, weights * 2.0**-30).predict_proba(padded[:50])
    np.testing.assert_allclose(found, expected, atol=1e-9)


def test_a_class_of_negative_total_weight_is_refused(model):
    with pytest.raises(InputError, match="class 1 add up to -1"):
        model.fit([[0], [1], [2]], [0, 1, 1], [1, 1, -2])
