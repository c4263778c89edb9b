"""Toy events for the networks: two parents, back to back, that each decay into two sprays."""

import numpy as np

from hepsift.observables.values import Images, Sets, offsets_of

COLUMNS = ("log_energy", "x", "y", "z")


def _unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def two_parents(count, seed=0):
    """Sets and labels. Each parent has an energy of 120, and a mass of 40 or 90 by class."""
    random = np.random.default_rng(seed)
    labels = np.arange(count) % 2
    mass = np.where(labels, 90.0, 40.0)[:, None, None, None]
    sign = np.array([1.0, -1.0])
    flight = _unit(random.normal(size=(count, 1, 1, 3))) * sign[:, None, None]
    decay = _unit(random.normal(size=(count, 2, 1, 3))) * sign[:, None]
    along = (decay * flight).sum(-1, keepdims=True)
    momentum = np.sqrt(120**2 - mass**2)
    partons = (mass * decay + flight * (momentum + (120 - mass) * along)).reshape(-1, 3) / 2
    sizes = random.integers(1, 5, len(partons))
    rows = np.repeat(partons / sizes[:, None], sizes, axis=0)
    rows += random.normal(scale=0.3, size=rows.shape)
    values = np.column_stack([np.log(np.linalg.norm(rows, axis=1)), _unit(rows)])
    offsets = offsets_of(sizes.reshape(count, 4).sum(axis=1))
    return Sets(values.astype(np.float32), offsets, COLUMNS), labels


def spots(count, seed=0):
    """Images and labels: five lit pixels, in the upper half for class 0 and the lower for 1."""
    random = np.random.default_rng(seed)
    labels = np.arange(count) % 2
    rows = random.integers(0, 6, 5 * count) + 6 * np.repeat(labels, 5)
    values = np.column_stack([rows, random.integers(0, 12, 5 * count), np.full(5 * count, 10)])
    names = ("row", "column", "energy")
    return Images(values.astype(np.float32), 5 * np.arange(count + 1), names, (12, 12)), labels


def blobs(count, classes=2, seed=0):
    labels = np.arange(count) % classes
    return np.random.default_rng(seed).normal(size=(count, 3)) + 2 * np.eye(3)[labels], labels
