import pickle
import re

import awkward as ak
import numpy as np
import pytest
import vector

from hepsift.observables.expression import Language
from hepsift.observables.functions import by_energy
from hepsift.runtime.errors import InputError


def at(pt, eta=0.0, phi=0.0, **fields):
    px, py, pz = pt * np.cos(phi), pt * np.sin(phi), pt * np.sinh(eta)
    return dict(px=px, py=py, pz=pz, E=pt * np.cosh(eta), **fields)


EVENTS = ak.Array(
    {
        "jets": [
            [at(50, 0, 0, btag=False), at(40, 2, 3, btag=True), at(10, 0, -3, btag=False)],
            [at(30, 1, 1, btag=False)],
            [],
        ],
        "leptons": [
            [at(45, 0, 0.1, charge=-1, pdg=11), at(20, 0, 0.1 + np.pi, charge=1, pdg=-13)],
            [],
            [at(25, 0, 0, charge=1, pdg=-11)],
        ],
        "missing": [at(250), at(5), at(100, 0, np.pi)],
        "weights": [
            {"up": 1.0, "fT0=1": 4.0},
            {"up": 2.0, "fT0=1": 5.0},
            {"up": 3.0, "fT0=1": 6.0},
        ],
        "jet 1 pT": [1.0, np.nan, 3.0],
        "label": ["s", "b", "s"],
        "small": np.array([1, 2, 200], np.uint8),
    }
)
LANGUAGE = Language(
    {"good": "jets[jets.pt > 20]", "plus": "leptons[leptons.charge > 0][0]"}, {"sqrt_s": 240.0}
)
T, F = True, False


@pytest.fixture
def scope():
    return LANGUAGE.bind(EVENTS)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1 <= count(jets) <= 2", [F, T, F]),
        ("count(jets[jets.btag]) == 0", [F, T, T]),
        ("count(jets.pt > 20) == 2", [T, F, F]),
        ("jets[1].pt > 0", [T, F, F]),
        ("not jets[1].pt > 45", [T, F, F]),
        ("jets[1].pt != 1", [T, F, F]),
        ("jets[1].pt > 45 or missing.pt > 50", [T, F, T]),
        ("not (jets[1].pt > 20 and missing.pt > 50)", [F, T, F]),
        ("not (count(jets) > 1 and jets[1].pt > 20)", [F, T, T]),
        ("jets[-2].pt > 0", [T, F, F]),
        ("max(jets.pt) < 40", [F, T, F]),
        ("any(abs(jets.eta) > 1.5)", [T, F, F]),
        ("all(jets.pt > 20)", [F, T, T]),
        ("count(leptons) == 2 and sum(leptons.charge) == 0", [T, F, F]),
        ("abs(leptons[0].pdg) in [11, 13]", [T, F, T]),
        ("leptons[0].pdg not in (11,)", [F, F, T]),
        ("count(jets[delta_r(jets, leptons[0]) > 0.4]) >= 0", [T, F, T]),
        ("exists(plus) and not exists(jets)", [F, F, T]),
        ('not column("jet 1 pT") > 2', [T, F, F]),
        ('label == "s"', [T, F, T]),
        ("missing.pt > 0.2 * TeV  # comment\n or missing.pt < 10", [T, T, F]),
        ("True", [T, T, T]),
    ],
)
def test_cuts(scope, text, expected):
    assert scope.cut(text).tolist() == expected


