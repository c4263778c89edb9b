"""How the classifiers did, and what they cost."""

from collections.abc import Iterator
from typing import Any

from hepsift.report import numbers
from hepsift.report.answer import ERRORS, SCORES, cell
from hepsift.report.charts import Chart, Curve, colour
from hepsift.report.elements import Item, Table, figure, section, table
from hepsift.report.features import histogram
from hepsift.report.selection import folded_if_long
from hepsift.report.views import AUC, SEPARATION, Contender, View, lookup

MOST_OPEN_CHARTS = 12
MOST_CURVE_POINTS = 1000

Pairs = dict[tuple[str, ...], list[Contender]]


def classifiers(view: View) -> Iterator[Item]:
    yield from _costs(view)
    pairs = _pairs(view)
    if len(pairs) > 1:
        yield from folded_if_long(_pair_table(view, pairs))
    caption = "On the test part. The legend gives each classifier's AUC."
    yield from figure("ROC curves", caption, _rocs(view, pairs))
    caption = "Test events, each class scaled to unit area. Bands are Monte Carlo errors."
    for scores in figure("Score distributions", caption, _scores(view)):
        is_long = len(scores.charts) > MOST_OPEN_CHARTS
        yield from section(scores.title, [scores], folded=True) if is_long else [scores]
    yield from _success_rates(view)
    yield from figure("Training curves", "On the first fold.", _training_curves(view))


def _pairs(view: View) -> Pairs:
    """For each pair of classes, the classifiers with their blocks for it."""
    pairs: Pairs = {}
    for each in view.classifiers:
        for pair in each.block.get("pairs", []):
            contender = Contender(each.key, each.name, each.colour, pair)
            pairs.setdefault(tuple(pair["classes"]), []).append(contender)
    return pairs


def _pair_table(view: View, pairs: Pairs) -> Iterator[Table]:
    rows = [
        [
            " : ".join(classes),
            each.name,
            *(cell(m, each, min(rivals, key=lambda r: m.cost(r.block))) for m in (AUC, SEPARATION)),
        ]
        for classes, rivals in pairs.items()
        for each in rivals
    ]
    columns = ["Classes", "Classifier", "AUC", "Separation"]
    return table(
        view.name("pairs"), "Each pair of classes", f"{SCORES} {ERRORS}", columns, rows, keys=2
    )


def _rocs(view: View, pairs: Pairs) -> Iterator[Chart]:
    for (negative, positive), rivals in pairs.items():
        labels = [f"{each.name} {each.block['auc']:.3f}" for each in rivals]
        marks = [
            Curve(label, each.colour, roc["true_positive_rate"], roc["false_positive_rate"])
            for label, each in zip(labels, rivals, strict=True)
            for roc in [each.block["roc"]]
        ]
        name, title = view.name("roc", negative, positive), f"{negative} : {positive}"
        true, false = f"Efficiency for {positive}", f"Efficiency for {negative}"
        turned = [Curve(m.label, m.colour, m.y, m.x) for m in marks]
        yield Chart(name, title, false, true, turned, y_range=(0, 1.01))
        if len(pairs) == 1:
            yield Chart((*name, "log"), title, true, false, marks, log_y=True, y_range=(None, 1))


def _scores(view: View) -> Iterator[Chart]:
    for each in view.classifiers:
        for score, shares in each.block.get("scores", {}).items():
            is_class = view.kind == "classification"
            label = f"Score for {score}" if is_class else f"{score.capitalize()} score"
            yield histogram(view, view.name("score", each.name, score), each.name, label, shares)


def _success_rates(view: View) -> Iterator[Item]:
    charts, rows = [], []
    for each in view.classifiers:
        if rates := lookup(each.block, "details", "success_rate"):
            name = view.name("success-rate", each.name)
            charts.append(histogram(view, name, each.name, "Success rate r", rates))
            rows += [[each.name, k, numbers.number(mean)] for k, mean in rates["mean"].items()]
    caption = "The success rate r is the chance that a shot survives the post-selection."
    columns = ["Classifier", "Class", "Mean r"]
    yield from figure("Success rates", caption, charts)
    yield from table(view.name("success-rates"), "Mean success rates", "", columns, rows, keys=2)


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
        yield Chart(view.name("training", each.name), each.name, steps, label, marks)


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
