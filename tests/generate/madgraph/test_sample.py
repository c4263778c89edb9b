"""Everything around MadGraph, with a stand-in for it."""

import awkward as ak
import numpy as np
import pytest
from support.generators import fake_installation, job, madgraph

from hepsift.events.reading import describe, read
from hepsift.generate.madgraph import MadGraphSettings, cards, reweight, sample
from hepsift.runtime.errors import InputError
from hepsift.runtime.settings import validated


@pytest.fixture
def home(tmp_path, monkeypatch):
    return fake_installation(tmp_path, monkeypatch)


def calls(home):
    return (home / "calls").read_text().split()


def test_chunks_and_energies_share_one_compilation_and_a_second_run_starts_nothing(
    home, monkeypatch
):
    monkeypatch.setattr(sample, "CHUNK_EVENTS", 16)
    files = madgraph().generate(job())
    assert [len(read(file)) for file in files] == [16, 16, 8]
    assert len({read(file).photons.pz[0, 0] for file in files}) == 3
    assert describe(madgraph(events=8).generate(job(10_000.0))[0]).sqrt_s == 10_000
    assert madgraph().generate(job()) == files
    assert calls(home) == ["output"] + 4 * ["launch"]


def test_a_new_shower_keeps_the_hard_events_and_each_one_keeps_its_weights(home, capfd):
    (hard,), (showered,) = (madgraph(shower=on).generate(job()) for on in (False, True))
    assert calls(home) == ["output", "launch"]
    assert (describe(showered).level, describe(showered).cross_section_pb) == ("hadron", 1.0)
    events = read(showered)
    assert events.weight.tolist() == read(hard).weight.tolist() == [-2, 2, 2, 2] * 10
    np.testing.assert_allclose(events.sqrt_s_hat, 3000)
    intact = events[ak.num(events.particles) == 2]
    assert len(intact) > 20
    np.testing.assert_allclose(abs(intact.photons.pz[:, 0]), intact.weights.pz, atol=0.01)
    assert capfd.readouterr().out == ""


def test_a_filter_remembers_the_signed_sum_before_it(home):
    (file,) = madgraph().generate(job(filter="weight > 0"))
    assert (len(read(file)), describe(file).generated_sum_weights) == (30, 40)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"process": "mu+ mu- > a xx"}, r"rejects .*No particle xx.*madgraph\.log"),
        ({"run_card": {"pta": 5000}}, r"cross section is zero.*madevent\.log"),
        ({"run_card": {"pta": 0}, "events": 200}, r"only 2 of 200 events.*madevent\.log"),
        ({"run_card": {"ptaa": 5}}, "no entry 'ptaa'. Did you mean 'pta'"),
        ({"run_card": {"ebeam1": 100}}, "sqrt_s is 3000"),
        ({"parameters": {"MZZ": 5}}, "Did you mean 'MZ'"),
        ({"model": "smm"}, "not a UFO folder.*Did you mean 'sm'"),
        ({"model": "dim8"}, "needs `coefficients`"),
        ({"restriction": "none"}, "no restriction 'none'"),
        ({"pythia": ["PartonLevel:MPII = off"]}, "PartonLevel:MPI'"),
    ],
)
def test_a_failure_names_its_cause_and_leaves_no_events(home, settings, message):
    task = job()
    with pytest.raises(InputError, match=message):
        madgraph(**settings).generate(task)
    assert not [*task.cache.root.rglob("*.lhe.gz"), *task.cache.root.rglob("*.parquet")]


def test_an_interference_may_vanish_and_is_not_tried_again(home):
    settings = madgraph("mu+ mu- > a a QED^2==2", run_card={"pta": 5000})
    assert settings.generate(job()) == settings.generate(job()) == []
    assert calls(home) == ["output", "launch"]


def test_a_missing_madgraph_says_how_to_get_it(home):
    (home / "bin/mg5_aMC").unlink()
    with pytest.raises(InputError, match=r"needs mg5_aMC.*hepsift install-generators"):
        madgraph().generate(job())


@pytest.mark.parametrize(
    "settings",
    [
        {"process": "p p > a a; shell touch made"},
        {"process": "p p > a a\n!touch made"},
        {"process": "p p > a a `touch made`"},
        {"process": "p p > a a --diagram_filter"},
        {"process": "p p > a a [QCD]"},
        {"process": "generate p p > a a"},
        {"define": {"v": "z\n!touch made"}},
        {"define": {"v;": "z"}},
        {"restriction": "x; shell touch made"},
        {"run_card": {"global_flag": "$(shell touch made)"}},
        {"run_card": {"pdlabel": "x\n1 = nevents"}},
        {"run_card": {"NEVENTS": 5}},
        {"run_card": {"polbeam1": 80}, "reweight": {"up": {"MT": 170}}},
        {"process": "p p > z j, z > l+ l-", "coefficients": {"fT0": 1}},
        {"pythia": ["Random:seed = 1"]},
    ],
)
def test_text_that_could_be_run_or_would_mislead_is_refused(settings):
    with pytest.raises(InputError):
        validated(
            MadGraphSettings,
            {"program": "madgraph", "process": "p p > a a", "events": 1} | settings,
        )


def test_a_parameter_that_follows_from_others_cannot_be_set():
    card = (
        "    3 1.18e-01 # aS (Not used with a PDF) \n  24 80.4 # w+ : sqrt(x)\nDECAY  6 1.5 # WT \n"
    )
    assert cards.parameter_names(card) == ["aS", "WT"]
    assert "DECAY  6 2.0000" in cards.with_parameters(card, {"wt": 2})


def test_reweighting_puts_each_events_particles_in_the_matrix_elements_order():
    def event(number, codes):
        lines = (
            f"{code} {status} 0 0 0 0 1 2 3 {place} 0 0 9\n"
            for place, (code, status) in enumerate(zip(codes, [-1, -1, 2, 1, 1], strict=True))
        )
        return f"<event>\n5 {number} 1 91 0.007 0.11\n{''.join(lines)}</event>\n".encode()

    source = (
        "      IF(21.EQ.PDGS(1).AND.2.EQ.PDGS(2).AND.22.EQ.PDGS(3).AND.2\n"
        "     $ .EQ.PDGS(4).AND.(PROCID.LE.0.OR.PROCID.EQ.7)) THEN\n"
    )
    text = event(7, [2, 21, 23, 2, 22]) + event(7, [21, 2, 23, 22, 2])
    made = reweight.records(text, reweight._orderings(source))
    assert made["pdg"][:, :5].tolist() == [[21, 2, 22, 2, 0]] * 2
    assert made["momenta"][:, :4, 0].tolist() == [[1, 0, 4, 3], [0, 1, 3, 4]]
    assert made["alpha_s"].tolist() == [0.11, 0.11]
