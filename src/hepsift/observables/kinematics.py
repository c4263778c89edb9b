"""Attributes that follow from a four-momentum. All are finite, for zero momentum too."""

from collections.abc import Callable

import numpy as np

from hepsift.runtime.arrays import Array

MOMENTUM = ("px", "py", "pz", "E")
TINY = 1e-12  # GeV; stands in for a zero divisor, so a particle along the beam has |eta| near 30

Lookup = Callable[[str], Array]


def signed_root(square: Array) -> Array:
    """Negative for a spacelike vector, as in ROOT and `vector`."""
    return np.asarray(np.copysign(np.sqrt(np.abs(square)), square))


def ratio(numerator: Array, denominator: Array) -> Array:
    return np.asarray(numerator / np.maximum(denominator, TINY))


def _rapidity(v: Lookup) -> Array:
    forward, backward = (np.maximum(v("E") + sign * v("pz"), TINY) for sign in (1, -1))
    return np.asarray(0.5 * np.log(forward / backward))


DERIVED: dict[str, Callable[[Lookup], Array]] = {
    "energy": lambda v: v("E"),
    "pt": lambda v: np.sqrt(v("px") ** 2 + v("py") ** 2),
    "p": lambda v: np.sqrt(v("px") ** 2 + v("py") ** 2 + v("pz") ** 2),
    "eta": lambda v: np.arcsinh(ratio(v("pz"), v("pt"))),
    "phi": lambda v: np.arctan2(v("py"), v("px")),
    "theta": lambda v: np.arctan2(v("pt"), v("pz")),
    "cos_theta": lambda v: ratio(v("pz"), v("p")),
    "rapidity": _rapidity,
    "mass": lambda v: signed_root(v("E") ** 2 - v("px") ** 2 - v("py") ** 2 - v("pz") ** 2),
    "mt": lambda v: signed_root(v("E") ** 2 - v("pz") ** 2),
    "et": lambda v: v("E") * ratio(v("pt"), v("p")),
}
