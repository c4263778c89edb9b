import awkward as ak
import numpy as np
import pytest
from support.particles import from_momenta, scattered

from hepsift.observables.isolation import isolated_leptons, isolation, without


@pytest.mark.parametrize("radius", [0.5, 2.0, 4.0])
def test_isolation_is_the_literal_cone_sum(radius):
    events = scattered([0, 1, 80])
    a, b = ak.unzip(ak.cartesian([events, events], nested=True))
    near = (a.deltaR(b) <= radius) & (a.deltaR(b) > 1e-6) & (b.pt >= 0.5)
    expected = ak.flatten(ak.sum(b.pt * near, axis=2) / events.pt).tolist()
    assert ak.flatten(isolation(events, events, radius=radius)).tolist() == pytest.approx(expected)


def test_only_a_hard_lepton_that_stands_alone_is_isolated():
    p = [[30, 0, 0], [2, 0.1, 0], [-20, 0, 0], [-5, 0.1, 0], [0, 8, 0], [0, -40, 0]]
    events = from_momenta([6, 0], p, pdg=np.array([-13, 22, 11, 211, 13, 211]))
    leptons = isolated_leptons(events)
    assert leptons.pdg.tolist() == [[-13], []]
    assert without(events, leptons).px.tolist() == [[0, -20, 0, -5, 2], []]
    assert without(events, leptons, radius=0.2).px.tolist() == [[0, -20, 0, -5], []]
