"""A vote of every training event, weighted by inverse squared distance."""

import numpy as np

from hepsift.classifiers.scaling import mean_and_scale
from hepsift.classifiers.voting import VotingClassifier
from hepsift.runtime.arrays import Array
from hepsift.runtime.jit import kernel
from hepsift.runtime.threads import in_threads

TILE = 512  # training events that stay in the fastest cache while every query passes
COINCIDENT = 1e-200  # stands for a distance of zero: such events outvote all others


@kernel(fastmath={"reassoc", "contract"})
def _vote(columns: Array, weights: Array, queries: Array, votes: Array) -> None:
    distances = np.empty(TILE)
    for start in range(0, len(weights), TILE):
        tile = weights[start : start + TILE]
        for row in range(len(queries)):
            for i in range(len(tile)):
                distances[i] = COINCIDENT
            for feature in range(len(columns)):
                x, column = queries[row, feature], columns[feature, start:]
                for i in range(len(tile)):
                    distances[i] += (column[i] - x) ** 2
            total = 0.0
            for i in range(len(tile)):
                total += tile[i] / distances[i]
            votes[row] += total


class DistanceVote(VotingClassifier):
    """Each class's share of the sum of weight / distance² over all training events.

    Distances are Euclidean, after a z-score. Scoring takes time in proportion to the training set.

    >>> DistanceVote().fit([[0], [3]], [0, 1]).predict_proba([[1], [3]]).round(2)
    array([[0.8, 0.2],
           [0. , 1. ]])
    """

    def _learn(self, X: Array, labels: Array, weights: Array) -> None:
        self.mean_, self.scale_ = mean_and_scale(X, weights)
        points = (X - self.mean_) / self.scale_
        members = [labels == label for label in range(len(self.classes_))]
        self.columns_ = [points[member].T.copy() for member in members]
        self.weights_ = [weights[member] for member in members]

    def _votes(self, X: Array) -> Array:
        queries = (X - self.mean_) / self.scale_
        votes = np.zeros((len(self.classes_), len(X)))

        def work(start: int, stop: int) -> None:
            for columns, weights, row in zip(self.columns_, self.weights_, votes, strict=True):
                _vote(columns, weights, queries[start:stop], row[start:stop])

        in_threads(work, len(X), grain=64)
        return votes.T.copy()
