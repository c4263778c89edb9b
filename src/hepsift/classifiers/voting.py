"""What the classical classifiers share: checked input, and signed votes as probabilities."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin

from hepsift.classifiers.inputs import features_to_score, training_set
from hepsift.runtime.arrays import Array
from hepsift.runtime.errors import InputError


class VotingClassifier(ClassifierMixin, BaseEstimator):
    """A classifier whose probabilities are each class's share of a vote."""

    classes_: Array
    priors_: Array

    def _learn(self, X: Array, labels: Array, weights: Array) -> None:
        """Fit to labels that count from 0, and to nonzero weights of mean size 1."""
        raise NotImplementedError

    def _votes(self, X: Array) -> Array:
        raise NotImplementedError

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        X, labels, weights = training_set(self, X, y, sample_weight)
        self._learn(X, labels, weights / np.abs(weights).mean())
        return self

    def predict_proba(self, X: Any) -> Array:
        X = features_to_score(self, X)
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
