import json
from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit, ndtr
from support.toy_channel import LINEAR, MU, QUADRATIC, process, toy_channel, toy_study

from hepsift.inference.significance import signal_for, significance
from hepsift.runtime.errors import InputError
from hepsift.study.analysis.checks import check_result
from hepsift.study.analysis.results import analyse
from hepsift.study.analysis.variants import result_with

EFT = {
    "sm": process((), 1700, 0),
    "linear": process(LINEAR, 370, 0.5, events=5000),
    "quadratic": process(QUADRATIC, 1270, 1),
}
PLAIN = {"sm": process((), 10_000, 0), "signal": process(MU, 500, 1)}


def run(processes, *arguments, channel=None, **settings):
    study = toy_study(processes, *arguments, **settings)
    results = analyse(study, {"": toy_channel(study, processes, **channel or {})})
    json.dumps(results, allow_nan=False)
    return results


def test_a_fixed_cut_gives_the_yields_and_reach_of_the_true_efficiencies():
    block = run(EFT, thresholds={"sharp": expit(1)})["classifiers"]["sharp"]
    cut = block["cuts"]["f"]
    truth = {"background": 1700 * ndtr(-1), "linear": 370 * ndtr(-0.5), "quadratic": 1270 / 2}
    for key, value in truth.items():
        assert cut[key] == pytest.approx(value, abs=3 * cut[f"{key}_error"])
    for z in "235":
        ends = np.array(block["reach"]["f"][z][0])
        signal = cut["linear"] * ends + cut["quadratic"] * ends**2
        assert significance(signal, cut["background"]) == pytest.approx(int(z))
    assert block["auc"] == pytest.approx(ndtr(2**-0.5), abs=3 * block["auc_error"])


def test_error_bars_match_the_spread_over_samples():
    small = {name: process(p.term, p.total, p.mean, events=3000) for name, p in EFT.items()}
    figures = []
    for seed in range(30):
        results = run(small, ("sharp", "blunt"), {"sharp": 0.7}, channel={"seed": seed}, bins=4)
        block = results["classifiers"]["sharp"]
        (auc,) = (row for row in results["differences"] if row["quantity"] == "auc")
        figures.append(
            [
                [
                    block[f"reach{key}"]["f"]["2"][0][0],
                    block["likelihood"][f"reach{key}"]["f"]["2"][0][1],
                    block[f"auc{key}"],
                    auc[f"difference{key}"],
                ]
                for key in ("", "_error")
            ]
        )
    values, errors = np.swapaxes(figures, 0, 1)
    assert values.std(axis=0, ddof=1) == pytest.approx(errors.mean(axis=0), rel=0.35)


@pytest.mark.parametrize("folds", [1, 4])
def test_the_likelihood_comes_near_the_best_possible_and_not_beyond(folds):
    weak = {"sm": process((), 1e8, 0), "signal": process(MU, 1e4, 1)}
    block = run(weak, channel={"folds": folds})["classifiers"]["sharp"]
    end, error = (block["likelihood"][key]["mu"]["2"][0][1] for key in ("reach", "reach_error"))
    best = 2 / np.sqrt(np.e)
    assert best - 3 * error < end < 1.04 * best < block["reach"]["mu"]["2"][0][1]
    assert sum(block["likelihood"]["bins"]["background"]["sm"]) == pytest.approx(1e8, rel=1e-5)


def test_a_signal_like_the_background_gains_nothing_over_counting():
    twins = {"sm": process((), 1000, 0, 4000), "twin": process(MU, 1000, 0, 4000)}
    results = run(twins)
    block, counting = results["classifiers"]["sharp"], results["counting"]["reach"]["mu"]["2"][0][1]
    assert counting == pytest.approx(signal_for(2, 1000)[1] / 1000)
    assert block["reach"]["mu"]["2"][0][1] > 0.99 * counting
    assert block["likelihood"]["reach"]["mu"]["2"][0][1] > 0.995 * counting


