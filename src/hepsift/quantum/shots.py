"""From probabilities to what a finite number of shots would count, and on to scores."""

import math

import numpy as np

from hepsift.runtime.arrays import Array, scramble, uniform
from hepsift.runtime.jit import kernel


def event_keys(X: Array) -> Array:
    """A word that an event's features alone fix, so that batching cannot change its shots."""
    keys = np.zeros(len(X), np.uint64)
    for column in np.asarray(X, dtype=float).T:
        keys = scramble(keys ^ (column + 0.0).view(np.uint64), 0)  # + 0.0 turns -0.0 into 0.0
    return keys


def amplified(joint: Array, rounds: int) -> Array:
    """P(success and class) after rounds of amplitude amplification, which keeps their ratios.

    >>> amplified(np.array([[0.05, 0.2]]), rounds=1).round(12).tolist()
    [[0.2, 0.8]]
    """
    rate = joint.sum(axis=1, keepdims=True).clip(np.finfo(float).tiny, 1)
    return np.asarray(joint / rate * np.sin((2 * rounds + 1) * np.arcsin(np.sqrt(rate))) ** 2)


def draw(
    joint: Array, keys: Array, seed: int, *, shots: int | None = None, successes: int | None = None
) -> Array:
    """Surviving shots by event and class, from P(success and class).

    Give `shots`, the paper's c, of which some fail the post-selection; or `successes`, its c',
    to repeat until that many have survived.
    """
    if shots is None:
        rate = joint.sum(axis=1)
        left, rest = np.where(rate > 0, float(successes or 0), 0), rate
    else:
        left, rest = np.full(len(joint), float(shots)), np.ones(len(joint))
    counts = np.empty(joint.shape)
    for k, probability in enumerate(joint.T):
        if shots is None and k == joint.shape[1] - 1:
            counts[:, k] = left
            break
        chance = (probability / np.maximum(rest, np.finfo(float).tiny)).clip(0, 1)
        counts[:, k] = binomial(uniform(scramble(keys, seed), k), left, chance)
        left, rest = left - counts[:, k], rest - probability
    return counts.astype(np.int64)


@kernel()
def binomial(draws: Array, trials: Array, chances: Array) -> Array:
    """Binomial counts from uniform draws, by taking outcomes outwards from the likeliest."""
    counts = np.empty(len(draws))
    for i in range(len(draws)):
        n, p = trials[i], chances[i]
        if p <= 0 or p >= 1:
            counts[i] = n * p
            continue
        low = high = counts[i] = math.floor((n + 1) * p)
        ways = math.lgamma(n + 1) - math.lgamma(low + 1) - math.lgamma(n - low + 1)
        below = above = math.exp(ways + low * math.log(p) + (n - low) * math.log1p(-p))
        left, odds = draws[i] - below, p / (1 - p)
        while left > 0 and below + above > 1e-20:
            below *= low / ((n - low + 1) * odds)
            above *= (n - high) * odds / (high + 1)
            low, high, left = low - 1, high + 1, left - below - above
            if left <= 0:
                counts[i] = low if left + above <= 0 else high
    return counts


def shares(counts: Array, priors: Array) -> Array:
    """Each class's share of an event's surviving shots, or of its chance of success.

    An event with none has told us nothing, and gets the classes' priors.

    >>> shares(np.array([[1, 3], [0, 0]]), priors=np.array([0.5, 0.5])).tolist()
    [[0.25, 0.75], [0.5, 0.5]]
    """
    totals = counts.sum(axis=1, keepdims=True)
    with np.errstate(invalid="ignore"):
        result = counts / totals
    if not totals.all():
        result[totals[:, 0] == 0] = priors
    return np.asarray(result)
