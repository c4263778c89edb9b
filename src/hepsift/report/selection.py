"""Which events are left: after the selection, and after each classifier's cut."""

from collections.abc import Iterator

from hepsift.report import numbers
from hepsift.report.answer import ERRORS
from hepsift.report.elements import Item, Table, section, table
from hepsift.report.views import Block, View

MOST_OPEN_ROWS = 30


def term_name(term: list[str]) -> str:
    """
    >>> term_name([]), term_name(["f", "f"]), term_name(["f", "g"])
    ('', 'f²', 'f · g')
    """
    return f"{term[0]}²" if len(term) == 2 and term[0] == term[1] else " · ".join(term)


def folded_if_long(tables: Iterator[Table]) -> Iterator[Item]:
    for each in tables:
        is_long = len(each.rows) > MOST_OPEN_ROWS
        yield from section(each.title, [each], folded=True) if is_long else [each]


def cutflow(view: View) -> Iterator[Table]:
    rows = [
        [
            sample,
            step["cut"] or _start(flow["filter_efficiency"]),
            numbers.count(step["events"]),
            numbers.count(step["effective_events"]),
            numbers.percent(step["efficiency"]),
            numbers.number(step["cross_section_pb"] and 1e3 * step["cross_section_pb"], 4),
            numbers.number(step["yield"], 4),
        ]
        for sample, flow in view.block.get("cutflow", {}).items()
        for step in flow["steps"]
    ]
    columns = ["Sample", "Cut", "Events", "Effective", "Efficiency", "σ [fb]", "Yield"]
    caption = (
        "Each sample as it was generated, after each cut in turn. Effective events are "
        "(Σw)²/Σw², and efficiencies are of the weights."
    )
    return table(view.name("cutflow"), "Cutflow", caption, columns, rows, keys=2)


def _start(kept: float) -> str:
    return f"filtered to {numbers.percent(kept)}" if kept < 1 - 1e-9 else "all events"


def _cuts(view: View) -> Iterator[tuple[str, str, Block]]:
    """Each contender's cut for each coefficient, which is named only if there are several."""
    names = view.keys("cuts")
    for name in names:
        for contender in view.contenders:
            if cut := contender.block.get("cuts", {}).get(name):
                yield name if len(names) > 1 else "", contender.name, cut


def thresholds(view: View) -> Iterator[Table]:
    def figure(cut: Block, key: str) -> str:
        return numbers.measured(cut[key], cut[f"{key}_error"]) if cut[key] else numbers.ABSENT

    rows = [
        [
            name,
            contender,
            "no cut"
            if cut["threshold"] is None
            else numbers.number(cut["threshold"], 5) + ("" if cut["tuned"] else " (fixed)"),
            *(figure(cut, key) for key in ("background", "linear", "quadratic")),
            numbers.number(cut["background_uncertainty"] or None),
            numbers.count(cut["observed"]),
            numbers.number(cut["effective_events"]),
        ]
        for name, contender, cut in _cuts(view)
    ]
    is_plain = view.keys("cuts") == ["mu"]
    columns = ["Coefficient", "Classifier", "Threshold", "Background"]
    columns += [
        "Signal" if is_plain else "Linear",
        "Quadratic",
        "Systematic",
        "Observed",
        "Effective",
    ]
    formula = (
        "" if is_plain else "At a coefficient c the yield is background + linear c + quadratic c². "
    )
    caption = f"{formula}The last column is the background's effective test events. {ERRORS}"
    title = "Expected events above each threshold"
    return table(view.name("thresholds"), title, caption, columns, rows, keys=2)


def survivors(view: View) -> Iterator[Table]:
    rows = [
        [
            name,
            contender,
            sample,
            term_name([factor for factor in row["term"] if factor != "mu"]),
            numbers.count(row["events"]),
            numbers.percent(row["efficiency"], row["efficiency_error"]),
            numbers.measured(row["yield"], row["yield_error"])
            if row["upper_bound"] is None
            else f"< {numbers.number(row['upper_bound'])}",
        ]
        for name, contender, cut in _cuts(view)
        for sample, row in cut["samples"].items()
        if not name or not row["term"] or name in row["term"]
    ]
    columns = ["Coefficient", "Classifier", "Sample", "Term", "Test events", "Efficiency", "Yield"]
    caption = (
        "Efficiencies are of the selected events. A sample with no survivor has the 95% CL upper "
        "bound on its yield."
    )
    title = "Surviving test events"
    return table(view.name("survivors"), title, caption, columns, rows, keys=3)


def selection(view: View) -> Iterator[Item]:
    for tables in (cutflow, thresholds, survivors):
        yield from folded_if_long(tables(view))