def test_the_test_part_has_no_say_in_thresholds_or_bins():
    study = toy_study(EFT)
    channel, other = toy_channel(study, EFT), toy_channel(study, EFT, seed=1)
    mixed = replace(channel, folds=[replace(channel.folds[0], test=other.folds[0].test)])
    first, second = (analyse(study, {"": c})["classifiers"]["sharp"] for c in (channel, mixed))
    assert first["cuts"]["f"]["threshold"] == second["cuts"]["f"]["threshold"]
    assert first["likelihood"]["binnings"] == second["likelihood"]["binnings"]
    assert first["reach"] != second["reach"]


def test_a_threshold_can_serve_one_value_of_the_coefficient():
    def cut_for(value):
        return run(EFT, threshold_at={"f": value})["classifiers"]["sharp"]["cuts"]["f"]["threshold"]

    # Each is near the best cut for the term that dominates there.
    assert cut_for(0.001) < expit(0.4) < cut_for(-0.6)


def test_uncertainties_add_in_quadrature_and_widen_every_limit():
    uncertain = PLAIN | {"sm": process((), 10_000, 0, uncertainty=0.03)}
    variations = {"scale": lambda x: np.tile([1.12, 0.9], (len(x), 1))}
    results = run(uncertain, background_uncertainty=0.04, channel={"variations": variations})
    assert results["counting"]["cuts"]["mu"]["background_uncertainty"] == pytest.approx(1300)
    wide, narrow = (r["classifiers"]["sharp"]["likelihood"] for r in (results, run(PLAIN)))
    assert wide["nuisance_parameters"] == ["scale", "sm rate", "flat background"]
    assert wide["exclusion"]["mu"]["expected"][0][1] > 1.1 * narrow["reach"]["mu"]["2"][0][1]


def test_monte_carlo_statistics_weaken_the_likelihood_on_request():
    def end(**settings):
        return run(PLAIN, **settings)["classifiers"]["sharp"]["likelihood"]["reach"]["mu"]["2"][0][
            1
        ]

    # Each event weighs 1/2, which adds half again to the variance.
    assert end(monte_carlo_statistics=True) / end() == pytest.approx(1.5**0.5, rel=0.03)


def test_the_floor_and_a_heavy_sample_with_no_survivor_are_flagged():
    processes = {
        "sm": process((), 1000, 0, events=2000),
        "heavy": process((), 1e4, -3, events=200),
        "signal": process(MU, 50, 5),
    }
    block = run(processes)["classifiers"]["sharp"]
    cut = block["cuts"]["mu"]
    assert cut["samples"]["heavy"]["events"] == 0
    assert cut["samples"]["heavy"]["upper_bound"] == pytest.approx(50 * 2.9957, rel=1e-4)
    assert cut["floor"]["more_events"] > 1
    assert any("No test event of heavy" in flag for flag in block["flags"])
    assert any("No test event of heavy" in flag for flag in block["likelihood"]["flags"])
    assert any("floor on effective events sets the cut" in flag for flag in block["flags"])


def test_a_cut_that_leaves_no_background_uses_its_upper_bound():
    far = PLAIN | {"signal": process(MU, 500, 9)}
    block = run(far, thresholds={"sharp": expit(7)})["classifiers"]["sharp"]
    assert block["cuts"]["mu"]["background"] == pytest.approx(0.5 * 2.9957, rel=1e-4)
    assert "upper bound stands in" in block["flags"][0]


def test_a_signal_too_small_to_see_reports_no_sensitivity():
    block = run(PLAIN, thresholds={"sharp": 1.0})["classifiers"]["sharp"]
    assert block["reach"]["mu"]["2"] == [[None, None]]
    assert "No sensitivity" in block["flags"][0]
    faint = run(PLAIN | {"signal": process(MU, 5, 1)}, kind="cross_section")["classifiers"]["sharp"]
    assert faint["precision"] is faint["likelihood"]["precision"] is None
    assert "No sensitivity" in faint["likelihood"]["flags"][0]


