"""With the real MadGraph and Delphes: `make test-generators`."""

import re
from pathlib import Path

import awkward as ak
import numpy as np
import pytest
from support.generators import REAL, job, madgraph

import hepsift
from hepsift.events.reading import describe, read
from hepsift.generate import installation, programs
from hepsift.generate.detector import Detector
from hepsift.generate.madgraph import ufo
from hepsift.generate.madgraph.process import MADGRAPH, Process, home
from hepsift.generate.pythia import PythiaSettings
from hepsift.runtime.cache import Cache
from hepsift.runtime.errors import InputError

pytestmark = REAL

TRIPHOTON = {"process": "mu+ mu- > a a a", "run_card": {"pta": 150}}
# In fb at 1 TeV^-4, linear and quadratic, from a model that was derived apart from this one.
REFERENCE = {
    "fT0": (0.369, 1.270),
    "fT2": (0.275, 0.3196),
    "fT5": (2.305, 28.23),
    "fT7": (1.720, 7.142),
    "fT8": (14.44, 1089),
    "fT9": (10.88, 275.0),
}


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return Cache(tmp_path_factory.mktemp("a cache; with $odd characters"))


def study(**generator):
    made = {"program": "madgraph", "model": "dim8", **TRIPHOTON, **generator}
    return {
        "sqrt_s": "3 TeV",
        "luminosity": "1 /ab",
        "samples": {"eft": {"role": "signal", "generator": made}},
        "result": {"kind": "limits"},
    }


def terms(result, name):
    """The SM, linear and quadratic cross sections in fb."""
    counted = result["counting"]["cuts"][name]
    return [counted[key] / 1000 for key in ("background", "linear", "quadratic")]


def test_one_reweighted_sample_gives_every_operators_cross_sections(cache):
    sizes = {name: 0.15 / quadratic**0.5 for name, (_, quadratic) in REFERENCE.items()}
    tables = study(coefficients=sizes, events=20_000) | {"split": {"folds": 2}}
    result = hepsift.run(tables, cache=cache.root)
    for name, expected in REFERENCE.items():
        assert terms(result, name) == pytest.approx([1.709, *expected], rel=0.03)


def test_separate_parts_give_the_same_cross_sections_and_signed_weights(cache):
    tables = study(coefficients=["fT0"], events=4000) | {"split": {"folds": 2}}
    result = hepsift.run(tables, cache=cache.root)
    assert terms(result, "fT0") == pytest.approx([1.709, *REFERENCE["fT0"]], rel=0.03)
    weight = read(result["inputs"]["eft.fT0.linear"][0]["file"]).weight
    assert 0.09 < np.mean(weight < 0) < 0.16


def test_events_depend_on_the_seed_and_not_on_the_cores(cache, tmp_path):
    def photons(**options):
        (file,) = madgraph(events=2000, **TRIPHOTON).generate(job(**options))
        return read(file).photons.pz.tolist()

    first = photons(cache=cache)
    assert photons(cache=Cache(tmp_path), workers=2) == first
    assert photons(cache=cache, seed=2) != first


def test_events_with_no_tracks_pass_the_muon_card_and_photons_are_not_jets(cache):
    task = job(cache=cache, detector=Detector(card="muon-collider"))
    (file,) = madgraph(events=2000, **TRIPHOTON).generate(task)
    events = read(file)
    assert np.mean(ak.num(events.photons) >= 3) == pytest.approx(0.76, abs=0.03)
    hard = ak.num(events.photons[events.photons.pt > 100]) + ak.num(
        events.jets[events.jets.pt > 100]
    )
    assert np.mean(hard == 3) > 0.95


@pytest.mark.parametrize("card", ["atlas", "cepc", "cms", "idea"])
def test_each_card_sees_the_b_jets_of_a_higgs_boson(card):
    settings = PythiaSettings(program="pythia", process="Z(vv)h(bb)", events=60)
    (file,) = settings.generate(job(240.0, detector=Detector(card=card, program="delphes")))
    events = read(file)
    assert np.median(ak.sum(events.particles, axis=1).mass) == pytest.approx(118, abs=15)
    assert np.mean(ak.any(events.jets.btag, axis=1)) > 0.4


def test_a_users_model_and_parameters_reach_a_proton_collision(cache, tmp_path):
    ufo.write(home(installation.require(MADGRAPH)) / "models/sm", tmp_path / "my model", ["fT8"])
    settings = madgraph(
        "u u~ > t t~",
        events=200,
        model="my model",
        parameters={"MT": 400},
        reweight={"same": {"fT8": 1}},
    )
    (file,) = settings.generate(job(13_000.0, cache=cache, folder=tmp_path))
    events = read(file)
    np.testing.assert_allclose(events.particles.mass, 400, rtol=1e-4)
    np.testing.assert_allclose(events.weights.same, events.weight)
    assert 800 < np.min(events.sqrt_s_hat) < np.max(events.sqrt_s_hat) < 13_000
    assert describe(file).sqrt_s == 13_000


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"process": "mu+ mu- > a xx"}, "rejects .*No particle xx"),
        ({"process": "mu+ mu- > a e-"}, "rejects .*No amplitudes"),
        (TRIPHOTON | {"run_card": {"pta": 2000}}, "cross section is zero"),
        (TRIPHOTON | {"run_card": {"dynamical_scale_choice": 77}}, "'77' .* is not valid"),
        (TRIPHOTON | {"run_card": {"pta": "high"}}, "high"),
    ],
)
def test_madgraphs_failures_are_found_though_it_exits_cleanly(cache, settings, message):
    with pytest.raises(InputError, match=message) as caught:
        madgraph(**settings).generate(job(cache=cache))
    assert Path(str(caught.value).partition("The log is ")[2]).stat().st_size


def test_an_interference_with_no_diagrams_is_left_out(cache):
    tables = study(process="g g > a a", coefficients=["fgT0"], parts=["linear"], events=10)
    settings = hepsift.study.loading.points_of(tables)[0].study.samples["eft.fgT0.linear"].generator
    assert settings.generate(job(cache=cache)) == []


@pytest.mark.parametrize("check", ["brs", "lorentz"])
def test_five_and_six_point_vertices_pass_madgraphs_checks(tmp_path, check):
    # The gauge check varies the first massless boson. It needs each vertex to cancel the rest.
    processes = [
        "g g > g w+ w-",
        "a g > g w+ w-",
        "g g > g g z z",
        "g g > g a w+ w-",
        "a g > g z w+ w-",
        "a a > z w+ w-",
        "a a > a z w+ w-",
    ]
    sm = home(installation.require(MADGRAPH)) / "models/sm"
    ufo.write(sm, tmp_path / "switched_on", ["fgT0", "fT2", "fT5"])
    # The Lorentz check reads no card. Without this one, the defaults are the restriction's.
    (tmp_path / "switched_on/param_default.dat").unlink()
    process = Process.of(madgraph(model="switched_on"), tmp_path)
    with process.workshop(tmp_path / "log") as shop:
        process.tell(shop, [f"check {check} {each} NP==1" for each in processes])
    rows = re.findall(r"^\w \w > \D+ (\d\S+) .* (Passed|Failed)", programs.said(shop.log), re.M)
    assert [verdict for _, verdict in rows] == ["Passed"] * len(processes)
    assert all(float(size) > 0 for size, _ in rows)
