import io
import re

import pytest
from rich.console import Console
from support.toy_results import CASES, case

from hepsift.report.elements import Table
from hepsift.report.numbers import UNION
from hepsift.report.result import Result
from hepsift.report.summary import summary
from hepsift.report.terminal import as_text, show


@pytest.mark.parametrize("name", CASES)
@pytest.mark.parametrize("width", [30, 80])
def test_every_figure_is_shown_whole_at_any_width(name, width):
    text = as_text(case(name), width)
    tables = [item for item in summary(case(name)) if isinstance(item, Table)]
    cells = [cell for table in tables for row in table.rows for cell in row[table.keys :]]
    assert cells
    for cell in cells:
        assert all(piece in text for piece in cell.replace("−", "-").split(f" {UNION} "))
    assert width < 80 or max(map(len, text.splitlines())) <= 80


def test_the_reach_is_the_one_in_the_results():
    results = case("limits")
    block = results["classifiers"]["sharp"]
    line = next(line for line in as_text(results).splitlines() if "sharp" in line)
    ends = [float(end) for end in re.findall(r"(-?[\d.]+)\(", line)]
    expected = block["reach"]["f"]["2"][0] + block["likelihood"]["reach"]["f"]["2"][0]
    assert ends == pytest.approx(expected, abs=0.001)


def test_a_flag_is_shown_once_with_all_whom_it_concerns():
    text = as_text(case("faint rate"), 200)
    assert text.count("No sensitivity to the signal") == 1
    assert "Note on plain counting, blunt, sharp:" in text


def test_a_stream_that_takes_only_ascii_gets_it():
    stream = io.TextIOWrapper(io.BytesIO(), encoding="ascii")
    show(case("split region") | {"title": "μ"}, Console(file=stream, width=80))
    text = stream.buffer.getvalue().decode()
    assert all(part in text for part in ("\\u03bc", "[10^-6 TeV^-4]", "2sigma", "+-"))


def test_a_dry_run_names_the_cut_that_leaves_nothing():
    samples = {
        "sm": {"tried": 1000, "passed": {"loose": 900, "tight": 12}},
        "rare": {"tried": 1000, "passed": {"loose": 3, "tight": 0}},
    }
    text = as_text({"title": "T", "dry_run": [{"swept": {}, "channels": {"": samples}}]})
    assert re.search(r"sm +1,000 +12\n", text)
    assert re.search(r"rare +1,000 +0 +tight", text)
    assert "Note on rare" in text


def test_a_result_prints_itself_and_is_a_table_in_a_notebook():
    result = Result(case("limits"))
    assert "Discovery reach in f [TeV⁻⁴]" in repr(result)
    assert '<td class="key">plain counting</td>' in result._repr_html_()
