"""The page's sections, in order."""

from collections.abc import Iterator
from itertools import chain, groupby

from hepsift.report.answer import answer, performance
from hepsift.report.classifiers import classifiers
from hepsift.report.differences import differences
from hepsift.report.elements import Flag, Item, Remark, Section, Table, section, table
from hepsift.report.features import features
from hepsift.report.fits import fits
from hepsift.report.hardware import hardware, maps
from hepsift.report.provenance import conditions, provenance
from hepsift.report.selection import selection
from hepsift.report.sweep import points_of, sweep_answer, written
from hepsift.report.validity import validity
from hepsift.report.views import Block, View

MOST_POINTS = 24
MOST_OPEN_FLAGS = 4


def contents(results: Block) -> list[Section]:
    if "sweep" in results:
        return list(_sweep(results))
    view = View(results, results)
    return [
        *section("Result", chain(_fewer_flags(answer(view)), differences(view))),
        *_details(view),
        *section("What was run", provenance(results, view)),
    ]


def _fewer_flags(items: Iterator[Item]) -> Iterator[Item]:
    """So that a long list of them does not push the answer off the first screen."""
    for are_flags, group in groupby(items, lambda item: isinstance(item, Flag)):
        run = list(group)
        shown = MOST_OPEN_FLAGS - 1 if are_flags and len(run) > MOST_OPEN_FLAGS else len(run)
        yield from run[:shown]
        yield from section(
            f"{len(run) - shown} more notes on these figures", run[shown:], folded=True
        )


def _details(view: View) -> Iterator[Section]:
    scored = performance(view) if view.kind != "classification" else ()
    yield from section("Selection", selection(view))
    yield from section("Features", features(view))
    yield from section("Classifiers", chain(scored, classifiers(view), maps(view)))
    yield from section("Statistics", fits(view))
    yield from section("EFT validity", validity(view))
    yield from section("Quantum hardware", hardware(view))
    for channel in view.channels:
        yield from section(
            f"Channel {channel.channel}", chain(differences(channel), _details(channel))
        )


def _sweep(results: Block) -> Iterator[Section]:
    points = points_of(results)
    label, first = next(iter(points.items()))
    yield from section("Result", _fewer_flags(sweep_answer(results)))
    yield from section("Points", _points(points))
    remark = Remark("Plots are drawn for this point alone. results.json holds their data for all.")
    yield from section(f"In detail: {label}", [remark, *differences(first), *_details(first)])
    yield from section(
        "What was run",
        chain([Remark(f"These tables are for {label}.")], provenance(results, first)),
    )


def _points(points: dict[str, View]) -> Iterator[Item]:
    rows = [
        [str(number), label, ", ".join(conditions(view.block)), _swept(view.block)]
        for number, (label, view) in enumerate(points.items(), start=1)
    ]
    columns = ["Point", "Called", "Conditions", "Swept settings"]
    yield from table(("points",), "The sweep's points", "", columns, rows, holds="words")
    for label, view in list(points.items())[1:MOST_POINTS]:
        yield from section(label, _tables(view), folded=True)


def _swept(point: Block) -> str:
    return "; ".join(f"{key} = {written(value)}" for key, value in point["swept"].items())


def _tables(point: View) -> Iterator[Item]:
    for view in (point, *point.channels):
        scored = performance(view)
        tables = [item for item in validity(view) if isinstance(item, Table)]
        items = [*differences(view), *scored, *selection(view), *tables]
        yield from section(view.channel, items) if view.channel else items
