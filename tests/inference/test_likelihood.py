import numpy as np
import pytest
from scipy.optimize import minimize
from support.likelihoods import NOMINAL, uncertain_likelihood

from hepsift.inference import likelihood as module
from hepsift.runtime.errors import InputError

COUNTS = np.array([[230.0, 110, 80, 31, 0, 44]])


@pytest.mark.parametrize("monte_carlo", [False, True])
def test_the_derivatives_are_those_of_the_deviance(monte_carlo):
    model = uncertain_likelihood(eft=True, monte_carlo=monte_carlo)
    data = model.observed(COUNTS)
    for point in np.random.default_rng(0).normal(0.5, 1, (4, 1, model.size)):
        slopes = [
            model.deviance(point + step, NOMINAL, data)
            - model.deviance(point - step, NOMINAL, data)
            for step in 1e-6 * np.eye(model.size)
        ]
        bends = [
            model.derivatives(point + step, NOMINAL, data)[0][0]
            - model.derivatives(point - step, NOMINAL, data)[0][0]
            for step in 1e-6 * np.eye(model.size)
        ]
        gradient, hessian = model.derivatives(point, NOMINAL, data)
        assert hessian[0, 1:, 1:] == pytest.approx(np.array(bends)[1:, 1:] / 2e-6, 1e-4, 1e-4)
        assert gradient[0] == pytest.approx(np.ravel(slopes) / 4e-6, rel=1e-4, abs=1e-4)


def test_a_fit_finds_the_minimum_that_scipy_does():
    model = uncertain_likelihood(eft=True)
    data, start = model.observed(COUNTS), model.points(1, f=-0.5)
    fit = model.fit(start, NOMINAL, data, free=np.arange(model.size) > 0).checked()
    peer = minimize(lambda x: model.deviance(np.r_[1, x][None], NOMINAL, data)[0], start[0, 1:])
    assert fit.deviance[0] == pytest.approx(peer.fun, abs=1e-6)


def test_a_fit_that_does_not_converge_is_an_error(monkeypatch):
    monkeypatch.setattr(module, "MOST_STEPS", 1)
    model = uncertain_likelihood()
    with pytest.raises(InputError, match="did not converge"):
        model.fit(model.points(1), NOMINAL, model.observed(COUNTS)).checked()
