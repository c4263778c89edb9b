"""Yardsticks that learn next to nothing: hand-written cuts, and a single observable."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin

from hepsift.classifiers.scaling import mean_and_scale
from hepsift.runtime.arrays import Array
from hepsift.runtime.errors import InputError


class _TwoClasses(ClassifierMixin, BaseEstimator):
    def _learn_classes(self, y: Array) -> None:
        self.classes_ = np.unique(y)
        if len(self.classes_) != 2:
            raise InputError("it tells two classes apart; name two under `train_on`")

    def predict(self, X: Array) -> Any:
        return self.classes_[self.predict_proba(X).argmax(axis=1)]


class Cuts(_TwoClasses):
    """Hand-written cuts. An event that passes them all is signal, or the later of two classes.

    Parameters
    ----------
    cuts
        The cuts, as expressions. A study evaluates them, and X holds one pass flag for each.
    """

    fixed_threshold = 0.5

    def __init__(self, cuts: list[str] | str) -> None:
        self.cuts = cuts

    def fit(self, X: Array, y: Array, sample_weight: Array | None = None) -> Self:
        self._learn_classes(y)
        return self

    def predict_proba(self, X: Array) -> Array:
        passed = np.all(X, axis=1)
        return np.column_stack([~passed, passed]).astype(np.float64)


class Observable(_TwoClasses):
    """One feature as the score, turned so that it rises with the signal, and mapped onto (0, 1)."""

    def fit(self, X: Array, y: Array, sample_weight: Array | None = None) -> Self:
        self._learn_classes(y)
        if X.shape[1] != 1:
            raise InputError("it takes a single number; name it under `features`")
        weights = np.ones(len(y)) if sample_weight is None else sample_weight
        self.mean_, self.scale_ = mean_and_scale(X, weights)
        ranks = np.searchsorted(np.sort(X[:, 0]), X[:, 0])
        first, second = (np.average(ranks[y == k], weights=weights[y == k]) for k in self.classes_)
        self.sign_ = 1.0 if second >= first else -1.0
        return self

    def predict_proba(self, X: Array) -> Array:
        score = 0.5 + np.arctan(self.sign_ * (X - self.mean_) / self.scale_) / np.pi
        return np.column_stack([1 - score, score])
