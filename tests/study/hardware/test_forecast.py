import pytest
from support.hardware import run, search_study, upper_end

from hepsift.runtime.errors import InputError
from hepsift.study.hardware import subsets


@pytest.fixture
def study(tmp_path):
    return search_study(tmp_path)


def test_the_reach_nears_the_exact_one_with_more_shots_and_less_noise(study):
    scans = {"shots_scan": [1, 10**8], "noise_scan": [0, 30]}
    blocks = run(study, hardware=scans | {"shots": 10**8})["classifiers"]
    hardware = blocks["qsn"]["hardware"]
    (one, many), (clean, ruined) = hardware["shots"], hardware["noise"]
    assert hardware["exact"]["reach"] == blocks["qsn"]["reach"]
    assert upper_end(many) == pytest.approx(upper_end(blocks["qsn"]), rel=0.02)
    assert upper_end(clean) == upper_end(many)
    assert upper_end(one) > 1.5 * upper_end(many)
    assert one["no_surviving_shot"] > 100
    assert many["no_surviving_shot"] == 0
    assert ruined["auc"] == pytest.approx(0.5, abs=0.04)
    assert "hardware" not in blocks["knn"]


def test_the_cost_stands_beside_the_classical_ones(study):
    block = run(study)["classifiers"]["qsn"]
    cc, gates = block["hardware"]["cc"], block["hardware"]["circuit"]["simplified"]["total"]
    assert cc["success_rate"] == pytest.approx(
        block["details"]["success_rate"]["mean"]["background"]
    )
    assert cc["quantum"] == pytest.approx(gates * 100 / cc["success_rate"])
    assert cc["tknn"] == 3 * block["training_events"]
    assert cc["direct"] == 2 * 2**2


def test_a_circuit_too_large_for_the_report_leaves_a_note(study):
    hardware = run(study, classifiers={"qsn": {"register": "full"}})["classifiers"]["qsn"][
        "hardware"
    ]
    assert "circuit" not in hardware
    assert "compact" in hardware["notes"][0]


@pytest.mark.parametrize(
    ("table", "reason"),
    [
        ({"noise": "tianyan176"}, "Did you mean 'tianyan176-2'"),
        ({"noise": {"readout": 3.4}}, "hardware.noise.readout"),
        ({"coupling_map": "absent.csv"}, "hardware.coupling_map"),
        ({"counts": {"aer": "absent"}}, "hardware.counts.aer"),
    ],
)
def test_bad_settings_are_named(study, table, reason):
    with pytest.raises(InputError, match=reason):
        run(study, hardware=table)


def test_a_large_sample_is_forecast_from_a_subset(study, monkeypatch):
    monkeypatch.setattr(subsets, "MOST_FORECAST", 300)
    block = run(study)["classifiers"]["qsn"]
    exact = block["hardware"]["exact"]
    assert exact["auc_error"] > 1.2 * block["auc_error"]
    assert exact["auc"] == pytest.approx(block["auc"], abs=3 * exact["auc_error"])
    assert upper_end(exact) == pytest.approx(upper_end(block), rel=0.3)
