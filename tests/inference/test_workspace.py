import json

import numpy as np
import pytest
from support.likelihoods import uncertain_likelihood

from hepsift.inference import limits
from hepsift.inference.workspace import workspace

pyhf = pytest.importorskip("pyhf")
pytestmark = pytest.mark.filterwarnings("ignore:.*jsonschema.*:DeprecationWarning")


def in_pyhf(likelihood, value, counts=None):
    specification = workspace(likelihood, {likelihood.coefficients[0]: value}, counts)
    loaded = pyhf.Workspace(json.loads(json.dumps(specification, allow_nan=False)))
    model = loaded.model()
    return loaded.data(model), model


@pytest.fixture(
    params=[{}, {"eft": True}, {"eft": True, "monte_carlo": True}, {"size": 0.05}], ids=str
)
def likelihood(request):
    return uncertain_likelihood(**request.param)


def test_expected_limits_and_bands_agree_with_pyhf(likelihood):
    bands = limits.expected_limits(likelihood, likelihood.coefficients[0])
    ends = [(band, bands[band][0, -1, 1]) for band in (-2, 0, 1)]
    if "f" in likelihood.coefficients:
        ends.append((0, bands[0][0, 0, 0]))
    for band, end in ends:
        _, expected = pyhf.infer.hypotest(1, *in_pyhf(likelihood, end), return_expected_set=True)
        # A limit that is 1% off moves CLs by more than 2%.
        assert expected[2 + band] == pytest.approx(0.05, rel=0.005)


@pytest.mark.parametrize("last_bin", [0.3, 1.8], ids=["deficit", "excess"])
def test_observed_limits_agree_with_pyhf(likelihood, last_bin):
    background = likelihood.expected(likelihood.points(1), np.zeros(1, dtype=int))[0]
    counts = np.rint(background * [1.05, 0.9, 1.1, 1, 1.2, last_bin])
    end = limits.observed_limits(likelihood, likelihood.coefficients[0], counts)[0, -1, 1]
    assert pyhf.infer.hypotest(1, *in_pyhf(likelihood, end, counts)) == pytest.approx(
        0.05, rel=0.01
    )


def test_discovery_reach_agrees_with_pyhf(likelihood):
    end = limits.discovery_reach(likelihood, likelihood.coefficients[0])[3][0, -1, 1]
    _, model = in_pyhf(likelihood, end)
    asimov = model.expected_data(model.config.suggested_init())
    p_value = pyhf.infer.hypotest(0, asimov, model, test_stat="q0")
    assert p_value == pytest.approx(0.0013499, rel=0.01)