def test_data_give_observed_limits_and_a_fitted_rate():
    rng = np.random.default_rng(3)
    channel = {"data": np.r_[rng.normal(size=10_000), rng.normal(1, size=1000)], "folds": 2}
    fit = run(PLAIN, channel=channel)["classifiers"]["sharp"]["likelihood"]
    rate = run(PLAIN, channel=channel, kind="cross_section")["classifiers"]["sharp"]["likelihood"]
    strength, error, uncertainty = rate["observed"].values()
    assert strength == pytest.approx(2, abs=3 * np.hypot(error, uncertainty))
    assert sum(fit["bins"]["observed"]) == 11_000
    assert fit["scans"]["mu"]["observed"]["significance"] > 10
    upper = fit["exclusion"]["mu"]["observed"]
    assert upper == [[0, pytest.approx(strength + 1.645 * uncertainty, rel=0.02)]]


def test_contours_need_the_cross_term():
    second = {"g": process(("g",), -200, 1, 3000), "gg": process(("g", "g"), 900, 2, 3000)}
    apart = run(EFT | second)["classifiers"]["sharp"]["likelihood"]
    assert not apart["contours"]
    assert "cross term" in apart["flags"][0]
    cross = {"fg": process(("f", "g"), 1200, 1.5, 3000)}
    fit = run(EFT | second | cross)["classifiers"]["sharp"]["likelihood"]
    assert fit["contours"][0]["lines"]["95"]
    assert fit["profiled"]["f"]["expected"][-1][1] > fit["exclusion"]["f"]["expected"][-1][1]


def two_channels(study, seeds=(0, 1)):
    return {f"c{i}": toy_channel(study, PLAIN, seed=seed) for i, seed in enumerate(seeds)}


def test_channels_combine_as_independent_measurements():
    study = toy_study(PLAIN, ("blunt", "sharp"), kind="cross_section")
    results = analyse(study, two_channels(study))
    each = [c["classifiers"]["sharp"]["likelihood"] for c in results["channels"].values()]
    combined = sum(block["precision"] ** -2 for block in each) ** -0.5
    assert results["best"]["chosen"] == {"c0": ["sharp"], "c1": ["sharp"]}
    assert results["best"]["likelihood"]["precision"] == pytest.approx(combined)
    assert results["counting"]["precision"] == pytest.approx(np.sqrt(10_500 / 2) / 500)


def test_channels_that_share_events_are_not_combined():
    study = toy_study(PLAIN)
    results = analyse(study, two_channels(study, seeds=(0, 0)))
    assert not results["classifiers"]
    assert "cannot be combined" in results["flags"][0]


def test_the_width_takes_measured_and_given_rates():
    given = {"zh": 0.02, "zh_bb": 0.01, "vvh_bb": 0.03}
    results = run(PLAIN, kind="higgs_width", measured={"zh_ww": ["signal"]}, given=given)
    counted = np.sqrt(10_500) / 500
    assert list(results["counting"]["width"]) == ["B"]
    width = results["counting"]["width"]["B"]
    assert width["precision"] == pytest.approx(np.linalg.norm([counted, 0.04, 0.01, 0.03]))
    assert width["shares"]["zh"] == pytest.approx((0.04 / width["precision"]) ** 2)


def test_a_variant_repeats_the_result_with_other_weights_or_scores():
    study = toy_study(EFT)
    channel = toy_channel(study, EFT)
    block = analyse(study, {"": channel})["classifiers"]["sharp"]
    assert result_with(study, channel, "sharp")["reach"] == block["reach"]
    halved = result_with(
        study, channel, "sharp", weights=lambda _, part: part.yields.weights * [1, 1 / 2, 1 / 4]
    )
    assert halved["reach"]["f"]["2"][0] == pytest.approx(2 * np.array(block["reach"]["f"]["2"][0]))
    flipped = result_with(study, channel, "sharp", scores=lambda _, p: 1 - p.scores["sharp"])
    assert flipped["auc"] == pytest.approx(1 - block["auc"])


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"threshold_at": {"mus": 1}}, "Did you mean 'mu'"),
        ({"workspace_at": {"mu": 0}}, "no signal at mu = 0"),
        ({"kind": "higgs_width", "measured": {"zh": ["signl"]}}, "Did you mean 'signal'"),
        ({"kind": "higgs_width", "given": {"zh": 0.005}}, "nearest is A: add zh_zz"),
    ],
)
def test_a_result_table_that_cannot_be_answered_is_refused(settings, message):
    with pytest.raises(InputError, match=message):
        check_result(toy_study(PLAIN, **settings))
