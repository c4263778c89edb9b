"""What a study found. The terminal shows this much, and the page opens with it."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from hepsift.report import numbers
from hepsift.report.charts import Chart, Span, colour
from hepsift.report.elements import Best, Flag, Headline, Item, Name, Remark, Table, figure, table
from hepsift.report.intervals import bar_chart, exclusion_chart, reach_chart
from hepsift.report.views import (
    AUC,
    PRECISION,
    RATES,
    SEPARATION,
    SIGMAS,
    Contender,
    Measure,
    View,
    lookup,
)

DIGITS = "Parentheses hold the Monte Carlo error on the last digits."
ERRORS = "Errors are from the size of the Monte Carlo samples."
REACH = f"Values inside a region would escape discovery at that significance. {DIGITS}"
EXCLUSION = "Values outside a region are excluded at 95% CL by the CLs method."
SCALE = "The scale Λ of new physics for the lower end and, if it differs, the upper end."
SCORES = (
    "Separation is the true-positive rate less the false-positive rate, at the threshold where "
    "that is largest on the tune part."
)


def answer(view: View) -> Iterator[Item]:
    yield from headlines(view)
    # Those on the classifier in the headlines come first.
    leader = view.most_precise[1] if view.contenders else None
    yield from flags(
        sorted(
            view.flags(), key=lambda flag: bool(leader and flag[0] and leader.name not in flag[0])
        )
    )
    if view.kind == "limits":
        yield from _limits(view)
    elif view.kind == "classification":
        for each in (view, *view.channels):
            yield from _overall(each)
            title = _within(each, "AUC by classifier")
            yield from figure(
                title, "Bars start at 0.5, which is chance.", [bar_chart(each, AUC, 0.5)]
            )
            yield from _by_pair(each)
    else:
        yield from _widths(view)
        yield from _precisions(view)
    if chosen := lookup(view.block, "best", "chosen"):
        picks = (f"{' or '.join(dict.fromkeys(names))} in {c}" for c, names in chosen.items())
        yield Remark(f"Best by channel, as chosen on the tune part: {'; '.join(picks)}.")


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
            yield headline(f"Tightest 2σ discovery reach in {name}", reach, best)
            if best and len(names) == 1:
                sort = "observed" if view.exclusion(name, "observed").held_by(best.block) else None
                exclusion = view.exclusion(name, sort or "expected")
                yield headline(f"Its {exclusion.level} 95% CL exclusion limits", exclusion, best)
                yield from _gain(view, reach, best, "shorter 2σ region")
    elif view.kind == "classification":
        mean = ", as a mean over pairs" if len(view.pairs) > 1 else ""
        yield headline(f"Highest AUC{mean}", AUC, view.best(AUC))
        yield headline(f"Highest separation{mean}", SEPARATION, view.best(SEPARATION))
    else:
        measure, best = view.most_precise
        of = f"the Higgs width, {measure.level.replace('M', 'm', 1)}" if view.widths else "the rate"
        yield headline(f"Best precision on {of}", measure, best)
        if best:
            yield from _gain(view, measure, best, "smaller uncertainty")
            for rate in _measured_rates(view):
                if rate.inner[0] not in (lookup(view.point, "study", "result", "given") or {}):
                    yield headline(f"Precision on {rate.level}", rate, best)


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
        best = view.best(measure) if len(view.methods) > 1 else None
        for contender in view.contenders:
            cells = [cell(measure, method, best) for method in contender.methods]
            if set(cells) != {numbers.ABSENT}:
                rows.append([label, contender.name, *[*cells, numbers.ABSENT][:2]])
    columns = [key, "Classifier", "Cut and count", "Likelihood"]
    return table(name, title, caption, columns, rows, keys=2)


def cell(measure: Measure, method: Contender, best: Contender | None) -> str:
    text = measure.text(method.block)
    # To single out the luckiest limit from data would bias it.
    if best is None or measure.level == "observed":
        return text
    return (
        Best(text) if math.isclose(measure.cost(method.block), measure.cost(best.block)) else text
    )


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
            [reach_chart(view, name)],
        )
        exclusions = [view.exclusion(name, sort) for sort in ("expected", "observed")]
        title = f"95% CL exclusion limits on {axis}"
        groups = [(measure.level, view, measure) for measure in exclusions]
        yield from compared(view.name("exclusion", name), title, EXCLUSION, "", groups)
        caption = "Bands hold the outer limits of 68% and 95% of experiments without a signal."
        yield from figure(f"95% CL limits on {name}", caption, [exclusion_chart(view, name)])
    scales = [(name, view, view.scale(name)) for name in view.keys("validity")]
    title = "The energy scale that the 2σ reach implies [TeV]"
    yield from compared(view.name("scale"), title, SCALE, "", scales)
    for name in dict.fromkeys(name for each in view.channels for name in each.keys("reach")):
        power = next(v.power(name) for v in (view, *view.channels) if name in v.keys("reach"))
        groups = [(c.channel, c, replace(c.reach(name), power=power)) for c in view.channels]
        title = f"2σ discovery reach in {view.axis(name, power)}, by channel"
        yield from compared(view.name("channels", name), title, REACH, "Channel", groups)


def _within(view: View, title: str) -> str:
    return f"{title}, in {view.channel}" if view.channel else title


def performance(view: View) -> Iterator[Table]:
    yield from _overall(view)
    yield from _by_pair(view)


def _by_pair(view: View) -> Iterator[Table]:
    columns = ["Classes", *(each.name for each in view.classifiers)]
    for measure in (AUC, SEPARATION) if len(view.pairs) > 1 else ():
        rows = []
        for classes, rivals in view.pairs.items():
            best = min(rivals, key=lambda rival: measure.cost(rival.block))
            cells = {rival.name: cell(measure, rival, best) for rival in rivals}
            rows.append([" : ".join(classes), *(cells.get(n, numbers.ABSENT) for n in columns[1:])])
        title = _within(view, f"{measure.level} for each pair of classes")
        yield from table(view.name("pairs", measure.path[0]), title, "", columns, rows)


def _overall(view: View) -> Iterator[Table]:
    rows = [
        [
            each.name,
            *(
                cell(m, each, view.best(m) if len(view.classifiers) > 1 else None)
                for m in (AUC, SEPARATION)
            ),
        ]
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
    yield from figure(title, "Shorter is better.", [bar_chart(view, PRECISION)])
    rows = [
        [
            each.channel,
            method.label,
            numbers.measured(fit["strength"], fit["uncertainty"]),
            numbers.number(fit.get("strength_error") or None, 2),
        ]
        for each in (view, *view.channels)
        for method in each.methods
        if (fit := method.block.get("observed"))
    ]
    caption = "The factor on the signal that fits the data best, with its standard deviation."
    columns = ["Channel", "Classifier", "Strength", "Monte Carlo error"]
    yield from table(view.name("observed"), "Observed rate", caption, columns, rows, keys=2)


def _widths(view: View) -> Iterator[Item]:
    if not view.widths:
        return
    groups = [(measure.path[1], view, measure) for measure in view.widths]
    title = "Relative precision of the Higgs width"
    caption = f"Each method builds the width from other rates. {ERRORS}"
    yield from compared(view.name("width"), title, caption, "Method", groups)
    measure, best = view.most_precise
    yield from figure(
        f"{measure.level} by classifier", "Shorter is better.", [bar_chart(view, measure)]
    )
    if best:
        yield from _shares(view, best)
    groups = [(rate.level, view, rate) for rate in _measured_rates(view)]
    caption = (
        f"From one fit to all channels. Any precision that the study gives enters it. {ERRORS}"
    )
    yield from compared(view.name("rates"), "Measured rates", caption, "Rate", groups)


def _rate(name: str) -> Measure:
    return Measure("", RATES[name], "precision", ("rates",), (name,))


def _measured_rates(view: View) -> list[Measure]:
    return [_rate(name) for name in view.keys("rates") if not _is_given(view, name)]


def _is_given(view: View, rate: str) -> bool:
    """A rate that the study only quotes has no Monte Carlo error."""
    pairs = ((m.block["rates"][rate], m.block["rates_error"][rate]) for m in view.methods)
    return all(value and numbers.is_exact(value, error or 0) for value, error in pairs)


def _shares(view: View, best: Contender) -> Iterator[Item]:
    rows: list[Sequence[str]] = []
    spans, rates = [], list(best.block["rates"])
    for row, (method, width) in enumerate(best.block["width"].items()):
        start = 0.0
        for rate, power in width["powers"].items():
            share, error = width["shares"][rate], width["shares_error"][rate]
            precision = _rate(rate).text(best.block)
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
