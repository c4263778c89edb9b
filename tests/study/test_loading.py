import pytest
from support import toy_process as toy

import hepsift
from hepsift.events import units
from hepsift.study import loading

TEXT = 'title = "Größe"\nluminosity = "1 /ab"\n\n[samples.sm]\nfiles = ["a"]\n'


@pytest.mark.parametrize("text", [TEXT, "\ufeff" + TEXT, TEXT.replace("\n", "\r\n"), TEXT.rstrip()])
def test_a_study_reads_the_same_however_it_was_saved(tmp_path, text):
    (tmp_path / "study.toml").write_bytes(text.encode())
    assert loading.read_document(tmp_path / "study.toml") == loading.parse(TEXT)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (TEXT.encode("utf-16"), "save it as UTF-8"),
        (b"title = \xe2\x80\x9cx\xe2\x80\x9d", "line 1, column 9"),
        (b"#" * 2_000_000, "too large"),
        (b"", "`samples` is missing"),
    ],
    ids=["utf-16", "curly quotes", "huge", "empty"],
)
def test_a_study_that_cannot_be_read_says_why(tmp_path, content, message):
    (tmp_path / "study.toml").write_bytes(content)
    with pytest.raises(hepsift.InputError, match=f"study.toml: .*{message}"):
        hepsift.run(tmp_path / "study.toml")


@pytest.mark.parametrize(
    "text", ["1 /ab", "1/ab", "1000 fb^-1", "1e3 fb-1", "1 ab⁻¹", " 1. ab^{-1}"]
)
def test_luminosity_can_be_written_many_ways(text):
    assert units.parse(text, units.INVERSE_AREA, "") == pytest.approx(1e6)


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    return toy.separate_samples(tmp_path_factory.mktemp("samples"), 600)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"lumnosity": "1 /ab"}, "unknown key 'lumnosity'. Did you mean 'luminosity'"),
        ({"luminosity": 1000}, "luminosity: 1000 is not a number with a unit"),
        ({"luminosity": "1,5 /ab"}, "not a number with a unit"),
        ({"luminosity": "1 ab"}, "Did you mean '/ab'"),
        ({"luminosity": None}, "`luminosity` is missing"),
        ({"sqrt_s": "-3 TeV"}, "sqrt_s: should be greater than 0"),
        ({"samples": {"sm": {"role": "bakground"}}}, "samples.sm.role: .*mean 'background'"),
        ({"samples": {"sm": {"xsection": 1}}}, "samples.sm: unknown key .*'cross_section'"),
        ({"samples": {"sm": {"files": "missing.lhe"}}}, "samples.sm: no file matches"),
        ({"samples": {"sm": {"cross_section": "0 fb"}}}, "samples.sm: its cross section is 0"),
        ({"samples": {"sm": None}}, "there is no background"),
        ({"samples": {"linear": {"part": None}}}, "samples.linear: say which `part`"),
        ({"result": {"kind": "limit"}}, "result: 'limit' is not known. Did you mean 'limits'"),
        ({"classifiers": {"q": {"kind": "qns"}}}, "classifiers.q: unknown kind .*'qsn'"),
        ({"classifiers": {"t": {"kind": "tknn", "kk": 3}}}, "classifiers.t: .*Did you mean 'k'"),
        ({"classifiers": {"t": {"kind": "tknn", "k": "many"}}}, "classifiers.t: k: should be"),
        ({"classifiers": {"x": {"features": "xx"}}}, "classifiers.x: no feature 'xx'"),
        ({"classifiers": {"x": {"train_on": "quadratc"}}}, "train_on: .*mean 'quadratic'"),
        ({"classifiers": {"c": {"kind": "cuts"}}}, "classifiers.c: `cuts` is missing"),
        ({"coefficients": {"ff": {}}}, "no sample has 'ff'"),
        ({"selection": {"a": "x > 0", "b": "x > 2"}}, "selection.b: this cut leaves no events"),
        ({"selection": {"a": "__import__('os')"}}, "selection.a: "),
        ({"features": {"bad": "log(x - 0.5)"}}, "features.bad: "),
        (
            {"features": {"y": "xx + 1"}},
            "features.y: .*sm.parquet: it has no 'xx'. Did you mean 'x'",
        ),
        ({"sweep": {"seed": [1, 2], "title": ["a"]}}, "must all have one length"),
        ({"sweep": {"seed": 1}}, "sweep.seed: give a list"),
    ],
)
def test_a_mistake_is_named_with_its_place(samples, change, message):
    with pytest.raises(hepsift.InputError, match=message):
        hepsift.run(toy.study(samples), settings=change)


def test_a_missing_cross_section_is_asked_for(samples, tmp_path):
    file = toy.generate(tmp_path / "bare.parquet", toy.sm, cross_section_pb=None)
    study = toy.study(samples | {"sm": {"files": str(tmp_path / file), "role": "background"}})
    for dry_run in (True, False):
        with pytest.raises(hepsift.InputError, match=r"bare\.parquet has no cross section"):
            hepsift.run(study, dry_run=dry_run)


def test_a_sweep_gives_each_point_the_result_of_its_own_study(samples):
    sweep = {"luminosity": ["1 /ab", "4 /ab"], "samples": {"sm": {"k_factor": [1.0, 2.0]}}}
    _, second = hepsift.run(toy.study(samples, sweep=sweep))["sweep"]
    alone = {"luminosity": "4 /ab", "samples": {"sm": {"k_factor": 2.0}}}
    assert second["swept"] == {"luminosity": "4 /ab", "samples.sm.k_factor": 2.0}
    assert second["counting"] == hepsift.run(toy.study(samples), settings=alone)["counting"]


def test_generators_share_defaults_that_each_may_change():
    samples = {
        "a": {"generator": {"process": "WW"}},
        "b": {"generator": {"process": "ZZ", "events": 7}},
    }
    defaults = {"program": "pythia", "events": 100}
    (point,) = loading.points_of(
        toy.study(samples, generator=defaults, result={"kind": "classification"})
    )
    assert [sample.generator.events for sample in point.study.samples.values()] == [100, 7]


def test_a_setting_can_be_changed_by_its_dotted_key():
    document = {"split": {"train": 0.3, "tune": 0.1}}
    changes = {"split.tune": None, "split.folds": 2}
    assert loading.changed(document, changes) == {"split": {"train": 0.3, "folds": 2}}


def test_a_feature_without_values_is_counted_over_all_chunks(samples):
    count = sum(hepsift.read(samples["sm"]["files"][0]).x <= 0.5)
    with pytest.raises(hepsift.InputError, match=f"features.y: .* in {count} of 600 events"):
        hepsift.run(toy.study(samples, features={"y": "log(x - 0.5)"}), chunk_size=70)
