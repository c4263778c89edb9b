import awkward as ak
import numpy as np
import pytest
from support.particles import from_momenta

from hepsift.events.reading import read
from hepsift.observables.vertices import secondary_vertices, vertex_features
from hepsift.runtime.errors import InputError

# (production point in mm, momentum in GeV)
PROMPT = [([0, 0, 0], [7, 2, 1]), ([0, 0, 0], [-3, -6, 1]), ([0, 0, 0], [1, -4, -2])]
THREE_PRONG = [([3, 0, 1], p) for p in ([9, 1, 3], [6, -1, 2.5], [5, 0.3, 0.5])]
TWO_PRONG = [([0, -2, 0], p) for p in ([0.6, -4, 0.2], [-0.5, -3, -0.3])]
ONE_PRONG = [([-1, 0, 0], [-4, 1, 0])]
STRANGE = [([0, 400, 0], p) for p in ([0.2, 1, 0], [-0.2, 1, 0])]
EVERYTHING = PROMPT + THREE_PRONG + TWO_PRONG + ONE_PRONG + STRANGE


def tracks(*events, z=0.0):
    """With production points, and the impact parameters of straight lines through them."""
    start, p = (np.array([t[k] for event in events for t in event], float) for k in (0, 1))
    (x, y, z), (px, py, pz), pt = (start + np.array([0, 0, z])).T, p.T, np.hypot(*p.T[:2])
    impacts = {"d0": (x * py - y * px) / pt, "z0": z - pz * (x * px + y * py) / pt**2}
    counts = [len(event) for event in events]
    return from_momenta(counts, p, 0.14, charge=np.ones(len(p)), vx=x, vy=y, vz=z, **impacts)


@pytest.mark.parametrize("z", [0.0, 12.0])
@pytest.mark.parametrize("source", ["points", "impacts"])
def test_vertices_are_found_wherever_the_collision_is(source, z):
    found = secondary_vertices(tracks(EVERYTHING, [], PROMPT, z=z), source=source)
    assert found.tracks.tolist() == [[3, 2], [], []]
    places = np.array([found["v" + axis][0] for axis in "xyz"]).T
    np.testing.assert_allclose(places, [[3, 0, 1], [0, -2, 0]], atol=1e-4)
    assert found["px"][0].tolist() == pytest.approx([20, 0.1])


@pytest.mark.parametrize("source", ["points", "impacts"])
def test_an_event_may_have_no_prompt_track(source):
    found = secondary_vertices(tracks(THREE_PRONG + TWO_PRONG), source=source)
    assert found.distance[0].tolist() == pytest.approx([np.sqrt(10), 2], abs=1e-4)


def test_a_vertex_under_ten_microns_is_not_secondary():
    events = [PROMPT + [([x, 0, 0], p) for _, p in THREE_PRONG] for x in (0.009, 0.011)]
    assert ak.num(secondary_vertices(tracks(*events), source="points")).tolist() == [0, 1]


def test_smearing_has_its_width_and_belongs_to_the_event():
    xs = np.linspace(1, 2, 1000)
    events = tracks(*([*PROMPT, *(([x, 0, 0], p) for _, p in THREE_PRONG)] for x in xs))

    def shifts(chosen, seed=0):
        found = secondary_vertices(events[chosen], source="points", smear=0.005, seed=seed)
        assert ak.all(ak.num(found) == 1)
        return ak.to_numpy(found.vx[:, 0]) - xs[chosen]

    everything = shifts(slice(None))
    assert everything.std() == pytest.approx(0.005, rel=0.1)
    assert np.array_equal(shifts(slice(500, None, 3)), everything[500::3])
    assert not np.allclose(shifts(slice(None), seed=1), everything)


def test_the_fit_knows_its_own_error():
    xs = np.linspace(1, 1.001, 500)
    events = tracks(
        *([*PROMPT, *(([3, 0, x], [a + x, b, c]) for _, (a, b, c) in THREE_PRONG)] for x in xs)
    )
    found = ak.flatten(secondary_vertices(events, smear=0.005))
    found = found[found.tracks == 3]
    pulls = (found.distance - np.sqrt(10)) / (found.distance / found.significance)
    assert len(found) > 450
    assert ak.std(pulls) == pytest.approx(1, abs=0.12)


@pytest.mark.parametrize("source", ["points", "impacts"])
def test_features_are_shared_out_among_the_jets(source):
    jets = from_momenta([2, 0, 1], [[0, -20, 0], [30, 0, 10], [1, 0, 0]])
    found = vertex_features(tracks(EVERYTHING, EVERYTHING, PROMPT), jets, 3, source=source)
    assert found.vertices.tolist() == [2, 2, 0]
    assert found.displaced_tracks.tolist() == [6, 6, 0]
    assert [found[f"jet{k}_vertex_tracks"].tolist() for k in range(3)] == [
        [3, 0, 0],
        [2, 0, 0],
        [0, 0, 0],
    ]
    assert found.jet0_vertex_mass[0] == pytest.approx(ak.sum(tracks(THREE_PRONG)[0]).mass)
    assert found.jet0_jet_angle[0] == pytest.approx(0, abs=1e-4)
    assert not any(found[2].tolist().values())


def test_tracks_without_positions_are_refused():
    with pytest.raises(InputError, match="neither production vertices"):
        vertex_features(from_momenta([1], [[1, 0, 0]], charge=np.ones(1)))


@pytest.mark.parametrize("card", ["CEPC", "IDEA"])
def test_vertices_fitted_to_delphes_tracks_are_where_the_hadrons_decayed(shared, card):
    folder = shared / "samples" / "chain"
    measured = secondary_vertices(read(folder / f"zh_vvbb_{card}.root").tracks)
    true = secondary_vertices(read(folder / "zh_vvbb_CEPC.root").tracks, source="points")
    a, b = ak.unzip(ak.cartesian([measured, true], nested=True))
    apart = np.sqrt(sum((a[axis] - b[axis]) ** 2 for axis in ("vx", "vy", "vz")))
    assert ak.count(measured.distance) > 0.7 * ak.count(true.distance)
    assert ak.mean(ak.any(apart < 0.1 * b.distance, axis=2)) > 0.75
