"""Results of every kind, from toy channels."""

from functools import cache

import numpy as np
from support.toy_channel import LINEAR, MU, QUADRATIC, process, toy_channel, toy_study

from hepsift.report.contents import contents
from hepsift.report.elements import Figure, Table, walk
from hepsift.study.analysis.results import analyse

BOTH = ("blunt", "sharp")
PLAIN = {"sm": process((), 10_000, 0, 2000), "signal": process(MU, 500, 1, 2000)}


def eft(scale=1.0, linear=370, name="f"):
    return {
        "sm": process((), 1700, 0, 2000),
        f"{name} linear": process((name,) * len(LINEAR), linear * scale, 0.5, 1000),
        f"{name} square": process((name,) * len(QUADRATIC), 1270 * scale**2, 1, 2000),
    }


def toy_results(processes, classifiers=BOTH, *, channels=("",), data=None, **settings):
    study = toy_study(processes, classifiers, **settings)
    made = {c: toy_channel(study, processes, seed=i, data=data) for i, c in enumerate(channels)}
    results = analyse(study, made)
    del results["workspaces"]
    return results | {"title": "Toy", "units": {"f": "TeV^-4"}, "luminosity_per_pb": 1e6}


def swept(points, settings):
    sweep = [point | {"swept": values} for point, values in zip(points, settings, strict=True)]
    return {"title": "Sweep", "kind": points[0]["kind"], "sweep": sweep}


def _two_operators():
    cross = {"fg": process(("f", "g"), 1200, 1.5, 1000)}
    return toy_results(eft() | eft(0.8, -200, "g") | cross, ["sharp"], bins=6)


def _observed(**settings):
    rng = np.random.default_rng(3)
    data = np.r_[rng.normal(size=10_000), rng.normal(1, size=300)]
    return toy_results(PLAIN, data=data, bins=6, **settings)


def _width():
    given = {"zh": 0.02, "zh_bb": 0.01, "vvh_bb": 0.03, "vvh_ww": 0.05}
    measured = {"zh_ww": ["signal"]}
    return toy_results(
        PLAIN, channels=("lvqq", "4q"), kind="higgs_width", measured=measured, given=given
    )


def _energies():
    points = [toy_results(eft(scale), ["sharp"], bins=6) for scale in (1, 3e2, 1e5)]
    return swept(points, [{"sqrt_s": f"{energy} TeV"} for energy in (3, 10, 30)])


def _operators():
    points = [toy_results(eft(name=name), ["sharp"], bins=6) for name in "fg"]
    return swept(points, [{"samples.eft.operator": name} for name in "fg"])


CASES = {
    "limits": lambda: toy_results(eft(), bins=6),
    "split region": lambda: toy_results(eft(1e4, 1500), bins=6),
    "no sensitivity": lambda: toy_results(
        PLAIN, ["sharp"], thresholds={"sharp": 1.0}, likelihood=False
    ),
    "no classifier": lambda: toy_results(eft(), ()),
    "two operators": _two_operators,
    "observed limits": _observed,
    "limits in channels": lambda: toy_results(eft(), channels=("one", "two"), bins=6),
    "classification": lambda: toy_results(PLAIN, kind="classification"),
    "classes in channels": lambda: toy_results(
        PLAIN, channels=("one", "two"), kind="classification"
    ),
    "observed rate": lambda: _observed(kind="cross_section"),
    "faint rate": lambda: toy_results(
        PLAIN | {"signal": process(MU, 5, 1, 2000)}, kind="cross_section"
    ),
    "width": _width,
    "energies": _energies,
    "operators": _operators,
}


@cache
def case(name):
    return CASES[name]()


def tables(results):
    return {
        "-".join(filter(None, item.name)): item
        for item in walk(contents(results))
        if isinstance(item, Table)
    }


def charts(results):
    figures = (item for item in walk(contents(results)) if isinstance(item, Figure))
    return {
        "-".join(filter(None, chart.name)): chart for figure in figures for chart in figure.charts
    }
