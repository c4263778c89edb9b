"""Charts as SVG and PDF. Margins are measured here, so that each file takes a single draw."""

import io
import math
import warnings
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont, fontManager, get_font
from matplotlib.textpath import text_to_path
from matplotlib.ticker import LogLocator, MaxNLocator

from hepsift.report import numbers
from hepsift.report.charts import INK, Chart, Level, Sky
from hepsift.report.elements import printable
from hepsift.report.marks import draw_marks

FONT = "DejaVu Sans"
# Lengths are in points.
SIZE, SMALL, LINE = 10.0, 9.0, 13.5
WIDTH, WIDE, HEIGHT, ROW, SKY_HEIGHT = 320.0, 420.0, 175.0, 27.0, 150.0
PAD, HANDLE = 6.0, 32.0
MOST_NAMES = 8
STYLE = {
    "font.size": SIZE,
    "text.parse_math": False,
    "text.color": INK,
    "svg.fonttype": "none",
    "svg.hashsalt": "hepsift",
    "axes.edgecolor": "#5b6470",
    "axes.linewidth": 0.7,
    "axes.xmargin": 0.0,
    "lines.linewidth": 1.4,
    "legend.frameon": False,
    "legend.fontsize": SMALL,
    "legend.borderpad": 0.0,
    "legend.borderaxespad": 0.0,
    "legend.handlelength": 1.7,
    "legend.handletextpad": 0.5,
    "legend.columnspacing": 1.2,
    "legend.labelspacing": 0.4,
} | {
    f"{axis}tick.{key}": value
    for axis in "xy"
    for key, value in {
        "direction": "in",
        "labelsize": SMALL,
        "color": "#5b6470",
        "labelcolor": INK,
    }.items()
}

Spelling = Callable[[str], str]


def draw(chart: Chart) -> tuple[bytes, bytes]:
    """As SVG and as PDF."""
    words = [chart.title, chart.x_label, chart.y_label, *chart.rows, *chart.x_names]
    words += [getattr(mark, "label", "") for mark in chart.marks]
    fonts = {letter: _font_with(letter) for letter in "".join(map(printable, words))}
    families = [FONT, *sorted({font for font in fonts.values() if font} - {FONT}), "sans-serif"]

    def spelt(text: str) -> str:
        return "".join(c if fonts.get(c, FONT) else f"[U+{ord(c):04X}]" for c in printable(text))

    svg, pdf = io.BytesIO(), io.BytesIO()
    with mpl.rc_context(), warnings.catch_warnings():
        mpl.rcParams.update(_style() | {"font.family": families})
        # The page's text is drawn by the browser, which has fonts that this machine may lack.
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        figure = _figure(chart, printable)
        figure.savefig(
            svg, format="svg", metadata=dict.fromkeys(["Date", "Creator", "Format", "Type"])
        )
        if not all(fonts.values()):
            figure = _figure(chart, spelt)
        figure.savefig(pdf, format="pdf", metadata={"CreationDate": None})
    return svg.getvalue(), pdf.getvalue()


def _style() -> dict[Any, Any]:
    """Whatever the user's matplotlibrc says, which might be to send all text through TeX."""
    changed = {
        key: value
        for key, value in dict.items(mpl.rcParamsDefault)
        if "." in key and dict.get(mpl.rcParams, key) != value
    }
    return changed | STYLE | {"font.sans-serif": [FONT, "Helvetica", "Arial"]}


@cache
def _font_with(letter: str) -> str | None:
    upright = {f.name for f in fontManager.ttflist if f.style == "normal" and f.weight == 400}
    # Matplotlib's stand-in font has every letter, as a box.
    others = sorted(name for name in upright if not name.startswith("Last Resort"))
    for name in [FONT, *others]:
        if get_font(findfont(FontProperties(family=[name]))).get_char_index(ord(letter)):
            return name
    return None


def _width(text: str, size: float = SMALL) -> float:
    if not text:
        return 0.0
    return text_to_path.get_text_width_height_descent(text, FontProperties(size=size), False)[0]


def _shortened(text: str, room: float, size: float = SMALL) -> str:
    """With its middle left out if need be, since names tend to differ at their ends."""
    if (width := _width(text[:400], size)) <= room:
        return text
    kept = max(1, int(min(len(text), 400) * room / width / 2) - 1)
    return f"{text[:kept]}…{text[-kept:]}"


