"""How each sample's weights enter the polynomial in the coefficients, and the signal class.

Linear and quadratic parts, a scan and per-event reweighting all end here as one matrix. Its rows
are slots: a sample's nominal weight, or one of its named weights.
"""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from hepsift.inference import eft
from hepsift.inference.yields import Term
from hepsift.runtime.arrays import Array
from hepsift.runtime.errors import InputError, located
from hepsift.study.schema import Sample

STRENGTH = "mu"  # the coefficient of a signal that has none

Slot = tuple[str, int]  # a sample, and a place in [nominal, *weight_names]


@dataclass(frozen=True)
class Polynomial:
    terms: tuple[Term, ...]
    coefficients: tuple[str, ...]
    to_terms: dict[str, Array]  # by sample: (its slots, terms)
    to_signal: dict[str, Array]  # by sample: (its slots, coefficients); a coefficient's sum is 1

    @property
    def linear_only(self) -> Array:
        return np.array([c != STRENGTH and (c, c) not in self.terms for c in self.coefficients])


def plain_polynomial(samples: Mapping[str, Sample]) -> Polynomial:
    """For a classification, where each sample is just itself."""
    slots = {name: 1 + len(sample.weight_names) for name, sample in samples.items()}
    return Polynomial(
        ((),),
        (),
        {name: np.eye(count, 1) for name, count in slots.items()},
        {name: np.zeros((count, 0)) for name, count in slots.items()},
    )


def build_polynomial(
    samples: Mapping[str, Sample], measured: Mapping[str, tuple[Array, Array]] | None
) -> Polynomial:
    """`measured` has each slot's cross section and its variance; None only checks the layout."""
    slots = [(name, i) for name, s in samples.items() for i in range(1 + len(s.weight_names))]
    values, variances = (
        np.concatenate([measured[name][i] for name in samples]) if measured else np.ones(len(slots))
        for i in range(2)
    )
    builder = _Builder(samples, slots, values, variances, check=measured is not None)
    for name, sample in samples.items():
        if not sample.is_eft:
            term = () if sample.role == "background" else (STRENGTH,)
            builder.terms[term] += builder.unit((name, 0))
    for names in _processes(samples):
        with located(f"samples {', '.join(names)}"):
            builder.add_process(names)
    return builder.finish()


def _points(name: str, sample: Sample) -> dict[Slot, eft.Point]:
    part = sample.part or "full"
    points = {(name, 0): eft.Point(sample.coefficients, part)} if sample.coefficients else {}
    for place, values in enumerate(sample.reweighting.values(), start=1):
        points[name, place] = eft.Point(values, part)
    return points


def _own_sm(name: str, sample: Sample) -> Slot | None:
    """The slot in which a signal sample holds the SM alone."""
    points = _points(name, sample).items()
    return next((slot for slot, p in points if p.part == "full" and not p.monomials), None)


def _is_scan_point(name: str, sample: Sample) -> bool:
    return sample.part in ("full", None) and not (sample.reweighting and _own_sm(name, sample))


def _processes(samples: Mapping[str, Sample]) -> list[list[str]]:
    """With no `process` named, scan points make up one process and every other sample its own."""
    signals = {name: sample for name, sample in samples.items() if sample.is_eft}
    unnamed = [(name, sample) for name, sample in signals.items() if sample.process is None]
    for first, second in combinations(unnamed, 2):
        _check_unambiguous(first, second)
    groups: dict[object, list[str]] = defaultdict(list)
    for name, sample in signals.items():
        groups[sample.process or (None if _is_scan_point(name, sample) else (name,))].append(name)
    return list(groups.values())


def _check_unambiguous(first: tuple[str, Sample], second: tuple[str, Sample]) -> None:
    ours, theirs = (list(_points(*each).values()) for each in (first, second))
    held = [{term for point in points for term in point.monomials} for points in (ours, theirs)]
    in_one_scan = _is_scan_point(*first) and _is_scan_point(*second) and ours != theirs
    clearly_add = ours == theirs and ours[0].part != "full"
    if (shared := held[0] & held[1]) and not in_one_scan and not clearly_add:
        raise InputError(
            f"samples {first[0]} and {second[0]} both hold the term {eft.label(min(shared))}. "
            "Give them the same `process` if they estimate one thing, or two if they add."
        )


