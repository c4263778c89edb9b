import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from scipy.special import eval_legendre
from support.particles import directions, momenta, scattered, split, turned

from hepsift.observables.bispectrum import bispectrum, triples


def literal(event, orders):
    """The sum over i, j, k, with the kernel integrated on a grid far finer than it needs."""
    z, areas = np.polynomial.legendre.leggauss(20)
    z, phi = (grid.ravel() for grid in np.meshgrid(z, np.arange(41) * 2 * np.pi / 41))
    areas = np.tile(areas, 41)
    grid = np.array([np.sqrt(1 - z * z) * np.cos(phi), np.sqrt(1 - z * z) * np.sin(phi), z])
    legendre = [eval_legendre(ell, directions(event) @ grid) for ell in orders]
    kernel = np.einsum("in,jn,kn,n->ijk", *legendre, areas)
    share = momenta(event)[1] / 24
    return np.einsum("i,j,k,ijk", share, share, share, kernel / kernel[0, 0, 0])


@pytest.mark.parametrize("lmax", [2, 3, 4, 7])
def test_it_is_the_literal_triple_sum(lmax):
    events = scattered([1, 2, 7])
    expected = [[literal(event, orders) for orders in triples(lmax)] for event in events]
    np.testing.assert_allclose(bispectrum(events, lmax=lmax, sqrt_s=24), expected, atol=1e-12)


def test_the_lowest_component_has_a_closed_form():
    events = scattered([9])
    c, share = directions(events) @ directions(events).T, momenta(events)[1] / 24
    kernel = (3 * c[:, None, :] * c[None, :, :] - c[:, :, None]) / 2
    expected = np.einsum("i,j,k,ijk", share, share, share, kernel)
    assert bispectrum(events, sqrt_s=24)[0, 0] == pytest.approx(expected)


def test_rotation_and_collinear_splitting_change_nothing():
    events = scattered([0, 3, 700])
    spectrum = bispectrum(events, sqrt_s=240)
    assert not spectrum[0].any()
    for changed in (turned(events, Rotation.from_rotvec([1, 2, 3]).as_matrix()), split(events)):
        np.testing.assert_allclose(bispectrum(changed, sqrt_s=240), spectrum, atol=1e-11)
