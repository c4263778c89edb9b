import numpy as np
import pytest
from sklearn.metrics import roc_auc_score
from support.toy_channel import MU, process, toy_yields

from hepsift.inference.performance import Ranking
from hepsift.inference.yields import GROUPS, error


@pytest.fixture
def events():
    rng = np.random.default_rng(0)
    processes = {
        "light": process((), 100, 0, events=1500),
        "heavy": process((), 300, 0.5, events=500),
        "signal": process(MU, 10, 1, events=1000),
    }
    yields, x = toy_yields(processes, rng)
    return yields, x.round(1), yields.weights * rng.uniform(0.5, 1.5, (len(x), 1))


def literal_jackknife(yields, weights, figure):
    kept = (yields.group != np.arange(-1, GROUPS)[:, None]) * yields.rescale[:, yields.sample]
    return np.array([figure(weights * factors[:, None]) for factors in kept])


def test_auc_and_its_error_match_scikit_learn_with_weights_and_ties(events):
    yields, x, weights = events
    literal = literal_jackknife(
        yields, weights, lambda w: roc_auc_score(yields.sample == 2, x, sample_weight=w.sum(axis=1))
    )
    auc = Ranking.of(x, *weights.T).auc(yields)
    assert auc[0] == pytest.approx(literal[0], rel=1e-12)
    assert error(auc) == pytest.approx(error(literal), rel=0.01)


def test_separation_is_the_difference_of_two_efficiencies(events):
    yields, x, weights = events
    literal = literal_jackknife(
        yields, weights, lambda w: np.diff(w[x > 0.7].sum(axis=0) / w.sum(axis=0))[0]
    )
    separation = Ranking.of(x, *weights.T).separation(0.7, yields)
    assert separation[0] == pytest.approx(literal[0])
    assert error(separation) == pytest.approx(error(literal), rel=0.01)


def test_negative_weights_cancel_events(events):
    _, x, weights = events
    whole = Ranking.of(np.tile(x, 2), *np.vstack([2 * weights, -weights]).T)
    assert whole.above == pytest.approx(Ranking.of(x, *weights.T).above)


def test_the_roc_curve_runs_from_corner_to_corner_and_encloses_the_auc(events):
    yields, x, weights = events
    ranking = Ranking.of(x, *weights.T)
    false, true = ranking.curve()
    assert [false[0], true[0], false[-1], true[-1]] == pytest.approx([0, 0, 1, 1])
    assert np.trapezoid(true, false) == pytest.approx(ranking.auc(yields)[0], abs=1e-3)
