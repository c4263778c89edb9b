"""What a study found. The terminal shows this much, and the page opens with it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from hepsift.report import numbers
from hepsift.report.charts import Chart, Span, colour
from hepsift.report.elements import Best, Flag, Headline, Item, Name, Table, figure, table
from hepsift.report.views import (
    AUC,
    PRECISION,
    RATES,
    SEPARATION,
    SIGMAS,
    Contender,
    Measure,
    View,
)

DIGITS = "Parentheses hold the Monte Carlo error on the last digits."
ERRORS = "Errors are from the size of the Monte Carlo samples."
REACH = f"Values inside a region would escape discovery at that significance. {DIGITS}"
EXCLUSION = "Values outside a region are excluded at 95% CL by the CLs method."
SCORES = (
    "Separation is the true-positive rate less the false-positive rate, at the threshold where "
    "that is largest on the tune part."
)


def answer(view: View) -> Iterator[Item]:
    yield from headlines(view)
    yield from flags(view.flags())
    if view.kind == "limits":
        yield from _limits(view)
    elif view.kind == "classification":
        for each in (view, *view.channels):
            yield from performance(each)
            title = _within(each, "AUC by classifier")
            yield from figure(title, "Bars start at 0.5, which is chance.", _bars(each, AUC, 0.5))
    else:
        yield from _widths(view)
        yield from _precisions(view)


def flags(found: Iterable[tuple[str, str]]) -> Iterator[Flag]:
    subjects: dict[str, list[str]] = {}
    for subject, text in found:
        subjects.setdefault(text, []).append(subject)
    for text, whose in subjects.items():
        yield Flag(", ".join(filter(None, dict.fromkeys(whose))), text)


def headlines(view: View) -> Iterator[Headline]:
    def headline(label: str, measure: Measure, best: Contender | None) -> Headline:
        if best is None:
            return Headline(label, "unbounded" if measure.subject else "no sensitivity", "", "")
        unit = view.unit(measure.subject, measure.power).replace("10", "×10", bool(measure.power))
        return Headline(label, measure.text(best.block), unit, best.label)

    if not view.contenders:
        return
    if view.kind == "limits":
        names = view.keys("reach")
        for name in names:
            reach = view.reach(name)
            best = view.best(reach)
            yield headline(f"Tightest 2σ reach in {name}", reach, best)
            if best and len(names) == 1:
                sort = "observed" if view.exclusion(name, "observed").held_by(best.block) else None
                exclusion = view.exclusion(name, sort or "expected")
                yield headline(f"Allowed at 95% CL, {exclusion.level}", exclusion, best)
                yield from _gain(view, reach, best, "shorter 2σ region")
    elif view.kind == "classification":
        yield headline("Highest AUC", AUC, view.best(AUC))
        yield headline("Highest separation", SEPARATION, view.best(SEPARATION))
    else:
        measure, best = view.most_precise
        of = f"the Higgs width, {measure.level.replace('M', 'm', 1)}" if view.widths else "the rate"
        yield headline(f"Best precision on {of}", measure, best)
        if best:
            yield from _gain(view, measure, best, "smaller uncertainty")


def _gain(view: View, measure: Measure, best: Contender, what: str) -> Iterator[Headline]:
    counting = view.block.get("counting", {})
    gain = 1 - measure.cost(best.block) / measure.cost(counting)
    if 0.005 <= gain < 0.995:
        remark = f"counting gives {measure.text(counting)}{numbers.times_ten(measure.power)}"
        yield Headline("Against plain counting", f"{gain:.0%}", what, remark)


def compared(
    name: Name, title: str, caption: str, key: str, groups: Iterable[tuple[str, View, Measure]]
) -> Iterator[Table]:
    """Each contender's figure by both methods, for each group."""
    rows = []
    for label, view, measure in groups:
        best = view.best(measure)
        for contender in view.contenders:
            cells = [cell(measure, method, best) for method in contender.methods]
            if set(cells) != {numbers.ABSENT}:
                rows.append([label, contender.name, *[*cells, numbers.ABSENT][:2]])
    columns = [key, "Classifier", "Cut and count", "Likelihood"]
    return table(name, title, caption, columns, rows, keys=2)


def cell(measure: Measure, method: Contender, best: Contender | None) -> str:
    text = measure.text(method.block)
    return Best(text) if best and method.block is best.block else text


def _limits(view: View) -> Iterator[Item]:
    for name in view.keys("reach"):
        axis = view.axis(name, view.power(name))
        groups = [(f"{sigma}σ", view, view.reach(name, sigma)) for sigma in SIGMAS]
        yield from compared(
            view.name("reach", name), f"Discovery reach in {axis}", REACH, "", groups
        )
        yield from figure(
            f"Discovery reach in {name}",
            "Shorter is better. Whiskers are the Monte Carlo errors of the 2σ ends.",
            [_reach_chart(view, name)],
        )
        exclusions = [view.exclusion(name, sort) for sort in ("expected", "observed")]
        title = f"95% CL exclusion limits on {axis}"
        groups = [(measure.level, view, measure) for measure in exclusions]
        yield from compared(view.name("exclusion", name), title, EXCLUSION, "", groups)
    for name in dict.fromkeys(name for each in view.channels for name in each.keys("reach")):
        power = next(v.power(name) for v in (view, *view.channels) if name in v.keys("reach"))
        groups = [(c.channel, c, replace(c.reach(name), power=power)) for c in view.channels]
        title = f"2σ discovery reach in {view.axis(name, power)}, by channel"
        yield from compared(view.name("channels", name), title, REACH, "Channel", groups)


