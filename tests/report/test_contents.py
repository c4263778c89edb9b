import copy

import numpy as np
import pytest
from support.toy_results import CASES, case, charts, swept, tables

from hepsift.report.charts import Curve, Sky
from hepsift.report.contents import contents
from hepsift.report.elements import Best, Flag, Headline, Remark, walk
from hepsift.report.sweep import labels


def items(results, sort):
    return [item for item in walk(contents(results)) if isinstance(item, sort)]


def with_block(results, **blocks):
    results = copy.deepcopy(results)
    results["classifiers"]["sharp"] |= blocks
    return results


@pytest.mark.parametrize("name", CASES)
def test_every_result_opens_with_its_answer_and_has_square_tables(name):
    assert contents(case(name))[0].title == "Result"
    for table in tables(case(name)).values():
        assert {len(row) for row in table.rows} == {len(table.header)}
        assert not {"None", "nan", "inf"} & {cell for row in table.rows for cell in row}


def test_the_headline_is_the_shortest_region_and_its_gain_over_counting():
    results = case("limits")
    reach, _, gain = items(results, Headline)
    assert (reach.remark, reach.unit) == ("sharp, likelihood", "TeV⁻⁴")
    best, counting = results["classifiers"]["sharp"]["likelihood"], results["counting"]
    lengths = [np.ptp(block["reach"]["f"]["2"]) for block in (best, counting)]
    assert gain.value == f"{1 - lengths[0] / lengths[1]:.0%}"
    marked = [
        cell for row in tables(results)["reach-f"].rows for cell in row if isinstance(cell, Best)
    ]
    assert marked[0] == reach.value


def test_a_power_of_ten_goes_with_the_unit_in_tables_headlines_and_plots():
    results = case("split region")
    low = results["counting"]["reach"]["f"]["2"][0][0]
    assert "[10⁻⁶ TeV⁻⁴]" in tables(results)["reach-f"].title
    assert items(results, Headline)[0].unit == "×10⁻⁶ TeV⁻⁴"
    chart = charts(results)["reach-f"]
    first = next(span for span in chart.marks if span.label == "2σ")
    assert (chart.x_label, first.ends[0]) == ("f [10⁻⁶ TeV⁻⁴]", pytest.approx(low * 1e6))


def test_paired_differences_are_from_the_best_and_keep_their_sign():
    results = case("limits")
    rows = {row[0]: row[1:] for row in tables(results)["difference-reach-f"].rows}
    blunt, sharp = (np.ptp(b["reach"]["f"]["2"]) for b in results["classifiers"].values())
    assert float(rows["blunt"][0].split()[0]) == pytest.approx(blunt - sharp, abs=0.001)
    assert rows["sharp"][:2] == ["best", "best"]
    assert rows["sharp"][2].startswith("−")


def test_flags_from_channels_reach_the_top_of_the_page():
    results = copy.deepcopy(case("limits in channels"))
    results["channels"]["two"]["classifiers"]["sharp"]["likelihood"]["flags"] = ["Thin."]
    assert Flag("sharp (likelihood) in two", "Thin.") in contents(results)[0].items


def test_the_shares_are_of_the_best_classifier_and_given_rates_are_not_called_measured():
    found = tables(case("width"))
    assert "sharp, likelihood" in found["shares"].title
    assert {row[0] for row in found["rates"].rows} == {"σ(Zh, h → WW)"}
    ends = [span.ends[1] for span in charts(case("width"))["shares"].marks]
    assert np.isclose(ends, 100).sum() == 3


def test_a_sweep_has_a_column_for_each_point_unless_their_coefficients_differ():
    assert tables(case("energies"))["sweep"].header[-3:] == ["3 TeV", "10 TeV", "30 TeV"]
    assert tables(case("energies"))["sweep"].rows[0][-1] == "[−4.401, 1.487]×10⁻⁶"
    assert tables(case("operators"))["sweep"].header[-3:] == ["2σ", "3σ", "5σ"]


def test_a_long_sweep_draws_no_more_than_a_short_one():
    def seeds(count):
        return swept([case("limits")] * count, [{"seed": seed} for seed in range(count)])

    assert charts(seeds(40)).keys() == charts(seeds(2)).keys()
    assert len(tables(seeds(40))["sweep"].rows) == 40 * 5


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"sqrt_s": ["3 TeV", "9 TeV"], "samples.a.files": ["x", "y"]}, ["3 TeV", "9 TeV"]),
        ({"sqrt_s": ["3 TeV"] * 2, "classifiers.a.k": [1, 5]}, ["3 TeV, k = 1", "3 TeV, k = 5"]),
        ({"seed": [1, 1]}, ["point 1", "point 2"]),
    ],
)
def test_points_are_called_by_what_tells_them_apart(settings, expected):
    points = [{"swept": {key: values[i] for key, values in settings.items()}} for i in range(2)]
    assert labels(points) == expected


def test_a_map_of_even_energy_flow_is_flat():
    per_row = -np.diff(np.cos(np.linspace(0, np.pi, 7))) / 2
    image = (240 * np.outer(per_row, np.full(8, 1 / 8))).tolist()
    feature = {"kind": "image", "expression": "image(particles)", "mean": {"signal": image}}
    (sky,) = charts(case("classification") | {"features": {"e": feature}})["map-e-signal"].marks
    assert isinstance(sky, Sky)
    assert np.array(sky.values) == pytest.approx(240 / (4 * np.pi))


@pytest.mark.parametrize(("direct", "is_said"), [(32, True), (10**9, False)])
def test_the_direct_evaluation_is_called_cheapest_where_it_is(direct, is_said):
    exact = {key: case("limits")["counting"][key] for key in ("reach", "reach_error")}
    hardware = {
        "cc": {"shots": 167.0, "success_rate": 0.6, "quantum": 1e4, "tknn": 2e5, "direct": direct},
        "noise_model": {"name": "custom", "one_qubit": 0.01, "two_qubit": 0.02, "readout": 0.03},
        "exact": exact,
        "shots": [exact | {"shots": shots} for shots in (10, 100)],
        "noise": [],
        "notes": [],
    }
    results = with_block(case("limits"), hardware=hardware)
    assert any("is cheapest" in remark.text for remark in items(results, Remark)) == is_said
    curves = [mark for mark in charts(results)["shots-f"].marks if isinstance(mark, Curve)]
    assert [curve.y[0] for curve in curves] == exact["reach"]["f"]["2"][0]


def test_the_implied_scale_stands_beside_the_reach():
    scales = {"scale_gev": dict.fromkeys("235", (1310.0, None))}
    found = tables(with_block(case("limits"), validity={"f": scales}))
    assert found["scale"].rows == [["f", "sharp", "1.31, –"]]


def test_many_flags_are_folded_and_none_is_lost():
    notes = [f"Note {number}." for number in range(9)]
    results = with_block(case("limits"), flags=notes)
    assert sum(isinstance(item, Flag) for item in contents(results)[0].items) == 3
    assert [flag.text for flag in items(results, Flag)] == notes


def test_flags_on_the_headline_come_before_the_others():
    results = with_block(case("limits"), flags=["On the best."])
    results["counting"]["flags"] = ["On counting."]
    assert [flag.text for flag in items(results, Flag)] == ["On the best.", "On counting."]
