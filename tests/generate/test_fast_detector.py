import awkward as ak
import numpy as np
import pytest
from support.particles import from_momenta, scattered

from hepsift.events import record, species
from hepsift.generate.fast_detector import simulate
from hepsift.runtime.errors import InputError

N = 3000


def events_of(particles):
    return record.assemble({"particles": particles}, number=np.arange(len(particles)))


def gun(pdg, pt, eta=0.0, start=(0.0, 0.0, 0.0), size=N):
    """One particle an event, at evenly spread azimuths; `start` turns with it."""
    phi = np.linspace(-3, 3, size)
    cosine, sine, (x, y, z) = np.cos(phi), np.sin(phi), start
    p = pt * np.array([cosine, sine, np.full(size, np.sinh(eta))]).T
    pdg = np.full(size, pdg)
    vertex = {"vx": x * cosine - y * sine, "vy": x * sine + y * cosine, "vz": np.full(size, z)}
    return events_of(from_momenta([1] * size, p, pdg=pdg, charge=species.charge(pdg), **vertex))


@pytest.mark.parametrize(
    ("card", "pdg", "eta", "resolution"),
    [
        ("cepc", 22, 0, np.hypot(0.005, 0.20 / np.sqrt(40))),
        ("cepc", 130, 0, np.hypot(0.01, 0.60 / np.sqrt(40))),
        ("cepc", 13, 0, np.hypot(1e-3, 40e-5)),
        ("cepc", 13, 1.5, np.hypot(1e-2, 40e-4)),
        ("idea", 22, 0, np.hypot(0.005, 0.03 / np.sqrt(40))),
        ("idea", 130, 0, np.hypot(0.01, 0.30 / np.sqrt(40))),
    ],
)
def test_resolutions_are_the_cards(card, pdg, eta, resolution):
    response = ak.flatten(simulate(gun(pdg, 40, eta), card).particles.E) / (40 * np.cosh(eta))
    assert len(response) == N
    assert ak.mean(response) == pytest.approx(1, abs=4 * resolution / np.sqrt(N))
    assert ak.std(response) == pytest.approx(resolution, rel=0.05)


@pytest.mark.parametrize(
    ("card", "particle", "seen"),
    [
        ("cepc", (22, 5, 2.9), [22]),
        ("cepc", (22, 5, 3.1), []),
        ("cepc", (22, 0.05, 0), []),
        ("cepc", (211, 5, 2.8), [211]),
        ("idea", (211, 5, 2.8), [130]),
        ("idea", (13, 0.05, 0), []),
        ("idea", (13, 1, 0), [-211]),
        ("cepc", (22, 5, 0, (2000.0, 0, 0)), []),
    ],
)
def test_acceptance(card, particle, seen):
    outcomes = simulate(gun(*particle, size=100), card).particles.pdg.tolist()
    assert outcomes.count(seen) > 70


def test_leptons_are_identified_and_balanced_by_missing_momentum():
    events = simulate(gun(13, 20), "cepc")
    assert ak.mean(ak.num(events.muons)) == pytest.approx(0.99, abs=0.006)
    assert ak.all(ak.num(events.leptons) == ak.num(events.muons))
    assert ak.all(events.missing.px == -events.tracks.px[:, 0])


@pytest.mark.parametrize("pdg", [13, -13])
def test_impact_parameters_are_those_of_the_helix(pdg):
    tracks = simulate(gun(pdg, 2, 0.5, start=(20.0, 1.0, 3.0)), "cepc").tracks[:, 0]
    # The track, stepped backwards from its start; a positive charge turns clockwise.
    path = np.linspace(0, -30, 300_001)
    phi = np.sign(pdg) * path * 0.299792458e-3 * 3.5 / 2
    x, y = 20 - np.cumsum(np.cos(phi)) * 1e-4, 1 - np.cumsum(np.sin(phi)) * 1e-4
    at = np.argmin(np.hypot(x, y))
    d0, z0 = x[at] * np.sin(phi[at]) - y[at] * np.cos(phi[at]), 3 + path[at] * np.sinh(0.5)
    for pulls in ((tracks.d0 - d0) / tracks.d0_error, (tracks.z0 - z0) / tracks.z0_error):
        assert (ak.mean(pulls), ak.std(pulls)) == pytest.approx((0, 1), abs=0.08)
    assert ak.std(tracks.vz) == pytest.approx(0.005, rel=0.05)


def test_photons_in_one_cell_merge():
    p = [[10, 0.05, 0.1], [10, 0.06, 0.1], [10, 2, 0.1]]
    photons = from_momenta([3], p, pdg=np.full(3, 22), charge=np.zeros(3))
    found = simulate(events_of(photons), "idea").particles.E[0]
    assert found.tolist() == pytest.approx([20, 10.2], rel=0.05)


def test_an_outcome_depends_on_the_event_and_the_seed_alone(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    events = events_of(scattered([0, 1, 30, 60] * 120))
    events = ak.with_field(events, ak.zip({"up": events.number * 2.0}), "weights")
    whole = simulate(events, "cepc", seed=3)
    assert ak.array_equal(simulate(events[101::7], "cepc", seed=3), whole[101::7])
    assert not ak.array_equal(simulate(events, "cepc", seed=4).missing, whole.missing)
    assert whole.weights.tolist() == events.weights.tolist()
    assert ak.all(whole.particles.pt[:, 1:] <= whole.particles.pt[:, :-1])
    assert len(simulate(events[:0], "idea")) == 0


def test_what_it_cannot_simulate_is_refused():
    with pytest.raises(InputError, match="Did you mean 'cepc'"):
        simulate(gun(22, 1, size=1), "cpec")
    for events in (gun(21, 50, size=1), simulate(gun(22, 50, size=1), "idea")):
        with pytest.raises(InputError, match="hadron-level"):
            simulate(events, "idea")


def test_hadrons_spoil_a_photons_isolation_at_cepc_and_leptons_do_not():
    p, pdg = [[10, 0, 0], [20, 4, 0]] * 2, np.array([22, 211, 22, 13])
    events = events_of(from_momenta([2, 2], p, pdg=pdg, charge=species.charge(pdg)))
    hard = [simulate(events, card).photons.E > 5 for card in ("cepc", "idea")]
    assert [ak.sum(each, axis=1).tolist() for each in hard] == [[0, 1], [1, 1]]
