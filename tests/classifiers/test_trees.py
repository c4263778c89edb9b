import numpy as np
import pytest
from scipy.special import expit

from hepsift.classifiers.trees import BoostedTrees


@pytest.mark.parametrize("classes", [2, 3])
def test_the_arrays_score_as_scikit_learn_does(classes):
    random = np.random.default_rng(0)
    y = np.arange(1500) % classes
    X = random.normal(size=(1500, 4)) + y[:, None]
    model = BoostedTrees(trees=15).fit(X, y)
    booster = model._boost(X, y, np.ones(len(X)), model.leaves)
    X[:100] = model.thresholds_.ravel()[:400].reshape(100, 4)
    np.testing.assert_allclose(model.predict_proba(X), booster.predict_proba(X), atol=1e-14)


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
