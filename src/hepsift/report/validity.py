"""Whether the effective theory holds at the energies that set the limits."""

from collections.abc import Iterator
from dataclasses import replace

from hepsift.report import numbers
from hepsift.report.answer import DIGITS, SCALE
from hepsift.report.charts import Chart, Curve
from hepsift.report.elements import Item, figure, table
from hepsift.report.intervals import course
from hepsift.report.selection import folded_if_long
from hepsift.report.views import SIGMAS, View, lookup


def validity(view: View) -> Iterator[Item]:
    names = view.keys("validity")
    rows = [
        [name, method.label, *(view.scale(name, sigma).text(method.block) for sigma in SIGMAS)]
        for name in names
        for method in view.methods
        if view.scale(name).held_by(method.block)
    ]
    columns = ["Coefficient", "Classifier", *(f"{sigma}σ" for sigma in SIGMAS)]
    title = "The energy scale that each reach implies [TeV]"
    yield from folded_if_long(table(view.name("scales"), title, SCALE, columns, rows, keys=2))
    rows = [
        [
            view.axis(name, reach.power),
            each.name,
            numbers.number(clip["energy_gev"] / 1e3, 4),
            numbers.region(clip["reach"]["2"], clip["reach_error"]["2"], reach.power),
            numbers.scales(clip.get("scale_gev") or []),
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
    yield from folded_if_long(table(view.name("clipped"), title, caption, columns, rows, keys=3))
    caption = "The outer ends of the 2σ region, by cut and count."
    yield from figure(title, caption, (_clipped(view, name) for name in names))


def _clipped(view: View, name: str) -> Chart:
    marks, reach = list[Curve](), view.reach(name)
    of_clip = replace(reach, inner=("2",))
    for each in view.contenders:
        clips = lookup(each.block, "validity", name, "clipped") or []
        marks += course(each, of_clip, [clip["energy_gev"] / 1e3 for clip in clips], clips)
    return Chart(
        view.name("clipped", name), "", "Clipping energy [TeV]", view.heading(reach), marks
    )