FEATURES = [
    ("count(good)", [2, 1, 0]),
    ("sum(jets[:2].pt)", [90, 30, 0]),
    ("sum(jets[1:].pt)", [50, 0, 0]),
    ("sum(jets.pt[-2:-1])", [40, 0, 0]),
    ("fill(by_energy(jets)[0].pt, -1)", [40, 30, -1]),
    ("fill(sort_by(jets, jets.pt)[0].pt, 0)", [10, 30, 0]),
    ("fill(jets[2].pt, fill(jets[0].pt, 7))", [10, 30, 7]),
    ("fill(abs(plus.pdg) == 13, -1)", [1, -1, 0]),
    ("where(count(jets) > 1, jets[1].pt, 0)", [40, 0, 0]),
    ("jets[0].pt if exists(jets) else missing.pt", [50, 30, 100]),
    ("fill((leptons[0] + leptons[1]).mass, 0)", [60, 0, 0]),
    ("fill((2 * leptons[0] - leptons[0] / 2).pt, 0)", [67.5, 0, 37.5]),
    ("sqrt_s * cos(0) ** 2", [240, 240, 240]),
    ("fill(delta_phi(jets[1], jets[2]), 0)", [2 * np.pi - 6, 0, 0]),
    ("fill(mt(leptons[0], missing), 0) * (count(jets) == 0)", [0, 0, 100]),
    ("count(jets[min_delta_r(jets, leptons) > 0.4])", [1, 1, 0]),
    ("fill(join(jets, leptons)[1].pt, 0)", [45, 0, 0]),
    ("count(pairs(jets)) + 10 * count(pairs(jets, leptons))", [63, 0, 0]),
    ("sum(pairs(leptons)[pairs(leptons).charge == 0].mass)", [60, 0, 0]),
    ("recoil_mass(leptons) ** 2", [175**2 - 25**2, 240**2, 215**2 - 25**2]),
    ("fill((leptons[0] + missing).pt, 0) * (count(jets) == 0)", [0, 0, 75]),
    ("fill(min(min_delta_r(leptons, leptons)), 0)", [np.pi, 0, 0]),
    ("prod(leptons.charge)", [-1, 1, 1]),
    ("fill(mean(good.pt), 0)", [45, 30, 0]),
    ("max(missing.pt, 50, count(jets))", [250, 50, 100]),
    ('weights.up + weights["fT0=1"]', [5, 7, 9]),
    ('fill(column("jet 1 pT"), 0)', [1, 0, 3]),
    ("small * small - 2", [-1, 2, 39998]),
    ("pad(jets.pt, 2, value=-1)", [[50, 40], [30, -1], [-1, -1]]),
    ("[count(jets), pad(jets.pt, 2) / 10, 1][1:]", [[5, 4, 1], [3, 0, 1], [0, 0, 1]]),
    ("fill([jets[1].pt, 1], 0)", [[40, 1], [0, 0], [0, 0]]),
    ("fill(boost(leptons[0], leptons[0] + leptons[1]).E, 0)", [30, 0, 0]),
]


@pytest.mark.parametrize(("text", "expected"), FEATURES)
def test_features_are_right_however_the_events_are_chosen(scope, text, expected):
    expected = np.array(expected, float)
    assert scope.feature(text) == pytest.approx(expected)
    for mask in ([T, F, T], [F, T, F], [F, F, T], [F, F, F]):
        mask = np.array(mask)
        fresh = LANGUAGE.bind(EVENTS).select(mask)
        for part in (scope.select(mask), fresh, LANGUAGE.bind(EVENTS[mask])):
            assert part.feature(text) == pytest.approx(expected[mask])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("count(jet)", "Did you mean 'jets'"),
        ("count(god)", "Did you mean 'good'"),
        ("jets[0].pT", "Did you mean 'pt'"),
        ("weights.upp", "Did you mean 'up'"),
        ("cuont(jets)", "Did you mean 'count'"),
        ("len(jets)", "Did you mean 'count'"),
        ("pad(jets.pt, 2, vaule=1)", "Did you mean 'value'"),
        ("pad(jets.pt, 2.5)", "argument 'size'"),
        ("pad(jets.pt, count(jets))", "a constant is needed"),
        ("delta_r(jets[0])", "delta_r(a, b)"),
        ("min(delta_r(jets, jets))", "with itself"),
        ("missing.E", "missing is transverse"),
        ("(leptons[0] + missing).mass", "missing is transverse"),
        ("jets.pt", "length varies"),
        ("jets[0]", "Take an attribute"),
        ("jets[1].pt", "missing in 2 of 3 events"),
        ("log(count(jets))", "NaN or infinite in 1 of 3"),
        ("count(by_energy(jets)[jets.btag])", "two different collections"),
        ("sum(jets.pt + leptons.pt)", "two different collections"),
        ("count(jets + leptons)", "join"),
        ("count(jets[jets.pt])", "an index is"),
        ("jets[0].eta + 0.5 in [80, 100]", "For a range"),
        ("count(jets) and True", "not true or false"),
        ("count(jets) > 1 & True", "Write 'and'"),
        ("missing.pt ^ 2", "Write **"),
        ("label + 1", "text"),
        ("label == 1", "text with a number"),
        ("open('x')", "no function 'open'"),
        ("jets.pt.sum()", "bare names"),
        ("jets.__class__", "no attribute"),
        ("lambda: 1", "not part of the language"),
        ("missing.pt > 20 GeV", "cannot read"),
        ("1\0", "cannot read"),
        (" ", "empty"),
        ("9 ** 9 ** 9", "power"),
        pytest.param("9" * 400, "too large", id="huge"),
        pytest.param("-" * 5000 + "1", "levels deep", id="deep"),
        pytest.param("1+" * 4000 + "1", "levels deep", id="chain"),
        pytest.param("1" * 20000, "characters", id="long"),
    ],
)
def test_faults_are_named(scope, text, message):
    with pytest.raises(InputError, match=re.escape(message)):
        scope.feature(text)


