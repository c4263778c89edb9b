"""What lies behind the limits and precisions: yields, scans, bins and contours."""

from collections.abc import Iterator

import numpy as np

from hepsift.report import numbers
from hepsift.report.answer import DIGITS
from hepsift.report.charts import GREY, INK, Chart, Curve, Level, colour
from hepsift.report.elements import Item, Table, figure, table
from hepsift.report.selection import folded_if_long
from hepsift.report.views import RATES, Contender, Measure, View, lookup

MOST_BACKGROUNDS = 4


def fits(view: View) -> Iterator[Item]:
    fitted = [method for method in view.methods if method.is_fit]
    caption = "After each classifier's cut. Bands are Monte Carlo errors."
    yield from figure("Cross section against coefficient", caption, _cross_sections(view))
    caption = "Expected curves take the Standard Model to be true. Any fitted to data are dashed."
    yield from figure("Likelihood scans", caption, _scans(view, fitted))
    yield from _minima(view, fitted)
    caption = "Expected, from the likelihood. Solid lines are at 95% CL, and dashed ones at 68%."
    yield from figure("Two coefficients at once", caption, _contours(view, fitted))
    yield from folded_if_long(_profiled(view, fitted))
    caption = (
        "Bins run through the score, within each slice of the interference score if there is one. "
        "A signal with a coefficient is drawn at the upper end of its 2σ reach."
    )
    yield from figure("The likelihood's bins", caption, (_bins(view, fit) for fit in fitted))
    yield from _correlations(view)


def _cross_sections(view: View) -> Iterator[Chart]:
    for name in view.keys("cross_section"):
        power = view.power(name)
        marks = [
            Curve(
                each.name, each.colour, numbers.scaled(c["values"], power), c["fb"], c["fb_error"]
            )
            for each in view.contenders
            if (c := lookup(each.block, "cross_section", name))
        ]
        heights = [fb for mark in marks for fb in mark.y if fb is not None]
        is_wide = max(heights) > 30 * min(heights) > 0
        axis = view.axis(name, power)
        yield Chart(view.name("cross-section", name), "", axis, "σ [fb]", marks, log_y=is_wide)


def _scans(view: View, fitted: list[Contender]) -> Iterator[Chart]:
    for name in view.keys("scans"):
        power = view.power(name)
        curves = [
            Curve(
                fit.name if sort == "expected" else f"{fit.name}, observed",
                fit.colour,
                numbers.scaled(scan["values"], power),
                scan["deviance"],
                style="line" if sort == "expected" else "dashed",
            )
            for fit in fitted
            for sort, scan in fit.block["scans"].get(name, {}).items()
        ]
        marks: list[Curve | Level] = [
            *curves,
            *(Level(f"{sigma}σ", sigma**2) for sigma in (1, 2, 3)),
        ]
        axis = view.axis(name, power)
        yield Chart(view.name("scan", name), "", axis, "−2Δln L", marks, y_range=(0, 12))


def _minima(view: View, fitted: list[Contender]) -> Iterator[Table]:
    rows = [
        [
            view.axis(name),
            fit.name,
            sort,
            numbers.number(minimum["value"]),
            numbers.number(round(minimum["deviance"], 2)),
            numbers.number(scan.get("significance") if minimum is scan["minima"][0] else None, 2),
        ]
        for name in view.keys("scans")
        for fit in fitted
        for sort, scan in fit.block["scans"].get(name, {}).items()
        for minimum in scan["minima"][sort == "expected" :]
    ]
    columns = ["Coefficient", "Classifier", "", "At", "−2Δln L", "σ from the SM"]
    caption = "The expected minimum at the Standard Model is not listed."
    return table(view.name("minima"), "Minima of the likelihood", caption, columns, rows, keys=3)