def _reach_chart(view: View, name: str) -> Chart:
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


def _bars(view: View, measure: Measure, start: float = 0.0) -> Iterator[Chart]:
    factor = 100 if measure.form == "precision" else 1
    spans = [
        Span("", m.colour, row, (start, factor * value), (None, factor * (error or 0)))
        for row, m in enumerate(view.methods)
        for value, error in [(measure.value(m.block), measure.error(m.block))]
        if value is not None
    ]
    label = "Relative precision [%]" if measure.form == "precision" else measure.level
    yield Chart(view.name(measure.path[0]), "", label, "", spans, rows=view.rows)


def _within(view: View, title: str) -> str:
    return f"{title}, in {view.channel}" if view.channel else title


def performance(view: View) -> Iterator[Table]:
    rows = [
        [each.name, *(cell(m, each, view.best(m)) for m in (AUC, SEPARATION))]
        for each in view.classifiers
        if AUC.held_by(each.block)
    ]
    is_mean = view.kind == "classification" and len(view.block.get("classes", ())) > 2
    caption = f"{'Means over the pairs of classes. ' * is_mean}{SCORES} {ERRORS}"
    title, columns = (
        _within(view, "Classifiers on the test part"),
        ["Classifier", "AUC", "Separation"],
    )
    return table(view.name("classifiers"), title, caption, columns, rows)


def _precisions(view: View) -> Iterator[Item]:
    whole = [("combined" if view.channels else "", view, PRECISION)]
    groups = whole + [(channel.channel, channel, PRECISION) for channel in view.channels]
    title = "Relative precision of the signal's rate"
    caption = f"One standard deviation, with all other rates fixed. {ERRORS}"
    yield from compared(view.name("precision"), title, caption, "Channel", groups)
    yield from figure(title, "Shorter is better.", _bars(view, PRECISION))
    rows = [
        [each.channel, method.label, numbers.measured(fit["strength"], fit["uncertainty"])]
        for each in (view, *view.channels)
        for method in each.methods
        if (fit := method.block.get("observed"))
    ]
    caption = "The factor on the signal that fits the data best, with its standard deviation."
    columns = ["Channel", "Classifier", "Strength"]
    yield from table(view.name("observed"), "Observed rate", caption, columns, rows, keys=2)


def _widths(view: View) -> Iterator[Item]:
    if not view.widths:
        return
    groups = [(measure.path[1], view, measure) for measure in view.widths]
    title = "Relative precision of the Higgs width"
    caption = f"Each method builds the width from other rates. {ERRORS}"
    yield from compared(view.name("width"), title, caption, "Method", groups)
    measure, best = view.most_precise
    yield from figure(f"{title}, {measure.level}", "Shorter is better.", _bars(view, measure))
    if best:
        yield from _shares(view, best)
    groups = [
        (RATES[rate], view, Measure("", rate, "precision", ("rates",), (rate,)))
        for rate in view.keys("rates")
        if not _is_the_same_for_all(view, rate)
    ]
    caption = f"From one fit to all channels, with every rate free. {ERRORS}"
    yield from compared(view.name("rates"), "Measured rates", caption, "Rate", groups)


def _is_the_same_for_all(view: View, rate: str) -> bool:
    """As a rate is that the study only quotes."""
    return not any(method.block["rates_error"][rate] != 0 for method in view.methods)


def _shares(view: View, best: Contender) -> Iterator[Item]:
    rows: list[Sequence[str]] = []
    spans, rates = [], list(best.block["rates"])
    for row, (method, width) in enumerate(best.block["width"].items()):
        start = 0.0
        for rate, power in width["powers"].items():
            share, error = width["shares"][rate], width["shares_error"][rate]
            precision = Measure("", rate, "precision", ("rates",), (rate,)).text(best.block)
            rows.append(
                [
                    method,
                    RATES[rate],
                    numbers.count(power),
                    precision,
                    numbers.percent(share, error),
                ]
            )
            end = start + 100 * max(share or 0, 0)
            spans.append(Span(RATES[rate], colour(rates.index(rate)), row, (start, end)))
            start = end
    title = f"Each input's share of the width's variance ({best.label})"
    caption = "The width is the product of the rates to these powers."
    columns = ["Method", "Rate", "Power", "Precision", "Share"]
    yield from table(view.name("shares"), title, caption, columns, rows, keys=2)
    methods = [f"Method {method}" for method in best.block["width"]]
    chart = Chart(view.name("shares"), "", "Share of the variance [%]", "", spans, rows=methods)
    caption = "A share that correlations make negative is left out."
    yield from figure("What limits each method", caption, [chart])
