"""Expected yields as one table, event by term, and their Monte Carlo errors.

A term is a product of Wilson coefficients: () is the background, ("fT0",) is linear in fT0, and
("fT0", "fT2") is a cross term. Errors come from a jackknife. Every event belongs to one of GROUPS
random groups; replica 0 holds all events, and replica g + 1 leaves group g out. Any quantity that
is computed for each replica gets its error from `error`, and so does a difference between two.
"""

from dataclasses import dataclass

import numpy as np

from hepsift.runtime.arrays import Array

Term = tuple[str, ...]

GROUPS = 50


@dataclass(frozen=True)
class Yields:
    terms: tuple[Term, ...]  # the first is always ()
    samples: tuple[str, ...]
    weights: Array  # (events, terms): expected events at the study's luminosity, signs kept
    sample: Array  # (events,): place in `samples`
    group: Array  # (events,): jackknife group
    rescale: Array  # (1 + GROUPS, samples): restores a sample's normalisation in each replica
    typical: Array  # (samples, terms): the weight of a typical event, even if none is selected

    def binned(self, bins: Array, count: int) -> Array:
        """Yields as (replica, sample, bin, term), given each event's bin in range(count)."""
        shape = (GROUPS, len(self.samples), count)
        cells = np.ravel_multi_index((self.group, self.sample, bins), shape)
        sums = [np.bincount(cells, column, minlength=np.prod(shape)) for column in self.weights.T]
        by_group = np.stack(sums, axis=-1).reshape(*shape, -1)
        total = by_group.sum(axis=0, keepdims=True)
        replicas: Array = np.concatenate([total, total - by_group]) * self.rescale[..., None, None]
        return replicas


def error(replicas: Array) -> Array:
    """The Monte Carlo error of a quantity whose first axis runs over the replicas."""
    spread: Array = np.sqrt((GROUPS - 1) * np.var(replicas[1:], axis=0))
    return spread
