import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hepsift.events import ancestry, record, species
from hepsift.events.ordering import falling

# Neighbouring doubles, which the packed keys cannot tell apart, and ordinary ones.
sizes = st.integers(0, 3).map(lambda i: 1 + i * 2.0**-52) | st.floats(0, 1e9)


@given(st.lists(st.tuples(st.integers(0, 5), sizes), max_size=40))
def test_the_packed_sort_is_a_stable_sort(rows):
    event, size = np.array([row[0] for row in rows], int), np.array([row[1] for row in rows])
    order = falling(event, size)
    literal = sorted(range(len(rows)), key=lambda i: (event[i], -size[i]))
    assert literal == (list(range(len(rows))) if order is None else order.tolist())


@pytest.mark.parametrize(
    ("pdg", "charge", "visible"),
    [
        *[(code, 0, False) for code in (12, -16, 1000022, 1000039, 52, 9000005, 4900111)],
        *[(code, 0, True) for code in (21, 22, 23, 25, 130, 310, -2112, 531, 1000021)],
        *[(code, 1, True) for code in (-13, 24, 211, 321, 411, 521, 541, 3222, -3312, 1000024)],
        (2, 2 / 3, True),
        (-5, 1 / 3, True),
        (2224, 2, True),
        (1000822080, 82, True),
    ],
)
def test_a_code_gives_charge_and_visibility(pdg, charge, visible):
    assert species.charge(np.array([pdg]))[0] == pytest.approx(charge)
    assert species.is_visible(np.array([pdg]))[0] == visible


def test_a_final_state_gives_every_collection():
    px = np.array([1.0, 5, 3, 4, 2, 7])
    pdg = np.array([11, -13, 14, 5, 21, 22])
    events = record.from_particles(
        np.array([5, 0, 1]), px, 0 * px, px, 2 * px, pdg=pdg, level="parton"
    )
    assert events.particles.pdg.tolist() == [[-13, 5, 21, 11], [], [22]]
    assert events.leptons.charge.tolist() == [[1, -1], [], []]
    assert events.jets.btag.tolist() == [[True, False], [], []]
    assert events.missing[0].tolist() == {"px": 3, "py": 0, "pz": 0, "E": 3}


def test_single_precision_angles_keep_pt_and_mass_exact():
    pt, eta, phi = np.random.default_rng(0).uniform(1, 3, (3, 50)).astype(np.float32)
    px, py, pz, energy = record.cartesian(pt, eta, phi, 0.5)
    np.testing.assert_allclose(np.hypot(px, py), pt, rtol=1e-14)
    np.testing.assert_allclose(energy**2 - px**2 - py**2 - pz**2, 0.25, rtol=1e-10)
    np.testing.assert_allclose(np.arctan2(py, px), phi, rtol=1e-6)


def test_a_loop_among_parents_ends():
    parent, pdg, status = np.array([[1, 2, 0, 2], [21, 21, 21, 22], [11, 11, 11, 1]])
    assert ancestry.is_prompt(parent, pdg, status)[3]
