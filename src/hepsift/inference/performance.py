"""How well a score tells two weighted classes apart: ROC curve, AUC and separation."""

from dataclasses import dataclass, replace

import numpy as np

from hepsift.inference.yields import Yields
from hepsift.runtime.arrays import Array


@dataclass(frozen=True)
class Ranking:
    """Two classes, each of total weight 1, in the rising order of a score."""

    levels: Array  # the distinct scores
    level: Array  # (events,): place in `levels`
    weights: Array  # (2, events): the negative class, then the positive one
    above: Array  # (2, 1 + levels): the efficiencies of no cut, then of a cut above each level

    @classmethod
    def of(cls, scores: Array, negative: Array, positive: Array) -> "Ranking":
        levels, level = np.unique(scores, return_inverse=True)
        weights = np.stack([negative / negative.sum(), positive / positive.sum()])
        above = np.zeros((2, 1 + len(levels)))
        for row, column in zip(above, weights, strict=True):
            np.cumsum(np.bincount(level, column)[::-1], out=row[-2::-1])
        return cls(levels, level, weights, above)

    def auc(self, yields: Yields) -> Array:
        """In each replica, the chance that a positive event outscores a negative; ties are half."""
        middle = (self.above[:, :-1] + self.above[:, 1:]) / 2
        wins = np.stack([middle[1, self.level], 1 - middle[0, self.level]])
        area = float(self.weights[0] @ wins[0])
        return area + _shifts(yields, np.sum(self.weights * (wins - area), axis=0))

    def best_threshold(self) -> float:
        """The cut with the largest difference between the two efficiencies."""
        return float(np.append(-np.inf, self.levels)[np.argmax(self.above[1] - self.above[0])])

    def separation(self, threshold: float, yields: Yields) -> Array:
        """In each replica, the true-positive rate less the false-positive rate."""
        place = np.searchsorted(self.levels, threshold, side="right")
        false, true = self.above[:, place]
        passes = self.level >= place
        influence = self.weights[1] * (passes - true) - self.weights[0] * (passes - false)
        return float(true - false) + _shifts(yields, influence)

    def curve(self, points: int = 120) -> Array:
        """(2, points or fewer) rising false- and true-positive rates, dense at small rates."""
        false, true = rates = self.above[:, ::-1]
        along = np.maximum.accumulate(np.cbrt(false) + true)
        places = np.searchsorted(along, np.linspace(0, 2, points)[:-1]).clip(max=len(along) - 1)
        return rates[:, np.unique([*places, len(along) - 1])]


def _shifts(yields: Yields, influence: Array) -> Array:
    """How far each replica moves a quantity, given its derivative by each event's log weight."""
    one_bin = np.zeros(len(influence), dtype=int)
    sums = replace(yields, weights=influence[:, None]).binned(one_bin, 1).sum(axis=(1, 2, 3))
    shifts: Array = sums - sums[0]
    return shifts