def _figure(chart: Chart, spell: Spelling) -> Figure:
    figure = Figure()
    axes = figure.add_axes((0, 0, 1, 1))
    axes.set(xscale="log" if chart.log_x else "linear", yscale="log" if chart.log_y else "linear")
    handles = draw_marks(axes, chart)
    is_sky = isinstance(chart.marks[0], Sky)
    width = WIDE if chart.rows else WIDTH
    if is_sky:
        left, right, bottom, height = PAD, PAD, 3.6 * LINE, SKY_HEIGHT
    else:
        rows = [_shortened(spell(row), 0.42 * width) for row in chart.rows]
        left = max(map(_width, _y_ticks(axes, rows)), default=0) + 1.5 * PAD
        left = left if rows else max(left + LINE + PAD / 2, 48)
        right, bottom = 2.5 * PAD, LINE + PAD + (LINE if chart.x_label else 0)
        if chart.x_names:
            bottom += _name_ticks(
                axes, [_shortened(spell(n), 90) for n in chart.x_names], width - left
            )
        else:
            _number_ticks(axes.xaxis, whole=chart.whole_x)
        height = ROW * len(rows) + PAD if rows else HEIGHT
    inner = width - left - right
    labels = [_shortened(spell(label), inner - HANDLE) for label in handles]
    columns = _legend_columns(labels, inner + right)
    legend_height = LINE * math.ceil(len(labels) / columns)
    whole = bottom + height + PAD + legend_height + (LINE + 3 if chart.title else 0)
    figure.set_size_inches(width / 72, whole / 72)
    axes.set_position((left / width, bottom / whole, inner / width, height / whole))

    def write(text: str, x: float, y: float, room: float, **style: Any) -> None:
        if text:
            figure.text(x / width, y / whole, _shortened(spell(text), room, SIZE), **style)

    write(chart.title, left, whole - LINE + 1, 0.87 * inner, weight="bold")
    write(chart.x_label, left + inner / 2, PAD - 1, inner, ha="center")
    upright = {"rotation": 90, "ha": "center", "rotation_mode": "anchor"}
    write(chart.y_label, LINE - 2, bottom + height / 2, height + 2 * LINE, **upright)
    if labels:
        corner = (left / width, (bottom + height + PAD / 2) / whole)
        _legend(figure, list(handles.values()), labels, columns, corner)
    if is_sky:
        bar = figure.add_axes((0.2, (2 * LINE + PAD) / whole, 0.6, PAD / whole))
        figure.colorbar(axes.images[0], cax=bar, orientation="horizontal")
        _number_ticks(bar.xaxis)
    for level in (mark for mark in chart.marks if isinstance(mark, Level) and not mark.upright):
        place: dict[str, Any] = {
            "transform": axes.get_yaxis_transform(),
            "ha": "right",
            "va": "bottom",
        }
        axes.text(0.99, level.at, spell(level.label), size=SMALL - 1, color="#5b6470", **place)
    # Otherwise every draw measures all the ticks again, to place labels that are not there.
    axes.set_title("", y=1)
    axes.xaxis.set_label_coords(0, 0)
    axes.yaxis.set_label_coords(0, 0)
    return figure


def _legend_columns(labels: Sequence[str], room: float) -> int:
    widths = [_width(label) + HANDLE for label in labels]
    for columns in range(len(labels), 1, -1):
        if sum(column.max() for column in np.array_split(widths, columns)) <= room:
            return columns
    return 1


def _legend(
    figure: Figure, handles: list[Artist], labels: list[str], columns: int, at: tuple[float, float]
) -> None:
    # Matplotlib would drop a label that begins with an underscore.
    legend = figure.legend(handles, ["-"] * len(labels), loc=at, ncols=columns)
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set_text(label)


def _y_ticks(axes: Axes, rows: list[str]) -> list[str]:
    if not rows:
        return _number_ticks(axes.yaxis)
    axes.set_yticks(range(len(rows)), rows)
    axes.tick_params(axis="y", length=0, pad=PAD)
    return rows


def _name_ticks(axes: Axes, names: list[str], room: float) -> float:
    """Returns the further height that they need."""
    places = range(0, len(names), math.ceil(len(names) / MOST_NAMES))
    shown = [names[place] for place in places]
    longest = max(map(_width, shown))
    if longest + 2 * PAD < room / len(shown):
        axes.set_xticks(places, shown)
        return 0.0
    axes.set_xticks(places, shown, rotation=45, ha="right", rotation_mode="anchor")
    return 0.71 * longest


def _number_ticks(axis: Axis, *, whole: bool = False) -> list[str]:
    low, high = sorted(axis.get_view_interval())
    is_log = axis.get_scale() == "log"
    if is_log and high > 4 * low:
        steps = (1, 2, 5) if high < 200 * low else (1,)
        found = LogLocator(subs=steps, numticks=7).tick_values(low, high)
    else:
        found = MaxNLocator(
            6, steps=[1, 2, 5, 10], integer=whole, min_n_ticks=3 - 2 * whole
        ).tick_values(low, high)
    slack = 0 if is_log else 1e-9 * (high - low)
    ticks = [
        tick if abs(tick) > slack else 0.0 for tick in found if low - slack <= tick <= high + slack
    ]
    powers = [numbers.power_for([tick] if is_log else ticks) for tick in ticks]
    labels = [
        (numbers.number(tick / 10.0**power, 7) + numbers.times_ten(power)).removeprefix("1×")
        if (tick and power < -3) or (tick and power > 0)
        else numbers.number(tick, 7)
        for tick, power in zip(ticks, powers, strict=True)
    ]
    axis.set_ticks(ticks, labels)
    axis.set_ticks([], minor=True)
    return labels
