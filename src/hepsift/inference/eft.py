"""The polynomial in the Wilson coefficients, from samples that each measure some of it."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations_with_replacement

import numpy as np

from hepsift.inference.yields import Term
from hepsift.runtime.arrays import Array
from hepsift.runtime.errors import InputError


@dataclass(frozen=True)
class Point:
    """Coefficient values, and the part of the cross section that was simulated at them."""

    coefficients: Mapping[str, float]
    part: str  # "linear", "quadratic", "cross" or "full"

    @property
    def monomials(self) -> dict[Term, float]:
        """Each term that it holds beyond the SM, with the term's value.

        >>> Point({"fT0": 2.0}, "full").monomials
        {('fT0',): 2.0, ('fT0', 'fT0'): 4.0}
        """
        names = sorted(name for name, value in self.coefficients.items() if value)
        linear: list[Term] = [(name,) for name in names]
        quadratic: list[Term] = list(combinations_with_replacement(names, 2))
        terms = {
            "linear": linear,
            "quadratic": quadratic,
            "cross": [term for term in quadratic if term[0] != term[1]],
            "full": linear + quadratic,
        }[self.part]
        return {term: math.prod(self.coefficients[name] for name in term) for term in terms}


def label(term: Term) -> str:
    return f"{term[0]}^2" if len(term) == 2 and term[0] == term[1] else "*".join(term)


def fit(points: Sequence[Point], covariance: Array) -> tuple[list[Term], Array, Array]:
    """Least squares for the terms, given what the points measure beyond the SM.

    Returns the terms, the design matrix (points, terms), and the matrix (terms, points) that
    takes the measurements to the terms. It is linear, so it applies to each event's weight.
    """
    terms = list(dict.fromkeys(term for point in points for term in point.monomials))
    design = np.array([[point.monomials.get(term, 0.0) for term in terms] for point in points])
    # Coefficients such as 1e-12 are common, so the rank is judged on columns of unit length.
    lengths = np.linalg.norm(design, axis=0)
    unit = design / lengths
    fixed = np.diag(np.linalg.pinv(unit, rcond=1e-10) @ unit) > 1 - 1e-6
    if not fixed.all():
        loose = ", ".join(label(term) for term, ok in zip(terms, fixed, strict=True) if not ok)
        raise InputError(
            f"these points cannot tell the terms {loose} apart. Each coefficient needs two "
            "non-zero values of its own, and each pair one point with both; if there is no "
            'interference, say part = "quadratic".'
        )
    whiten = np.linalg.inv(np.linalg.cholesky(covariance))
    solution = np.linalg.pinv(whiten @ unit, rcond=0) @ whiten
    # Rounding must not hand a term's weights to a sample that has no share in it.
    solution[np.abs(solution) < 1e-12 * np.abs(solution).max(axis=1, keepdims=True)] = 0
    return terms, design, solution / lengths[:, None]
