"""Whether the effective theory holds at the energies that set the limits."""

from collections.abc import Iterator

from hepsift.report import numbers
from hepsift.report.answer import DIGITS
from hepsift.report.charts import Chart, Curve
from hepsift.report.elements import Item, figure, table
from hepsift.report.selection import folded_if_long
from hepsift.report.views import SIGMAS, Block, View, lookup


def validity(view: View) -> Iterator[Item]:
    names = view.keys("validity")
    rows = [
        [name, method.label, *(_scales(scales[sigma]) for sigma in SIGMAS)]
        for name in names
        for method in view.methods
        if (scales := lookup(method.block, "validity", name, "scale_gev"))
    ]
    columns = ["Coefficient", "Classifier", *(f"{sigma}σ" for sigma in SIGMAS)]
    caption = "The scale Λ at the lower and the upper end of each reach, for a coupling of 1."
    title = "The energy scale that each reach implies [TeV]"
    yield from folded_if_long(table(view.name("scale"), title, caption, columns, rows, keys=2))
    rows = [
        [
            view.axis(name, reach.power),
            each.name,
            numbers.number(clip["energy_gev"] / 1e3, 4),
            numbers.region(clip["reach"]["2"], clip["reach_error"]["2"], reach.power),
            _scales(clip.get("scale_gev") or []),
            {True: "yes", False: "no", None: numbers.ABSENT}[clip.get("valid")],
        ]
        for name in names
        for reach in [view.reach(name)]
        for each in view.contenders
        for clip in lookup(each.block, "validity", name, "clipped") or []
    ]
    columns = ["Coefficient", "Classifier", "Clipped at [TeV]", "2σ reach", "Λ [TeV]", "Valid"]
    caption = f"A reach is valid if its scale Λ is at least the clipping energy. {DIGITS}"
    title = "Reach without the signal above an energy"
    yield from folded_if_long(table(view.name("clipped"), title, caption, columns, rows, keys=2))
    caption = "The outer ends of the 2σ region, by cut and count."
    yield from figure(title, caption, (_clipped(view, name) for name in names))


def _scales(ends: list[float | None]) -> str:
    return ", ".join(numbers.number(end and end / 1e3) for end in ends) or numbers.ABSENT


def outer_ends(
    label: str, shade: str, x: list[float], regions: list[Block], power: int
) -> Iterator[Curve]:
    """The lower and upper ends of each entry's `value`, with its `error`, against `x`."""
    for side in (0, -1):
        ends, errors = (
            numbers.scaled((r[key][side][side] if r[key] else None for r in regions), power)
            for key in ("value", "error")
        )
        if any(end is not None for end in ends):
            yield Curve(label, shade, x, ends, [error or 0 for error in errors], "joined")


def _clipped(view: View, name: str) -> Chart:
    marks, power = list[Curve](), view.power(name)
    for each in view.contenders:
        clips = lookup(each.block, "validity", name, "clipped") or []
        regions: list[Block] = [
            {"value": c["reach"]["2"], "error": c["reach_error"]["2"]} for c in clips
        ]
        energies = [clip["energy_gev"] / 1e3 for clip in clips]
        marks += outer_ends(each.name, each.colour, energies, regions, power)
    axis = view.axis(name, power)
    return Chart(view.name("clipped", name), "", "Clipping energy [TeV]", axis, marks)
