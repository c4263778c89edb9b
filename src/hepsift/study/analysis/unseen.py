"""Background that the samples are too small to show."""

from collections.abc import Callable

import numpy as np

from hepsift.inference.yields import error
from hepsift.runtime.arrays import Array
from hepsift.study.analysis.tally import Tally


def with_background(tally: Tally, flags: list[str]) -> Tally:
    """The tally itself, or if it has no background, one with the samples' upper bounds."""
    if tally.background[0].sum() > 0:
        return tally
    flags.append(
        "No positive background is left in the test part, so its 95% CL upper bound stands in "
        "for it; simulate more of it."
    )
    return tally.with_bounds(tally.yields[0, ..., 0] <= 0)


def unseen_flags(tally: Tally, cost: Callable[[Tally], Array], where: str) -> list[str]:
    """Names the samples that have no event in the purest bins, and whose bound there matters.

    Light events can meet the floor in bins that a heavy sample is too sparse to reach.
    """
    before = cost(tally)
    if not np.isfinite(before).all():
        return []
    signal = np.abs(tally.yields[0].sum(axis=0)[:, 1:])
    purity = signal @ (1 / np.maximum(signal.sum(axis=0), 1e-100)) / tally.background[0]
    reached = np.max(np.where(tally.events[..., 0] > 0, purity, -1), axis=1)
    changes = {}
    for i, sample in enumerate(tally.samples):
        unseen = np.outer(np.arange(len(reached)) == i, purity > reached[i])
        if tally.typical[i, 0] and unseen.any():
            change = cost(tally.with_bounds(unseen))[0] - before[0]
            if change > max(float(error(before)), 0.01 * before[0]):
                changes[sample] = change / before[0]
    if not changes:
        return []
    names = sorted(changes, key=lambda name: -changes[name])
    return [
        f"No test event of {', '.join(names)} {where}. With {names[0]} at its 95% CL upper bound "
        f"the result would be {changes[names[0]]:.0%} weaker; simulate more."
    ]
