"""Writes a run's report: report.html, plots/ and tables/."""

import base64
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

from hepsift.report.charts import Chart
from hepsift.report.contents import contents
from hepsift.report.elements import Diagram, Figure, Name, Table, walk
from hepsift.report.latex import as_latex
from hepsift.report.markup import rendered
from hepsift.report.provenance import KINDS, conditions
from hepsift.runtime.cache import Cache, code_digest
from hepsift.runtime.executor import Executor
from hepsift.runtime.files import file_name

# With fewer charts than this, workers would spend longer importing Matplotlib than they save.
WORTH_WORKERS = 16
LONGEST_STEM = 120
FORMATS = ("plot.svg", "plot.pdf")


@dataclass(frozen=True)
class Written:
    path: str
    image: str = ""


def write_report(
    results: Mapping[str, Any], folder: Path, executor: Executor, cache: Cache | None = None
) -> None:
    sections = contents(results)
    items = list(walk(sections))
    taken: set[str] = set()

    def write(where: str, name: Name, suffix: str, content: bytes, svg: bytes = b"") -> Written:
        stem = "-".join(file_name(word) for word in name if word)[:LONGEST_STEM]
        path, copies = f"{where}/{stem}.{suffix}", 1
        # Some file systems do not tell upper case from lower.
        while path.lower() in taken:
            copies += 1
            path = f"{where}/{stem}-{copies}.{suffix}"
        taken.add(path.lower())
        (folder / where).mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(content)
        return Written(path, f"data:image/svg+xml;base64,{base64.b64encode(svg).decode()}")

    files = {}
    for item in items:
        if isinstance(item, Table):
            files[id(item)] = write("tables", item.name, "tex", as_latex(item).encode())
        elif isinstance(item, Diagram):
            files[id(item)] = write("plots", item.name, "svg", item.svg.encode(), item.svg.encode())
    charts = [chart for item in items if isinstance(item, Figure) for chart in item.charts]
    for chart, (svg, pdf) in zip(charts, _drawings(charts, executor, cache), strict=True):
        files[id(chart)] = write("plots", chart.name, "pdf", pdf, svg)
    page = rendered(
        "page.html",
        title=results["title"],
        conditions=[KINDS[results["kind"]], *_shared_conditions(results)],
        sections=sections,
        files=files,
        identity=id,
    )
    (folder / "report.html").write_text(page, encoding="utf-8")


def _drawings(charts: list[Chart], executor: Executor, cache: Cache | None) -> list[list[bytes]]:
    """Each chart in each format. A run that changes no chart never imports Matplotlib."""
    tools = [code_digest("report"), version("matplotlib")]
    keys = [[repr(chart), tools] for chart in charts]
    found = [cache.find("plots", key) if cache else None for key in keys]
    new = [chart for chart, folder in zip(charts, found, strict=True) if not folder]
    drawn = iter(executor.map(_draw, new, label="Drawing plots", brief=len(new) < WORTH_WORKERS))
    drawings = []
    for key, folder in zip(keys, found, strict=True):
        drawings.append(
            [(folder / name).read_bytes() for name in FORMATS] if folder else next(drawn)
        )
        if cache and not folder:
            cache.entry("plots", key, partial(_store, drawings[-1]))
    return drawings


def _draw(chart: Chart) -> list[bytes]:
    from hepsift.report.drawing import draw

    return list(draw(chart))


def _store(drawing: list[bytes], folder: Path) -> None:
    for name, content in zip(FORMATS, drawing, strict=True):
        (folder / name).write_bytes(content)


def _shared_conditions(results: Mapping[str, Any]) -> list[str]:
    first, *others = (conditions(point) for point in results.get("sweep", [results]))
    shared = [said for said in first if all(said in other for other in others)]
    return [f"a sweep of {len(others) + 1} points", *shared] if others else shared
