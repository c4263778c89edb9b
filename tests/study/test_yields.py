"""Yields against a process whose true values are known."""

import numpy as np
import pytest
from support import toy_process as toy
from support.toy_process import DENSITIES, generate, integral, signal

import hepsift

TERMS = {"background": "sm", "linear": "linear", "quadratic": "quadratic"}


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def counted(samples, above=0.5, **tables):
    study = toy.study(samples, selection={"cut": f"x > {above}"}, **tables)
    (cut,) = hepsift.run(study)["counting"]["cuts"].values()
    return cut


def assert_true_yields(cut, above=0.5, times=1.0):
    for term, name in TERMS.items():
        truth = 100 * times * integral(DENSITIES[name], above)
        assert cut[term] == pytest.approx(truth, abs=4 * cut[f"{term}_error"] + 1e-6), term
        assert cut[f"{term}_error"] < 0.25 * truth, term


def scan(folder, values=(-2.0, 1.0, 3.0), **more):
    points = {
        f"at{f}": signal(generate(folder / f"{f}.parquet", toy.full(f), 20_000), "full", f, **more)
        for f in values
    }
    return {"sm": toy.separate_samples(folder, 20_000)["sm"] | more, **points}


def reweighted(folder, **more):
    named = {"sm": toy.full(0), "up": toy.full(2), "down": toy.full(-1)}
    file = generate(folder / "rw.parquet", toy.full(0.5), 20_000, reweighted=named)
    points = {"sm": {}, "up": {"f": 2.0}, "down": {"f": -1.0}}
    return {"rw": {"files": [file], "role": "signal", "reweighting": points, **more}}


@pytest.mark.parametrize("make", [toy.separate_samples, scan, reweighted])
@pytest.mark.parametrize("folds", [1, 3])
def test_every_kind_of_input_gives_the_true_polynomial(tmp_path, make, folds):
    assert_true_yields(counted(make(tmp_path), split={"folds": folds}))


def test_parts_scale_with_the_values_they_were_generated_at(tmp_path):
    samples = toy.separate_samples(tmp_path)
    for part, power in (("linear", 1), ("quadratic", 2)):
        file = generate(
            tmp_path / f"{part}2.parquet", lambda x, p=part, n=power: (-2) ** n * DENSITIES[p](x)
        )
        samples[part] = signal(file, part, -2.0)
    assert_true_yields(counted(samples))


def test_processes_add_and_estimates_of_one_process_do_not(tmp_path):
    samples = toy.separate_samples(tmp_path)
    (tmp_path / "other").mkdir()
    others = {f"{k}2": v for k, v in toy.separate_samples(tmp_path / "other", 3000).items()}
    assert_true_yields(counted(samples | others), times=2)
    del others["sm2"]
    assert_true_yields(counted({k: v | {"process": "p"} for k, v in (samples | others).items()}))


def test_an_sm_sample_beside_an_sm_weight_counts_once(tmp_path):
    sm = toy.separate_samples(tmp_path)["sm"]
    assert_true_yields(counted({"sm": sm | {"process": "p"}} | reweighted(tmp_path, process="p")))
    with pytest.raises(hepsift.InputError, match="could count twice"):
        counted({"sm": sm} | reweighted(tmp_path))


def test_k_factor_and_branching_ratio_multiply(tmp_path):
    factors = {"k_factor": 1.5, "branching_ratio": 0.5}
    samples = {name: s | factors for name, s in toy.separate_samples(tmp_path).items()}
    assert_true_yields(counted(samples), times=0.75)


def test_files_of_one_sample_never_add_whatever_their_conventions(tmp_path):
    samples = toy.separate_samples(tmp_path)
    samples["sm"]["files"] += [
        generate(tmp_path / "summing.parquet", DENSITIES["sm"], 500, scale=1 / 500),
        generate(tmp_path / "large.parquet", DENSITIES["sm"], 9000, scale=1e6),
    ]
    cut = counted(samples)
    assert_true_yields(cut)
    assert cut["effective_events"] == pytest.approx(cut["samples"]["sm"]["events"])