class _Builder:
    def __init__(
        self,
        samples: Mapping[str, Sample],
        slots: list[Slot],
        values: Array,
        variances: Array,
        *,
        check: bool,
    ) -> None:
        self.samples, self.slots, self.check = samples, slots, check
        self.values, self.variances = values, variances + 1e-12 * variances.max()
        self.terms: dict[Term, Array] = defaultdict(lambda: np.zeros(len(slots)))
        self.signal: dict[str, Array] = defaultdict(lambda: np.zeros(len(slots)))
        self.terms[()] = np.zeros(len(slots))

    def unit(self, *slots: Slot) -> Array:
        return np.array([slot in slots for slot in self.slots], dtype=float)

    def add_process(self, names: list[str]) -> None:
        everything = {s: p for n in names for s, p in _points(n, self.samples[n]).items()}
        points = {slot: point for slot, point in everything.items() if point.monomials}
        if not points:
            raise InputError("they hold no term: is a coefficient zero, or a cross part given one?")
        has_sm = any(point.part == "full" for point in points.values())
        sm = self._standard_model(names) if has_sm else np.zeros(len(self.slots))
        beyond_sm = np.array([self.unit(slot) for slot in points])
        for row, ((name, _), point) in zip(beyond_sm, points.items(), strict=True):
            # A sample's own SM weight shares its fluctuations, which then cancel.
            own = _own_sm(name, self.samples[name])
            row -= (point.part == "full") * (self.unit(own) if own else sm)
        covariance = beyond_sm * self.variances @ beyond_sm.T
        terms, design, solution = eft.fit(list(points.values()), covariance)
        rows = dict(zip(terms, solution @ beyond_sm, strict=True))
        misfit = (design @ solution - np.eye(len(points))) @ beyond_sm @ self.values
        if self.check and np.any(misfit**2 > 25 * np.diag(covariance)):
            raise InputError(
                "their cross sections do not lie on one polynomial. Check their `coefficients`, "
                "and that they and their SM sample are one process with the same generator cuts."
            )
        for term, row in rows.items():
            self.terms[term] += row
            if len(term) == 2 and term[0] == term[1]:
                self.signal[term[0]] += self._signal_class(term, row, points)

    def _standard_model(self, names: list[str]) -> Array:
        """The process's SM part, which enters the background once."""
        process = self.samples[names[0]].process
        own = [slot for name in names if (slot := _own_sm(name, self.samples[name]))]
        backgrounds = {n: s for n, s in self.samples.items() if s.role == "background"}
        anchors = [name for name, s in backgrounds.items() if s.process == process]
        if process is None and backgrounds and (own or len(backgrounds) > 1):
            raise InputError(
                "they include the SM, so a background sample could count twice. Give them a "
                "`process`, and the same one to the background sample that is their SM, if any."
            )
        if process is None:
            anchors = list(backgrounds)
        if anchors:
            return self.unit(*((name, 0) for name in anchors))
        if not own:
            raise InputError(
                "they include the SM, and nothing measures it alone. Add the SM sample as a "
                "background with the same `process`, or name the SM weight under `reweighting`."
            )
        sm = self.unit(*own) / len(own)
        self.terms[()] += sm
        return sm

    def _signal_class(self, square: Term, row: Array, points: Mapping[Slot, eft.Point]) -> Array:
        """The quadratic part where events carry it; in a scan, the point furthest from the SM."""
        if self.check and row @ self.values < -5 * np.sqrt(row**2 @ self.variances):
            raise InputError(f"they give a negative {eft.label(square)} term; check `coefficients`")
        holding = {slot: point for slot, point in points.items() if square in point.monomials}

        def merit(slot: Slot) -> tuple[bool, int, float, float]:
            point, value = holding[slot], self.values[self.slots.index(slot)]
            return point.part == "quadratic", -len(point.monomials), point.monomials[square], value

        best = max(holding, key=merit)
        if len({name for name, _ in points}) == 1 and _own_sm(best[0], self.samples[best[0]]):
            return row
        return self.unit(best) / holding[best].monomials[square]

    def finish(self) -> Polynomial:
        coefficients = tuple(dict.fromkeys(name for term in self.terms for name in term))
        if not coefficients or not self.terms[()].any():
            role = "background" if coefficients else "signal"
            raise InputError(f'there is no {role}: give a sample role = "{role}"')
        # With no quadratic part, the linear one is all the signal there is to learn.
        signal = np.array([self.signal.get(c, self.terms.get((c,))) for c in coefficients])
        totals = signal @ self.values
        signal = signal.T / np.where(totals, totals, 1)
        terms = np.array(list(self.terms.values())).T
        owner = np.array([name for name, _ in self.slots])
        return Polynomial(
            tuple(self.terms),
            coefficients,
            {name: terms[owner == name] for name in self.samples},
            {name: signal[owner == name] for name in self.samples},
        )
