"""What the classical classifiers share: checked input, and signed votes as probabilities."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import _check_sample_weight, check_is_fitted, validate_data

from hepsift.runtime.arrays import Array
from hepsift.runtime.errors import InputError


class VotingClassifier(ClassifierMixin, BaseEstimator):
    """A classifier whose probabilities are each class's share of a vote."""

    def _learn(self, X: Array, labels: Array, weights: Array) -> None:
        """Fit to labels that count from 0, and to nonzero weights of mean size 1."""
        raise NotImplementedError

    def _votes(self, X: Array) -> Array:
        raise NotImplementedError

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        X, y = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(y)
        weights = _check_sample_weight(sample_weight, X, dtype=np.float64)
        self.classes_, labels = np.unique(y, return_inverse=True)
        if not weights.all():
            X, labels, weights = (column[weights != 0] for column in (X, labels, weights))
        totals = np.bincount(labels, weights, len(self.classes_))
        for label in np.unique(labels[weights < 0]):
            if totals[label] <= 0:
                raise InputError(
                    f"the weights of class {self.classes_[label]} add up to {totals[label]:.3g}, "
                    "so they are no distribution. Train on samples with a positive cross section"
                )
        if not totals.any():
            raise InputError("every training event has zero weight; check the samples' weights")
        self.priors_ = totals / totals.sum()
        self._learn(X, labels, weights / np.abs(weights).mean())
        return self

    def predict_proba(self, X: Any) -> Array:
        check_is_fitted(self)
        X = validate_data(self, X, dtype=np.float64, order="C", reset=False, ensure_min_samples=0)
        # Negative weights can leave a class, or even all of them, with less than no vote.
        votes = np.maximum(self._votes(X), 0)
        votes[~votes.any(axis=1)] = self.priors_
        shares: Array = votes / votes.sum(axis=1, keepdims=True)
        return shares

    def predict(self, X: Any) -> Array:
        winners = self.predict_proba(X).argmax(axis=1)
        labels: Array = self.classes_[winners]
        return labels


def require_at_least(least: float, **settings: float) -> None:
    for name, value in settings.items():
        if not value >= least:
            raise InputError(f"{name} is {value}; it must be at least {least}")
