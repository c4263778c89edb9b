"""Quantum classifiers on a device: what they cost, and what shots and noise do to them."""

from collections.abc import Iterator

from hepsift.report import numbers
from hepsift.report.charts import Chart, Curve, Level, Regions, colour
from hepsift.report.elements import (
    Best,
    Diagram,
    Flag,
    Item,
    Remark,
    Table,
    figure,
    section,
    table,
)
from hepsift.report.intervals import course
from hepsift.report.selection import folded_if_long
from hepsift.report.views import AUC, PRECISION, Block, Contender, Measure, View

GATES = {
    "qubits": "Qubits",
    "ry": "Ry",
    "rz": "Rz",
    "u": "U",
    "cz": "CZ",
    "cnot": "CNOT",
    "total": "Total",
    "depth": "Depth",
    "two_qubit_depth": "Two-qubit depth",
}
DISAGREEMENT = ["Mis-tag rate", "KL", "No shot survives"]
AGAINST_EXACT = (
    "The mis-tag rate is the share of events whose class differs from the exact one, and KL the "
    "mean divergence from the exact probabilities."
)

Quantum = list[tuple[Contender, Block]]


def hardware(view: View) -> Iterator[Item]:
    quantum = [(c, c.block["hardware"]) for c in view.classifiers if "hardware" in c.block]
    if not quantum:
        return
    yield from _complexity(view, quantum)
    yield from _gates(view, quantum)
    for each, block in quantum:
        yield from (Flag(each.name, note) for note in block["notes"])
    yield from _measured(view, quantum)
    noise = quantum[0][1]["noise_model"]
    rates = (numbers.percent(noise[key]) for key in ("one_qubit", "two_qubit", "readout"))
    caption = (
        "By cut and count, with thresholds chosen again each time. "
        * (view.kind != "classification")
        + "Dotted lines are for exact scores. The noise model {} has errors of {} for one-qubit "
        "gates, {} for two-qubit gates and {} for readout.".format(noise["name"], *rates)
    )
    charts = [
        _against(view, quantum, m, scan) for m in _measures(view) for scan in ("shots", "noise")
    ]
    yield from figure("Against shots and against noise", caption, charts)
    yield from folded_if_long(_scans(view, quantum))
    for each, block in quantum:
        if "drawing" in block:
            title = f"The circuit of {each.name}, for one event"
            diagram = Diagram(view.name("circuit", each.name), title, block["drawing"])
            yield from section(title, [diagram], folded=True)


def _complexity(view: View, quantum: Quantum) -> Iterator[Item]:
    costs = [(each.name, block["cc"]) for each, block in quantum if "cc" in block]
    ways = ("quantum", "tknn", "direct")
    rows = [
        [
            name,
            numbers.number(cc["success_rate"]),
            numbers.count(cc["shots"]),
            *(
                (Best if cc[w] == min(map(cc.get, ways)) else str)(numbers.number(cc[w]))
                for w in ways
            ),
        ]
        for name, cc in costs
    ]
    cheapest = [name for name, cc in costs if cc["direct"] <= min(cc["quantum"], cc["tknn"])]
    if cheapest:
        which = "" if len(cheapest) == len(costs) else f" for {', '.join(cheapest)}"
        yield Remark(
            f"The direct classical evaluation is cheapest{which}. An ordinary computer finds the "
            "very same score as a small quadratic form, so the circuit's advantage over t-KNN, "
            "where it has one, is no quantum advantage."
        )
    columns = ["Classifier", "Success rate", "Shots", "Circuit", "t-KNN", "Direct classical"]
    caption = (
        "The circuit's cost is its gates times its shots, and t-KNN's is its training events "
        "times their features."
    )
    yield from table(
        view.name("complexity"), "Operations for one event (cc)", caption, columns, rows
    )


def _gates(view: View, quantum: Quantum) -> Iterator[Table]:
    rows = [
        [each.name, stage, *(numbers.count(counts[key]) for key in GATES)]
        for each, block in quantum
        for stage, counts in block.get("circuit", {}).items()
    ]
    columns = ["Classifier", "Circuit", *GATES.values()]
    caption = (
        "The whole circuit for one event. Ry and Rz count only gates of those names; U and the "
        "total count each run of one-qubit gates on a qubit as one."
    )
    return table(view.name("gates"), "Gate counts and depths", caption, columns, rows, keys=2)


def _measures(view: View) -> list[Measure]:
    if view.kind == "limits":
        return [view.reach(name) for name in view.keys("reach")]
    return [AUC] if view.kind == "classification" else [PRECISION]