def _contours(view: View, fitted: list[Contender]) -> Iterator[Chart]:
    pairs: dict[tuple[str, str], list[Curve]] = {}
    for fit in fitted:
        for contour in fit.block.get("contours", []):
            first, second = contour["coefficients"]
            pairs.setdefault((first, second), []).extend(
                Curve(
                    fit.name,
                    fit.colour,
                    numbers.scaled((x for x, _ in line), view.power(first)),
                    numbers.scaled((y for _, y in line), view.power(second)),
                    style="line" if level == "95" else "dashed",
                )
                for level in ("95", "68")
                for line in contour["lines"][level]
            )
    for pair, curves in pairs.items():
        x, y = (view.axis(name, view.power(name)) for name in pair)
        origin = [Curve("SM", INK, [0], [0], style="points")] if curves else []
        yield Chart(view.name("contour", *pair), "", x, y, curves + origin)


def _profiled(view: View, fitted: list[Contender]) -> Iterator[Table]:
    rows = [
        [
            view.axis(name, alone.power),
            fit.name,
            ", ".join(fit.block["profiled"][name]["over"]),
            alone.text(fit.block),
            Measure(name, "", "region", ("profiled", name, "expected"), (), alone.power).text(
                fit.block
            ),
        ]
        for name in view.keys("profiled")
        for alone in [view.exclusion(name)]
        for fit in fitted
        if name in fit.block["profiled"]
    ]
    columns = ["Coefficient", "Classifier", "Also free", "Alone", "Profiled"]
    caption = f"Regions that are expected to be left at 95% CL. {DIGITS}"
    return table(view.name("profiled"), "Profiled limits", caption, columns, rows, keys=3)


def _bins(view: View, fit: Contender) -> Chart:
    marks = []
    if bins := fit.block.get("bins"):
        samples = bins["background"]
        total = np.sum(list(samples.values()), axis=0)
        edges = (np.arange(len(total) + 1) - 0.5).tolist()
        marks.append(Curve("background", GREY, edges, total.tolist(), style="filled"))
        largest = sorted(samples, key=lambda name: -samples[name][-1])[:MOST_BACKGROUNDS]
        for place, name in enumerate(largest if len(samples) > 1 else ()):
            marks.append(Curve(name, colour(place + 4), edges, samples[name], style="steps"))
        for place, name in enumerate(dict.fromkeys(n for s in bins["signal"] for n in s["term"])):
            region = lookup(fit.block, "reach", name, "2")
            value = (region[-1][-1] if region and name != "mu" else None) or 1.0
            own = [s for s in bins["signal"] if set(s["term"]) == {name}]
            signal = np.sum([value ** len(s["term"]) * np.array(s["yields"]) for s in own], axis=0)
            label = "signal" if name == "mu" else f"{name} = {numbers.number(value, 2)}"
            for sign, suffix in ((1, ""), (-1, ", deficit")):
                if np.any(sign * signal > 0):
                    shade = colour(place + (1 if sign > 0 else 0))
                    heights = (sign * signal).tolist()
                    marks.append(Curve(label + suffix, shade, edges, heights, style="steps"))
        if counts := bins["observed"]:
            centres = range(len(counts))
            marks.append(Curve("data", INK, centres, counts, np.sqrt(counts).tolist(), "points"))
    return Chart(
        view.name("bins", fit.name),
        fit.name,
        "Bin",
        "Expected events",
        marks,
        log_y=True,
        whole_x=True,
    )


def _correlations(view: View) -> Iterator[Table]:
    best = view.most_precise[1] if view.widths else None
    if best is None:
        return
    names, matrix = (best.block["correlations"][key] for key in ("rates", "matrix"))
    rows = [
        [RATES[names[i]], RATES[names[j]], numbers.number(round(value, 3))]
        for i in range(len(names))
        for j in range(i + 1, len(names))
        if abs(value := matrix[i][j] or 0) >= 0.001
    ]
    title, columns = f"Correlations of the rates ({best.label})", ["Rate", "With", "Correlation"]
    yield from table(
        view.name("correlations"), title, "The others are zero.", columns, rows, keys=2
    )
