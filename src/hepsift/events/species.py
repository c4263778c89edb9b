"""What a PDG code says about a particle."""

from collections.abc import Callable

import numpy as np

from hepsift.events.info import Level
from hepsift.runtime.arrays import Array

PARTONS = (1, 2, 3, 4, 5, 21)

_THIRDS = np.zeros(100, np.int64)
_THIRDS[[1, 3, 5, 7]] = -1
_THIRDS[[2, 4, 6, 8]] = 2
_THIRDS[[11, 13, 15, 17]] = -3
_THIRDS[[24, 34, 37]] = 3
_PARTNERS = (0, 1, 2, 4, 5, 6)  # leading digits of codes that share a known particle's charge
_NEUTRAL_BUT_SEEN = (21, 22, 23, 25, 32, 33, 35, 36, 1000021)
_NUCLEI = 10**9


def charge(pdg: Array) -> Array:
    """Electric charge in units of e.

    >>> charge(np.array([11, -211, 2212, 321, 130, 1000020040, 52])).tolist()
    [-1.0, -1.0, 1.0, 1.0, 0.0, 2.0, 0.0]
    """
    return np.asarray(_look_up(_COMMON_CHARGES, _charge, pdg) * np.sign(pdg) + 0.0)


def is_visible(pdg: Array) -> Array:
    """False for neutrinos and for new particles with neither charge nor colour."""
    return _look_up(_COMMON_VISIBLE, _is_visible, pdg)


def is_hadron(pdg: Array) -> Array:
    return _look_up(_COMMON_HADRONS, _is_hadron, pdg)


def level_of(final: Array) -> Level:
    """Whether a final state with these codes has been turned into hadrons."""
    return "parton" if np.isin(np.abs(final), PARTONS).sum() > is_hadron(final).sum() else "hadron"


def _charge(code: Array) -> Array:
    first, second, third = (_THIRDS[code // place % 10] for place in (1000, 100, 10))
    thirds = np.select(
        [code >= _NUCLEI, _is_hidden(code), code % 10000 < 100, code // 1000 % 10 % 9 == 0],
        [
            3 * (code // 10000 % 1000),
            0,
            _THIRDS[code % 100] * np.isin(code // 10**6, _PARTNERS),
            np.where(second > 0, second - third, third - second),
        ],
        first + second + third,
    )
    return np.asarray(thirds / 3)


def _is_hidden(code: Array) -> Array:
    return np.asarray(code // 10**5 == 49)


def _is_hadron(code: Array) -> Array:
    has_quarks = (code // 100 % 10 > 0) & (code // 10 % 10 > 0)
    return np.asarray((code >= _NUCLEI) | (has_quarks & ~_is_hidden(code)))


def _is_visible(code: Array) -> Array:
    return np.asarray((_charge(code) != 0) | _is_hadron(code) | np.isin(code, _NEUTRAL_BUT_SEEN))


def _look_up(common: Array, rule: Callable[[Array], Array], pdg: Array) -> Array:
    """`rule` of each unsigned code, from a table for all but the rare long ones."""
    code = np.abs(pdg)
    answers: Array = common.take(code, mode="clip")
    rare = np.flatnonzero(code >= len(common))
    if len(rare):
        answers[rare] = rule(code[rare])
    return answers


_COMMON_CHARGES, _COMMON_VISIBLE, _COMMON_HADRONS = (
    rule(np.arange(6000)) for rule in (_charge, _is_visible, _is_hadron)
)
