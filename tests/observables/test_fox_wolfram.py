import awkward as ak
import numpy as np
import pytest
from numpy.polynomial.legendre import legvander
from scipy.spatial.transform import Rotation
from support.particles import directions, from_momenta, momenta, scattered, split, turned

from hepsift.observables.fox_wolfram import fox_wolfram
from hepsift.runtime.errors import InputError

COUNTS = [0, 1, 2, 3, 8, 63, 64, 65, 130, 314, 315, 600]


def literal(event, lmax, u, v):
    unit = directions(event)
    weights = np.outer(ak.to_numpy(u), ak.to_numpy(v)).ravel()
    return weights @ legvander((unit @ unit.T).ravel(), lmax) / 240**2


@pytest.mark.parametrize("lmax", [0, 1, 7, 50])
def test_moments_are_the_literal_double_sum(lmax):
    events = scattered(COUNTS, mass=0.5)
    expected = [literal(event, lmax, event.E, event.E) for event in events]
    np.testing.assert_allclose(fox_wolfram(events, lmax=lmax, sqrt_s=240), expected, atol=1e-11)


def test_high_orders_stay_accurate():
    events = scattered([30])
    expected = literal(events[0], 1200, events[0].E, events[0].E)
    np.testing.assert_allclose(fox_wolfram(events, lmax=1200, sqrt_s=240)[0], expected, atol=1e-10)


def test_cross_spectra_and_their_parts():
    events = scattered([0, 5, 40, 200], mass=0.5)
    options = {"lmax": 9, "sqrt_s": 240, "weight": "momentum", "cross": "charge"}
    whole = np.array([literal(event, 9, event.p, event.E * event.charge) for event in events])
    own = ak.to_numpy(ak.sum(events.p * events.E * events.charge, axis=1))[:, None] / 240**2
    for part, expected in (("all", whole), ("self", own + 0 * whole), ("inter", whole - own)):
        np.testing.assert_allclose(fox_wolfram(events, part=part, **options), expected, atol=1e-12)


def test_two_partons_back_to_back_give_a_zigzag():
    pair = from_momenta([2], [[40, 80, 80], [-40, -80, -80]])
    expected = (1 + (-1.0) ** np.arange(51)) / 2
    np.testing.assert_allclose(fox_wolfram(pair, sqrt_s=240)[0], expected, atol=1e-12)


def test_the_first_two_moments_are_visible_energy_and_momentum():
    events = scattered([3, 50, 400])
    moments = fox_wolfram(events, sqrt_s=240)
    for event, (h0, h1) in zip(events, moments[:, :2], strict=True):
        p, energy = momenta(event)
        assert h0 == pytest.approx(energy.sum() ** 2 / 240**2)
        assert h1 == pytest.approx((p.sum(axis=0) ** 2).sum() / 240**2)


def test_rotation_and_collinear_splitting_change_nothing():
    events = scattered([2, 60, 200, 2000])
    moments = fox_wolfram(events, sqrt_s=240)
    matrix = Rotation.from_rotvec([0.3, -1.1, 2.0]).as_matrix()
    for changed in (turned(events, matrix), split(events)):
        np.testing.assert_allclose(fox_wolfram(changed, sqrt_s=240), moments, atol=1e-10)


@pytest.mark.parametrize("others", [0, 3, 400])
def test_a_particle_at_rest_counts_in_h0_alone(others):
    p, energy = momenta(scattered([others]))
    moving = [{"px": x, "py": y, "pz": z, "E": e} for (x, y, z), e in zip(p, energy, strict=True)]
    with_it, without = fox_wolfram(
        [[*moving, {"px": 0, "py": 0, "pz": 0, "E": 5.0}], moving], sqrt_s=240
    )
    assert with_it[0] == pytest.approx((energy.sum() + 5) ** 2 / 240**2)
    np.testing.assert_allclose(with_it[1:], without[1:], atol=1e-12)


def test_an_event_has_the_same_bits_in_any_company(monkeypatch):
    events = scattered(COUNTS * 8)
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    together = fox_wolfram(events, sqrt_s=240)
    assert np.array_equal(fox_wolfram(events[::-1][::5], sqrt_s=240), together[::-1][::5])


def test_any_coordinates_and_precision_will_do():
    events = scattered([4, 9], mass=1.0)
    polar = ak.zip({name: getattr(events, name) for name in ("pt", "eta", "phi", "mass")})
    single = ak.values_astype(ak.with_name(polar, "Momentum4D"), np.float32)
    expected = fox_wolfram(events, lmax=4, sqrt_s=240)
    np.testing.assert_allclose(fox_wolfram(single, lmax=4, sqrt_s=240), expected, atol=1e-7)


def test_a_nan_is_not_hidden():
    events = from_momenta([2, 2], [[np.nan, 0, 1], [1, 0, 0], [0, 0, 1], [1, 0, 0]])
    assert np.isnan(fox_wolfram(events, sqrt_s=240)).all(axis=1).tolist() == [True, False]


@pytest.mark.parametrize("bad", [{"lmax": -1}, {"lmax": 10**6}, {"sqrt_s": 0}, {"part": "x"}])
def test_bad_options_are_named(bad):
    with pytest.raises(InputError, match=next(iter(bad))):
        fox_wolfram(scattered([2]), **{"sqrt_s": 240} | bad)
