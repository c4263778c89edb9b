"""Random numbers that are a function of what they blur, so no chunking can change them."""

import numpy as np
from scipy.special import ndtri

from hepsift.runtime.arrays import Array, scramble, uniform


def keys_of(seed: int, *coordinates: Array) -> Array:
    """One 64-bit key for each row, equal for rows whose coordinates are equal."""
    keys = scramble(np.zeros(1, np.uint64), seed)
    for values in coordinates:
        keys = scramble(keys ^ (values.astype(np.float64) + 0.0).view(np.uint64), 0)
    return keys


def normals(keys: Array, count: int) -> Array:
    """`count` independent standard normal numbers for each key, (count, keys)."""
    return np.array([ndtri(uniform(keys, salt)) for salt in range(1, count + 1)])
