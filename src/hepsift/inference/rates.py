"""The expected precision of rates that are fitted together, and of the Higgs width from them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from hepsift.inference.likelihood import Likelihood
from hepsift.inference.yields import GROUPS
from hepsift.runtime.arrays import Array

# The width is a product of rates to these powers (arXiv:2004.15013, section 4).
WIDTH_METHODS = {
    "A": {"zh": 2, "zh_zz": -1},
    "B": {"vvh_bb": 1, "zh": 2, "zh_bb": -1, "zh_ww": -1},
    "C": {"vvh_bb": 2, "zh": 2, "vvh_ww": -1, "zh_bb": -2},
    "D": {"vvh_ww": 1, "zh": 2, "zh_ww": -2},
    "B'": {"vvh_hadronic": 1, "zh": 2, "zh_hadronic": -1, "zh_ww": -1},
    "C'": {"vvh_hadronic": 2, "zh": 2, "vvh_ww": -1, "zh_hadronic": -2},
}


@dataclass(frozen=True)
class Rates:
    """Rates, each in units of its expected value."""

    names: tuple[str, ...]
    covariance: Array  # (replica, rate, rate)

    def precision(self, name: str) -> Array:
        return self.of_product({name: 1})[0]

    def of_product(self, powers: Mapping[str, int]) -> tuple[Array, dict[str, Array]]:
        """A product's relative error, and each factor's share of its variance, in each replica.

        >>> rates = fit_rates(None, {"zh": 0.005, "zh_zz": 0.051})
        >>> precision, shares = rates.of_product(WIDTH_METHODS["A"])
        >>> print(f"{precision[0]:.2%}, of which {shares['zh_zz'][0]:.0%} from h -> ZZ")
        5.20%, of which 96% from h -> ZZ
        """
        vector = np.array([powers.get(name, 0) for name in self.names])
        parts = vector * (self.covariance @ vector)
        variance = parts.sum(axis=1)
        shares = {name: parts[:, self.names.index(name)] / variance for name in powers}
        return np.sqrt(variance), shares


def fit_rates(likelihood: Likelihood | None, given: Mapping[str, float]) -> Rates:
    """The covariance of the likelihood's coefficients at 1, with `given` precisions added."""
    measured: Sequence[str] = likelihood.coefficients if likelihood else ()
    names = tuple(dict.fromkeys([*measured, *given]))
    # A rate that nothing measures gets a huge error, not a singular matrix.
    outside = np.diag([given.get(name, 1e4) ** -2 for name in names])
    information = np.repeat(outside[None], 1 + GROUPS, axis=0)
    if likelihood:
        replica = np.arange(1 + GROUPS)
        points = likelihood.points(len(replica), **dict.fromkeys(measured, 1.0))
        _, hessian = likelihood.derivatives(points, replica, likelihood.asimov(points, replica))
        rates, thetas = slice(1, likelihood.first_theta), likelihood.is_theta
        mixed = hessian[:, rates][..., thetas]
        absorbed = mixed @ np.linalg.solve(hessian[:, thetas][..., thetas], mixed.mT)
        information[:, : len(measured), : len(measured)] += hessian[:, rates, rates] - absorbed
    return Rates(names, np.linalg.inv(information))
