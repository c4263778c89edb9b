"""Angles and masses between objects. Either may be a whole collection."""

from functools import reduce

import numpy as np

from hepsift.observables.calling import Positive, observable
from hepsift.observables.columns import Column, Objects, mapped
from hepsift.observables.elementary import sum_
from hepsift.observables.operators import OPERATORS
from hepsift.runtime.arrays import Array
from hepsift.runtime.errors import InputError


def _require_two(a: Objects, b: Objects) -> None:
    if a is b and a.lists is not None:
        raise InputError(
            "this compares each member with itself. For all pairs write pairs(jets).delta_r, "
            ".delta_phi, .delta_eta or .angle."
        )


@observable
def delta_phi(a: Objects, b: Objects) -> Column:
    """The difference in azimuth, from 0 to pi."""
    _require_two(a, b)
    return mapped(
        lambda one, two: np.pi - np.abs(np.pi - np.abs(one - two)), a.column("phi"), b.column("phi")
    )


@observable
def delta_eta(a: Objects, b: Objects) -> Column:
    """The size of the difference in pseudorapidity."""
    _require_two(a, b)
    return mapped(lambda one, two: np.abs(one - two), a.column("eta"), b.column("eta"))


@observable
def delta_r(a: Objects, b: Objects) -> Column:
    """The distance in pseudorapidity and azimuth."""
    return mapped(lambda eta, phi: np.sqrt(eta**2 + phi**2), delta_eta(a, b), delta_phi(a, b))


def opening(ax: Array, ay: Array, az: Array, bx: Array, by: Array, bz: Array) -> Array:
    """The angle between two vectors; unlike the arc cosine, accurate when it is small."""
    cross = (ay * bz - az * by) ** 2 + (az * bx - ax * bz) ** 2 + (ax * by - ay * bx) ** 2
    # Adding zero turns -0.0 into 0.0, so that a null vector is at angle 0 and never pi.
    return np.asarray(np.arctan2(np.sqrt(cross), ax * bx + ay * by + az * bz + 0.0))


@observable
def angle(a: Objects, b: Objects) -> Column:
    """The opening angle, from 0 to pi."""
    _require_two(a, b)
    return mapped(opening, *(v.column(name) for v in (a, b) for name in ("px", "py", "pz")))


def _total(*objects: Objects) -> Objects:
    total: Objects = reduce(OPERATORS["+"], map(sum_, objects))
    return total


@observable
def mass(objects: Objects, *others: Objects) -> Column:
    """The invariant mass of everything given."""
    return _total(objects, *others).column("mass")


@observable
def mt(a: Objects, b: Objects) -> Column:
    """The transverse mass of two massless objects, sqrt(2 pT pT' (1 - cos delta_phi))."""
    return mapped(
        lambda one, two, phi: 2 * np.sqrt(one * two) * np.sin(phi / 2),
        *(a.column("pt"), b.column("pt"), delta_phi(a, b)),
    )


@observable
def recoil(objects: Objects, *others: Objects, sqrt_s: Positive) -> Objects:
    """The four-vector that balances everything given, in a collision at rest."""
    px, py, pz, energy = _total(objects, *others).momenta
    return Objects.of({"px": -px, "py": -py, "pz": -pz, "E": sqrt_s - energy})


@observable
def recoil_mass(objects: Objects, *others: Objects, sqrt_s: Positive) -> Column:
    return Column(recoil(objects, *others, sqrt_s=sqrt_s)["mass"])


visible_mass = mass


@observable
def boost(objects: Objects, frame: Objects) -> Objects:
    """The objects in the rest frame of `frame`, missing where that has no mass."""
    frame = sum_(frame)
    massless = ~(frame["mass"] > 0)
    rest = Column(np.where(massless, 1.0, frame["mass"]))
    names = ("px", "py", "pz", "E")

    def moved(m: Array, *both: Array) -> Array:
        p, q = np.array(both[:4]), np.array(both[4:])
        energy = (p[3] * q[3] - (p[:3] * q[:3]).sum(axis=0)) / m
        return np.array([*(p[:3] - q[:3] * (p[3] + energy) / (q[3] + m)), energy])

    result = mapped(moved, rest, *(v.column(name) for v in (objects, frame) for name in names))
    momenta = dict(zip(names, result.data, strict=True))
    kept = [name for name in ("charge", "pdg", "btag") if name in objects.fields]
    return Objects.of(momenta | {name: objects[name] for name in kept}, objects.lists, massless)
