"""Names for array types, and random numbers that belong to an event rather than to a stream."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def scramble(keys: Array, salt: int) -> Array:
    """Well-mixed 64-bit words, each a function of its key and `salt` alone (SplitMix64)."""
    words: Array = (keys.astype(np.uint64) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    words += np.uint64(salt % 2**64)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        words ^= words >> np.uint64(shift)
        words *= np.uint64(factor)
    words ^= words >> np.uint64(31)
    return words


def uniform(keys: Array, salt: int) -> Array:
    """Uniform numbers in (0, 1) that do not depend on how the keys are chunked."""
    return ((scramble(keys, salt) >> np.uint64(12)) + 0.5) * 2.0**-52
