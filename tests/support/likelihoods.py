"""Small likelihoods built from plain arrays."""

import numpy as np

from hepsift.inference.likelihood import Component, Likelihood
from hepsift.inference.yields import GROUPS

NOMINAL = np.zeros(1, dtype=int)


def component(sample, term, yields, normalisations=None, shapes=None):
    template = np.tile(np.asarray(yields, dtype=float), (1 + GROUPS, 1))
    return Component(sample, term, template, normalisations or {}, shapes or {})


def plain_likelihood(background, terms):
    signals = [component("signal", term, yields) for term, yields in terms.items()]
    return Likelihood([component("sm", (), background), *signals])


def uncertain_likelihood(*, eft=False, monte_carlo=False, size=1.0):
    """Two backgrounds and a signal in six bins, with shared, lopsided and shape uncertainties."""
    x = np.linspace(0, 1, 6)
    falling, flat, rising = size * 200 * np.exp(-3 * x), size * np.full(6, 12.0), size * 30 * x**2
    tilt = np.outer([0.1, -0.16], falling * (x - 0.3))
    lumi = {"luminosity": 0.03}
    components = [
        component("falling", (), falling, lumi | {"falling rate": 0.1}, {"tilt": tilt}),
        component("flat", (), flat, lumi | {"flat rate": 0.3}),
        component(
            "signal",
            ("f", "f") if eft else ("mu",),
            rising,
            lumi | {"signal rate": 0.15},
            {"tilt": np.outer([0.05, -0.05], rising)},
        ),
    ]
    if eft:
        components.append(component("interference", ("f",), size * 12 * (x - 0.2), lumi))
    return Likelihood(components, np.linspace(0.03, 0.2, 6) if monte_carlo else None)
