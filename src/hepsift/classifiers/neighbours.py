"""The k nearest neighbours' vote, with a threshold that is tuned (t-KNN) or fixed (KNN)."""

from typing import Any

import numpy as np

from hepsift.classifiers import neighbour_search, neighbour_tree
from hepsift.classifiers.scaling import mean_and_scale
from hepsift.classifiers.voting import VotingClassifier, require_at_least
from hepsift.runtime.arrays import Array
from hepsift.runtime.threads import in_threads

FARTHEST = 1e15  # standard deviations; squared distances must stay finite in float32


class TKNN(VotingClassifier):
    """Each class's share of the weight of the k nearest training events, after a z-score.

    The search is exact. Events tied for the last places share them equally.

    Parameters
    ----------
    k : how many neighbours vote; all do if there are fewer. By default, twice the square root of
        the number of training events, and at most 1000.

    >>> TKNN(k=3).fit([[0], [1], [2], [9]], [0, 0, 1, 1]).predict_proba([[0.5]]).round(2)
    array([[0.67, 0.33]])
    """

    def __init__(self, k: int | None = None) -> None:
        self.k = k

    def _standardised(self, X: Array) -> Array:
        scores: Array = np.clip((X - self.mean_) / self.scale_, -FARTHEST, FARTHEST)
        return scores

    def _learn(self, X: Array, labels: Array, weights: Array) -> None:
        k = min(1000, round(2 * len(X) ** 0.5)) if self.k is None else self.k
        require_at_least(1, k=k)
        self.k_ = int(min(k, len(X)))
        self.mean_, self.scale_ = mean_and_scale(X, weights)
        points = self._standardised(X)
        order = neighbour_tree.tree_order(points)
        self.points_, self.weights_ = points.take(order, axis=0), weights[order]
        self.labels_ = labels[order].astype(np.uint32)
        self.tree_ = list(neighbour_tree.build(self.points_))

    def _votes(self, X: Array) -> Array:
        queries = self._standardised(X)
        # Queries that lie close together read the same leaves, while those are in the cache.
        order = neighbour_tree.tree_order(queries)
        queries, votes = queries[order], np.zeros((len(X), len(self.classes_)))
        # Copies only what arrived read-only, which would cost a second compilation.
        training: Any = [
            np.require(array, requirements=["C", "W"])
            for array in (self.points_, self.labels_, self.weights_, *self.tree_)
        ]

        def work(start: int, stop: int) -> None:
            neighbour_search.vote(self.k_, queries[start:stop], votes[start:stop], *training)

        in_threads(work, len(X), grain=64)
        votes[order] = votes.copy()
        return votes

    def summary(self) -> dict[str, int]:
        return {"k": self.k_, "training_events": len(self.points_)}


class KNN(TKNN):
    """The same vote as t-KNN, but a study selects the events in which signal has the majority.

    Parameters
    ----------
    k : how many neighbours vote, as for t-KNN.
    """

    fixed_threshold = 0.5
