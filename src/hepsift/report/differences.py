"""Paired differences, whose errors are smaller than those of the figures themselves."""

from collections.abc import Iterator
from dataclasses import dataclass

from hepsift.report import numbers
from hepsift.report.elements import Item, Table, section, table
from hepsift.report.views import AUC, PRECISION, SEPARATION, Block, Contender, Measure, View

PAIRED = "Both sides see the same test events, so most of the Monte Carlo error cancels."


@dataclass(frozen=True)
class Quantity:
    title: str
    measure: Measure
    rows: list[Block]

    def text(self, row: Block, sign: int = 1) -> str:
        value, error = (
            self.measure.factor * row[key] for key in ("difference", "difference_error")
        )
        return ("+" if sign * value > 0 else "") + numbers.measured(sign * value, error)

    def between(self, first: Contender, second: Contender) -> str:
        ours, theirs = _side(first), _side(second)
        for row in self.rows:
            for sign, sides in ((1, (ours, theirs)), (-1, (theirs, ours))):
                if (row["first"], row["second"]) == sides:
                    return self.text(row, sign)
        return numbers.ABSENT


def _side(method: Contender) -> Block:
    return {"classifier": method.key, "likelihood": method.is_fit}


def _quantities(view: View) -> dict[tuple[str, str | None], Quantity]:
    found: dict[tuple[str, str | None], Quantity] = {}
    for row in view.block.get("differences", []):
        key = quantity, of = row["quantity"], row["of"]
        if key not in found:
            if quantity == "reach":
                measure = view.reach(of)
                title = f"the length of the 2σ region in {view.axis(of, measure.power)}"
            elif quantity == "width":
                measure = next(width for width in view.widths if width.path[1] == of)
                title = f"precision of the width by method {of}, in percentage points"
            else:
                measure, title = {
                    "auc": (AUC, "AUC"),
                    "separation": (SEPARATION, "separation"),
                    "precision": (PRECISION, "precision, in percentage points"),
                }[quantity]
            found[key] = Quantity(title, measure, [])
        found[key].rows.append(row)
    return found


def differences(view: View) -> Iterator[Item]:
    quantities = _quantities(view)
    asked = [(m.path, m.inner) for m in ([view.most_precise[0]] if view.widths else view.measures)]
    for (name, of), quantity in quantities.items():
        if (quantity.measure.path, quantity.measure.inner) in asked:
            yield from _against_the_best(view, view.name("difference", name, of or ""), quantity)
    labels = {(m.key, m.is_fit): m.label for m in view.methods}
    rows = [
        [
            quantity.title,
            *(
                labels[row[side]["classifier"], row[side]["likelihood"]]
                for side in ("first", "second")
            ),
            quantity.text(row),
        ]
        for quantity in quantities.values()
        for row in quantity.rows
    ]
    columns = ["Quantity", "First", "Second", "First − second"]
    every = table(view.name("differences"), "Paired differences", PAIRED, columns, rows, keys=3)
    yield from section("Every paired difference", every, folded=True)


def _against_the_best(view: View, name: tuple[str, ...], quantity: Quantity) -> Iterator[Table]:
    def best(methods: list[Contender]) -> Contender:
        return min(methods, key=lambda method: quantity.measure.cost(method.block))

    cuts, fits = ([each.methods[place] for each in view.contenders] for place in (0, -1))
    best_cut, best_fit = best(cuts), best([fit for fit in fits if fit.is_fit] or fits)
    rows = [
        [
            cut.name,
            "best" if cut is best_cut else quantity.between(cut, best_cut),
            ("best" if fit is best_fit else quantity.between(fit, best_fit)) * fit.is_fit,
            quantity.between(fit, cut),
        ]
        for cut, fit in zip(cuts, fits, strict=True)
    ]
    first = "Less the best" if view.kind == "classification" else "Cut − best cut"
    columns = ["Classifier", first, "Likelihood − best", "Likelihood − own cut"]
    cells = [[text or numbers.ABSENT for text in row] for row in rows]
    return table(name, f"Paired differences in {quantity.title}", PAIRED, columns, cells)
