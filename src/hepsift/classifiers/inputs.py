"""The checks that every classifier on tables makes on what it is given."""

from typing import Any

import numpy as np
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import _check_sample_weight, check_is_fitted, validate_data

from hepsift.runtime.arrays import Array
from hepsift.runtime.errors import InputError


def training_set(estimator: Any, X: Any, y: Any, sample_weight: Any) -> tuple[Array, Array, Array]:
    """Features, labels that count from 0, and nonzero weights. Sets `classes_` and `priors_`."""
    X, y = validate_data(estimator, X, y, dtype=np.float64)
    check_classification_targets(y)
    weights = _check_sample_weight(sample_weight, X, dtype=np.float64)
    classes = np.unique(y)
    labels = np.searchsorted(classes, y)
    if not weights.all():
        X, labels, weights = (column[weights != 0] for column in (X, labels, weights))
    totals = np.bincount(labels, weights, len(classes))
    for label in np.unique(labels[weights < 0]):
        if totals[label] <= 0:
            raise InputError(
                f"the weights of class {classes[label]} add up to {totals[label]:.3g}, "
                "so they are no distribution. Train on samples with a positive cross section"
            )
    if not totals.any():
        raise InputError("every training event has zero weight; check the samples' weights")
    estimator.classes_, estimator.priors_ = classes, totals / totals.sum()
    return X, labels, weights


def features_to_score(estimator: Any, X: Any) -> Array:
    check_is_fitted(estimator)
    return np.asarray(
        validate_data(estimator, X, dtype=np.float64, order="C", reset=False, ensure_min_samples=0)
    )
