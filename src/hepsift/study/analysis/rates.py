"""The blocks of `kind = "cross_section"` and `kind = "higgs_width"`."""

from collections.abc import Sequence

import numpy as np

from hepsift.inference.likelihood import Likelihood
from hepsift.inference.rates import WIDTH_METHODS, fit_rates
from hepsift.inference.workspace import workspace
from hepsift.inference.yields import GROUPS
from hepsift.runtime.arrays import Array
from hepsift.study.analysis.blocks import Block, Measured
from hepsift.study.analysis.settings import HiggsWidthSettings
from hepsift.study.analysis.tally import Tally, counting_settings, likelihood_of, observed_counts
from hepsift.study.polynomial import STRENGTH
from hepsift.study.schema import Study


def information(counts: Array) -> Array:
    """Each replica's inverse squared precision, from (replica, bin, term) yields."""
    figure: Array = np.sum(counts[..., 1] ** 2 / np.maximum(counts.sum(axis=-1), 1e-9), axis=1)
    return figure[:, None]


def _precision(replicas: Array, name: str, flags: list[str]) -> Array:
    if replicas[0] < 1:
        return replicas
    flags.append(f"No sensitivity to {name}: its expected error is larger than itself.")
    return np.full_like(replicas, np.nan)


def precision_block(study: Study, tallies: Sequence[Tally], *, binned: bool) -> Block:
    """The precision of one factor on the signal of all these tallies."""
    monte_carlo = binned and counting_settings(study).monte_carlo_statistics
    likelihood = likelihood_of(study, tallies, monte_carlo=monte_carlo)
    flags: list[str] = []
    precision = _precision(fit_rates(likelihood, {}).precision(STRENGTH), "the signal", flags)
    block: Block = {"precision": Measured(precision), "flags": flags}
    counts = observed_counts(tallies)
    if counts is not None and not flags:
        block["observed"] = _observed(likelihood, counts)
    if binned:
        model = workspace(likelihood, {STRENGTH: 1}, counts)
        block["workspaces"] = {STRENGTH: {"value": 1.0, "model": model}}
        block["nuisance_parameters"] = likelihood.nuisances
    return block


def _observed(likelihood: Likelihood, counts: Array) -> Block:
    """The fitted factor on the signal, and its standard deviation."""
    replica, free = np.arange(1 + GROUPS), np.arange(likelihood.size) > 0
    start = likelihood.points(len(replica), **{STRENGTH: 1.0})
    data = likelihood.observed(np.tile(counts, (len(replica), 1)))
    best = likelihood.fit(start, replica, data, free).checked().points
    _, hessian = likelihood.derivatives(best, replica, likelihood.asimov(best, replica))
    variance = np.linalg.inv(hessian[0, 1:, 1:])[0, 0]
    return {"strength": Measured(best[:, 1]), "uncertainty": np.sqrt(variance)}


def width_block(study: Study, tallies: Sequence[Tally], *, binned: bool) -> Block:
    """All measured rates from one fit to all these tallies, and the width by each method."""
    settings = study.result
    assert isinstance(settings, HiggsWidthSettings)
    scaled = {sample: str(rate) for rate, names in settings.measured.items() for sample in names}
    monte_carlo = binned and settings.monte_carlo_statistics
    likelihood = likelihood_of(study, tallies, monte_carlo=monte_carlo, rates=scaled)
    given = dict.fromkeys(scaled.values(), 1e4) | {str(k): v for k, v in settings.given.items()}
    rates = fit_rates(likelihood, given)
    flags: list[str] = []
    precisions = {name: _precision(rates.precision(name), name, flags) for name in rates.names}
    widths = {}
    for method, powers in WIDTH_METHODS.items():
        if powers.keys() <= precisions.keys():
            precision, shares = rates.of_product(powers)
            widths[method] = {
                "precision": Measured(_precision(precision, f"the width by {method}", flags)),
                "powers": powers,
                "shares": Measured(shares),
            }
    spread = np.sqrt(np.diagonal(rates.covariance[0]))
    return {
        "rates": Measured(precisions),
        "correlations": {
            "rates": rates.names,
            "matrix": rates.covariance[0] / np.outer(spread, spread),
        },
        "width": widths,
        "flags": flags,
    }
