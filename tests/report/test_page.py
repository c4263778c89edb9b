import base64
import json
import shutil
import subprocess
import tomllib
from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import unquote
from xml.etree import ElementTree

import pytest
from support.toy_results import CASES, case, tables

import hepsift
from hepsift.report import drawing
from hepsift.report.elements import Table
from hepsift.report.latex import as_latex
from hepsift.report.page import write_report
from hepsift.runtime.cache import Cache
from hepsift.runtime.executor import Executor

SAMPLES = Path(hepsift.__file__).parent / "examples" / "triphoton"
TITLE = "</title><script>1</script> [/red] \\input{x} 100% & #1 ~^ μ⁺ é 信号"
SAMPLE, CLASS, CLASSIFIER = "[b]<i>_sm", "_$\\no$ фон", "../$x^$<b>"
CUT, CHANNEL, COEFFICIENT, UNIT = "*[1]\x1b[2J", "a/b:smile:", "c_{}%", "<u>$"
needs_latex = pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(text)

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.text += data

    def values(self, attribute):
        return [attributes[attribute] for _, attributes in self.tags if attribute in attributes]


@pytest.fixture(scope="module")
def awkward_run(tmp_path_factory):
    """A real run in which every name would mean something to some medium."""
    folder = tmp_path_factory.mktemp("run")
    signal = {"role": "signal", "part": "quadratic", "coefficients": {COEFFICIENT: 1.0}}
    study = {
        "title": TITLE,
        "luminosity": "1 /ab",
        "coefficients": {COEFFICIENT: {"unit": UNIT}},
        "samples": {
            SAMPLE: {"files": [str(SAMPLES / "sm.parquet")], "role": "background", "class": CLASS},
            "new": {"files": [str(SAMPLES / "t0_quadratic.parquet")], **signal},
        },
        "features": {"pt3": "photons[2].pt"},
        "classifiers": {CLASSIFIER: {"kind": "cuts", "cuts": ["pt3 > 300"]}},
        "channels": {CHANNEL: {"selection": {CUT: "count(photons) >= 3"}}},
        "result": {"kind": "limits", "likelihood": False},
    }
    result = hepsift.run(study, folder / "out", workers=1, cache=folder / "cache")
    page = Page((folder / "out" / "report.html").read_text(encoding="utf-8"))
    return result, folder / "out", page


def compiled(files, folder):
    body = "\n".join(f"{text}\\clearpage" for text in files)
    source = f"\\documentclass{{article}}\\begin{{document}}{body}\\end{{document}}"
    (folder / "all.tex").write_text(source, encoding="utf-8")
    command = ["pdflatex", "-halt-on-error", "-no-shell-escape", "-interaction=nonstopmode", "all"]
    done = subprocess.run(command, cwd=folder, capture_output=True)
    assert done.returncode == 0, done.stdout[-1000:]
    return done.stdout


def test_names_stay_text_on_the_page_and_in_a_notebook(awkward_run):
    result, _, page = awkward_run
    for name in (TITLE, SAMPLE, CLASSIFIER, CHANNEL, COEFFICIENT, UNIT, "*[1]\\x1b[2J"):
        assert name in page.text
    notebook = Page(result._repr_html_())
    assert TITLE in notebook.text
    assert not {"script", "i", "u"} & {tag for tag, _ in page.tags + notebook.tags}


def test_names_stay_text_in_plots(awkward_run):
    sources = (source.partition(",")[2] for source in awkward_run[2].values("src"))
    images = (ElementTree.fromstring(base64.b64decode(source)) for source in sources)
    words = {text.text for image in images for text in image.findall(".//{*}text")}
    assert {CLASS, CLASSIFIER, f"{COEFFICIENT} [{UNIT}]"} <= words


def test_names_stay_text_in_the_terminal(awkward_run):
    text = repr(awkward_run[0])
    assert all(name in text for name in (TITLE, CLASSIFIER, CHANNEL, COEFFICIENT, UNIT))


def test_the_page_loads_nothing_and_links_every_plot_and_table(awkward_run):
    _, folder, page = awkward_run
    assert all(source.startswith("data:") for source in page.values("src"))
    linked = {folder / unquote(link) for link in page.values("href") if not link.startswith("#")}
    assert linked == {*folder.glob("plots/*.pdf"), *folder.glob("tables/*.tex")}
    assert len(linked) == sum(tag in ("img", "table") for tag, _ in page.tags)


def test_the_settings_on_the_page_are_the_study(awkward_run):
    result, folder, _ = awkward_run
    listing = (folder / "report.html").read_text(encoding="utf-8").partition("<pre>")[2]
    assert tomllib.loads(Page(listing.partition("</pre>")[0]).text) == result["study"]


@needs_latex
def test_every_table_compiles_without_packages(awkward_run, tmp_path):
    files = [file.read_text(encoding="utf-8") for file in awkward_run[1].glob("tables/*")]
    files += [as_latex(table) for name in CASES for table in tables(case(name)).values()]
    letters = [*map(chr, range(0x500)), *"⁻⁴√∞信😀\u202e"]
    rows = [[letter, letter * 2 + "[x]"] for letter in letters]
    files.append(as_latex(Table(("letters",), TITLE, "", ["[", "*"], rows[:300])))
    files.append(as_latex(Table(("letters",), "", "", ["", ""], rows[300:])))
    assert b"Output written" in compiled(files, tmp_path)


def test_long_names_and_names_that_differ_in_case_get_files_of_their_own(tmp_path):
    results = json.loads(json.dumps(case("classification")))
    block = results["classifiers"]["sharp"]
    names = ["a", "A", "信" * 99 + "1", "信" * 99 + "2"]
    results |= {"classifiers": dict.fromkeys(names, block), "differences": []}
    write_report(results, tmp_path, Executor(1))
    assert len({file.name.lower() for file in tmp_path.glob("plots/score-*")}) == 4


def test_a_second_report_draws_only_the_plots_that_changed(tmp_path, monkeypatch):
    results, cache = case("no classifier"), Cache(tmp_path / "cache")
    write_report(results, tmp_path / "first", Executor(1), cache)
    drawn, draw = [], drawing.draw
    monkeypatch.setattr(drawing, "draw", lambda chart: drawn.append(chart.name) or draw(chart))
    write_report(results, tmp_path / "second", Executor(1), cache)
    pages = [(tmp_path / run / "report.html").read_bytes() for run in ("first", "second")]
    assert (drawn, pages[0]) == ([], pages[1])
    changed = json.loads(json.dumps(results))
    changed["counting"]["cross_section"]["f"]["fb"][0] *= 2
    write_report(changed, tmp_path / "third", Executor(1), cache)
    assert drawn == [("cross-section", "f")]
