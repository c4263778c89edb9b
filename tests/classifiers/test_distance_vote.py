import numpy as np
from scipy.spatial.distance import cdist

from hepsift.classifiers.distance_vote import DistanceVote


def test_the_vote_is_the_sum_of_inverse_squared_distances():
    random = np.random.default_rng(0)
    X, queries = random.normal(size=(2500, 5)), random.normal(size=(20, 5))
    y, weights = np.arange(2500) % 3, random.uniform(0.1, 2, 2500)
    model = DistanceVote().fit(X, y, weights)
    votes = weights / cdist(queries / model.scale_, X / model.scale_) ** 2 @ np.eye(3)[y]
    np.testing.assert_allclose(model.predict_proba(queries), votes / votes.sum(1, keepdims=True))


def test_coincident_events_decide_alone_by_weight():
    model = DistanceVote().fit([[0], [0], [1e-3]], [0, 1, 1], [3, 1, 100])
    np.testing.assert_allclose(model.predict_proba([[0]]), [[0.75, 0.25]])