@pytest.mark.parametrize(("convention", "scale"), [("average", 1), ("sum", 1 / 4000)])
def test_a_linear_part_with_no_cross_section_keeps_its_own_scale(tmp_path, convention, scale):
    samples = toy.separate_samples(tmp_path)
    file = generate(
        tmp_path / "odd.parquet", lambda x: 2 * x - 1, scale=scale, weight_convention=convention
    )
    cut = counted(samples | {"linear": signal(file, "linear")})
    assert cut["linear"] == pytest.approx(25, abs=4 * cut["linear_error"])
    assert cut["linear_error"] < 1


def test_a_linear_part_whose_scale_nothing_fixes_is_refused(tmp_path):
    file = generate(tmp_path / "signs.parquet", lambda x: 2 * x - 1, scale=2000)
    with pytest.raises(hepsift.InputError, match="nothing fixes their scale"):
        counted(toy.separate_samples(tmp_path) | {"linear": signal(file, "linear")})


def test_events_that_a_filter_dropped_still_count(tmp_path):
    x = np.random.default_rng(1).uniform(size=20_000)
    before = {"generated_events": len(x), "generated_sum_weights": float(len(x))}
    file = toy.write_events(tmp_path / "kept.parquet", x[x > 0.9], cross_section_pb=1.0, **before)
    cut = counted(toy.separate_samples(tmp_path) | {"sm": {"files": file, "role": "background"}})
    assert cut["background"] == pytest.approx(1e4, abs=4 * cut["background_error"])
    assert cut["background_error"] == pytest.approx(1e4 * np.sqrt(0.9 / 800), rel=0.3)


def test_errors_are_the_spread_between_independent_samples(tmp_path):
    samples, pulls = toy.separate_samples(tmp_path, 500), []
    for seed in range(30):
        samples["sm"]["files"] = generate(tmp_path / "sm.parquet", DENSITIES["sm"], 2000, seed)
        cut = counted(samples, classifiers={})
        pulls.append(
            (cut["background"] - 100 * integral(DENSITIES["sm"], 0.5)) / cut["background_error"]
        )
    assert np.std(pulls) == pytest.approx(1, abs=0.35)
    assert abs(np.mean(pulls)) < 0.6


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda s: [s.pop("at1.0"), s.pop("at3.0")], "cannot tell the terms f, f\\^2 apart"),
        (lambda s: s.pop("sm"), "nothing measures it alone"),
        (lambda s: s.update(ttbar=s["sm"]), "Give them a `process`"),
        (lambda s: s.update(again=s["at1.0"]), "both hold the term"),
        (lambda s: s["at3.0"].update(coefficients={"f": 0.3}), "do not lie on one polynomial"),
        (lambda s: s["sm"].update(files=["sm.parquet", "sm.par*"]), "hold the same events"),
        (lambda s: s["sm"].update(files=["sm.parquet", "3.0.parquet"]), "too far apart"),
    ],
)
def test_samples_that_would_give_a_wrong_polynomial_are_refused(tmp_path, change, message):
    samples = scan(tmp_path)
    change(samples)
    with pytest.raises(hepsift.InputError, match=message):
        counted(samples)


def test_a_stated_error_on_the_cross_section_is_part_of_the_monte_carlo_error(tmp_path):
    samples = toy.separate_samples(tmp_path)
    generate(tmp_path / "sm.parquet", DENSITIES["sm"], cross_section_error_pb=1e-4)
    assert counted(samples, above=0)["background_error"] == pytest.approx(10, rel=0.01)


def test_a_background_that_its_filter_emptied_gets_an_upper_bound(tmp_path):
    before = {"generated_events": 1000, "generated_sum_weights": 7000.0, "cross_section_pb": 0.01}
    file = toy.write_events(tmp_path / "none.parquet", np.empty(0), **before)
    cut = counted(toy.separate_samples(tmp_path) | {"thin": {"files": file, "role": "background"}})
    assert cut["samples"]["thin"]["upper_bound"] == pytest.approx(-np.log(0.05) * 1000 / 400)
