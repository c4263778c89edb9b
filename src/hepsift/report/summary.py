"""The short form of any result, for the terminal and for notebooks."""

from collections.abc import Iterator

from hepsift.report import numbers
from hepsift.report.answer import answer, performance
from hepsift.report.elements import Figure, Flag, Headline, Item, Remark, Table, table
from hepsift.report.sweep import labels, sweep_answer
from hepsift.report.views import Block, View


def summary(results: Block) -> list[Item]:
    """Tables, and then what to heed in them."""
    if "dry_run" in results:
        items = list(_dry_run(results["dry_run"]))
    elif "sweep" in results:
        items = list(sweep_answer(results))
    else:
        view = View(results, results)
        items = [*answer(view), *(performance(view) if view.kind != "classification" else ())]
    shown = [item for item in items if not isinstance(item, Figure | Headline)]
    return sorted(shown, key=lambda item: not isinstance(item, Table))


def _dry_run(points: list[Block]) -> Iterator[Item]:
    rows, empty = [], []
    for label, point in zip(labels(points) if points[0]["swept"] else [""], points, strict=True):
        for channel, samples in point["channels"].items():
            for sample, counts in samples.items():
                tried, passed = counts["tried"], counts["passed"]
                left = min(passed.values(), default=tried)
                fatal = next((cut for cut, events in passed.items() if not events), "")
                rows.append([label, channel, sample, *map(numbers.count, (tried, left)), fatal])
                if not left:
                    empty.append(" ".join(filter(None, [sample, channel and f"in {channel}"])))
    columns = ["Point", "Channel", "Sample", "Events tried", "Selected", "None pass"]
    yield from table(("dry-run",), "Dry run", "", columns, rows, keys=3)
    if empty:
        text = "None of the events tried passes the selection, so their features were not checked."
        yield Flag(", ".join(dict.fromkeys(empty)), text)
    yield Remark(
        "The files, expressions and settings are in order. Nothing was trained or written."
    )
