"""How the classifiers did, and what they cost."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from hepsift.report import numbers
from hepsift.report.charts import INK, Chart, Curve, Level, colour
from hepsift.report.elements import Item, Table, figure, section, table
from hepsift.report.features import histogram
from hepsift.report.views import AUC, View, lookup

MOST_OPEN_CHARTS = 12
SHARP_AUC = 0.97
MOST_CURVE_POINTS = 1000


def classifiers(view: View) -> Iterator[Item]:
    yield from _costs(view)
    caption = "On the test part. The legend gives each classifier's AUC."
    yield from figure("ROC curves", caption, _rocs(view))
    caption = "Test events, each class scaled to unit area. Any bands are Monte Carlo errors."
    for scores in figure("Score distributions", caption, _scores(view)):
        is_long = len(scores.charts) > MOST_OPEN_CHARTS
        yield from section(scores.title, [scores], folded=True) if is_long else [scores]
    yield from _success_rates(view)
    yield from figure("Training curves", "On the first fold.", _training_curves(view))


def _rocs(view: View) -> Iterator[Chart]:
    pairs = view.pairs
    for (negative, positive), rivals in pairs.items():
        labels = [f"{each.name} {AUC.text(each.block).partition(' ')[0]}" for each in rivals]
        marks = [
            Curve(label, each.colour, roc["true_positive_rate"], roc["false_positive_rate"])
            for label, each in zip(labels, rivals, strict=True)
            for roc in [each.block["roc"]]
        ]
        name, title = view.name("roc", negative, positive), f"{negative} : {positive}"
        true, false = f"Efficiency for {positive}", f"Efficiency for {negative}"
        turned = [Curve(m.label, m.colour, m.y, m.x) for m in marks]
        # Curves that hug the corner can be told apart only on a logarithmic scale.
        is_sharp = max(each.block["auc"] for each in rivals) > SHARP_AUC
        if len(pairs) == 1 or not is_sharp:
            yield Chart(name, title, false, true, turned, y_range=(0, 1.01))
        if len(pairs) == 1 or is_sharp:
            bent = [_finely(mark) for mark in marks]
            yield Chart((*name, "log"), title, true, false, bent, log_y=True, y_range=(None, 1))


def _finely(roc: Curve) -> Curve:
    """A score with few values has straight pieces, which bend on a logarithmic scale."""
    if len(roc.x) > 20:
        return roc
    steps = np.linspace(0, len(roc.x) - 1, 30 * len(roc.x) - 29)
    x, y = (np.interp(steps, range(len(v)), np.array(v)).tolist() for v in (roc.x, roc.y))
    return replace(roc, x=x, y=y)


def _scores(view: View) -> Iterator[Chart]:
    for each in view.classifiers:
        for score, shares in each.block.get("scores", {}).items():
            is_class = view.kind == "classification"
            label = f"Score for {score}" if is_class else f"{score.capitalize()} score"
            chart = histogram(view, view.name("score", each.name, score), each.name, label, shares)
            cuts = each.block.get("cuts", {}).values() if score == "signal" else ()
            thresholds = sorted({cut["threshold"] for cut in cuts} - {None})
            guides = [Level("threshold", at, INK, upright=True) for at in thresholds]
            yield replace(chart, marks=[*chart.marks, *guides])


def _success_rates(view: View) -> Iterator[Item]:
    charts, rows, classes = [], [], view.block.get("classes", [])
    for each in view.classifiers:
        if rates := lookup(each.block, "details", "success_rate"):
            name = view.name("success-rate", each.name)
            charts.append(histogram(view, name, each.name, "Success rate r", rates))
            rows.append([each.name, *(numbers.number(rates["mean"].get(k)) for k in classes)])
    caption = "The success rate r is the chance that a shot survives the post-selection."
    columns = ["Classifier", *classes]
    yield from figure("Success rates", caption, charts)
    yield from table(view.name("success-rates"), "Mean success rates", "", columns, rows)


def _training_curves(view: View) -> Iterator[Chart]:
    for each in view.classifiers:
        summary = each.block.get("summary", {})
        marks = [
            Curve(
                name,
                colour(place),
                range(1, len(values) + 1, step),
                values[::step],
                None,
                "line" if len(values) > 12 else "joined",
            )
            for place, (name, values) in enumerate(summary.get("training_curve", {}).items())
            for step in [len(values) // MOST_CURVE_POINTS + 1]
            if values
        ]
        steps = "Epoch" if "epochs" in summary else "Tree" if "trees" in summary else "Step"
        label = " or ".join(dict.fromkeys(m.label.rpartition(" ")[2] for m in marks)).capitalize()
        yield Chart(view.name("training", each.name), each.name, steps, label, marks, whole_x=True)


def _costs(view: View) -> Iterator[Table]:
    rows = [
        [
            each.name,
            numbers.count(each.block["training_events"]),
            numbers.duration(seconds.get("train")),
            numbers.duration(seconds.get("train_cpu")),
            numbers.duration(seconds.get("score", 0) / max(each.block["scored_events"], 1)),
        ]
        for each in view.classifiers
        if (seconds := each.block.get("seconds")) and "measured_from" not in each.block
    ]
    columns = ["Classifier", "Training events", "Training", "Its CPU time", "Scoring an event"]
    caption = (
        "For one fold, as measured when the work was done; a cached model keeps its first time."
    )
    return table(view.name("time"), "Cost in time", caption, columns, rows)


def described(settings: Any) -> str:
    """
    >>> described({"k": 1000, "fidelity": 0.998765, "cuts": ["pt > 3"], "curve": {}})
    'k = 1000, fidelity = 0.99877, cuts = [pt > 3]'
    """
    if isinstance(settings, dict):
        shown = {k: v for k, v in settings.items() if v != {} and k != "training_curve"}
        return ", ".join(f"{key} = {described(value)}" for key, value in shown.items())
    if isinstance(settings, list):
        return f"[{', '.join(map(described, settings))}]"
    if isinstance(settings, bool):
        return str(settings).lower()
    return f"{settings:.5g}" if isinstance(settings, float) else str(settings)
