"""Feynman rules of operators made of four field strengths, derived from their definitions.

A field strength is F = dA + g [A, A], so each of the four takes one leg of a vertex or two. A rule
is the sum over all such ways to hand out the legs. The signs are those of MadGraph's `sm`: legs are
outgoing, a derivative is +ip, and the covariant derivative is d - igA.
"""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import combinations, combinations_with_replacement, product

import numpy as np


@dataclass(frozen=True)
class Operator:
    """factor (X.X) (Y.Y), where a dot sums over the gauge index of two field strengths."""

    groups: str  # X and Y, each one of G, W and B
    indices: str  # the Lorentz indices of the four field strengths
    factor: float  # a trace over sigma.W / 2 gives a half


OPERATORS = {
    "fT0": Operator("WW", "mn mn ab ab", 1 / 4),
    "fT1": Operator("WW", "an mb mb an", 1 / 4),
    "fT2": Operator("WW", "am mb bn na", 1 / 4),
    "fT3": Operator("WW", "mn ab an mb", 1 / 4),
    "fT4": Operator("WB", "mn ab an mb", 1 / 2),
    "fT5": Operator("WB", "mn mn ab ab", 1 / 2),
    "fT6": Operator("WB", "an mb mb an", 1 / 2),
    "fT7": Operator("WB", "am mb bn na", 1 / 2),
    "fT8": Operator("BB", "mn mn ab ab", 1),
    "fT9": Operator("BB", "am mb bn na", 1),
    # One operator in two normalisations: fgT0 = 1 / (16 M0^4), and invM0_4 = 1 / M0^4.
    "fgT0": Operator("GW", "mn mn ab ab", 1),
    "invM0_4": Operator("GW", "mn mn ab ab", 1 / 16),
}

# What each boson holds of a gauge field: its direction in the group, and its mixing factor.
CONTENT: dict[tuple[str, str], tuple[tuple[complex, ...], str]] = {
    ("G", "g"): ((1,), "1"),
    ("W", "a"): ((0, 0, 1), "sw"),
    ("W", "Z"): ((0, 0, 1), "cw"),
    ("W", "W-"): ((1, 1j, 0), "cmath.sqrt(0.5)"),
    ("W", "W+"): ((1, -1j, 0), "cmath.sqrt(0.5)"),
    ("B", "a"): ((1,), "cw"),
    ("B", "Z"): ((-1,), "sw"),
}
BOSONS = ("g", "a", "Z", "W-", "W+")
GAUGE_COUPLING = {"G": "G", "W": "gw"}
MOST_LEGS = 6

Legs = tuple[int, ...]  # those of one field strength, numbered from 1
Vector = tuple[str, int]  # ("e", leg) is a polarisation and ("p", leg) a momentum
Monomial = tuple[tuple[Vector, Vector], ...]  # a product of scalar products
Structure = tuple[tuple[Monomial, int], ...]


@dataclass(frozen=True)
class Rule:
    """One term of a vertex, per unit coefficient: number x symbols x colour x structure."""

    number: complex
    symbols: tuple[str, ...]
    colour: str
    structure: Structure


def vertices() -> Iterator[tuple[str, ...]]:
    """Every neutral set of four to six gauge bosons."""
    for size in range(4, MOST_LEGS + 1):
        for bosons in combinations_with_replacement(BOSONS, size):
            if bosons.count("W-") == bosons.count("W+"):
                yield bosons


def rules(operator: Operator, bosons: tuple[str, ...]) -> list[Rule]:
    """The terms of i L for these outgoing bosons. No two structures differ by a factor alone."""
    groups = [group for group in operator.groups for _ in range(2)]
    sums: dict[tuple[tuple[str, ...], str], dict[Monomial, complex]] = {}
    for shares in _shares(len(bosons)):
        held = [
            (group, bosons[leg - 1])
            for group, legs in zip(groups, shares, strict=True)
            for leg in legs
        ]
        if not all(field in CONTENT for field in held):
            continue
        left, left_colour = _gauge_sum(groups[0], shares[0], shares[1], bosons)
        right, right_colour = _gauge_sum(groups[2], shares[2], shares[3], bosons)
        if not left * right:
            continue
        symbols = [CONTENT[field][1] for field in held]
        symbols += [GAUGE_COUPLING[groups[i]] for i in range(4) if len(shares[i]) == 2]
        key = tuple(sorted(symbols)), left_colour or right_colour or "1"
        total = sums.setdefault(key, defaultdict(complex))
        derivatives = sum(len(legs) == 1 for legs in shares)
        for monomial, sign in _contracted(operator.indices, shares):
            total[monomial] += 1j ** (1 + derivatives) * left * right * sign
    found = []
    for (mixing, colour), total in sums.items():
        if terms := sorted((monomial, value) for monomial, value in total.items() if value):
            phase = terms[0][1] / abs(terms[0][1])
            common = phase * math.gcd(*(round(abs(value)) for _, value in terms))
            structure = tuple((monomial, round((value / common).real)) for monomial, value in terms)
            found.append(Rule(common * operator.factor, mixing, colour, structure))
    return found


@cache
def _shares(size: int) -> list[tuple[Legs, ...]]:
    """The ways to give one or two of the legs to each of the four field strengths."""
    shares = (
        tuple(tuple(leg for leg, at in enumerate(owners, 1) if at == i) for i in range(4))
        for owners in product(range(4), repeat=size)
    )
    return [share for share in shares if all(1 <= len(legs) <= 2 for legs in share)]


@cache
def _gauge_sum(
    group: str, first: Legs, second: Legs, bosons: tuple[str, ...]
) -> tuple[complex, str]:
    """The sum over the gauge index of two field strengths: a number and a colour structure."""
    first, second = sorted((first, second), key=lambda legs: (len(legs), legs))
    legs = first + second
    if group == "G":
        if len(legs) == 3:
            swaps = sum(i > j for i, j in combinations(legs, 2))
            return (-1) ** swaps, "f({},{},{})".format(*sorted(legs))
        return 1, ("Identity({},{})" if len(legs) == 2 else "f(-1,{},{})*f({},{},-1)").format(*legs)
    if group == "B" and len(legs) > 2:
        return 0, ""
    left, right = (
        np.cross(directions[0], directions[1]) if len(directions) == 2 else directions[0]
        for share in (first, second)
        for directions in [[CONTENT[group, bosons[leg - 1]][0] for leg in share]]
    )
    return complex(np.dot(left, right)), ""


@cache
def _contracted(indices: str, shares: tuple[Legs, ...]) -> list[tuple[Monomial, int]]:
    """Each field strength is u v - v u for two vectors, so the product has sixteen terms."""
    wedges = [(("p" if len(legs) == 1 else "e", legs[0]), ("e", legs[-1])) for legs in shares]
    terms = []
    for signs in product((1, -1), repeat=4):
        carriers = defaultdict(list)
        for pair, wedge, sign in zip(indices.split(), wedges, signs, strict=True):
            for index, vector in zip(pair, wedge[::sign], strict=True):
                carriers[index].append(vector)
        monomial = tuple(sorted((min(two), max(two)) for two in carriers.values()))
        terms.append((monomial, math.prod(signs)))
    return terms
