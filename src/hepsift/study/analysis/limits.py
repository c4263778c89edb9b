"""The blocks of `kind = "limits"`."""

from collections.abc import Mapping, Sequence
from functools import partial
from itertools import combinations

import numpy as np

from hepsift.inference import limits, operators
from hepsift.inference.counting import Count, allowed_region, inverse_significance, region_length
from hepsift.inference.likelihood import Likelihood
from hepsift.inference.regions import Region
from hepsift.inference.workspace import workspace
from hepsift.inference.yields import Term, error
from hepsift.runtime.arrays import Array
from hepsift.study.analysis.blocks import Block, Measured, rounded
from hepsift.study.analysis.cuts import Cost, Counted
from hepsift.study.analysis.settings import LimitSettings
from hepsift.study.analysis.tally import Tally, likelihood_of, observed_counts
from hepsift.study.polynomial import STRENGTH
from hepsift.study.schema import Study


def cost_of(settings: LimitSettings, coefficient: str) -> Cost:
    if coefficient in settings.threshold_at:
        return partial(inverse_significance, value=settings.threshold_at[coefficient])
    return region_length


def information(terms: Sequence[Term], counts: Array) -> Array:
    """Each replica's chi^2 at the outer 2 sigma ends of each coefficient, from binned yields."""
    background = np.maximum(counts[..., 0], 1e-9)
    figures = [np.zeros(len(counts))]
    for name in dict.fromkeys(name for term in terms for name in term):
        linear, quadratic = (
            counts @ np.array([term == (name,) * order for term in terms], dtype=float)
            for order in (1, 2)
        )
        quartic = np.sum([quadratic**2, 2 * linear * quadratic, linear**2] / background, axis=-1).T
        roots = np.roots([*quartic[0], 0, -4])
        if len(real := roots.real[roots.imag == 0]):
            figures += [quartic @ end ** np.array([4, 3, 2]) for end in (real.min(), real.max())]
    return np.column_stack(figures)


def reach_of(count: Count) -> dict[int, Region]:
    return {z: allowed_region(count, z) for z in limits.SIGMAS}


def counting_block(study: Study, cuts: Mapping[str, Sequence[Counted]]) -> Block:
    """Cut-and-count limits from each coefficient's cut in one channel, or in several together."""
    reach, exclusion, curves = {}, {}, {}
    for coefficient, channels in cuts.items():
        tallies = [counted.tally for counted in channels]
        likelihood = likelihood_of(study, tallies)
        if len(channels) == 1:
            reach[coefficient] = reach_of(channels[0].count)
            curves[coefficient] = _cross_section(study, channels[0].count, reach[coefficient][5])
        else:
            reach[coefficient] = limits.discovery_reach(likelihood, coefficient)
        exclusion[coefficient] = _exclusion(likelihood, coefficient, observed_counts(tallies))
    block = {"reach": Measured(reach), "exclusion": exclusion, "flags": _reach_flags(reach)}
    return block | ({"cross_section": curves} if curves else {})


def likelihood_block(study: Study, tallies: Sequence[Tally]) -> Block:
    settings = study.result
    assert isinstance(settings, LimitSettings)
    likelihood = likelihood_of(study, tallies, monte_carlo=settings.monte_carlo_statistics)
    counts = observed_counts(tallies)
    names = likelihood.coefficients
    reach = {name: limits.discovery_reach(likelihood, name) for name in names}
    exclusion = {name: _exclusion(likelihood, name, counts) for name in names}
    scans, workspaces, flags = {}, {}, _reach_flags(reach)
    for name in names:
        scans[name] = {"expected": _scan(likelihood, name, None)}
        if counts is not None:
            scans[name]["observed"] = _scan(likelihood, name, counts)
        end = exclusion[name]["expected"].replicas[0, -1, -1]
        linear = all(c.term != (name, name) for c in likelihood.components)
        value = settings.workspace_at.get(name, 1.0 if linear or np.isinf(end) else float(end))
        largest = 10 * max(1, end / abs(value)) if linear and np.isfinite(end) else 10
        model = workspace(likelihood, {name: value}, counts, float(largest))
        workspaces[name] = {"value": value, "model": model}
        flags += _negative_flags(likelihood, name, reach[name][2], linear)
    return {
        "reach": Measured(reach),
        "exclusion": exclusion,
        "scans": scans,
        "nuisance_parameters": likelihood.nuisances,
        "workspaces": workspaces,
        **_several_operators(likelihood, flags),
        "flags": flags,
    }


