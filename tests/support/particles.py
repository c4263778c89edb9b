"""Small events made of random particles."""

import awkward as ak
import numpy as np

from hepsift.events import record


def from_momenta(counts, p, mass=0.0, **fields):
    p = np.asarray(p, float).reshape(-1, 3)
    energy = np.sqrt((p * p).sum(axis=1) + mass**2)
    return record.collection(np.array(counts), *p.T, energy, **fields)


def scattered(counts, seed=0, mass=0.0):
    """Pions and photons in any direction, all from the origin."""
    rng = np.random.default_rng(seed)
    size = sum(counts)
    charge = rng.choice([-1.0, 0.0, 1.0], size)
    pdg = np.where(charge == 0, 22, 211 * charge).astype(int)
    origin = dict.fromkeys(("vx", "vy", "vz"), np.zeros(size))
    p = rng.normal(size=(size, 3)) * rng.exponential(3, (size, 1))
    return from_momenta(counts, p, mass, charge=charge, pdg=pdg, **origin)


def momenta(particles):
    """(rows, 3) and the energies."""
    flat = [ak.to_numpy(ak.ravel(particles[name])) for name in record.MOMENTUM]
    return np.array(flat[:3]).T, flat[3]


def directions(particles):
    p, _ = momenta(particles)
    return p / np.linalg.norm(p, axis=1, keepdims=True)


def turned(particles, matrix):
    return from_momenta(ak.to_numpy(ak.num(particles)), momenta(particles)[0] @ matrix.T)


def split(particles, share=0.3):
    """Each particle as two collinear ones."""
    p = momenta(particles)[0][:, None] * np.array([share, 1 - share])[:, None]
    return from_momenta(2 * ak.to_numpy(ak.num(particles)), p)
