import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hepsift.inference.counting import Count, allowed_region, best_cut, region_length
from hepsift.inference.significance import significance
from hepsift.inference.yields import GROUPS


def count(background, linear, quadratic, uncertainty=0.0):
    values = (background, uncertainty, linear, quadratic)
    return Count(*(np.full(1 + GROUPS, float(value)) for value in values))


@pytest.mark.parametrize(
    ("sm_percent", "signal_percent", "printed"),
    [
        (0.484, 98.2, (0.194, 0.238, 0.308)),
        (0.074, 76.43, (0.138, 0.170, 0.221)),
        (0.33, 85.29, (0.190, 0.233, 0.301)),
        (0.332, 85.67, (0.189, 0.232, 0.301)),  # the paper misprints this efficiency as 0.322
        (0.2, 82.2, (0.171, 0.209, 0.271)),
    ],
    ids=["KNN", "t-KNN", "QSN", "VQSN", "tianyan176-2"],
)
def test_the_vqsn_papers_gluon_limits_follow_from_its_efficiencies(
    sm_percent, signal_percent, printed
):
    passing = count(722.9 * 10 * sm_percent, 0, 3.21 * 10 * signal_percent)
    for z, limit in zip((2, 3, 5), printed, strict=True):
        assert allowed_region(passing, z)[0].round(3).tolist() == [[-limit, limit]]


@given(
    st.floats(0.1, 3000),
    st.integers(-3000, 3000),
    st.integers(-300, 3000),
    st.sampled_from([0, 0.1]),
)
def test_a_region_holds_just_the_values_under_its_significance(b, linear, quadratic, relative):
    passing = count(b, linear, quadratic, relative * b)
    region = allowed_region(passing, 2)[0]
    values = np.sinh(np.linspace(-9, 9, 4001)) / 100
    inside = ((region[:, :1] < values) & (values < region[:, 1:])).any(axis=0)
    z = significance(linear * values + quadratic * values**2, b, relative * b)
    assert np.array_equal(inside, z < 2)
    if quadratic:
        assert region_length(passing)[0] == pytest.approx(np.diff(region).sum())


def test_a_strong_interference_splits_the_region():
    (far, near) = allowed_region(count(1000, 1720, 2000), 2)[0]
    assert far[0] < -1720 / 2000 < far[1] < near[0] < 0 < near[1]


def test_regions_are_open_where_nothing_can_be_seen():
    assert allowed_region(count(1, 10, 0), 2)[0, 0, 0] == -np.inf
    assert allowed_region(count(100, 0, 0), 2)[0].tolist() == [[-np.inf, np.inf]]


def test_replicas_move_as_their_own_regions_do():
    passing = count(400, 300, 900)
    passing.background[1], passing.linear[2], passing.quadratic[3] = 402, 301, 903
    region = allowed_region(passing, 2)
    for replica, changed in enumerate([(402, 300, 900), (400, 301, 900), (400, 300, 903)], 1):
        exact = allowed_region(count(*changed), 2)[0]
        assert region[replica] - region[0] == pytest.approx(exact - region[0], rel=0.01)


def falling_background(weight):
    events = np.arange(200.0, 0, -1)
    flat = np.full(200, 50.0)
    return np.arange(200.0), Count(weight * events, 0 * flat, 0 * flat, flat), weight**2 * events


def test_the_floor_holds_the_cut_back_and_says_what_would_help():
    cut = best_cut(*falling_background(0.1), region_length, floor=10)
    assert cut.effective_events == pytest.approx(10)
    assert cut.more_events == pytest.approx(10 / 4)
    assert cut.gain > 0.05


def test_a_sample_under_the_floor_is_not_cut():
    assert best_cut(*falling_background(1), region_length, floor=500).threshold == 0
