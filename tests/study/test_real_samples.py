"""Whole studies on MadGraph's events."""

import numpy as np
import pytest

import hepsift
from hepsift.events.formats import native
from hepsift.events.reading import describe
from hepsift.examples import HOME

TRIPHOTON = HOME / "triphoton" / "study.toml"
QUICK = {"result": {"likelihood": False}}


def only(*kept):
    dropped = {"qsn", "vqsn", "knn", "tknn", "trees", "cuts", "compact_vqsn", "trained_vqsn"}
    return QUICK | {"classifiers": dict.fromkeys(dropped - set(kept))}


def outer_ends(block, key="reach"):
    (regions,) = block[key].values()
    return np.array([regions["2"][0][0], regions["2"][-1][1]])


def test_triphoton_gives_the_papers_reach():
    result = hepsift.run(TRIPHOTON, settings=only("qsn", "vqsn"))
    assert outer_ends(result["classifiers"]["qsn"]) == pytest.approx([-0.351, 0.120], rel=0.1)
    assert outer_ends(result["classifiers"]["vqsn"]) == pytest.approx([-0.353, 0.131], rel=0.15)


def test_gqgc_muon_gives_the_papers_reach():
    result = hepsift.run(HOME / "gqgc-muon" / "study.toml", settings=only("qsn", "tknn"))
    assert outer_ends(result["classifiers"]["qsn"])[1] == pytest.approx(0.190, rel=0.15)
    assert outer_ends(result["classifiers"]["tknn"])[1] == pytest.approx(0.138, rel=0.15)


def test_a_scan_and_a_reweighted_sample_agree_with_separate_parts(shared):
    folder = shared / "samples" / "triphoton"
    no_parts = {"t0_linear": None, "t0_quadratic": None}
    scan = {
        value: {
            "files": str(folder / f"scan_t0_{value}.lhe.gz"),
            "role": "signal",
            "part": "full",
            "coefficients": {"fT0": float(value)},
        }
        for value in ("-1", "+0.3", "+1")
    }
    reweighted = {
        "files": str(folder / "reweighted_t0_t2.lhe.gz"),
        "role": "signal",
        "reweighting": {"sm": {}, "t0_p": {"fT0": 1}, "t0_m": {"fT0": -1}},
    }
    parts, *others = (
        hepsift.run(TRIPHOTON, settings=only("qsn") | {"samples": samples})["classifiers"]["qsn"]
        for samples in ({}, no_parts | scan, no_parts | {"sm": None, "all": reweighted})
    )
    for other in others:
        error = np.hypot(outer_ends(parts, "reach_error"), outer_ends(other, "reach_error"))
        assert np.all(np.abs(outer_ends(other) - outer_ends(parts)) < 3 * error)
        assert np.all(error < 0.25 * np.abs(outer_ends(parts)))


def test_no_classifier_finds_a_signal_that_is_half_of_the_background(tmp_path):
    file = TRIPHOTON.with_name("sm.parquet")
    events, samples = hepsift.read(file), {"sm": None, "t0_linear": None, "t0_quadratic": None}
    for role, half in (("background", events[0:16_000:2]), ("signal", events[1:16_000:2])):
        native.write(tmp_path / f"{role}.parquet", [half], describe(file))
        samples[role] = {"files": str(tmp_path / f"{role}.parquet"), "role": role}
    result = hepsift.run(TRIPHOTON, settings=QUICK | {"samples": samples, "coefficients": None})
    counting = outer_ends(result["counting"])[1]
    for name, block in result["classifiers"].items():
        assert block["auc"] == pytest.approx(0.5, abs=3 * block["auc_error"]), name
        assert outer_ends(block)[1] >= counting - 3 * outer_ends(block, "reach_error")[1] - 1e-9, (
            name
        )


def test_samples_from_different_levels_of_simulation_are_flagged():
    detector_level = {"files": "../gqgc-muon/sm.parquet", "cross_section": "1 fb"}
    bare = {"classifiers": None, "features": None, "selection": None}
    assert not hepsift.run(TRIPHOTON, settings=bare)["flags"]
    (flag,) = hepsift.run(TRIPHOTON, settings=bare | {"samples.sm": detector_level})["flags"]
    assert "sm at detector level and t0_linear at parton level" in flag
