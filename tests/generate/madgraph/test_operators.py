import cmath
import re
from itertools import product

import numpy as np
import pytest

from hepsift.generate.madgraph import ufo
from hepsift.generate.madgraph.operators import OPERATORS, rules

SYMBOLS = {"sw": 0.6, "cw": 0.8, "gw": 0.7, "G": 1.3, "cmath": cmath}
METRIC = np.diag([1.0, -1, -1, -1])
EPSILON = np.cross(np.eye(3)[:, None], np.eye(3))
PAULI = np.array([[[0, 1], [1, 0]], [[0, -1j], [1j, 0]], [[1, 0], [0, -1]]])
# The operators as they are printed, with capitals for raised indices. Each takes the matrices
# W = sigma.W / 2, and B and G as stacks.
PRINTED = {
    "fT0": ("ijmn,jiMN,klab,lkAB", "WWWW"),
    "fT1": ("ijan,jiMB,klmb,lkAN", "WWWW"),
    "fT2": ("ijam,jiMB,klbn,lkNA", "WWWW"),
    "fT3": ("ijmn,jiab,klAN,lkMB", "WWWW"),
    "fT4": ("ijmn,jiab,AN,MB", "WWBB"),
    "fT5": ("ijmn,jiMN,ab,AB", "WWBB"),
    "fT6": ("ijan,jiMB,mb,AN", "WWBB"),
    "fT7": ("ijam,jiMB,bn,NA", "WWBB"),
    "fT8": ("mn,MN,ab,AB", "BBBB"),
    "fT9": ("am,MB,bn,NA", "BBBB"),
    "fgT0": ("imn,iMN,kab,kAB", "GGww"),
}
# The fields (G1, G2, G3, W1, W2, W3, B) of each outgoing boson. Three colours close on themselves.
FIELDS = {
    "a": [0, 0, 0, 0, 0, 0.6, 0.8],
    "Z": [0, 0, 0, 0, 0, 0.8, -0.6],
    "W+": np.array([0, 0, 0, 1, -1j, 0, 0]) / 2**0.5,
    "W-": np.array([0, 0, 0, 1, 1j, 0, 0]) / 2**0.5,
}


def lagrangian(name, directions, momenta, polarisations):
    """The operator at the origin, on a sum of plane waves."""
    A = np.einsum("la,lm->am", directions, polarisations)
    F = 1j * np.einsum("la,lm,ln->amn", directions, momenta, polarisations)
    F = F - F.transpose(0, 2, 1)
    for group, coupling in ((slice(0, 3), SYMBOLS["G"]), (slice(3, 6), SYMBOLS["gw"])):
        F[group] += coupling * np.einsum("abc,bm,cn->amn", EPSILON, A[group], A[group])
    tensors = {
        "G": F[:3],
        "w": F[3:6],
        "B": F[6],
        "W": np.einsum("aij,amn->ijmn", PAULI / 2, F[3:6]),
    }
    indices, kinds = PRINTED[name]
    factors = [
        METRIC @ tensors[kind] @ METRIC if own[-1].isupper() else tensors[kind]
        for own, kind in zip(indices.split(","), kinds, strict=True)
    ]
    return np.einsum(indices.lower(), *factors)


def from_rules(name, bosons, colours, momenta, polarisations):
    def contract(first, second):
        return lambda i, j: first[int(i) - 1] @ METRIC @ second[int(j) - 1]

    def f(*legs):
        return np.linalg.det(colours[np.array(legs) - 1])

    def ff(i, j, k, m):
        return np.cross(colours[i - 1], colours[j - 1]) @ np.cross(colours[k - 1], colours[m - 1])

    names = SYMBOLS | {"f": f, "ff": ff, "Identity": lambda i, j: colours[i - 1] @ colours[j - 1]}
    names |= {
        "Metric": contract(polarisations, polarisations),
        "P": contract(polarisations, momenta),
    }
    names |= {"PP": contract(momenta, momenta), name: 1e12}
    total = 0
    for rule in rules(OPERATORS[name], bosons):
        text = f"{ufo._value(rule, name)} * {rule.colour} * ({ufo._text(rule.structure)})"
        text = re.sub(r"P\((-\d),(\d)\)\*P\(\1,(\d)\)", r"PP(\2,\3)", text)
        total += eval(re.sub(r"f\(-1,(\d,\d)\)\*f\((\d,\d),-1\)", r"ff(\1,\2)", text), names)
    return total


@pytest.mark.parametrize(
    ("name", "bosons"),
    [
        *((name, "a a a Z") for name in PRINTED if name != "fgT0"),
        *((f"fT{n}", legs) for n in range(8) for legs in ("a Z W- W+", "a a Z W- W+")),
        ("fT2", "a Z W- W- W+ W+"),
        ("fT7", "a a Z Z W- W+"),
        *(("fgT0", legs) for legs in ("g g a Z", "g g g W- W+", "g g a W- W+")),
        *(("fgT0", legs) for legs in ("g g g g Z Z", "g g g a W- W+", "g g W- W- W+ W+")),
    ],
)
def test_a_vertex_is_the_operators_term_in_one_of_each_wave(name, bosons):
    bosons = tuple(bosons.split())
    rng = np.random.default_rng(1)
    momenta, polarisations = rng.normal(size=(2, len(bosons), 4))
    colours = rng.normal(size=(len(bosons), 3))
    directions = np.array(
        [FIELDS.get(b, [*c, 0, 0, 0, 0]) for b, c in zip(bosons, colours, strict=True)]
    )
    # Signs pick out the terms odd in every wave, and three sizes remove those of higher degree.
    odd = [
        np.mean(
            [
                np.prod(signs)
                * lagrangian(
                    name, directions, momenta, size * np.array(signs)[:, None] * polarisations
                )
                for signs in product((1, -1), repeat=len(bosons))
            ]
        )
        / size ** len(bosons)
        for size in (1, 2, 3)
    ]
    expected = 1j * np.polyval(np.polyfit([1, 4, 9], odd, 2), 0)
    assert abs(expected) > 1e-3
    assert from_rules(name, bosons, colours, momenta, polarisations) == pytest.approx(expected)


def test_the_two_names_of_the_gluon_operator_differ_by_sixteen():
    (whole,), (scale,) = (rules(OPERATORS[n], ("g", "g", "a", "a")) for n in ("fgT0", "invM0_4"))
    assert whole.number == 16 * scale.number
