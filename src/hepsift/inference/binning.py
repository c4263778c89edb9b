"""Bins in one score or two, chosen so that Monte Carlo noise does not pass for information."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from hepsift.inference.counting import effective_events, trial_thresholds
from hepsift.inference.yields import GROUPS, Yields, error
from hepsift.runtime.arrays import Array


@dataclass(frozen=True)
class Binning:
    """Slices of the second score, each cut into bins of the first. Equal edges make empty bins.

    A bin's number stands for the same quantiles in every binning of the same shape, so that the
    folds of a cross-fit can be added bin by bin.
    """

    slices: Array  # rising edges in the second score
    edges: Array  # (slice, edge): rising edges in the first

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.edges), self.edges.shape[1] + 1

    @property
    def size(self) -> int:
        return self.shape[0] * self.shape[1]

    def place(self, first: Array, second: Array | None) -> Array:
        if second is None:
            return np.searchsorted(self.edges[0], first)
        slices = np.searchsorted(self.slices, second)
        places: Array = slices * self.shape[1] + sum(first > edge[slices] for edge in self.edges.T)
        return places


class _Axis:
    """One score's trial edges, and each event's place among them."""

    def __init__(self, scores: Array, yields: Yields, floor: float) -> None:
        background, signal = yields.weights[:, 0], np.abs(yields.weights[:, 1:])
        totals = signal.sum(axis=0)
        self.columns = background, background**2, signal @ (1 / np.where(totals > 0, totals, 1))
        self.thresholds = trial_thresholds(scores, background != 0)
        self.cells = np.searchsorted(self.thresholds, scores) - 1
        self.floor = floor

    def edges(self, count: int, power: float, events: Array | slice = slice(None)) -> Array:
        """Edges at equal steps of (signal efficiency + background efficiency^power) / 2.

        Going down from the highest score, each edge gives way until its bin meets the floor.
        """
        cells, size = self.cells[events], len(self.thresholds)
        sums = [np.bincount(cells, column[events], minlength=size) for column in self.columns]
        above = np.cumsum(np.array(sums, dtype=float)[:, ::-1], axis=1)
        shares = np.abs(above) / np.maximum(np.abs(above[:, -1:]), 1e-300)
        progress = (shares[2] + shares[0] ** power) / 2
        leaves_enough = effective_events(*(above[:2, -1:] - above[:2])) >= self.floor
        edges, taken, reached = [np.inf], np.zeros((2, 1)), 0.0
        for goal in np.arange(1, count) / count:
            allowed = leaves_enough & (effective_events(*(above[:2] - taken)) >= self.floor)
            choices = np.flatnonzero(allowed & (progress >= goal))
            if reached < goal and len(choices):
                taken, reached = above[:2, choices[:1]], progress[choices[0]]
                edges.append(self.thresholds[-1 - choices[0]])
            elif len(edges) > 1:
                edges.append(edges[-1])
            else:
                return np.full(count - 1, -np.inf)
        return np.array(edges[:0:-1])


def binnings(
    first: Array, second: Array | None, yields: Yields, most: int, floor: float
) -> Iterator[Binning]:
    """Binnings under the floor on effective background events, from `most` bins down to one."""
    inner = _Axis(first, yields, floor)
    outer = None if second is None else _Axis(second, yields, floor)
    while most:
        if outer is None or second is None:
            yield Binning(np.empty(0), inner.edges(most, 1 / 3)[None])
        else:
            count = round(most**0.5)
            slices = outer.edges(count, 1)
            place = np.searchsorted(slices, second)
            edges = [inner.edges(most // count, 1 / 3, place == i) for i in range(count)]
            yield Binning(slices, np.array(edges))
        most = int(0.7 * most)


def choose_binning(
    first: Array,
    second: Array | None,
    yields: Yields,
    information: Callable[[Array], Array],
    *,
    most: int = 36,
    floor: float = 10,
    larger: float = 1,
) -> Binning:
    """The finest binning in which noise adds less than half an error bar to the `information`.

    Noise in a template always looks like information, and more so with more bins. The jackknife
    measures that bias. `information` maps (replica, bin, term) yields to (replica, figure). The
    sample to be binned is `larger` times this one.
    """
    for binning in binnings(first, second, yields, most, floor):
        counts = yields.binned(binning.place(first, second), binning.size).sum(axis=1)
        figures = information(np.add.reduceat(counts, bin_starts(counts[..., 0]), axis=1))
        bias = (GROUPS - 1) * (figures[1:].mean(axis=0) - figures[0]) / larger
        if np.all(bias <= np.maximum(error(figures) / np.sqrt(larger) / 2, 0.002 * figures[0])):
            break
    return binning


def bin_starts(background: Array) -> Array:
    """Where groups of bins start, so that each has a positive (replica, bin) background throughout.

    A bin that lacks one is merged with those below it.
    """
    starts, stop = [], background.shape[1]
    for start in reversed(range(stop)):
        if np.all(background[:, start:stop].sum(axis=1) > 1e-9 * background[0, start:stop].max()):
            starts.append(stop := start)
    return np.array([0, *starts[-2::-1]])
