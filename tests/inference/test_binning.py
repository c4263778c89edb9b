import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.toy_channel import MU, process, toy_yields

from hepsift.inference.binning import bin_starts, binnings, choose_binning


def chi_squared(counts):
    return np.sum(counts[..., 1] ** 2 / counts[..., 0], axis=1, keepdims=True)


@given(st.integers(0, 1000), st.floats(0, 6), st.booleans(), st.sampled_from([0, 1, 8]))
def test_every_bin_that_holds_events_meets_the_floor(seed, distance, two_scores, digits):
    rng = np.random.default_rng(seed)
    processes = {
        "light": process((), 10, 0.5, events=600),
        "heavy": process((), 1000, 0, events=300),
        "signal": process(MU, 10, distance, events=500),
    }
    yields, x = toy_yields(processes, rng)
    x, second = x.round(digits), rng.normal(x) if two_scores else None
    for binning in binnings(x, second, yields, 36, 10):
        bins, weights = binning.place(x, second), yields.weights[:, 0]
        filled = np.unique(bins)
        total, squares = np.bincount(bins, weights)[filled], np.bincount(bins, weights**2)[filled]
        assert np.all(total**2 / squares > 10 - 1e-6)
        assert filled.max() < binning.size <= 36


def test_bins_keep_nearly_all_the_information():
    processes = {"sm": process((), 1, 0, events=100_000), "signal": process(MU, 1, 1, 100_000)}
    yields, x = toy_yields(processes, np.random.default_rng(0))
    binning = choose_binning(x, None, yields, chi_squared)
    counts = yields.binned(binning.place(x, None), binning.size).sum(axis=1)
    merged = np.add.reduceat(counts, bin_starts(counts[..., 0]), axis=1)
    assert chi_squared(merged)[0, 0] == pytest.approx(np.e, rel=0.03)


def test_noise_alone_gets_next_to_no_bins():
    processes = {"sm": process((), 1, 0, events=2000), "twin": process(MU, 1, 0, events=2000)}
    yields, x = toy_yields(processes, np.random.default_rng(0))
    assert choose_binning(x, None, yields, chi_squared).size <= 3


def test_empty_and_negative_bins_join_those_below():
    background = np.array([[0, 5, 4, -1, 3, 0, 1], [0, 5, 4, -1, 3, 0, 0]], dtype=float)
    assert bin_starts(background).tolist() == [0, 2, 4]
