import pytest

from hepsift.runtime.errors import InputError
from hepsift.study.eft_samples import with_orders
from hepsift.study.loading import merged, points_of
from hepsift.study.polynomial import build_polynomial


def expanded(changes=None, **generator):
    made = {
        "program": "madgraph",
        "model": "dim8",
        "process": "a a > a a",
        "events": 9,
        **generator,
    }
    tables = {
        "luminosity": "1 /ab",
        "samples": {"x": {"role": "signal", "generator": made}},
        "result": {"kind": "limits"},
    }
    return points_of(merged(tables, changes or {}))[0].study


def test_a_list_becomes_parts_that_share_their_compiled_code():
    samples = expanded(coefficients=["fT0", "fT2"], parameters={"MZ": 91}).samples
    assert {name: (s.role, *s.generator.process) for name, s in samples.items()} == {
        "x.sm": ("background", "a a > a a NP=0"),
        "x.fT0.linear": ("signal", "a a > a a NP<=1 NP^2==1"),
        "x.fT2.linear": ("signal", "a a > a a NP<=1 NP^2==1"),
        "x.fT0.quadratic": ("signal", "a a > a a NP==1"),
        "x.fT2.quadratic": ("signal", "a a > a a NP==1"),
    }
    assert samples["x.fT2.linear"].generator.parameters == {"MZ": 91, "fT0": 0, "fT2": 1}


@pytest.mark.parametrize("cross_terms", [False, True])
@pytest.mark.parametrize("coefficients", [["fT0", "fT2"], {"fT0": 0.5, "fT2": -3e-6}])
def test_either_way_every_term_is_measured(coefficients, cross_terms):
    samples = expanded(coefficients=coefficients, cross_terms=cross_terms).samples
    terms = {
        (),
        ("fT0",),
        ("fT2",),
        ("fT0", "fT0"),
        ("fT2", "fT2"),
        *[("fT0", "fT2")] * cross_terms,
    }
    assert set(build_polynomial(samples, None).terms) == terms


def test_each_weight_switches_the_other_coefficients_off():
    (sample,) = expanded(coefficients={"fT0": 0.5, "fT2": 2}).samples.values()
    assert sample.generator.parameters == {"fT0": 0.5, "fT2": 2}
    assert sample.generator.reweight["fT2_minus"] == {"fT0": 0, "fT2": -2}
    assert sample.reweighting["fT2_minus"] == {"fT2": -2}


def test_a_sample_named_elsewhere_stands_for_its_parts():
    changes = {
        "channels": {"one": {"samples": ["x"], "signal": ["x"]}},
        "classifiers": {"qsn": {"kind": "qsn", "train_on": ["x", "background"]}},
    }
    study = expanded(changes, coefficients=["fT0"], parts=["sm", "quadratic"])
    assert study.channels["one"].samples == ["x.sm", "x.fT0.quadratic"]
    assert study.channels["one"].signal == ["x.fT0.quadratic"]
    assert study.classifiers["qsn"].train_on == ["x.fT0.quadratic", "background"]


def test_orders_go_after_exclusions_and_before_the_process_number():
    assert with_orders("p p > a a / z QED<=2 @3", "sm", "EFT") == "p p > a a / z QED<=2 EFT=0 @3"


SM = {"role": "background", "generator": {"program": "madgraph", "process": "a a>a a", "events": 9}}


@pytest.mark.parametrize(
    ("generator", "samples", "message"),
    [
        ({"process": "a a > a a NP=1"}, {}, "take it out of `process`"),
        ({"process": "a a > z z, z > e+ e-"}, {}, "cannot split a decay chain"),
        ({"parameters": {"FT0": 1}}, {}, "take it out of `parameters`"),
        ({"coefficients": {"fT0": 0}}, {}, "not zero"),
        ({"coefficients": {"fT0": 1}, "parts": ["sm"]}, {}, "gives every part"),
        ({}, {"x": {"role": "background"}}, "needs role"),
        ({}, {"x": {"cross_section": "1 fb"}}, "remove the sample's own"),
        ({}, {"x.sm": SM | {"role": "signal"}}, "rename it"),
        ({}, {"y": SM | {"process": "x"}}, "its SM part already"),
        ({}, {"y": SM}, "its SM part already"),
        ({"coefficients": {"fT0": 1}}, {"y": SM}, "same `process`"),
        ({"pythia": ["23:onIfAny = 13"]}, {}, "branching_ratio"),
    ],
)
def test_what_would_give_a_wrong_yield_is_refused(generator, samples, message):
    with pytest.raises(InputError, match=message):
        expanded({"samples": samples}, **{"coefficients": ["fT0"]} | generator)
