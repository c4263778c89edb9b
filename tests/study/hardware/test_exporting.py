import json

import numpy as np
import pytest
import qiskit.qasm3
from support.circuits import in_cqlib, in_qiskit
from support.hardware import run, search_study, upper_end
from support.tianyan import Server
from typer.testing import CliRunner

import hepsift
from hepsift.cli import app
from hepsift.runtime.errors import InputError
from hepsift.study.hardware.exporting import circuit_text, write_circuits
from hepsift.study.hardware.manifest import read_manifest

SAMPLER = """
import numpy, qiskit.primitives

def sampler():
    return qiskit.primitives.StatevectorSampler(seed=numpy.random.default_rng(0))
"""


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    """A study and the folder of its run."""
    folder = tmp_path_factory.mktemp("search")
    study = search_study(folder)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("hepsift.report.page.write_report", lambda *_, **__: None)
        hepsift.run(study, out=folder / "run", cache=folder / "cache", workers=1)
    return study, folder / "run"


def with_counts(study, folder, **settings):
    return run(study, hardware={"counts": {"chip": str(folder)}}, **settings)["classifiers"]


def test_the_command_prints_the_first_test_events_circuit(finished, tmp_path):
    printed = CliRunner().invoke(app, ["circuit", str(finished[1]), "qsn", "--format", "qasm3"])
    write_circuits(finished[1], "qsn", "qcis", tmp_path, events=5)
    manifest = read_manifest(tmp_path)
    first = manifest.circuits[0]
    assert first.part == "test"
    for found in (
        in_qiskit(qiskit.qasm3.loads(printed.stdout), manifest.readout),
        in_cqlib((tmp_path / f"{first.name}.qcis").read_text(), manifest.readout),
    ):
        np.testing.assert_allclose(found, first.probabilities, atol=1e-10)


def perfect_counts(folder):
    manifest = read_manifest(folder)
    counts = {
        entry.name: {
            bits: round(p * 1e12)
            for bits, p in zip(manifest.outcomes, entry.probabilities, strict=True)
        }
        | {"01": round((1 - sum(entry.probabilities)) * 1e12)}
        for entry in manifest.circuits
    }
    (folder / "counts.json").write_text(json.dumps(counts))


def test_perfect_counts_of_every_event_give_the_classifiers_own_result(finished, tmp_path):
    write_circuits(finished[1], "qsn", "qasm2", tmp_path, events=10**6)
    perfect_counts(tmp_path)
    blocks = with_counts(finished[0], tmp_path)
    for key in ("reach", "reach_error"):
        assert upper_end(blocks["qsn on chip"], key) == pytest.approx(upper_end(blocks["qsn"], key))
    assert blocks["qsn on chip"]["auc"] == pytest.approx(blocks["qsn"]["auc"])


def test_a_subset_stands_for_the_whole_samples(finished, tmp_path):
    write_circuits(finished[1], "qsn", "qasm2", tmp_path, events=150)
    perfect_counts(tmp_path)
    blocks = with_counts(finished[0], tmp_path, classifiers={"qsn": {"threshold": 0}})
    cut = blocks["qsn on chip"]["cuts"]["mu"]
    assert (cut["background"], cut["linear"]) == pytest.approx((1000, 30))
    assert cut["background_error"] == pytest.approx(0, abs=1e-6)
    assert cut["samples"]["background"]["events"] == 50


@pytest.mark.parametrize("on", ["aer", "tianyan:tianyan176-2", "devices:sampler"])
def test_counts_from_each_device_come_back_into_the_result(finished, tmp_path, monkeypatch, on):
    server, out = Server(monkeypatch), tmp_path / "circuits"
    (tmp_path / "devices.py").write_text(SAMPLER)
    monkeypatch.chdir(tmp_path)
    for _ in range(2):
        write_circuits(finished[1], "qsn", "qcis", out, events=60, on=on, shots=200)
    blocks = with_counts(finished[0], out)
    (row,) = blocks["qsn"]["hardware"]["measured"]
    assert (row["events"], row["shots"]) == (60, 200)
    assert row["kl"] < 0.05
    assert blocks["qsn on chip"]["auc"] == pytest.approx(row["exact"]["auc"], abs=0.1)
    assert server.batches == ([50, 10] if on.startswith("tianyan") else [])
    assert not any(b"secret" in file.read_bytes() for file in out.iterdir())
    with pytest.raises(InputError, match="was run with"):
        write_circuits(finished[1], "qsn", "qcis", out, events=60, on=on, shots=7)


@pytest.mark.parametrize("change", [{"seed": 2}, {"classifiers": {"qsn": {"bandwidth": 0.9}}}])
def test_counts_of_another_training_are_refused(finished, tmp_path, change):
    write_circuits(finished[1], "qsn", "qasm2", tmp_path, events=20)
    perfect_counts(tmp_path)
    with pytest.raises(InputError, match="exported from another study"):
        with_counts(finished[0], tmp_path, **change)


def test_too_few_events_to_cover_the_samples_are_refused(finished, tmp_path):
    write_circuits(finished[1], "qsn", "qasm2", tmp_path, events=2)
    perfect_counts(tmp_path)
    with pytest.raises(InputError, match="export more --events"):
        with_counts(finished[0], tmp_path)


def test_bad_requests_are_refused_and_write_nothing(finished, tmp_path):
    folder, out = finished[1], tmp_path / "out"
    (tmp_path / "pair.csv").write_text("0,1\n")
    for reason, call in {
        "has no circuit": lambda: circuit_text(folder, "knn", "qasm3"),
        "Did you mean 'qasm": lambda: write_circuits(folder, "qsn", "qasm", out),
        "choose --event 0 to": lambda: circuit_text(folder, "qsn", "svg", event=10**6),
        "coupling map has 2": lambda: write_circuits(
            folder, "qsn", "qcis", out, coupling_map=tmp_path / "pair.csv"
        ),
        "the next run replaces": lambda: write_circuits(folder, "qsn", "qcis", folder / "x"),
        "holds something else": lambda: write_circuits(folder, "qsn", "qcis", tmp_path),
        "write aer, tianyan": lambda: write_circuits(folder, "qsn", "qcis", out, on="ibm"),
    }.items():
        with pytest.raises(InputError, match=reason):
            call()
    assert not out.exists()
    write_circuits(folder, "qsn", "qcis", out, events=4)
    with pytest.raises(InputError, match="holds other circuits"):
        write_circuits(folder, "qsn", "qcis", out, events=5)
