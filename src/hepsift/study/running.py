"""A whole run: every point of the sweep, and the files that record it."""

import json
import platform
import sys
import time
from importlib.metadata import version
from pathlib import Path
from typing import Any

from hepsift.runtime.errors import located
from hepsift.study.hardware.blocks import device_of
from hepsift.study.loading import Document, Point
from hepsift.study.pipeline import plan, run_point
from hepsift.study.selection import Recipe
from hepsift.study.stored import store_channel, store_index
from hepsift.study.workspace import Workspace

FORMAT_VERSION = 1
# Distributions whose version can move a number, by the module that shows they were used.
LIBRARIES = {"sklearn": "scikit-learn", "qiskit_aer": "qiskit-aer"} | {
    name: name
    for name in ("hepsift", "numpy", "scipy", "numba", "awkward", "fastjet", "torch", "pythia8mc")
}


def run_study(
    document: Document, points: list[Point], workspace: Workspace, folder: Path | None
) -> dict[str, Any]:
    """The results. They go into `folder` as well, with the models, if there is one."""
    start = time.perf_counter()
    for point in points[1:]:
        with located(point.label):
            plan(point.study, workspace)
    blocks = []
    index: list[dict[str, Any]] = []
    for number, point in enumerate(points, start=1):
        where = f"point-{number}" if point.swept else ""
        with located(point.label):
            block, channels = run_point(point.study, workspace, f"workspaces/{where}".rstrip("/"))
        workspaces = block.pop("workspaces", {})
        blocks.append({"swept": point.swept, **block} if point.swept else block)
        if folder is None:
            continue
        for file, model in workspaces.items():
            _write(folder / file, model)
        index.append({})
        for name, channel in channels.items():
            recipe = Recipe.of(point.study, channel.settings, workspace.observables)
            index[-1][name] = store_channel(folder, [where, name], channel, recipe)
            index[-1][name] |= {
                "name": name,
                "hardware": device_of(point.study, workspace.folder).as_json(),
            }
    results = {
        "format_version": FORMAT_VERSION,
        "title": document.get("title", points[0].study.title),
        "kind": points[0].study.result.kind,
        **({"sweep": blocks} if points[0].swept else blocks[0]),
        "study": document,
        "versions": {"python": platform.python_version()}
        | {name: version(name) for module, name in LIBRARIES.items() if module in sys.modules},
        "seconds": time.perf_counter() - start,
    }
    if folder is not None:
        store_index(folder, index)
        _write(folder / "results.json", results)
    # The same plain data, whether it is read from the file or taken from here.
    plain: dict[str, Any] = json.loads(_as_json(results))
    return plain


def _as_json(value: object) -> str:
    return json.dumps(value, indent=1, allow_nan=False, default=_plain)


def _plain(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else str(value)


def _write(path: Path, value: object) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(_as_json(value))
