"""An event's energy flow in real spherical harmonics, at a cost linear in its particles."""

from collections.abc import Callable
from typing import Literal

import numpy as np

from hepsift.observables.columns import Objects, frozen
from hepsift.runtime.arrays import Array
from hepsift.runtime.jit import kernel

Weight = Literal["energy", "momentum", "pt", "charge", "charged_energy"]
WEIGHTS: dict[Weight, Callable[[Objects], Array]] = {
    "energy": lambda particles: particles["E"],
    "momentum": lambda particles: particles["p"],
    "pt": lambda particles: particles["pt"],
    "charge": lambda particles: particles["E"] * particles["charge"],
    "charged_energy": lambda particles: particles["E"] * (particles["charge"] != 0),
}
FAST = {"contract", "reassoc", "nsz"}  # lets sums be vectorised, and still carries a NaN through
BLOCK = 512  # particles whose working arrays fit the first-level cache


def weights_of(particles: Objects, kind: Weight) -> Array:
    return frozen(WEIGHTS[kind](particles))


def harmonics(
    px: Array, py: Array, pz: Array, weights: Array, starts: Array, stops: Array, lmax: int
) -> Array:
    """Each event's a_lm, at index l^2 + l + m, scaled so that the addition theorem reads

        sum_m a_lm b_lm = sum_ij a_i b_j P_l(cos Omega_ij).

    A particle at rest has no direction, and counts in l = 0 alone.
    """
    coefficients = np.zeros((len(starts), (lmax + 1) ** 2))
    x, y, z, w = map(frozen, (px, py, pz, weights))
    _add_harmonics(x, y, z, w, starts, stops, lmax, coefficients)
    return coefficients


@kernel(fastmath=FAST)
def _add_harmonics(
    px: Array, py: Array, pz: Array, w: Array, starts: Array, stops: Array, lmax: int, out: Array
) -> None:
    x, y, z = np.empty(BLOCK), np.empty(BLOCK), np.empty(BLOCK)
    cosine, sine, last, before = np.empty(BLOCK), np.empty(BLOCK), np.empty(BLOCK), np.empty(BLOCK)
    for event in range(len(starts)):
        for start in range(starts[event], stops[event], BLOCK):
            size = min(BLOCK, stops[event] - start)
            for i in range(size):
                row = start + i
                p = np.sqrt(px[row] ** 2 + py[row] ** 2 + pz[row] ** 2)
                scale = 0.0 if p == 0 else 1 / p
                x[i], y[i], z[i] = px[row] * scale, py[row] * scale, pz[row] * scale
                cosine[i], sine[i] = (0.0 if p == 0 else w[row]), 0.0
                out[event, 0] += w[row] - cosine[i]
            for m in range(lmax + 1):
                # cosine + i sine = w (x + iy)^m, which leaves a polynomial in z to recur on.
                norm = 1.0 if m == 0 else np.sqrt((2 * m + 1) / (2 * m + 2))
                for i in range(size):
                    last[i], before[i] = 1.0, 0.0
                for ell in range(m, lmax + 1):
                    divisor = 1 / np.sqrt((ell + 1) ** 2 - m * m)
                    rise, fall = (2 * ell + 1) * divisor, np.sqrt(ell * ell - m * m) * divisor
                    even = odd = 0.0
                    for i in range(size):
                        value = last[i]
                        even += value * cosine[i]
                        odd += value * sine[i]
                        last[i] = rise * z[i] * value - fall * before[i]
                        before[i] = value
                    out[event, ell * ell + ell + m] += even
                    out[event, ell * ell + ell - m] += odd
                for i in range(size):
                    real, imaginary = norm * cosine[i], norm * sine[i]
                    cosine[i] = real * x[i] - imaginary * y[i]
                    sine[i] = real * y[i] + imaginary * x[i]
