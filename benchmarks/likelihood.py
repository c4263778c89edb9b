"""An expected 95% CL limit with its bands, in 20 bins with 10 nuisance parameters, beside pyhf."""

from collections.abc import Iterator

import numpy as np
import pyhf

from benchmarks.harness import Comparison, best_time
from hepsift.inference.likelihood import Component, Likelihood
from hepsift.inference.limits import expected_limits
from hepsift.inference.workspace import workspace
from hepsift.inference.yields import GROUPS


def components(events: float) -> list[Component]:
    """Four backgrounds and a signal, with six uncertainties on rates and four on shapes."""
    x = np.linspace(0, 1, 20)
    made = []
    for i, slope in enumerate((-5, -3, -1, 0, 3)):
        is_signal = slope > 0
        yields = np.exp(slope * x) / np.exp(slope * x).sum()
        yields *= 2 * np.sqrt(events) if is_signal else events / 4**i
        rates = {"luminosity": 0.02, f"rate {i}": 0.05 + 0.03 * i}
        shapes = {f"shape {i}": np.outer([0.1, -0.13], yields * np.cos((i + 2) * x))}
        template = np.tile(yields, (1 + GROUPS, 1))
        term = ("mu",) if is_signal else ()
        made.append(Component(f"sample {i}", term, template, rates, {} if is_signal else shapes))
    return made


def compare(events: float) -> Comparison:
    parts = components(events)
    loaded = pyhf.Workspace(workspace(Likelihood(parts), {"mu": 1}))
    limits = {}

    def ours() -> None:  # this also gives each limit's Monte Carlo error
        bands = expected_limits(Likelihood(parts), "mu", least=0)
        limits["ours"] = [region[0, 0, 1] for region in bands.values()]

    def theirs() -> None:
        model = loaded.model()
        upper_limit = pyhf.infer.intervals.upper_limits.upper_limit
        limits["theirs"] = upper_limit(loaded.data(model), model)[1]

    comparison = Comparison(
        f"Expected limit and bands, 20 bins, 10 nuisance parameters, {events:,.0f} events",
        best_time(ours),
        "pyhf (NumPy, SciPy)",
        best_time(theirs, repeats=1),
        target=10,
    )
    np.testing.assert_allclose(limits["ours"], limits["theirs"], rtol=0.01)
    return comparison


def run() -> Iterator[Comparison]:
    for events in (200, 20_000):
        yield compare(events)
