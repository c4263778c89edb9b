import awkward as ak
import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from support.particles import from_momenta, scattered, turned

from hepsift.observables.functions import ee_kt, particle_set


def columns(sets):
    return dict(zip(sets.columns, sets.values.T, strict=True))


def test_columns_are_energies_directions_and_angles_to_the_jets():
    events = scattered([25])
    jets = ee_kt(events, 2)
    found = columns(particle_set(events, jets, 2, identity=True))
    particles, jets = (each[0][ak.argsort(-each[0].E)] for each in (events, jets))
    expected = {
        "log_energy": np.log(particles.E),
        "x": np.cos(particles.deltaangle(particles[0])),
        "cos_theta": particles.costheta,
        "log_angle_1": np.log(particles.deltaangle(jets[1])),
        "charge": particles.charge,
        "photon": 1.0 * (particles.pdg == 22),
    }
    for name, values in expected.items():
        assert found[name] == pytest.approx(ak.to_numpy(values), abs=1e-5), name
    assert found["x"] ** 2 + found["y"] ** 2 + found["z"] ** 2 == pytest.approx(1, abs=1e-6)


@pytest.mark.parametrize("mirror", [1, -1])
def test_the_frame_of_the_jets_forgets_the_orientation(mirror):
    events = scattered([30, 12])
    other = turned(events, mirror * Rotation.from_rotvec([1, 0.5, -2]).as_matrix())
    a, b = (columns(particle_set(e, ee_kt(e, 4), 4, rotation="jets")) for e in (events, other))
    for name in "xyz":
        assert a[name] == pytest.approx(b[name], abs=1e-6)


def test_displacement_marks_the_tracks_of_a_vertex_and_no_neutral_particle():
    far, zero = np.array([0.0, 2, 2, 2]), np.zeros(4)
    p = [[9, 0, 0], [5, 1, 0], [4, -1, 0], [3, 0, 1]]
    events = from_momenta([4], p, charge=np.array([1.0, 1, -1, 0]), vx=far, vy=zero, vz=zero)
    found = columns(particle_set(events, displacement=True))
    for name in ("displaced", "log_distance", "impact", "vertex_mass"):
        assert (found[name] > 0).tolist() == [False, True, True, False]
