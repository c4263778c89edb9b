import awkward as ak
import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from support.particles import directions, momenta, scattered, turned

from hepsift.observables.images import image


def test_an_image_is_the_histogram_of_the_rotated_event():
    events = scattered([40, 7])
    for event, picture in zip(events, image(events, 15).render(), strict=True):
        leading = event[ak.argmax(event.E)]
        turn = Rotation.from_euler("zy", [-leading.phi, np.pi / 2 - leading.theta])
        x, y, z = turn.apply(directions(event)).T
        limits = [(0, np.pi), (-np.pi, np.pi)]
        expected, *_ = np.histogram2d(
            np.arccos(z), np.arctan2(y, x), 15, limits, weights=momenta(event)[1]
        )
        np.testing.assert_allclose(picture, expected, rtol=1e-6)


def test_the_leading_particle_is_always_in_one_pixel():
    events = scattered([1] * 300)
    assert image(events).render()[:, 25, 25] == pytest.approx(momenta(events)[1])


def test_a_turn_about_the_beam_changes_nothing():
    events = scattered([30, 30])
    other = turned(events, Rotation.from_euler("z", 1.0).as_matrix())
    np.testing.assert_allclose(image(other).render(), image(events).render(), rtol=1e-6)
    assert not np.allclose(
        image(other, rotate=False).render(), image(events, rotate=False).render()
    )
