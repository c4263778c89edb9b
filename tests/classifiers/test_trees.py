import numpy as np
import pytest
from scipy.special import expit

from hepsift.classifiers.trees import BoostedTrees, _bin_edges


@pytest.mark.parametrize("classes", [2, 3])
def test_the_arrays_score_as_scikit_learn_does(classes):
    random = np.random.default_rng(0)
    y = np.arange(1500) % classes
    X = random.integers(0, 20, (1500, 4)) + 3.0 * y[:, None]  # few values, so both bin alike
    model = BoostedTrees(trees=15).fit(X, y)
    booster = model._boost(X, y, np.ones(len(X)), model.leaves)
    X[:100] = model.thresholds_.ravel()[:400].reshape(100, 4)
    np.testing.assert_allclose(model.predict_proba(X), booster.predict_proba(X), atol=1e-14)


def test_bins_hold_equal_weight():
    x = np.linspace(0, 1, 100_000)
    edges = _bin_edges(x, weights=x)
    assert edges[:-1] == pytest.approx(np.sqrt(np.arange(1, 255) / 255), abs=1e-4)


GRID = np.linspace(-1.5, 1.5, 31)[:, None]


def test_negative_weights_are_subtracted_from_their_class():
    random = np.random.default_rng(1)
    # The signal is a bump at +1 once the one at -1 has cancelled.
    means = np.repeat([-1, 1, -1, -1], 8000)
    X, y = random.normal(means)[:, None], np.repeat([0, 1, 1, 1], 8000)
    scores = BoostedTrees().fit(X, y, np.repeat([1, 1, 1, -1], 8000)).predict_proba(GRID)[:, 1]
    assert np.abs(scores - expit(2 * GRID[:, 0])).mean() < 0.06


def test_very_uneven_weights_give_the_weighted_probability():
    random = np.random.default_rng(2)
    X, y = random.uniform(-5, 5, (20_000, 1)), np.arange(20_000) % 2
    weights = np.exp(-((X[:, 0] - (2 * y - 1)) ** 2) / 2)  # eight orders of magnitude
    scores = BoostedTrees().fit(X, y, weights).predict_proba(GRID)[:, 1]
    assert np.abs(scores - expit(2 * GRID[:, 0])).mean() < 0.06
