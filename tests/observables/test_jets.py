import subprocess
import sys
from itertools import combinations

import awkward as ak
import numpy as np
import pytest
from support.particles import from_momenta, momenta, scattered

from hepsift.observables import jets
from hepsift.observables.expression import Language
from hepsift.runtime.errors import InputError

COUNTS = [12, 0, 1, 3, 4, 5, 9]


def durham(event, n):
    """The jets' energies, and the last y."""
    p, energy = momenta(event)
    left, y = list(np.column_stack([p, energy])), 0.0

    def distance(pair):
        a, b = left[pair[0]], left[pair[1]]
        cosine = a[:3] @ b[:3] / np.linalg.norm(a[:3]) / np.linalg.norm(b[:3])
        return 2 * min(a[3], b[3]) ** 2 * (1 - cosine) / energy.sum() ** 2

    while len(left) > n:
        i, j = min(combinations(range(len(left)), 2), key=distance)
        y, left[i] = distance((i, j)), left[i] + left.pop(j)
    return sorted(jet[3] for jet in left), y


@pytest.mark.parametrize("n", [2, 4])
def test_ee_kt_is_the_durham_algorithm_however_it_is_batched(n, monkeypatch):
    monkeypatch.setattr(jets, "BATCH", 10)
    events = scattered(COUNTS)
    found, scales = jets.ee_kt(events, n), jets.ee_kt_y(events, n)
    for event, its_jets, y in zip(events, found, scales, strict=True):
        energies, last = durham(event, n)
        assert sorted(its_jets.E.tolist()) == pytest.approx(energies)
        assert y == pytest.approx(last)
    assert ak.sum(found.constituents, axis=1).tolist() == COUNTS
    assert ak.sum(found.charge, axis=1).tolist() == ak.sum(events.charge, axis=1).tolist()
    assert ak.all(found.pt[:, 1:] <= found.pt[:, :-1])


@pytest.mark.parametrize("counts", [COUNTS, [8, 9]])
def test_merging_scales_do_not_depend_on_what_was_clustered_before(counts):
    events = scattered(counts)
    scope = Language().bind(ak.Array({"particles": events}))
    scope.feature("count(ee_kt(particles, 4))")
    for n in (1, 2, 4, 6, 8):
        expected = [durham(event, n)[1] for event in events]
        assert scope.feature(f"ee_kt_y(particles, {n})") == pytest.approx(expected)


@pytest.mark.parametrize("spherical", [False, True])
def test_anti_kt_gathers_what_is_near_and_drops_what_is_soft(spherical):
    p = [[50, 0, 0], [10, 1, 0], [0, 20, 0], [-1, 0, 0], [1, 0, 0], [0, 0, 0], [0, 0, 7]]
    found = jets.anti_kt(from_momenta([4, 0, 1, 2], p), 0.4, spherical=spherical)
    assert found.px.tolist() == [[60, 0], [], [], []]
    assert found.constituents.tolist() == [[2, 1], [], [], []]


def test_pairing_finds_the_bosons():
    def decay(mass, axis, boost):
        p = np.array([axis, np.negative(axis)]) * mass / 2
        return p + np.array([0, 0, boost])

    w = [decay(80.0, [1, 0, 0], 40), decay(81.0, [0, 1, 0], -30)]
    z = [decay(92.0, [1, 0, 0], 10), decay(90.0, [0, 1, 0], -10)]
    found = jets.pairing(from_momenta([4, 4, 3], [*np.vstack(w + z), *np.eye(3)]), sigma=2)
    assert found.boson.tolist() == [jets.W_MASS, jets.Z_MASS, None]
    assert found.m12[:2].tolist() == pytest.approx([81, 92])
    assert found.m34[:2].tolist() == pytest.approx([80, 90])
    assert found.chi2[0] == pytest.approx(((81 - jets.W_MASS) ** 2 + (80 - jets.W_MASS) ** 2) / 4)


def test_four_momenta_are_padded():
    table = jets.four_momenta(from_momenta([1, 0], [[0, 3, 4]]), 2)
    assert table.tolist() == [[5, 0, 3, 4, 0, 0, 0, 0], [0] * 8]


@pytest.mark.parametrize(("rotation", "zeros"), [("leading", [2, 3]), ("jets", [2, 3, 7])])
def test_turned_four_momenta_keep_their_invariants_and_have_exact_zeros(rotation, zeros):
    events = scattered([3] * 20, mass=1.0)
    table = jets.four_momenta(events, 4, rotation=rotation)
    assert np.flatnonzero(~table.any(axis=0)).tolist() == [*zeros, 12, 13, 14, 15]
    energy, *p = (table[:, :4] + table[:, 4:8]).T
    expected = ak.sum(events[ak.argsort(-events.E)][:, :2], axis=1).mass2
    assert energy**2 - np.square(p).sum(axis=0) == pytest.approx(ak.to_numpy(expected))


def test_nan_never_reaches_fastjet():
    with pytest.raises(InputError, match="NaN"):
        jets.ee_kt(from_momenta([3], np.full((3, 3), np.nan)), 2)


def test_clustering_prints_nothing():
    code = (
        "from hepsift.observables.functions import ee_kt;"
        "ee_kt([[dict(px=x, py=1.0, pz=0.0, E=9.0) for x in (1.0, 2.0, 3.0)]], 2)"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True)
    assert done.stdout + done.stderr == b""
