"""Questions about a particle's ancestors, for many events at once.

`parent` gives the row of each particle's first parent, or its own row if it has none.
"""

import numpy as np

from hepsift.events import species
from hepsift.runtime.arrays import Array

DECAYED = 2
_DOUBLINGS = 20  # enough for a million generations; some generators write loops


def nearest(parent: Array, marked: Array) -> Array:
    """The row of the closest marked one among each particle and its ancestors, else of its root.

    >>> nearest(np.array([0, 0, 1, 2]), np.array([False, True, False, False])).tolist()
    [0, 1, 1, 1]
    """
    pointer = np.where(marked, np.arange(len(parent)), parent)
    for _ in range(_DOUBLINGS):
        further = pointer[pointer]
        if np.array_equal(further, pointer):
            break
        pointer = further
    return pointer


def is_prompt(parent: Array, pdg: Array, status: Array) -> Array:
    """Whether each final particle is free of decayed hadrons among its ancestors, beams apart."""
    decayed = (status == DECAYED) & species.is_hadron(pdg) & (parent != np.arange(len(parent)))
    return np.asarray(~decayed[nearest(parent, decayed)])
