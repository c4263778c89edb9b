"""A sample after the selection: its weights and split in memory, its features on disk."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from hepsift.inference.yields import GROUPS, error
from hepsift.observables.values import Value, concatenate, offsets_of
from hepsift.runtime.arrays import Array, uniform
from hepsift.runtime.errors import InputError
from hepsift.study import split
from hepsift.study.columns import Columns, joined
from hepsift.study.normalisation import Normalisation, normalise
from hepsift.study.schema import Sample, Study
from hepsift.study.selection import CUTS_PASSED, NOMINAL, weight_column
from hepsift.study.sources import Source


@dataclass(frozen=True)
class Rows:
    """Some selected events, in order, as rising places in the tables that hold their features."""

    runs: list[tuple[Columns, Array]]

    def __len__(self) -> int:
        return sum(len(places) for _, places in self.runs)

    def subset(self, events: Array) -> "Rows":
        starts = offsets_of(np.array([len(places) for _, places in self.runs], dtype=np.int64))
        shares = np.split(events, np.searchsorted(events, starts[1:-1]))
        return Rows(
            [
                (table, places[share - start])
                for (table, places), share, start in zip(self.runs, shares, starts, strict=False)
                if len(share)
            ]
        )

    def blocks(self, size: int) -> list[tuple[Columns, Array]]:
        return [
            (table, places[start : start + size])
            for table, places in self.runs
            for start in range(0, len(places), size)
        ]

    def feature(self, name: str, events: Array | None = None) -> Value:
        runs = (self if events is None else self.subset(events)).runs
        parts = [table[name][places] for table, places in runs]
        return concatenate(parts or [np.empty(0)])


@dataclass(frozen=True)
class SelectedSample:
    settings: Sample
    rows: Rows
    # One entry for each selected event.
    weights: Array  # (events, slots); over `counts` they are cross sections in pb
    keys: Array
    cell: Array
    # From before the cuts.
    counts: Array  # (cells, groups)
    typical: Array  # the weights of its first few events
    jitter: Array  # (replicas,): factors whose spread is the stated cross section's own error
    cross_sections: Array  # (slots,)
    variances: Array  # (slots,)
    cutflow: dict[str, Any]

    @classmethod
    def of(
        cls,
        sample: Sample,
        sources: list[Source],
        tables: list[list[Columns]],
        cuts: list[str],
        study: Study,
    ) -> Self:
        slots = [NOMINAL, *map(weight_column, sample.weight_names)]
        stored = [np.column_stack([joined(file, slot) for slot in slots]) for file in tables]
        keys = np.concatenate(
            [
                split.event_keys(source.digest, len(weights), study.seed)
                for source, weights in zip(sources, stored, strict=True)
            ]
        )
        if sample.role == "data":
            scaled = Normalisation(np.ones((len(keys), len(slots))), np.ones(len(keys)), 0, None)
        else:
            scaled = normalise(sample, sources, stored)
        del stored
        cell, shares = split.cell_of(keys, study.split), split.shares(study.split)
        flat = cell.astype(np.int32) * GROUPS + split.group_of(keys)
        counts = np.bincount(flat, scaled.counts, len(shares) * GROUPS).reshape(-1, GROUPS)
        pieces = [table for file in tables for table in file]
        passed = joined(pieces, CUTS_PASSED).astype(np.int16)
        sizes = [np.count_nonzero(table.array(CUTS_PASSED) == len(cuts)) for table in pieces]
        kept, total = passed == len(cuts), scaled.total or 1.0
        return cls(
            settings=sample,
            rows=Rows([(t, np.arange(n)) for t, n in zip(pieces, sizes, strict=True) if n]),
            weights=scaled.weights[kept],
            keys=keys[kept],
            cell=cell[kept],
            counts=counts + scaled.dropped * shares[:, None] / GROUPS,
            typical=scaled.typical,
            jitter=_jitter(scaled.relative_error, sources[0].digest),
            cross_sections=scaled.weights.sum(axis=0) / total,
            variances=np.einsum("es,es->s", scaled.weights, scaled.weights) / total**2,
            cutflow=_cutflow(sample, scaled, passed, cuts, study),
        )

    def places(self, cells: list[int]) -> Array:
        return np.flatnonzero(np.isin(self.cell, cells))

    def denominators(self, cells: list[int]) -> Array:
        """The sum of weights in these cells before any cut, for each jackknife replica."""
        by_group = self.counts[cells].sum(axis=0)
        replicas: Array = np.concatenate([[by_group.sum()], by_group.sum() - by_group])
        if np.any(replicas * self.counts.sum() <= 0):
            raise InputError("it has too few events to split three ways; give it more")
        return replicas * self.jitter


def _jitter(relative_error: float, file_digest: str) -> Array:
    draws = uniform(np.arange(GROUPS), int(file_digest[:16], 16))
    pattern = np.concatenate([[0], draws - draws.mean()])
    factors: Array = np.exp(min(relative_error, 1) * pattern / error(pattern))
    return factors


def _cutflow(
    sample: Sample, scaled: Normalisation, passed: Array, cuts: list[str], study: Study
) -> dict[str, Any]:
    """Events and cross section at the start and after each cut, as the sample was generated."""

    def surviving(weights: Array | None) -> Array:
        return np.cumsum(np.bincount(passed, weights, len(cuts) + 1)[::-1])[::-1]

    nominal = scaled.weights[:, 0] / (scaled.total or 1.0)
    events, sums, squares = surviving(None), surviving(nominal), surviving(nominal**2)
    is_known = scaled.source is not None
    steps = [
        {
            "cut": cut,
            "events": int(count),
            "effective_events": float(total**2 / square) if square else 0.0,
            "efficiency": float(total / sums[0]) if sums[0] else None,
            "cross_section_pb": float(total) if is_known else None,
            "yield": float(total * study.luminosity) if is_known and study.luminosity else None,
        }
        for cut, count, total, square in zip([None, *cuts], events, sums, squares, strict=True)
    ]
    return {
        "role": sample.role,
        "part": sample.part,
        "coefficients": sample.coefficients,
        "cross_section_source": scaled.source,
        "filter_efficiency": 1 - scaled.dropped / (scaled.total or 1.0),
        "steps": steps,
    }
