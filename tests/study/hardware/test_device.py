import numpy as np
import pytest

from hepsift.study.hardware.device import disagreement


def test_a_tie_is_half_wrong_and_an_event_without_shots_is_counted():
    exact = np.array([[0.1, 0.3], [0.3, 0.1], [0.3, 0.1]])
    found = disagreement(exact, np.array([[0, 1], [0, 1], [0, 0]]))
    assert found["mistag"] == pytest.approx((0 + 1 + 0.5) / 3)
    assert found["no_surviving_shot"] == 1
    second, third = 0.5 * np.log(3), 0.75 * np.log(1.5) + 0.25 * np.log(0.5)
    assert found["kl"] == pytest.approx((0 + second + third) / 3)
