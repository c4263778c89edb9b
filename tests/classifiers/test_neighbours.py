import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from hepsift.classifiers.neighbours import KNN, TKNN
from hepsift.runtime.errors import InputError


def literal_vote(model, X, y, weights, query):
    distances = sum(((model._standardised(X) - model._standardised(query)) ** 2).T)
    last = np.sort(distances)[model.k_ - 1]
    tied = np.isclose(distances, last, rtol=1e-12, atol=0)
    inside = (distances < last) & ~tied
    votes = np.bincount(y, weights * (inside + tied * (model.k_ - inside.sum()) / tied.sum()))
    return votes / votes.sum()


SHAPES = {
    "smooth": lambda x: x,
    "grid": np.round,
    "heavy tails": lambda x: np.exp(5 * x),
    "clusters finer than float32": lambda x: np.sign(x) + 1e-6 * x,
    "one point": np.zeros_like,
}


@pytest.mark.parametrize("shape", SHAPES)
@given(st.integers(3, 3000), st.integers(1, 14), st.integers(1, 1200))
def test_the_vote_is_the_literal_one(shape, size, features, k):
    random = np.random.default_rng(size)
    X, queries = (SHAPES[shape](random.normal(size=(n, features))) for n in (size, 6))
    queries[0], queries[1] = X[0], 100 * queries[1]
    y, weights = np.arange(size) % 3, random.uniform(0.1, 3, size)
    model = TKNN(k).fit(X, y, weights)
    expected = [literal_vote(model, X, y, weights, query) for query in queries]
    np.testing.assert_allclose(model.predict_proba(queries), expected, atol=1e-12)


@pytest.mark.parametrize("k", [1, 10, 1000])
def test_a_deep_tree_agrees_with_scikit_learn(k):
    random = np.random.default_rng(k)
    X, queries = random.normal(size=(40_000, 4)) * [1, 10, 100, 0.1], random.normal(size=(200, 4))
    y = random.integers(0, 2, len(X))
    peer = make_pipeline(StandardScaler(), KNeighborsClassifier(k)).fit(X, y)
    ours = TKNN(k).fit(X, y)
    np.testing.assert_allclose(ours.predict_proba(queries), peer.predict_proba(queries), atol=1e-14)


def test_duplicates_share_the_last_place_whatever_their_order():
    X, y = np.array([[0.0], [1], [1], [1], [1]]), np.array([0, 1, 1, 1, 0])
    for order in (slice(None), slice(None, None, -1)):
        assert TKNN(2).fit(X[order], y[order]).predict_proba([[0]])[0, 1] == 0.75 / 2


def test_everything_votes_when_k_exceeds_the_training_set():
    model = TKNN(1000).fit([[0], [1], [2], [3]], [0, 0, 0, 1])
    assert model.predict_proba([[3], [1e300]])[:, 1].tolist() == [0.25, 0.25]
    assert model.summary()["k"] == 4


def test_negative_weights_subtract_votes():
    X, y = [[0], [0.1], [0.2], [9]], [0, 1, 1, 0]
    assert TKNN(3).fit(X, y, [1, 4, -1, 1]).predict_proba([[0]])[0, 1] == pytest.approx(0.75)


def test_a_neighbourhood_with_no_positive_vote_gets_the_priors():
    model = TKNN(1).fit([[0], [5], [9]], [0, 0, 1], [-1, 2, 3])
    assert model.predict_proba([[0]]).tolist() == [[0.25, 0.75]]


def test_only_knn_fixes_its_threshold():
    assert KNN.fixed_threshold == 0.5
    assert not hasattr(TKNN, "fixed_threshold")


def test_k_must_be_positive():
    with pytest.raises(InputError, match="k is 0"):
        TKNN(0).fit([[0], [1]], [0, 1])
