"""Charts of a measure: bars for each contender, or its course along some setting."""

from collections.abc import Iterator, Sequence

from hepsift.report import numbers
from hepsift.report.charts import INK, Chart, Curve, Span
from hepsift.report.views import SIGMAS, Block, Contender, Measure, View, lookup

BANDS = {"2": "#f6d75e", "1": "#6cb86f"}


def reach_chart(view: View, name: str) -> Chart:
    spans, power = [], view.power(name)
    for sigma, strength in zip(reversed(SIGMAS), (0.22, 0.5, 1.0), strict=True):
        measure = view.reach(name, sigma)
        for row, method in enumerate(view.methods):
            region, errors = measure.value(method.block) or [], measure.error(method.block) or []
            for ends, error in zip(region, errors, strict=True):
                whiskers = numbers.scaled(error, power) if sigma == "2" else (None, None)
                shown = numbers.scaled(ends, power)
                spans.append(Span(measure.level, method.colour, row, shown, whiskers, strength))
    return Chart(view.name("reach", name), "", view.axis(name, power), "", spans, rows=view.rows)


def exclusion_chart(view: View, name: str) -> Chart:
    power, marks = view.power(name), list[Span | Curve]()
    limits = [lookup(method.block, "exclusion", name) or {} for method in view.methods]
    for width, shade in BANDS.items():
        for row, limit in enumerate(limits):
            inner, outer = (lookup(limit, "bands", sign + width) for sign in ("-", ""))
            for side in (0, -1) if inner and outer else ():
                ends = [inner[side][side], outer[side][side]]
                if ends[0] is not None and ends[0] != ends[1]:
                    shown = numbers.scaled(ends if side else ends[::-1], power)
                    marks.append(Span(f"±{width}σ", shade, row, shown))
    for sort in ("expected", "observed") if marks else ():
        found = [
            (end / 10.0**power, row)
            for row, limit in enumerate(limits)
            for interval in limit.get(sort, [])
            for end in interval
            if end
        ]
        if found:
            x, y = zip(*found, strict=True)
            marks.append(Curve(sort, INK, x, y, None, "rings" if sort == "expected" else "points"))
    return Chart(
        view.name("exclusion", name), "", view.axis(name, power), "", marks, rows=view.rows
    )


def bar_chart(view: View, measure: Measure, start: float = 0.0) -> Chart:
    spans = [
        Span("", method.colour, row, (start, value), (None, error))
        for row, method in enumerate(view.methods)
        for value, error in [_height(measure, method.block, 0)]
        if value is not None
    ]
    return Chart(view.name(measure.path[0]), "", view.heading(measure), "", spans, rows=view.rows)


def course(
    whose: Contender, measure: Measure, x: Sequence[float], blocks: Sequence[Block]
) -> Iterator[Curve]:
    """The measure in each block, against `x`. A region gives a curve for each outer end."""
    for side in (0, -1) if measure.form == "region" else (0,):
        heights = [_height(measure, block, side) for block in blocks]
        if any(y is not None for y, _ in heights):
            y, errors = zip(*heights, strict=True)
            yield Curve(whose.label, whose.colour, x, y, errors, "joined")


def _height(measure: Measure, block: Block, side: int) -> tuple[float | None, float]:
    value, error = measure.value(block), measure.error(block)
    if measure.form == "region":
        value, error = (each[side][side] if each else None for each in (value, error))
    return None if value is None else value * measure.factor, (error or 0) * measure.factor
