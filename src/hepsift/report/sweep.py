"""A sweep's points, side by side."""

import json
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from hepsift.report import numbers
from hepsift.report.answer import ERRORS, EXCLUSION, REACH, SCALE, cell, flags
from hepsift.report.charts import Chart, Curve
from hepsift.report.elements import Best, Item, Table, figure, table
from hepsift.report.views import Block, Measure, View

MOST_COLUMNS = 6
MOST_CHARTS = 12
LONGEST_LABEL = 40

Points = dict[str, View]


def written(value: Any) -> str:
    """A setting as a study file has it."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def labels(points: Sequence[Block]) -> list[str]:
    """The swept top-level settings, and as few of the others as tell the points apart."""
    names = [""] * len(points)
    for key in sorted(points[0]["swept"], key=lambda key: key.count(".")):
        values = [point["swept"][key] for point in points]
        word = key.rpartition(".")[2]
        parts = [v if isinstance(v, str) else f"{word} = {written(v)}" for v in values]
        longer = [f"{a}, {b}" if a else b for a, b in zip(names, parts, strict=True)]
        tells_more = len(set(longer)) > len(set(names)) or "." not in key
        if tells_more and max(map(len, longer)) <= LONGEST_LABEL:
            names = longer
    if all(names) and len(set(names)) == len(names):
        return names
    return [f"point {number}" for number in range(1, len(points) + 1)]


def points_of(results: Block) -> Points:
    pairs = enumerate(zip(labels(results["sweep"]), results["sweep"], strict=True), start=1)
    return {label: View(point, point, (f"point-{n}",)) for n, (label, point) in pairs}


def sweep_answer(results: Block) -> Iterator[Item]:
    points = points_of(results)
    yield from flags(
        (f"{subject} at {label}" if subject else label, text)
        for label, view in points.items()
        for subject, text in view.flags()
    )
    title, caption = {
        "limits": ("Discovery reach", REACH),
        "classification": ("Classifiers on the test part", ERRORS),
        "cross_section": ("Relative precision of the signal's rate", ERRORS),
        "higgs_width": ("Relative precision of the Higgs width", ERRORS),
    }[results["kind"]]
    yield from _pivot("sweep", title, caption, points, lambda view: view.measures)
    caption = "A reach is drawn as the total length of its 2σ region."
    yield from figure("Along the sweep", caption * (results["kind"] == "limits"), _trends(points))
    yield from _pivot("sweep-exclusion", "95% CL exclusion limits", EXCLUSION, points, _exclusions)
    title = "The energy scale in TeV that the 2σ reach implies"
    yield from _pivot("sweep-scale", title, SCALE, points, _scales)


def _scales(view: View) -> list[Measure]:
    return [view.scale(name) for name in view.keys("validity")]


def _exclusions(view: View) -> list[Measure]:
    sorts = ("expected", "observed")
    return [view.exclusion(name, sort) for name in view.keys("exclusion") for sort in sorts]


def _answering(point: View) -> list[View]:
    """A point's combination, or its channels if they were not combined."""
    return [point] if point.contenders else point.channels


def _pivot(
    name: str, title: str, caption: str, points: Points, measures: Callable[[View], list[Measure]]
) -> Iterator[Table]:
    """A column for each point if they are few and alike, and otherwise one for each level."""
    cells: dict[tuple[str, ...], str] = {}
    for label, point in points.items():
        for view in _answering(point):
            for measure in measures(view):
                best = view.best(measure)
                subject = (
                    view.axis(measure.subject) if measure.form == "region" else measure.subject
                )
                for method in view.methods:
                    if measure.held_by(method.block):
                        text = cell(measure, method, best if len(view.methods) > 1 else None)
                        cells[label, view.channel, subject, measure.level, method.label] = (
                            _with_power(text, measure.power)
                        )
    is_full = len({key[:3] for key in cells}) == len(points) * len({key[1:3] for key in cells})
    across = 0 if is_full and len(points) <= MOST_COLUMNS else 3
    headings = list(dict.fromkeys(key[across] for key in cells))
    rows: dict[tuple[str, ...], dict[str, str]] = {}
    for key, text in cells.items():
        rows.setdefault(key[:across] + key[across + 1 :], {})[key[across]] = text
    keys = ["Point", "Channel", "Coefficient", "", "Classifier"]
    del keys[across]
    if len(subjects := {key[2] for key in cells}) == 1 and any(subjects):
        title, place = f"{title}: {subjects.pop()}", keys.index("Coefficient")
        rows = {(*key[:place], "", *key[place + 1 :]): row for key, row in rows.items()}
    body = [[*key, *(row.get(h, numbers.ABSENT) for h in headings)] for key, row in rows.items()]
    return table((name,), title, caption, [*keys, *headings], body, keys=len(keys))


def _with_power(text: str, power: int) -> str:
    if not power or not text.endswith((")", "]")):
        return text
    whole = (f"({text})" if numbers.UNION in text else text) + numbers.times_ten(power)
    return Best(whole) if isinstance(text, Best) else whole


def _trends(points: Points) -> list[Chart]:
    found: dict[tuple[str, str], dict[tuple[str, str, bool], dict[int, tuple[float, float]]]] = {}
    for place, point in enumerate(points.values()):
        for view in _answering(point):
            for measure in view.measures:
                if measure.form == "region" and measure.level != "2σ":
                    continue
                label = {
                    "region": f"2σ length in {view.axis(measure.subject)}",
                    "precision": f"{measure.level} [%]",
                    "score": measure.level,
                }[measure.form]
                for m in view.methods:
                    if abs(measure.cost(m.block)) < float("inf"):
                        curves = found.setdefault((view.channel, label), {})
                        curve = curves.setdefault((m.label, m.colour, m.is_fit), {})
                        curve[place] = _height(measure, m.block)
    charts = []
    for number, ((channel, label), curves) in enumerate(found.items(), start=1):
        marks = [
            Curve(name, shade, list(at), [y for y, _ in at.values()],
                  [e for _, e in at.values()], "hollow" if is_fit else "joined")
            for (name, shade, is_fit), at in curves.items()
            if len(at) > 1
        ]  # fmt: skip
        heights = [y for at in curves.values() for y, _ in at.values()]
        is_wide = max(heights) > 20 * min(heights) > 0
        name = ("sweep", str(number))
        charts.append(Chart(name, channel, "", label, marks, log_y=is_wide, x_names=list(points)))
    return charts[:MOST_CHARTS]


def _height(measure: Measure, block: Block) -> tuple[float, float]:
    if measure.form == "region":
        # The ends move together, so their errors add at most linearly.
        return measure.cost(block), sum(e or 0 for ends in measure.error(block) for e in ends)
    return measure.factor * measure.value(block), measure.factor * (measure.error(block) or 0)
