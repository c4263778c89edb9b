"""Named values for each event, written to a folder chunk by chunk and mapped back from disk."""

import json
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from hepsift.observables.values import Images, Sets, Value, offsets_of
from hepsift.runtime.arrays import Array
from hepsift.runtime.cache import manifest
from hepsift.runtime.files import digest


def _file(folder: Path, name: str) -> Path:
    return folder / digest(name)


def append(folder: Path, values: Mapping[str, Value]) -> None:
    """Add a chunk to each named column."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, value in values.items():
        path = _file(folder, name)
        rows = value.values if isinstance(value, Sets) else value
        _extend(path, rows)
        layout: dict[str, Any] = {"dtype": rows.dtype.str, "row": rows.shape[1:]}
        if isinstance(value, Sets):
            _extend(path.with_suffix(".counts"), value.counts.astype(np.int32))
            layout["columns"] = value.columns
        if isinstance(value, Images):
            layout["shape"] = value.shape
        if not path.with_suffix(".json").exists():
            path.with_suffix(".json").write_text(json.dumps(layout))


def _extend(path: Path, rows: Array) -> None:
    with path.open("ab") as file:
        file.write(np.ascontiguousarray(rows).data)


class Columns:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def __contains__(self, name: str) -> bool:
        return _file(self.folder, name).exists()

    def __getitem__(self, name: str) -> Value:
        path = _file(self.folder, name)
        layout = json.loads(path.with_suffix(".json").read_bytes())
        rows = _mapped(path, layout["dtype"]).reshape(-1, *layout["row"])
        if "columns" not in layout:
            return rows
        offsets = offsets_of(_mapped(path.with_suffix(".counts"), "i4"))
        if "shape" in layout:
            return Images(rows, offsets, tuple(layout["columns"]), tuple(layout["shape"]))
        return Sets(rows, offsets, tuple(layout["columns"]))

    def array(self, name: str) -> Array:
        return np.asarray(self[name])

    def digest_of(self, name: str) -> list[str]:
        """Stands for a column's content, in a folder that the cache has finished."""
        return sorted(value for file, value in self._digests.items() if digest(name) in file)

    @cached_property
    def _digests(self) -> dict[str, str]:
        return manifest(self.folder)


def joined(tables: list[Columns], name: str) -> Array:
    return np.concatenate([table.array(name) for table in tables] or [np.empty(0)])


def _mapped(path: Path, dtype: str) -> Array:
    return np.asarray(np.memmap(path, dtype, "c")) if path.stat().st_size else np.empty(0, dtype)