def _headings(view: View) -> list[str]:
    return [view.heading(measure).removesuffix(" [%]") for measure in _measures(view)]


def _against(view: View, quantum: Quantum, measure: Measure, scan: str) -> Chart:
    marks: list[Curve | Level] = []
    for each, block in quantum:
        x = [row["shots" if scan == "shots" else "scale"] for row in block[scan]]
        if curves := list(course(each, measure, x, block[scan])):
            exact = course(each, measure, [0], [block["exact"]])
            marks += [*curves, *(Level("", c.y[0] or 0, each.colour) for c in exact)]
    shots = [row["shots"] for _, block in quantum for row in block["noise"]]
    label = (
        f"Noise, times the model's ({shots[0]:,} shots)" if scan == "noise" and shots else "Shots"
    )
    name = view.name(scan, measure.subject)
    return Chart(name, "", label, view.heading(measure), marks, log_x=scan == "shots")


def _disagreement(row: Block) -> list[str]:
    return [
        numbers.percent(row.get("mistag")),
        numbers.number(row.get("kl"), 2),
        numbers.count(row.get("no_surviving_shot")),
    ]


def _scans(view: View, quantum: Quantum) -> Iterator[Table]:
    measures = _measures(view)
    rows = [
        [
            each.name,
            f"× {numbers.number(row['scale'])}" if "scale" in row else "none",
            numbers.count(row["shots"]) if "shots" in row else "exact",
            *(measure.text(row) for measure in measures),
            *_disagreement(row),
        ]
        for each, block in quantum
        for row in [block["exact"], *block["shots"], *block["noise"]]
    ]
    columns = ["Classifier", "Noise", "Shots", *_headings(view), *DISAGREEMENT]
    title = "Results with shots and noise"
    return table(view.name("shots-and-noise"), title, AGAINST_EXACT, columns, rows, keys=3)


def _measured(view: View, quantum: Quantum) -> Iterator[Table]:
    measures = _measures(view)
    rows = [
        [each.name, run["label"], scores, numbers.count(run["events"]), *cells]
        for each, block in quantum
        for run in block.get("measured", [])
        for device in [view.block["classifiers"].get(f"{each.name} on {run['label']}", {})]
        for scores, cells in [
            ("exact", [*(m.text(run.get("exact") or {}) for m in measures), *_disagreement({})]),
            (
                f"{numbers.count(run['shots'])} shots",
                [*(m.text(device) for m in measures), *_disagreement(run)],
            ),
        ]
    ]
    columns = ["Classifier", "Device", "Scores", "Events", *_headings(view)]
    caption = f"Both rows are of the same events. {AGAINST_EXACT}"
    title = "Counts from a device"
    return table(view.name("device"), title, caption, [*columns, *DISAGREEMENT], rows, keys=3)


def maps(view: View) -> Iterator[Item]:
    planes = [(each, each.block["maps"]) for each in view.classifiers if "maps" in each.block]
    charts = [_map(view, each, plane, panel) for each, plane in planes for panel in plane["panels"]]
    caption = "The class that each point is given. Dots are training events."
    yield from figure("Decision maps", caption, charts)
    rows = [
        [each.name, panel["label"], *_disagreement(panel)]
        for each, plane in planes
        for panel in plane["panels"]
        if "mistag" in panel
    ]
    columns, title = ["Classifier", "Map", *DISAGREEMENT], "Each map against the exact one"
    yield from table(view.name("maps"), title, AGAINST_EXACT, columns, rows, keys=2)


def _map(view: View, each: Contender, plane: Block, panel: Block) -> Chart:
    def ends(centres: list[float]) -> tuple[float, float]:
        half = (centres[1] - centres[0]) / 2 or 0.5
        return centres[0] - half, centres[-1] + half

    marks: list[Curve | Regions] = [
        Regions(panel["classes"], (*ends(plane["x"]), *ends(plane["y"])))
    ]
    points = plane["points"]
    for place, label in enumerate(view.block["classes"]):
        x, y = (
            [v for v, k in zip(points[axis], points["class"], strict=True) if k == place]
            for axis in "xy"
        )
        marks.append(Curve(label, colour(place), x, y, style="points"))
    title = each.name if len(plane["panels"]) == 1 else f"{each.name}, {panel['label']}"
    x_label, y_label = plane["features"]
    return Chart(view.name("decisions", each.name, panel["label"]), title, x_label, y_label, marks)