def _exclusion(likelihood: Likelihood, coefficient: str, counts: Array | None) -> Block:
    least = 0 if coefficient == STRENGTH else -np.inf
    bands = limits.expected_limits(likelihood, coefficient, least)
    block = {"expected": Measured(bands.pop(0)), "bands": Measured(bands)}
    if counts is not None:
        block["observed"] = Measured(limits.observed_limits(likelihood, coefficient, counts, least))
    return block


def _scan(likelihood: Likelihood, coefficient: str, counts: Array | None) -> Block:
    scan = limits.likelihood_scan(likelihood, coefficient, counts)
    block = {
        "values": rounded(scan.values),
        "deviance": rounded(scan.deviance),
        "minima": [{"value": value, "deviance": deviance} for value, deviance in scan.minima],
    }
    return block if counts is None else block | {"significance": scan.significance}


def _several_operators(likelihood: Likelihood, flags: list[str]) -> Block:
    """Contours and profiled limits, among the coefficients whose cross terms are known."""
    known = {frozenset(component.term) for component in likelihood.components}
    contours, profiled, lacking = [], {}, []
    for pair in combinations(likelihood.coefficients, 2):
        if frozenset(pair) in known:
            lines = operators.contours(likelihood, pair)
            levels = {level: [rounded(line) for line in lines[level]] for level in lines}
            contours.append({"coefficients": pair, "lines": levels})
        else:
            lacking.append(" and ".join(pair))
    if lacking:
        flags.append(f"No sample gives the cross term, so no contour, for {'; '.join(lacking)}.")
    for name in likelihood.coefficients:
        together = [name]
        for other in likelihood.coefficients:
            if other != name and all(frozenset({other, member}) in known for member in together):
                together.append(other)
        if others := together[1:]:
            region = operators.profiled_limits(likelihood, name, others)
            profiled[name] = {"over": others, "expected": Measured(region)}
    return {"contours": contours, "profiled": profiled}


def _cross_section(study: Study, count: Count, region: Region) -> Block:
    """The cross section after the cut, a little beyond the region."""
    assert study.luminosity is not None
    ends = region[0][np.isfinite(region[0])]
    low, high = (min(ends.min(), 0), max(ends.max(), 0)) if len(ends) else (-1, 1)
    values = np.linspace(low - (high - low) / 10, high + (high - low) / 10, 61)
    events = (count.background + count.signal(values[:, None])).T
    femtobarns = 1e3 * events / study.luminosity
    return {
        "values": rounded(values),
        "fb": rounded(femtobarns[0]),
        "fb_error": rounded(error(femtobarns)),
    }


def _reach_flags(reach: Mapping[str, Mapping[int, Region]]) -> list[str]:
    flags = []
    for name, regions in reach.items():
        outer = regions[2][:, [0, -1], [0, 1]]
        outer = outer[:, np.isfinite(outer[0])]
        if not outer.size:
            flags.append(f"No sensitivity to {name}: no value of it reaches 2 sigma.")
        elif np.any(error(outer) > np.abs(outer[0]) / 3):
            flags.append(f"The reach in {name} is mostly Monte Carlo noise; simulate more events.")
    return flags


def _negative_flags(likelihood: Likelihood, name: str, region: Region, linear: bool) -> list[str]:
    ends = region[0][np.isfinite(region[0]) & ((region[0] > 0) | (not linear))]
    points = likelihood.points(len(ends), **{name: ends})
    expected = likelihood.raw_expected(points, np.zeros(len(ends), dtype=int))
    bins = ", ".join(map(str, np.flatnonzero((expected < 0).any(axis=0))))
    if not bins:
        return []
    return [f"Bins {bins} have a negative yield within the reach in {name}; it is taken as zero."]
