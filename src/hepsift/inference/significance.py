"""The significance of one count (Cowan, Cranmer, Gross and Vitells, arXiv:1007.1727)."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import xlog1py

from hepsift.runtime.arrays import Array


def significance(signal: ArrayLike, background: ArrayLike, uncertainty: ArrayLike = 0.0) -> Array:
    """The median significance of `signal` more events, or fewer, than the background.

    Z = sqrt(2 [(s + b) ln(1 + s / b) - s]). An `uncertainty` on the background, in events, is
    profiled as a Poisson control measurement of that size.

    >>> significance([20, -20], 100).round(3)
    array([1.938, 2.073])
    >>> significance(20, 100, uncertainty=10).round(3)
    np.float64(1.349)
    """
    b = np.asarray(background, dtype=float)
    s = np.maximum(signal, -b)
    ratio = np.maximum(np.square(uncertainty) / b, 1e-100)
    absorbed = s * ratio / (1 + ratio)
    half = xlog1py(s + b, (s - absorbed) / (b + absorbed)) - b / ratio * np.log1p(absorbed / b)
    z: Array = np.sqrt(2 * np.maximum(half, 0))
    return z


def signal_for(z: float, background: ArrayLike, uncertainty: ArrayLike = 0.0) -> Array:
    """The deficit and the excess, on the last axis, whose significance is `z`.

    The deficit is -inf where even seeing no events would be less significant.

    >>> signal_for(2, [100, 1]).round(2)
    array([[-19.32,  20.66],
           [  -inf,   2.59]])
    """
    b = np.asarray(background, dtype=float)[..., None]
    sigma = np.asarray(uncertainty, dtype=float)[..., None]
    least = -b * (1 - 1e-12)
    s = np.maximum(z * np.sqrt(b + sigma**2) * [-1, 1], least)
    for _ in range(60):  # Z^2 is convex in s, so Newton's method cannot fail
        slope = 2 * np.log1p(s * b / (b * b + sigma**2 * (b + s)))
        previous, s = s, np.maximum(s - (significance(s, b, sigma) ** 2 - z**2) / slope, least)
        if np.allclose(s, previous, rtol=1e-9, atol=0):
            break
    return np.where(s > least, s, -np.inf)
