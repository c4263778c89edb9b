"""How each of a chart's marks looks."""

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import LogNorm, Normalize, to_rgba, to_rgba_array
from matplotlib.patches import Polygon, Rectangle

from hepsift.report.charts import COLOURS, INK, Chart, Curve, Level, Regions, Sky, Span
from hepsift.runtime.arrays import Array

BAR, CAP = 0.62, 0.13  # of a row
SKY_PIXELS = 200
WITH_MARKERS = {"points", "rings", "joined", "hollow"}


def draw_marks(axes: Axes, chart: Chart) -> dict[str, Artist]:
    """Draws them and sets the axes' limits. Returns what stands for each label in the legend."""
    handles: dict[str, Artist] = {}
    for mark in chart.marks:
        match mark:
            case Curve():
                handles.setdefault(mark.label, _curve(axes, mark, chart))
            case Level():
                across = axes.axvline if mark.upright else axes.axhline
                line = across(mark.at, color=mark.colour, linewidth=1, linestyle=":")
                if mark.upright:
                    handles.setdefault(mark.label, line)
            case Sky():
                _sky(axes, mark)
            case Regions():
                shades = to_rgba_array(COLOURS, alpha=0.28)[np.array(mark.classes) % len(COLOURS)]
                axes.imshow(
                    shades, extent=mark.extent, origin="lower", aspect="auto", interpolation="none"
                )
    if chart.rows:
        handles |= _spans(axes, chart)
        axes.set_ylim(len(chart.rows) - 0.4, -0.6)
    elif chart.x_names:
        axes.set_xlim(-0.4, len(chart.x_names) - 0.6)
    styles = {mark.style for mark in chart.marks if isinstance(mark, Curve)}
    if styles & WITH_MARKERS and not styles & {"steps", "filled"}:
        axes.use_sticky_edges = False
        axes.margins(0.04, 0.05)
    axes.autoscale_view()
    if chart.y_range != (None, None):
        axes.set_ylim(*chart.y_range)
    return {label: handle for label, handle in handles.items() if label}


def _curve(axes: Axes, curve: Curve, chart: Chart) -> Artist:
    x, y = np.array(curve.x, dtype=float), np.array(curve.y, dtype=float)
    error = np.zeros_like(y) if curve.error is None else np.array(curve.error, dtype=float)
    is_histogram = curve.style in ("steps", "filled")
    if chart.log_y:
        y[~(y > 0)] = 0 if is_histogram else np.nan
        error = np.minimum(error, 0.9 * y)
    if is_histogram:
        x, y, error = np.repeat(x, 2)[1:-1], np.repeat(y, 2), np.repeat(error, 2)
    has_markers = curve.style in WITH_MARKERS
    (line,) = axes.plot(
        x,
        y,
        color=curve.colour,
        linestyle={"dashed": "--", "hollow": "--", "points": "", "rings": ""}.get(curve.style, "-"),
        marker="o" if has_markers else "",
        markersize=3.5,
        markerfacecolor="white" if curve.style in ("rings", "hollow") else curve.colour,
    )
    known = np.isfinite(y + error)
    x, y, error = x[known], y[known], error[known]
    if has_markers:
        whiskers = np.stack([[x, y - error], [x, y + error]]).transpose(2, 0, 1)
        axes.add_collection(LineCollection(list(whiskers), colors=curve.colour, linewidths=1))
    elif error.any():
        axes.update_datalim(_shade(axes, x, y - error, y + error, to_rgba(curve.colour, 0.25)))
    if curve.style == "filled":
        _shade(axes, x, np.zeros_like(y), y, to_rgba(curve.colour, 0.13))
    return line


def _shade(axes: Axes, x: Array, low: Array, high: Array, shade: tuple[float, ...]) -> Array:
    outline = np.column_stack([np.r_[x, x[::-1]], np.r_[low, high[::-1]]])
    # `add_patch` would walk the outline in Python to find its extent.
    axes.add_artist(Polygon(outline, facecolor=shade, linewidth=0))
    return outline


def _spans(axes: Axes, chart: Chart) -> dict[str, Artist]:
    spans = [mark for mark in chart.marks if isinstance(mark, Span)]
    reached = [
        end + sign * (error or 0)
        for span in spans
        for end, error, sign in zip(span.ends, span.errors, (-1, 1), strict=True)
        if end is not None
    ]
    reached += [x for mark in chart.marks if isinstance(mark, Curve) for x in mark.x if x]
    low, high = min(reached, default=-1), max(reached, default=1)
    margin = (high - low) / 20 or abs(high) or 1
    is_bar = len({span.ends[0] for span in spans}) == 1 or low == 0
    low, high = low - margin * (not is_bar or spans[0].ends[0] is None), high + margin
    handles: dict[str, Artist] = {}
    whiskers: list[list[tuple[float, float]]] = []
    for span in spans:
        start, stop = (
            edge if e is None else e for e, edge in zip(span.ends, (low, high), strict=True)
        )
        corner, shade = (start, span.row - BAR / 2), _paler(span.colour, span.strength)
        axes.add_artist(Rectangle(corner, stop - start, BAR, facecolor=shade, linewidth=0))
        is_one_colour = all(s.colour == span.colour for s in spans if s.label == span.label)
        key = shade if is_one_colour else _paler("#5b6470", span.strength)
        handles.setdefault(span.label, Rectangle((0, 0), 1, 1, facecolor=key))
        for end, error in zip(span.ends, span.errors, strict=True):
            if end is not None and error:
                whiskers.append([(end - error, span.row), (end + error, span.row)])
                whiskers += [[(x, span.row - CAP), (x, span.row + CAP)] for x, _ in whiskers[-1]]
    axes.add_collection(LineCollection(whiskers, colors=INK, linewidths=0.8))
    if low < 0 < high:
        axes.axvline(0, color=INK, linewidth=0.6, linestyle=":")
    axes.set_xlim(low, high)
    axes.spines[["top", "right", "left"]].set_visible(False)
    # Nested bars are drawn from the widest, and read from the narrowest.
    return dict(reversed(handles.items())) if len({s.strength for s in spans}) > 1 else handles


def _paler(colour: str, strength: float) -> tuple[float, ...]:
    return tuple(1 - strength * (1 - part) for part in to_rgba(colour))


def mollweide(values: Array, pixels: int = SKY_PIXELS) -> Array:
    """A theta-phi grid on the equal-area ellipse, north up and phi rising to the right."""
    y = (1 - (np.arange(pixels) + 0.5) * 2 / pixels)[:, None]
    x = (np.arange(2 * pixels) + 0.5) / pixels - 1
    auxiliary = 2 * np.arcsin(y)
    theta = np.arccos((auxiliary + np.sin(auxiliary)) / np.pi)
    phi = np.pi * x / np.sqrt(1 - y**2)
    rows, columns = values.shape
    row = (theta / np.pi * rows).astype(int).clip(0, rows - 1)
    column = ((phi / np.pi + 1) / 2 * columns).astype(int).clip(0, columns - 1)
    return np.where(np.abs(phi) < np.pi, values[row, column], np.nan)


def _sky(axes: Axes, sky: Sky) -> None:
    low, high = sky.scale
    projected = mollweide(np.array(sky.values, dtype=float).clip(low, high))
    norm, colours = (LogNorm(low, high), "inferno") if low > 0 else (Normalize(low, high), "RdBu_r")
    axes.imshow(projected, norm=norm, cmap=colours, interpolation="none")
    axes.set_axis_off()
