import numpy as np
import pytest
from support.literal_quantum import blobs, equation_2, sum_of_overlaps

from hepsift.classifiers.qsn import QSN
from hepsift.runtime.errors import InputError


def signed_weights(size, negative=0.1):
    rng = np.random.default_rng(5)
    return rng.uniform(0.5, 2, size) * rng.choice([-1, 1], size, p=[negative, 1 - negative])


@pytest.mark.parametrize(("sizes", "features"), [([300, 300], 6), ([500, 200, 330], 7)])
def test_scores_are_the_literal_sum_of_overlaps(sizes, features):
    (X, y), (tested, _) = blobs(sizes, features), blobs([77, 77], features, seed=1)
    weights = signed_weights(len(y))
    expected = sum_of_overlaps(
        equation_2(tested, X, weights), equation_2(X, X, weights), y, weights
    )
    model = QSN().fit(X, y, sample_weight=weights)
    rate = expected.sum(axis=1)
    assert model.predict_proba(tested) == pytest.approx(expected / rate[:, None], abs=1e-13)
    assert model.details(tested)["success_rate"] == pytest.approx(rate, abs=1e-13)


@pytest.mark.parametrize("encoding", ["amplitude", "trained", "bloch", "angle", "zz"])
def test_every_encoding_scores_by_the_overlaps_of_its_states(encoding, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    X, y = blobs([40, 25], features=3)
    tested, _ = blobs([5000, 5000], features=3)
    model = QSN(encoding=encoding, copies=2, bandwidth=0.5).fit(X, y)
    states = model.encoder().states
    expected = sum_of_overlaps(states(tested), states(X), y, np.ones(len(y)))
    np.testing.assert_allclose(model.probabilities(tested), expected, atol=1e-13)


def test_a_large_offset_costs_no_precision():
    X, y = blobs([50, 50])
    shifted = QSN().fit(X + 1e9, y).predict_proba(X + 1e9)
    assert shifted == pytest.approx(QSN().fit(X, y).predict_proba(X), abs=1e-6)


@pytest.mark.parametrize(("register", "qubits"), [("compact", 6), ("full", 12)])
@pytest.mark.parametrize("negative", [0, 0.1])
def test_both_registers_hold_the_class_densities_exactly(register, qubits, negative):
    X, y = blobs([200, 70, 129])
    model = QSN(register=register).fit(X, y, sample_weight=signed_weights(len(y), negative))
    assert model.layout().qubits == qubits
    assert np.linalg.norm(model.state()) == pytest.approx(1, abs=1e-12)
    assert model.layout().densities(model.state(), 3) == pytest.approx(model.densities_, abs=1e-12)


def test_the_full_register_is_equation_3():
    X, y = blobs([8, 8])
    by_index = QSN(register="full").fit(X, y).state().reshape(8, 2, 4) * 4
    states = equation_2(X, X, np.ones(16))
    for k in (0, 1):
        assert np.sort(by_index[:, k].ravel()) == pytest.approx(np.sort(states[y == k].ravel()))


def with_negative_cluster(size):
    X = np.repeat([[0.0, 0], [1, 0], [0, 9]], [200, 200, size], axis=0)
    return X, np.repeat([0, 1, 1], [200, 200, size]), np.repeat([1, 1, -1], [200, 200, size])


@pytest.mark.parametrize("register", ["compact", "full"])
def test_a_density_that_is_negative_beyond_noise_is_refused(register):
    with pytest.raises(InputError, match="class 1 a negative probability"):
        QSN(register=register).fit(*with_negative_cluster(60))


def test_a_density_that_is_negative_within_noise_keeps_its_weight_and_becomes_positive():
    model = QSN().fit(*with_negative_cluster(2))
    assert np.linalg.eigvalsh(model.densities_).min() > -1e-15
    assert np.trace(model.densities_[1]) == pytest.approx(198 / 398)


def test_an_event_with_no_surviving_shot_gets_the_priors_and_is_counted():
    X, y = blobs([1500, 500])
    model = QSN(shots=2).fit(X, y)
    details, scores = model.details(X), model.predict_proba(X)
    lost = details["no_surviving_shot"] == 1
    assert lost.mean() == pytest.approx(np.mean((1 - details["success_rate"]) ** 2), abs=0.04)
    assert set(scores[lost, 1]) == {0.25}
    assert set(scores[~lost, 1]) == {0, 0.5, 1}


def test_the_majority_vote_is_all_or_nothing_and_a_tie_goes_to_the_first_class():
    X, y = blobs([100, 100], distance=0.2)
    share = QSN(successes=2).fit(X, y).predict_proba(X)[:, 1]
    assert (share == 0.5).any()
    vote = QSN(successes=2, vote="majority").fit(X, y).predict_proba(X)[:, 1]
    np.testing.assert_array_equal(vote, share > 0.5)


def test_amplification_changes_the_success_rate_and_not_the_score():
    X, y = blobs([50, 50])
    plain, amplified = QSN().fit(X, y), QSN(amplification=1).fit(X, y)
    rate = plain.details(X)["success_rate"]
    assert amplified.details(X)["success_rate"] == pytest.approx(rate * (3 - 4 * rate) ** 2)
    assert amplified.predict_proba(X) == pytest.approx(plain.predict_proba(X))
