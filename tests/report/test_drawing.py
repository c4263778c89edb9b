from xml.etree import ElementTree

import matplotlib as mpl
import numpy as np
import pytest
from matplotlib.projections.geo import MollweideAxes
from support.toy_results import CASES, case, charts

from hepsift.report.charts import Chart, Curve, Regions, Sky, Span
from hepsift.report.drawing import draw
from hepsift.report.marks import mollweide


def words(chart):
    svg, pdf = draw(chart)
    assert pdf.startswith(b"%PDF")
    return [text.text for text in ElementTree.fromstring(svg).findall(".//{*}text")]


def line(x, y, label="line", **settings):
    return Chart(("c",), "Title", "x", "y", [Curve(label, "#000000", x, y)], **settings)


@pytest.mark.parametrize("name", CASES)
def test_each_kind_of_answer_can_be_drawn(name):
    usual = ("score", "roc", "bins", "cross-section", "scan")
    own = [chart for chart in charts(case(name)).values() if chart.name[0] not in usual]
    for chart in [*own[:1], *(c for c in own if c.name[0] in ("contour", "shares"))]:
        assert set(chart.rows) <= set(shown := words(chart))
        assert chart.x_label in shown or not chart.x_label


def test_the_projection_is_mollweide_with_north_up():
    rows, columns = np.indices((18, 36))
    theta, phi = np.radians(10 * rows + 5), np.radians(10 * columns + 5 - 180)
    points = np.column_stack([phi.ravel(), np.pi / 2 - theta.ravel()])
    x, y = MollweideAxes.MollweideTransform(75).transform(points).T / np.sqrt(2)
    picture = mollweide(np.arange(18 * 36.0).reshape(18, 36), 1000)
    found = picture[((1 - y) * 500).astype(int), ((x + 2) * 500).astype(int)]
    assert found.tolist() == list(range(18 * 36))
    assert np.isnan(picture[0, 0])


@pytest.mark.parametrize(
    "mark",
    [
        Span("bar", "#000000", 0, (None, None)),
        Sky([[0.0, 1.0], [2.0, 30.0]], (1.0, 30.0)),
        Sky([[0.0, -1.0]], (-1.0, 1.0)),
        Regions([[0, 1], [11, 2]], (0, 1, 0, 1)),
        Curve("flat", "#000000", [1], [5], style="joined"),
        Curve("gaps", "#000000", [1, 2], [None, None]),
    ],
)
def test_marks_with_little_or_nothing_to_show_are_drawn(mark):
    rows = ["row"] if isinstance(mark, Span) else []
    assert "Title" in words(Chart(("c",), "Title", "x", "y", [mark], rows=rows))


def test_ticks_say_their_own_power_of_ten():
    assert {"2×10⁻⁶", "0", "10⁻⁸", "0.01"} <= set(words(line([0, 9e-6], [1e-8, 1], log_y=True)))


def test_a_users_matplotlib_settings_change_nothing():
    chart = line([0, 1], [0, 1], "_$\\oops$")
    with mpl.rc_context({"text.usetex": True, "savefig.bbox": "tight"}):
        first = draw(chart)
    assert first == draw(chart)
    assert "_$\\oops$" in words(chart)


def test_letters_that_no_font_has_stay_apart_in_the_pdf():
    first, second = (line([0, 1], [0, 1], letter) for letter in "\U00020000\U00020001")
    assert "\U00020000" in words(first)
    assert draw(first)[1] != draw(second)[1]


def test_an_observed_limit_beyond_the_bands_is_in_view():
    marks = [
        Span("band", "#000000", 0, (1, 2)),
        Curve("observed", "#000000", [10], [0], None, "points"),
    ]
    assert "10" in words(Chart(("c",), "", "x", "", marks, rows=["row"]))
