import numpy as np
import pytest
from support.likelihoods import component, plain_likelihood

from hepsift.inference.likelihood import Likelihood
from hepsift.inference.rates import WIDTH_METHODS, fit_rates


def test_every_method_gives_the_width_whatever_the_couplings():
    z, w, b, hadronic, width = np.random.default_rng(0).uniform(0.5, 2, 5)
    decays = {"zz": z, "ww": w, "bb": b, "hadronic": hadronic}
    rates = {"zh": z} | {
        f"{production}_{decay}": coupling * partial / width
        for production, coupling in (("zh", z), ("vvh", w))
        for decay, partial in decays.items()
    }
    for powers in WIDTH_METHODS.values():
        assert np.prod([rates[name] ** n for name, n in powers.items()]) == pytest.approx(width)


def test_one_count_has_the_textbook_precision():
    model = Likelihood([component("sm", (), [900], {"rate": 0.02}), component("s", ("mu",), [400])])
    exact = np.sqrt(1300 + (900 * np.log(1.02)) ** 2) / 400
    assert fit_rates(model, {}).precision("mu")[0] == pytest.approx(exact)


def test_a_shared_background_correlates_the_inputs():
    model = plain_likelihood([1e-9], {("vvh",): [1e4], ("zh",): [5e4]})
    rates = fit_rates(model, {"zh": 0.003})
    counting = 6e4 / 1e4**2
    assert rates.precision("vvh")[0] == pytest.approx(np.sqrt(counting + (5 * 0.003) ** 2))
    ratio, shares = rates.of_product({"vvh": 1, "zh": -1})
    assert ratio[0] == pytest.approx(np.sqrt(counting + (6 * 0.003) ** 2))
    assert shares["vvh"][0] + shares["zh"][0] == pytest.approx(1)
