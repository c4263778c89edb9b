import re
import subprocess
import sys
from itertools import pairwise
from pathlib import Path

import awkward as ak
import numpy as np
import pytest
from support.particles import from_momenta, scattered

from hepsift.observables import functions
from hepsift.observables.calling import signature
from hepsift.observables.expression import Language
from hepsift.observables.kinematics import DERIVED
from hepsift.observables.values import Sets

REFERENCE = (Path(__file__).parents[2] / "docs" / "expressions.md").read_text()
LANGUAGE = Language({"jets": "ee_kt(particles, 4)"}, {"sqrt_s": 240.0})
FEATURES = [
    "fox_wolfram(particles)",
    "fox_wolfram(particles, lmax=3, part='inter', weight='charge')",
    "bispectrum(particles)",
    "[four_momenta(jets, 4), ee_kt_y(particles, 3), count(anti_kt(particles))]",
    "[fill(pairing(jets).chi2, 0), visible_mass(particles), recoil_mass(particles)]",
    "[sum(particles.eta), sum(particles.rapidity), sum(particles.cos_theta), sum(particles.et)]",
    "sum(isolation(particles, particles)) + count(without(particles, isolated_leptons(particles)))",
    "[count(join(particles, jets)), sum(pairs(jets).angle), count(secondary_vertices(particles))]",
    "vertex_features(particles, jets, 4, smear=0.005)",
    "four_momenta(jets, 4, rotation='jets')",
    "image(particles)",
    "particle_set(particles, jets, 4, identity=True, displacement=True)",
    "particle_set(particles, jets, 4, rotation='jets')",
]


@pytest.mark.parametrize("name", functions.FUNCTIONS)
def test_the_reference_names_every_function_and_its_options(name):
    assert re.search(rf"`{name}[(`]", REFERENCE)
    for parameter in signature(getattr(functions, name)).parameters.values():
        if parameter.default is not parameter.empty:
            assert re.search(rf"\b{parameter.name}[=`,)]", REFERENCE), parameter.name


def test_the_reference_names_every_attribute_and_column():
    scope = LANGUAGE.bind(ak.Array({"particles": scattered([5])}))
    names = [*DERIVED, *scope.value("vertex_features(particles)").fields]
    names += scope.value("secondary_vertices(particles)").fields
    names += scope.value("particle_set(particles, identity=True, displacement=True)").columns
    assert [name for name in names if f"`{name}`" not in REFERENCE] == []


def table(value):
    return value.values if isinstance(value, Sets) else value


@pytest.mark.parametrize("text", FEATURES)
def test_degenerate_events_give_finite_values_alone_or_together(text):
    beam, still = [0, 0, 50], [0, 0, 0]
    p = [beam, still, *[still] * 6, beam, np.negative(beam), *[beam] * 5, [1, 0, 0]]
    fields = dict.fromkeys(("vx", "vy", "vz"), np.zeros(len(p)))
    fields |= {"charge": np.ones(len(p)), "pdg": np.full(len(p), -11)}
    odd = from_momenta([0, 1, 1, 6, 2, 6], p, **fields)
    events = ak.Array({"particles": ak.concatenate([odd, scattered([30])])})
    together = table(LANGUAGE.bind(events).feature(text))
    assert np.isfinite(together).all()
    edges = [0, 0, *range(1, len(events) + 1)]
    alone = [LANGUAGE.bind(events[a:b]).feature(text) for a, b in pairwise(edges)]
    assert np.array_equal(np.concatenate([table(part) for part in alone]), together)


def test_plain_expressions_import_nothing_heavy():
    code = (
        "import sys; from hepsift.observables.expression import Language;"
        "Language().check('count(jets[jets.pt > 20]) > 1 and delta_r(jets[0], jets[1]) > 1');"
        "sys.exit(any(name in sys.modules for name in ('numba', 'fastjet', 'scipy.special')))"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
