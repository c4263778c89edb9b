"""The manual's examples run, and its reference is current."""

import gzip
import re
import shlex
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
import typer

import hepsift
from benchmarks.whole_study import write_lhe
from hepsift import cli, examples

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)


def blocks(page):
    """The language and text of each block of code."""
    return re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def commands(text):
    lines = text.replace("\\\n", " ").splitlines()
    words = (shlex.split(line, comments=True) for line in lines if line.startswith("hepsift "))
    return [each[1 : each.index(">") if ">" in each else None] for each in words]


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_the_tutorial_can_be_followed(capsys):
    for name, source in {"sm": "sm", "linear": "t0_linear", "quadratic": "t0_quadratic"}.items():
        write_lhe(
            hepsift.read(examples.HOME / "triphoton" / f"{source}.parquet")[:2000], Path(name)
        )
        Path(f"{name}.lhe.gz").write_bytes(gzip.compress(Path(name).read_bytes(), 1))
    for language, text in blocks(ROOT / "docs" / "tutorial.md"):
        if language == "toml":
            Path("study.toml").write_text(text)
        for arguments in commands(text):
            cli.app(arguments, standalone_mode=False)
    assert "OPENQASM 3" in capsys.readouterr().out
    first, second = (hepsift.load(run)["counting"]["cuts"]["fT8"] for run in ("run", "more"))
    assert second["background"] == pytest.approx(5 * first["background"])


def test_the_python_page_runs(tmp_path):
    examples.write_example("triphoton", tmp_path)
    names = {}
    for language, text in blocks(ROOT / "docs" / "python.md"):
        if language == "python":
            exec(text, names)
    assert names["moments"].shape == (40_000, 51)
    assert Path("scores.parquet").exists()


def test_the_readmes_commands_run():
    """Generating at full size takes minutes, so studies get a dry run."""
    listed = [each for _, text in blocks(ROOT / "README.md") for each in commands(text)]
    assert listed
    for arguments in listed:
        cli.app([*arguments, *["--dry-run"] * (arguments[0] == "run")], standalone_mode=False)


@every_page
def test_commands_settings_and_code_parse(page):
    for language, text in blocks(page):
        if language == "toml":
            tomllib.loads(text)
        if language == "python":
            compile(text, page, "exec")
        for name, *arguments in commands(text):
            typer.main.get_command(cli.app).commands[name].make_context(name, arguments)


@every_page
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.DOTALL)
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]


def test_the_study_files_reference_is_current():
    script = [sys.executable, ROOT / "tools" / "study_reference.py"]
    generated = subprocess.run(script, capture_output=True, text=True, check=True).stdout
    assert generated == (ROOT / "docs" / "study-file.md").read_text(), "run `make docs`"
