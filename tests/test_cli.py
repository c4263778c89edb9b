import json
import subprocess
import sys

import pytest
from support import toy_process as toy

import hepsift
from hepsift import cli, examples
from hepsift.runtime import optional
from hepsift.study import loading
from hepsift.study.pipeline import plan
from hepsift.study.workspace import Workspace

STUDY = """
luminosity = "1 /ab"
samples.sm = { files = "sm.parquet", role = "background" }
samples.new = { files = "quad*.parquet", role = "signal" }
selection.soft = "x > 0.1"
features.x = "x"
classifiers.qsn.kind = "qsn"
result.kind = "limits"
"""


@pytest.fixture
def hepsift_command(tmp_path, monkeypatch, capsys):
    toy.separate_samples(tmp_path, 1500)
    (tmp_path / "study.toml").write_text(STUDY)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(cli.signal, "signal", lambda *_: None)

    def command(*arguments):
        monkeypatch.setattr(sys, "argv", ["hepsift", *arguments])
        with pytest.raises(SystemExit) as ending:
            cli.main()
        return ending.value.code, *capsys.readouterr()

    return command


def test_a_run_prints_its_answer_and_can_be_applied(hepsift_command, tmp_path):
    code, out, _ = hepsift_command("run", "study.toml", "--out", "run", "--set", "title=My test")
    assert (code, "My test" in out, "qsn" in out) == (0, True, True)
    results = json.loads((tmp_path / "run" / "results.json").read_text())
    assert results["classifiers"]["qsn"]["auc"] > 0.8
    assert results["cutflow"]["sm"]["steps"][0]["events"] == 1500
    passed = results["cutflow"]["sm"]["steps"][1]["events"]
    _, out, _ = hepsift_command("apply", "run", "sm.parquet", "--out", "scores.parquet")
    assert f"1,500 events, of which {passed:,} pass" in out


def test_a_dry_run_writes_nothing(hepsift_command, tmp_path):
    code, out, _ = hepsift_command("run", "study.toml", "--dry-run")
    assert (code, "1,000" in out, (tmp_path / "run").exists()) == (0, True, False)


def test_converted_events_keep_their_sums(hepsift_command):
    assert hepsift_command("convert", "linear.parquet", "--out", "copy.parquet")[0] == 0
    before, after = (
        json.loads(hepsift_command("inspect", name, "--json")[1])
        for name in ("linear.parquet", "copy.parquet")
    )
    for key in ("events", "sum_weights", "negative_weights", "cross_section_pb"):
        assert after[key] == before[key] != 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run", "nothing.toml"], "nothing.toml: cannot be read"),
        (["run", "study.toml", "--set", "sed=2"], "Did you mean 'seed'"),
        (["run", "study.toml", "--out", "sm.parquet"], "results need a folder"),
        (["inspect", "nothing.lhe"], "nothing.lhe"),
        (["example", "triphotons"], "Did you mean 'triphoton'"),
        (["example", "triphoton", "."], "exists and differs"),
        (["init", "sm.parquet"], "study.toml exists already"),
    ],
)
def test_bad_input_is_a_message_and_status_2(hepsift_command, arguments, message):
    code, _, err = hepsift_command(*arguments)
    assert code == 2
    assert message in err


def test_help_loads_nothing_heavy():
    code = "import sys, hepsift.cli; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    assert "typer" in loaded.stdout.split()
    assert not {"numpy", "numba", "torch", "pydantic"} & set(loaded.stdout.split())


def test_the_public_names_stay():
    fixed = {"run", "read", "iterate", "fox_wolfram", "QSN", "VQSN", "TKNN"}
    assert fixed <= set(hepsift.__all__)
    assert all(getattr(hepsift, name).__name__ == name for name in hepsift.__all__)


@pytest.mark.parametrize(("package", "extra"), optional.EXTRAS.items())
def test_a_missing_extra_says_how_to_install_it(monkeypatch, package, extra):
    monkeypatch.setitem(sys.modules, package, None)
    with pytest.raises(hepsift.InputError, match=rf'pip install "\.\[{extra}\]"'):
        optional.require(package)


@pytest.mark.parametrize("name", examples.titles())
def test_every_example_is_a_valid_study(name, tmp_path):
    study = examples.write_example(name, tmp_path)
    for point in loading.points_of(loading.read_document(study)):
        plans = plan(point.study, Workspace(tmp_path, None, None, None))
        assert all(each.estimators for each in plans)
