import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hepsift.inference.significance import signal_for, significance


def test_an_uncertain_background_follows_cowans_formula():
    s, b, v = np.array([30.0, -30.0, 4.0]), np.array([100.0, 100.0, 0.5]), np.array([64, 64, 0.09])
    first = (s + b) * np.log((s + b) * (b + v) / (b**2 + (s + b) * v))
    second = b**2 / v * np.log(1 + v * s / (b * (b + v)))
    assert significance(s, b, np.sqrt(v)) == pytest.approx(np.sqrt(2 * (first - second)))


def test_a_huge_background_loses_no_digits():
    assert significance(2e7, 1e14) == pytest.approx(2, rel=1e-6)


def test_no_deficit_is_more_significant_than_seeing_nothing():
    assert significance([-8, -100], 8) == pytest.approx(4)


@given(st.floats(-4, 10), st.floats(0, 1), st.sampled_from([2, 3, 5]))
def test_signal_for_inverts_the_significance(exponent, relative, z):
    b = 10**exponent
    deficit, excess = signal_for(z, b, relative * b)
    assert significance(excess, b, relative * b) == pytest.approx(z, rel=1e-6)
    if np.isfinite(deficit):
        assert deficit < 0
        assert significance(deficit, b, relative * b) == pytest.approx(z, rel=1e-6)
    else:
        assert significance(-b, b, relative * b) <= z * (1 + 1e-6)