@pytest.mark.parametrize("text", ["jets.pt > 20", "count(jets)", "jets", "[1, 2] > 1"])
def test_a_cut_must_be_one_truth_per_event(scope, text):
    with pytest.raises(InputError, match="true or false"):
        scope.cut(text)


def test_attributes_agree_with_the_vector_library():
    px, py, pz, mass = np.random.default_rng(0).normal(size=(4, 50)) * 30
    energy = np.sqrt(px**2 + py**2 + pz**2 + mass**2)
    a = vector.zip({"px": px, "py": py, "pz": pz, "E": energy})
    b = a[::-1].to_rhophietatau()
    scope = Language().bind(ak.Array({"a": a, "b": b}, behavior=a.behavior))
    names = ["pt", "p", "eta", "phi", "theta", "rapidity", "mass", "mt", "et", "energy"]
    expected = {f"a.{name}": getattr(a, name) for name in names} | {
        "a.cos_theta": a.costheta,
        "delta_r(a, b)": a.deltaR(b),
        "angle(a, b)": a.deltaangle(b),
        "mass(a, b)": (a + b).mass,
        "boost(a, b).px": a.boostCM_of_p4(b).px,
    }
    for text, values in expected.items():
        assert scope.feature(text) == pytest.approx(ak.to_numpy(values)), text


def test_python_callers_get_vectors_back_in_any_coordinates():
    jets = vector.zip(
        {"pt": [[5.0, 4.0]], "eta": [[0.0, 2.0]], "phi": [[0.0, 1.0]], "mass": [[1.0, 1.0]]}
    )
    assert by_energy(jets).pt[0].tolist() == pytest.approx([4, 5])


def test_long_collections_sort_stably():
    rng = np.random.default_rng(1)
    counts = np.array([0, 1, 2, 9, 10, 500])
    keys = ak.unflatten(rng.integers(0, 20, counts.sum()), counts)
    events = ak.Array({"x": ak.zip({"key": keys, "place": ak.local_index(keys)})})
    order = Language().bind(events).value("sort_by(x, x.key).place")
    assert order.tolist() == ak.argsort(keys, stable=True).tolist()


def test_a_python_function_runs_once_and_on_the_selected_events():
    seen = []

    def leading(events):
        seen.append(len(events))
        return ak.firsts(events.jets.px)

    language = Language({"leading": leading, "twice": "2 * leading"})
    scope = language.bind(EVENTS).select(np.array([T, F, T]))
    passed = scope.cut("leading > 0")
    assert scope.select(passed).feature("twice").tolist() == [100]
    assert seen == [2]
    assert language.fields(["twice"]) is None
    with pytest.raises(InputError, match="2 values for 3 events"):
        Language({"f": lambda events: np.ones(2)}).bind(EVENTS).feature("f")


def test_fields_are_found_through_definitions():
    language = pickle.loads(pickle.dumps(LANGUAGE))
    assert language.fields(["count(good) * sqrt_s", 'column("a b") * pi']) == {"jets", "a b"}


def test_a_definition_may_refine_the_field_of_its_own_name():
    language = Language({"jets": "jets[jets.pt > 35]"})
    assert language.bind(EVENTS).feature("count(jets)").tolist() == [2, 0, 0]


def test_checks_need_no_events():
    with pytest.raises(InputError, match="cycle: a -> b -> a"):
        Language({"a": "b", "b": "a + 1"}).check("a")
    with pytest.raises(InputError, match="levels deep"):
        Language({f"a{i}": f"a{i + 1} + a{i + 1}" for i in range(500)}).check("a0")
    for text in ("sqrt_s / 2", "recoil_mass(particles)"):
        with pytest.raises(InputError, match="Set sqrt_s"):
            Language().check(text)
