"""Cut-and-count: the region that one count allows, and the choice of the cut.

The signal is linear * c + quadratic * c^2 for a coefficient c, so everything is in closed form.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from hepsift.inference.regions import Region, with_replicas
from hepsift.inference.significance import signal_for, significance
from hepsift.runtime.arrays import Array

MOST_THRESHOLDS = 2000


@dataclass(frozen=True)
class Count:
    """Expected events, with an entry for each replica or for each trial threshold."""

    background: Array
    uncertainty: Array  # on the background, in events
    linear: Array
    quadratic: Array

    def signal(self, value: float | Array) -> Array:
        return (self.linear + self.quadratic * value) * value


def _crossings(count: Count, z: float) -> tuple[Array, Array]:
    """The deficit and excess (..., 2), and how far from 0 (..., side, 3) the signal meets them."""
    bounds = signal_for(z, count.background, count.uncertainty)
    linear, quadratic = count.linear[..., None], count.quadratic[..., None]
    with np.errstate(divide="ignore", invalid="ignore"):
        root = -(linear + np.copysign(np.sqrt(linear**2 + 4 * quadratic * bounds), linear)) / 2
        roots = np.concatenate([root / quadratic, -bounds / root], axis=-1)
    sides = np.stack([-roots, roots], axis=-2)
    return bounds, np.sort(np.where(sides > 0, sides, np.inf), axis=-1)[..., :3]


def allowed_region(count: Count, z: float) -> Region:
    """Where the significance is under `z`. `count` runs over the replicas."""
    bounds, crossings = _crossings(count, z)
    bounds = np.maximum(bounds, -count.background[:, None])
    below, above = crossings[0]
    intervals = np.array([-below[:0:-1], [-below[0], above[0]], above[1:]])

    def beyond(values: Array, replica: Array) -> Array:
        side = ((count.linear[0] + count.quadratic[0] * values) * values > 0).astype(int)
        signal = (count.linear[replica] + count.quadratic[replica] * values) * values
        distance: Array = signal - bounds[replica, side]
        return distance

    return with_replicas(intervals[intervals[:, 0] < intervals[:, 1]], beyond)


def region_length(count: Count, z: float = 2) -> Array:
    """The total length of each allowed region.

    A signal that scales by one factor is judged by its excess alone, as its deficit may be open.
    """
    bounds, crossings = _crossings(count, z)
    with np.errstate(divide="ignore", invalid="ignore"):
        if not count.quadratic.any():
            excess: Array = bounds[..., 1] / np.abs(count.linear)
            return excess
        first, second, third = np.moveaxis(crossings, -1, 0)
        total: Array = np.sum(first + np.where(np.isfinite(second), third - second, 0), axis=-1)
    return total


def inverse_significance(count: Count, value: float) -> Array:
    with np.errstate(divide="ignore"):
        return 1 / significance(count.signal(value), count.background, count.uncertainty)


def relative_precision(count: Count) -> Array:
    """The expected relative error of the rate of a linear signal, at its nominal size."""
    variance = np.abs(count.linear + count.background) + count.uncertainty**2
    with np.errstate(divide="ignore"):
        precision: Array = np.sqrt(variance) / np.abs(count.linear)
    return precision


@dataclass(frozen=True)
class Cut:
    threshold: float  # events above it pass; -inf is no cut
    cost: float
    effective_events: float  # of the background that passes
    # Where the floor holds the cut back: the factor on the simulated background that would allow
    # the best tighter cut, and the share of the cost that this cut promises to save.
    more_events: float | None = None
    gain: float | None = None


def trial_thresholds(scores: Array, is_background: Array) -> Array:
    """Rising thresholds, from no cut: every score, or for many a set that is dense in the tail."""
    ordered = np.sort(scores[is_background])[::-1]
    if len(ordered) > MOST_THRESHOLDS:
        steps = np.linspace(1, len(ordered) ** (1 / 3), MOST_THRESHOLDS) ** 3
        ordered = ordered[np.rint(steps).astype(int) - 1]
    return np.concatenate([[-np.inf], np.unique(ordered)])


def effective_events(total: Array, squares: Array) -> Array:
    """(sum w)^2 / sum w^2, and 0 where the sum is not positive."""
    # The margin keeps ten equal weights from rounding to just under ten.
    return np.where(total > 0, total**2 / np.where(squares > 0, squares, 1), 0) * (1 + 1e-9)


def best_cut(
    thresholds: Array, count: Count, squares: Array, cost: Callable[[Count], Array], floor: float
) -> Cut:
    """The cheapest threshold that keeps `floor` effective background events, or else no cut.

    `count` and the background's sum of squared weights run over the thresholds.
    """
    effective = effective_events(count.background, squares)
    usable = effective > 0.99
    costs = np.full(len(thresholds), np.inf)
    costs[usable] = cost(Count(*(column[usable] for column in vars(count).values())))
    best = int(np.argmin(np.where(effective >= floor, costs, np.inf)))
    chosen = float(thresholds[best]), float(costs[best]), float(effective[best])
    # One or two events would promise gains that are only luck.
    tighter = int(np.argmin(np.where(effective >= floor / 3, costs, np.inf)))
    if effective[best] < 2 * floor and effective[tighter] >= floor / 3:
        gain = 1 - costs[tighter] / costs[best] if np.isfinite(costs[best]) else 0
        if gain > 0:
            return Cut(*chosen, float(floor / effective[tighter]), float(gain))
    return Cut(*chosen)
