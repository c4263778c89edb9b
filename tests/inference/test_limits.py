import numpy as np
import pytest
from support.likelihoods import NOMINAL, component, plain_likelihood, uncertain_likelihood

from hepsift.inference import limits
from hepsift.inference.counting import Count, allowed_region
from hepsift.inference.likelihood import Dataset, Likelihood
from hepsift.inference.yields import GROUPS, error

LINEAR, QUADRATIC = ("f",), ("f", "f")


@pytest.mark.parametrize(
    "terms", [(1700, 370, 1270), (1000, 1720, 2000), (1e6, 1e6, 1e3), (3, 0, 1e14), (50, -4e-6, 0)]
)
def test_one_bin_gives_the_region_and_the_errors_of_counting(terms):
    noise = np.random.default_rng(0).normal(1, 1e-3, (3, 1 + GROUPS))
    background, linear, quadratic = np.array(terms)[:, None] * noise
    model = plain_likelihood([1], {LINEAR: [1], QUADRATIC: [1]})
    for part, replicas in zip(model.components, (background, linear, quadratic), strict=True):
        part.template[:, 0] = replicas
    count = Count(background, 0 * background, linear, quadratic)
    for z, region in limits.discovery_reach(Likelihood(model.components), "f").items():
        assert region[0] == pytest.approx(allowed_region(count, z)[0], rel=1e-5)
        if terms[0] < 1e6:  # there a replica moves the far island by many times its width
            assert error(region) == pytest.approx(error(allowed_region(count, z)), rel=0.02)


def test_a_narrow_second_minimum_is_found_far_away():
    model = plain_likelihood([1e6, 1e6], {LINEAR: [1e5, 2e5], QUADRATIC: [1e3, 2.0004e3]})
    far, near = limits.expected_limits(model, "f")[0][0]
    assert far[0] < -99.984 < far[1] < far[0] + 0.02
    assert near == pytest.approx([-1.96 / 5e4**0.5, 1.96 / 5e4**0.5], rel=1e-2)
    (first, second) = limits.likelihood_scan(model, "f").minima
    assert first == pytest.approx([0, 0], abs=1e-9)
    assert second == pytest.approx([-99.984, 3.2], rel=0.01)


def test_data_with_a_signal_give_its_value_and_significance():
    model = plain_likelihood([400, 100], {LINEAR: [50, -20], QUADRATIC: [10, 90]})
    counts = model.expected(model.points(1, f=2.0), NOMINAL)[0]
    scan = limits.likelihood_scan(model, "f", counts)
    assert scan.minima[0, 0] == pytest.approx(2, rel=1e-3)
    assert scan.significance == pytest.approx(limits.discovery(model, "f")(np.r_[2.0], NOMINAL)[0])
    assert 2 < limits.observed_limits(model, "f", counts)[0, -1, 1] < 2.2


def test_no_signal_leaves_every_value_allowed():
    model = plain_likelihood([10, 5], {LINEAR: [0, 0]})
    everything = [[-np.inf, np.inf]]
    assert limits.discovery_reach(model, "f")[2][0].tolist() == everything
    assert limits.observed_limits(model, "f", np.array([9.0, 6]))[0].tolist() == everything
    assert not len(limits.likelihood_scan(model, "f").minima)


@pytest.mark.parametrize(("eft", "truth"), [(False, 1.5), (True, 1.2), (True, -1.6), (True, 0.5)])
def test_toy_experiments_are_covered(eft, truth):
    model, toys, rng = uncertain_likelihood(eft=eft), 4000, np.random.default_rng(1)
    points, replica = model.points(toys, **{model.coefficients[0]: truth}), np.zeros(toys, int)
    counts = rng.poisson(model.expected(points, replica)).astype(float)
    data = Dataset(counts, rng.normal(size=(toys, len(model.nuisances))), np.ones(counts.shape))
    covered = np.mean(limits.log_cls(model, points, replica, data) > np.log(limits.ALPHA))
    # CLs over-covers on purpose where there is little sensitivity.
    assert 0.94 < covered < (0.965 if abs(truth) > 1 else 1.001)


@pytest.mark.parametrize("size", [0.02, 0.3, 1.0])
@pytest.mark.parametrize(("seed", "exponent"), [(0, -1), (3, 1), (2, 3), (1, 5)])
def test_fits_converge_from_empty_bins_to_huge_counts(seed, exponent, size):
    rng = np.random.default_rng(seed)
    b = 10**exponent * rng.lognormal(0, 1.5, 5)
    quadratic = b * rng.lognormal(0, 2, 5)
    linear = 2.2 * np.sqrt(b * quadratic) * rng.uniform(-1, 1, 5)  # some yields go negative
    shapes = {"shape": b * rng.normal(0, size / 3, (2, 5))}
    model = Likelihood(
        [
            component("sm", (), b, {"rate": size}, shapes),
            component("signal", LINEAR, linear, {"theory": size / 2}),
            component("signal", QUADRATIC, quadratic, {"theory": size / 2}),
        ],
        np.full(5, 0.2 * (seed % 2)),
    )
    reach, bands = limits.discovery_reach(model, "f"), limits.expected_limits(model, "f")
    observed = limits.observed_limits(model, "f", rng.poisson(b).astype(float))
    assert 0 < reach[2][0, -1, 1] <= reach[3][0, -1, 1] <= reach[5][0, -1, 1]
    assert bands[1][0, 0, 0] < bands[0][0, 0, 0] < bands[-1][0, 0, 0] < 0
    assert np.any((observed[0, :, 0] < 0) & (observed[0, :, 1] > 0))
