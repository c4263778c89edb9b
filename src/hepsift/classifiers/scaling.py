"""The weighted z-score that classifiers on tables start from."""

import numpy as np

from hepsift.runtime.arrays import Array


def mean_and_scale(X: Array, weights: Array) -> tuple[Array, Array]:
    """Each feature's weighted mean and spread. A constant feature gets an infinite scale, so
    that it is zero for every event, whatever value it takes later."""
    # Negative weights could make a variance negative, and any positive weighting gives a scale.
    shares = np.abs(weights) / np.abs(weights).sum()
    mean = shares @ X
    spread = np.sqrt(shares @ (X - mean) ** 2)
    return mean, np.where(spread > 1e-10 * np.abs(mean), spread, np.inf)
