"""A channel's events summed in bins, and the count or likelihood that such sums make."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from hepsift.inference.counting import Count
from hepsift.inference.likelihood import Component, Likelihood
from hepsift.inference.yields import Term
from hepsift.runtime.arrays import Array
from hepsift.study.analysis.settings import CountingSettings
from hepsift.study.channel import Part
from hepsift.study.schema import Study

UNSEEN = -np.log(0.05)  # the 95% CL upper bound on a Poisson mean, when no event is seen
_SUMS = ("yields", "shifts", "events", "squares", "data")


@dataclass(frozen=True)
class Tally:
    """Every sum has its bins on the last axis but one."""

    terms: tuple[Term, ...]
    samples: tuple[str, ...]
    variations: tuple[str, ...]
    typical: Array  # (sample, term) weights of one event
    has_data: bool
    yields: Array  # (replica, sample, bin, term)
    shifts: Array  # (variation, up or down, sample, bin, term)
    events: Array  # (sample, bin, 1)
    squares: Array  # (sample, bin, 2): sums of squared weights, of the background and of all terms
    data: Array  # (bin, 1)

    @classmethod
    def of(cls, part: Part, data: Part | None, place: Callable[[Part], Array], count: int) -> Self:
        """`place` gives each of a part's events its bin in range(count)."""
        yields, bins = part.yields, place(part)
        cells, shape = yields.sample.astype(int) * count + bins, (len(yields.samples), count)

        def summed(columns: Array) -> Array:
            sums = [np.bincount(cells, column, shape[0] * count) for column in columns.T]
            return np.stack(sums, axis=-1).reshape(*shape, -1)

        variations = tuple(sorted(part.variations))
        shifts = [
            summed(yields.weights * (factors[:, None] - 1))
            for name in variations
            for factors in part.variations[name].T
        ]
        return cls(
            yields.terms,
            yields.samples,
            variations,
            yields.typical,
            data is not None,
            yields.binned(bins, count).astype(float),
            np.reshape(shifts, (len(variations), 2, *shape, len(yields.terms))),
            np.bincount(cells, minlength=shape[0] * count).reshape(*shape, 1),
            summed(np.column_stack([yields.weights[:, 0], yields.weights.sum(axis=1)]) ** 2),
            np.bincount(place(data) if data else bins[:0], minlength=count)[:, None],
        )

    def __add__(self, other: Self) -> Self:
        return replace(self, **{key: getattr(self, key) + getattr(other, key) for key in _SUMS})

    def followed_by(self, other: Self) -> Self:
        sums: dict[str, Any] = {
            key: np.concatenate([getattr(self, key), getattr(other, key)], axis=-2) for key in _SUMS
        }
        return replace(self, **sums)

    def _rebinned(self, change: Callable[[Array], Array]) -> Self:
        sums: dict[str, Any] = {key: change(getattr(self, key)) for key in _SUMS}
        return replace(self, **sums)

    def merged(self, starts: Array) -> Self:
        return self._rebinned(lambda sums: np.add.reduceat(sums, starts, axis=-2))

    def cumulative(self) -> Self:
        """Each bin together with all those above it."""
        return self._rebinned(lambda sums: np.flip(np.cumsum(np.flip(sums, -2), axis=-2), -2))

    def last_bin(self) -> Self:
        return self._rebinned(lambda sums: sums[..., -1:, :])

    @property
    def background(self) -> Array:
        """(replica, bin)"""
        total: Array = self.yields[..., 0].sum(axis=1)
        return total

    def with_bounds(self, unseen: Array) -> Self:
        """With each sample's background at its upper bound for no events, in its `unseen` bins.

        `unseen` is (sample, bin). A bound is spread over them as the rest of the background is.
        """
        shares = unseen * np.maximum(self.background[0], 1e-100)
        shares /= np.maximum(shares.sum(axis=1, keepdims=True), 1e-200)
        yields = self.yields.copy()
        yields[..., 0] = np.where(
            unseen, UNSEEN * np.abs(self.typical[:, :1]) * shares, yields[..., 0]
        )
        return replace(self, yields=yields)

    def count(self, study: Study, coefficient: str) -> Count:
        """Each bin as a count in one coefficient, as (replica, bin) arrays."""
        sizes = [_normalisations(study, sample, ()) for sample in self.samples]
        nuisances = dict.fromkeys(name for table in sizes for name in table)
        table = np.reshape([[s.get(n, 0) for s in sizes] for n in nuisances], (-1, len(sizes)))
        moves = table @ self.yields[..., 0]
        shapes = np.abs(self.shifts[..., 0].sum(axis=2)).max(axis=1)
        uncertainty = np.sqrt(np.sum(moves**2, axis=1) + np.sum(shapes**2, axis=0))
        totals = self.yields.sum(axis=1)
        linear, quadratic = (
            totals @ np.array([term == (coefficient,) * order for term in self.terms], dtype=float)
            for order in (1, 2)
        )
        return Count(totals[..., 0], uncertainty, linear, quadratic)


def counting_settings(study: Study) -> CountingSettings:
    assert isinstance(study.result, CountingSettings)
    return study.result


def _normalisations(study: Study, sample: str, term: Term) -> dict[str, float]:
    stated = study.samples[sample].uncertainty or {}
    sizes = dict(stated) if isinstance(stated, dict) else {f"{sample} rate": stated}
    if not term and (flat := counting_settings(study).background_uncertainty):
        sizes["flat background"] = flat
    return sizes


def likelihood_of(
    study: Study,
    tallies: Sequence[Tally],
    *,
    monte_carlo: bool = False,
    rates: Mapping[str, str] | None = None,
) -> Likelihood:
    """One likelihood over the bins of all the channels' tallies.

    With `rates`, from sample to the rate that scales it, those are its coefficients, and every
    other sample is background at its nominal size.
    """
    edges = np.cumsum([0, *(len(tally.data) for tally in tallies)])
    components: dict[tuple[str, Term], Component] = {}
    for tally, start, stop in zip(tallies, edges, edges[1:], strict=False):
        for i, j in np.ndindex(len(tally.samples), len(tally.terms)):
            sample, term = tally.samples[i], tally.terms[j]
            # Every term keeps a component, so that a coefficient with no events is still known.
            if i and not tally.yields[0, i, :, j].any():
                continue
            if rates is not None:
                term = (rates[sample],) if sample in rates else ()
            empty = np.zeros((len(tally.yields), edges[-1]))
            blank = Component(sample, term, empty, _normalisations(study, sample, term), {})
            component = components.setdefault((sample, term), blank)
            component.template[:, start:stop] += tally.yields[:, i, :, j]
            for name, shifts in zip(tally.variations, tally.shifts[:, :, i, :, j], strict=True):
                if shifts.any():
                    shape = component.shapes.setdefault(name, np.zeros((2, edges[-1])))
                    shape[:, start:stop] += shifts
    errors = None
    if monte_carlo:
        with_signal = study.result.kind != "limits"
        squares = np.concatenate([t.squares[..., int(with_signal)].sum(axis=0) for t in tallies])
        totals = [t.yields[0].sum(axis=(0, 2)) if with_signal else t.background[0] for t in tallies]
        errors = np.sqrt(squares) / np.concatenate(totals)
    return Likelihood(list(components.values()), errors)


def observed_counts(tallies: Sequence[Tally]) -> Array | None:
    if not all(tally.has_data for tally in tallies):
        return None
    return np.concatenate([tally.data[:, 0] for tally in tallies]).astype(float)
