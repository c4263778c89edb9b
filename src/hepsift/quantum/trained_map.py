"""The affine map before the amplitude encoding that lets QSN's own score separate the classes."""

import numpy as np

from hepsift.quantum.density import mixtures, overlaps
from hepsift.quantum.encodings import affine_image, normalised
from hepsift.quantum.optimisers import cross_entropy, lbfgs
from hepsift.runtime.arrays import Array

STEPS = 200
MOST_EVENTS = 2**16  # far more than a few dozen parameters need
NOISE_FLOOR = 1e-3  # of a class's probability: the map may not rely on success rates below this


def map_loss(matrix: Array, scaled: Array, weights: Array) -> tuple[float, Array]:
    """QSN's cross-entropy on its own training events, and the gradient in the matrix.

    `weights` is by class and event.
    """
    states, lengths = normalised(affine_image(matrix, scaled))
    densities = mixtures(states, weights)
    loss, slopes = cross_entropy(overlaps(states, densities), weights, NOISE_FLOOR)
    # A state counts twice: as the event that is scored, and as part of its class's density.
    pull = np.zeros_like(states).view(float)
    operators = [*densities, *mixtures(states, slopes)]
    for factors, operator in zip([*slopes, *weights], operators, strict=True):
        pull += factors[:, None] * (states @ operator.T).view(float)
    doubles = states.view(float)
    pull -= doubles * np.einsum("ij,ij->i", doubles, pull)[:, None]
    pull *= 2 / lengths
    return loss, np.vstack([scaled.T @ pull, pull.sum(axis=0)]).view(complex).T


def train_map(matrix: Array, scaled: Array, weights: Array) -> Array:
    """Improve on `matrix`. The events are in random order, so the first are a fair sample."""
    scaled, weights = scaled[:MOST_EVENTS], weights[:, :MOST_EVENTS]
    weights = weights / weights.sum()

    def objective(parameters: Array) -> tuple[float, Array]:
        loss, gradient = map_loss(parameters.view(complex).reshape(matrix.shape), scaled, weights)
        return loss, gradient.ravel().view(float)

    best, _ = lbfgs(objective, matrix.ravel().view(float), STEPS, 1e-7, "Training the encoding")
    return best.view(complex).reshape(matrix.shape)
