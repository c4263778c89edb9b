import numpy as np
import pytest
from support.likelihoods import plain_likelihood

from hepsift.inference.operators import contours, profiled_limits


def deviance(model, a, b):
    points = model.points(len(a), a=a, b=b)
    replica = np.zeros(len(a), dtype=int)
    return model.deviance(points, replica, model.asimov(model.points(len(a)), replica))


def test_nearly_degenerate_linear_operators_give_their_long_ellipse():
    slopes = np.array([[1e4, 2e4, 3e4], [1.02e-2, 2e-2, 2.95e-2]])
    model = plain_likelihood([1e8] * 3, {("a",): slopes[0], ("b",): slopes[1]})
    sigma = np.sqrt(np.diag(np.linalg.inv(slopes @ slopes.T / 1e8)))
    assert profiled_limits(model, "a", ["b"])[0, 0] == pytest.approx(
        [-1.96 * sigma[0], 1.96 * sigma[0]], rel=1e-3
    )
    (line,) = contours(model, ("a", "b"))["95"]
    assert line.max(axis=0) == pytest.approx(5.991**0.5 * sigma, rel=0.01)


def test_a_thin_ring_stays_whole():
    # One count cannot tell the SM from any point on the circle (a + 5)^2 + b^2 = 25.
    terms = {("a",): [1e4], ("b",): [0], ("a", "a"): [1e3], ("b", "b"): [1e3], ("a", "b"): [0]}
    model = plain_likelihood([1e5], terms)
    lines = contours(model, ("a", "b"))["95"]
    radii = np.hypot(*(np.vstack(lines) + np.array([5, 0])).T)
    assert len(lines) <= 3
    assert np.abs(radii - 5) == pytest.approx(0.0774, abs=0.03)
    assert np.ptp(np.vstack(lines), axis=0) == pytest.approx([10.15, 10.15], rel=0.02)
    assert profiled_limits(model, "b", ["a"])[0, 0] == pytest.approx([-5.062, 5.062], rel=1e-3)


@pytest.mark.parametrize("seed", range(3))
def test_quadratic_operators_match_a_dense_grid(seed):
    sm, a, b = np.random.default_rng(seed).normal(size=(3, 4, 3)) * np.reshape([9, 4, 4], (3, 1, 1))
    products = {("a",): 2 * sm * a, ("b",): 2 * sm * b, ("a", "b"): 2 * a * b}
    products |= {("a", "a"): a * a, ("b", "b"): b * b}
    model = plain_likelihood((sm**2).sum(axis=1), {t: y.sum(axis=1) for t, y in products.items()})
    grid = np.reshape(np.meshgrid(*[np.sinh(np.linspace(-2.5, 2.5, 401))] * 2), (2, -1))
    allowed = grid[0, deviance(model, *grid) < 3.841]
    region = profiled_limits(model, "a", ["b"])[0]
    assert [region[0, 0], region[-1, 1]] == pytest.approx([allowed.min(), allowed.max()], abs=0.03)
    line = np.vstack(contours(model, ("a", "b"))["95"])
    assert np.median(deviance(model, *line.T)) == pytest.approx(5.991, rel=0.02)
