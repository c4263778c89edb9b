import numpy as np
import pytest
from scipy.stats import binom

from hepsift.quantum.shots import binomial, draw, event_keys

KEYS = event_keys(np.arange(5000.0)[:, None])
JOINT = np.array([0.05, 0.15, 0.2])


@pytest.mark.parametrize(("setting", "chances"), [("shots", JOINT), ("successes", JOINT / 0.4)])
def test_counts_are_multinomial(setting, chances):
    counts = draw(np.tile(JOINT, (len(KEYS), 1)), KEYS, 1, **{setting: 100})
    assert counts.mean(axis=0) == pytest.approx(100 * chances, abs=0.25)
    covariance = 100 * (np.diag(chances) - np.outer(chances, chances))
    assert np.cov(counts.T) == pytest.approx(covariance, rel=0.08, abs=0.6)


@pytest.mark.parametrize("setting", ["shots", "successes"])
@pytest.mark.parametrize("number", [1, 10**9])
def test_certain_and_impossible_outcomes_are_exact(setting, number):
    counts = draw(np.array([[1.0, 0], [0, 1], [0, 0]]), KEYS[:3], 1, **{setting: number})
    assert counts.tolist() == [[number, 0], [0, number], [0, 0]]


def test_the_seed_changes_the_shots():
    joint = np.tile(JOINT, (500, 1))
    first, second = (draw(joint, KEYS[:500], seed, shots=100)[:, 0] for seed in (1, 2))
    assert abs(np.corrcoef(first, second)[0, 1]) < 0.15


def test_keys_tell_apart_rows_of_small_integers():
    rows = np.indices((12, 12, 12)).reshape(3, -1).T - 5
    assert len(set(event_keys(rows))) == len(rows)


@pytest.mark.parametrize(
    ("trials", "chance"), [(0, 0.5), (1, 0.9), (12, 0.02), (1000, 0.31), (50, 0.999)]
)
def test_even_draws_give_the_binomial_distribution(trials, chance):
    draws = (np.arange(100_000) + 0.5) / 100_000
    counts = binomial(draws, np.full(len(draws), float(trials)), np.full(len(draws), chance))
    shares = np.bincount(counts.astype(int), minlength=trials + 1) / len(draws)
    assert shares == pytest.approx(binom.pmf(range(trials + 1), trials, chance), abs=2e-5)
