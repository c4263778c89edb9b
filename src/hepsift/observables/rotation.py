"""Directions of particles, in a frame that takes out the event's orientation."""

from typing import Literal

import numpy as np

from hepsift.observables.columns import Objects
from hepsift.observables.combinatorics import by_energy
from hepsift.runtime.arrays import Array

Rotation = Literal["leading", "jets", "none"]


def _unit(vectors: Array, fallback: Array) -> Array:
    lengths = np.sqrt((vectors * vectors).sum(axis=0))
    return np.where(lengths > 1e-12, vectors / np.maximum(lengths, 1e-12), fallback)


def directions(objects: Objects) -> Array:
    """Unit vectors, (3, rows). What has no momentum points along x."""
    return _unit(np.array(objects.momenta[:3]), np.array([[1.0], [0.0], [0.0]]))


def axes_of(objects: Objects, n: int) -> Array:
    """The directions of the `n` most energetic objects, (n, 3, events); zero for those lacking."""
    ordered = by_energy(objects)
    lists = ordered.lists
    members = [ordered.take(lists.offsets[:-1] + k, None, None) for k in range(n)]
    return np.array([directions(member) * (lists.counts > k) for k, member in enumerate(members)])


def frames(axes: Array) -> Array:
    """The new x, y and z, (3, 3, events), with x along the first axis.

    A second axis comes to lie at z = 0 and y > 0. Without one the turn is about the beam and then
    about y, which leaves the beam at y = 0 and z > 0. A third axis is mirrored to z > 0.
    """
    x = _unit(axes[0], np.array([[1.0], [0.0], [0.0]]))
    y = _unit(np.array([-x[1], x[0], np.zeros_like(x[0])]), np.array([[0.0], [1.0], [0.0]]))
    if len(axes) > 1:
        across = axes[1] - x * (axes[1] * x).sum(axis=0)
        # For jets exactly back to back, what is left across the first is only rounding.
        y = _unit(across * ((across * across).sum(axis=0) > 1e-12), y)
    z = np.cross(x, y, axis=0)
    if len(axes) > 2:
        z = np.where((axes[2] * z).sum(axis=0) < -1e-9, -z, z)
    return np.array([x, y, z])


def projected(vectors: Array, axes: Array, counts: Array) -> Array:
    """Each row's components along its event's axes, (axes, rows)."""
    return np.array([sum(np.repeat(a[k], counts) * vectors[k] for k in range(3)) for a in axes])
