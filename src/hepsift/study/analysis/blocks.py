"""Blocks of results.json, in which a figure keeps its jackknife replicas until it is written."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np

from hepsift.inference.regions import length
from hepsift.inference.yields import error
from hepsift.runtime.arrays import Array

Block = dict[str, Any]


@dataclass(frozen=True)
class Measured:
    """Replicas, or nested tables of them. Written as `key`, with `key_error` of the same shape."""

    replicas: Any


def plain(value: Any) -> Any:
    """What JSON can hold. A number that is not finite, such as an open end, becomes null."""
    if isinstance(value, Mapping):
        table = {}
        for key, item in value.items():
            if isinstance(item, Measured):
                with np.errstate(invalid="ignore"):
                    table[key] = plain(_each(item.replicas, lambda replicas: replicas[0]))
                    table[f"{key}_error"] = plain(_each(item.replicas, error))
            else:
                table[str(key)] = plain(item)
        return table
    if isinstance(value, np.ndarray | np.generic | float):
        return np.where(np.isfinite(value), np.asarray(value).astype(object), None).tolist()  # type: ignore[call-overload]
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return value


def _each(tree: Any, function: Callable[[Array], Any]) -> Any:
    if isinstance(tree, Mapping):
        return {key: _each(branch, function) for key, branch in tree.items()}
    return function(tree)


def rounded(values: Array) -> Array:
    """Points of a curve, to the six digits that keep the file small."""
    return np.strings.mod("%.6g", np.asarray(values, dtype=float)).astype(float)


def _figures(block: Block) -> Iterator[tuple[tuple[str, str | None], Array]]:
    for quantity in ("auc", "separation", "precision"):
        if quantity in block:
            yield (quantity, None), block[quantity].replicas
    if "reach" in block:
        for coefficient, regions in block["reach"].replicas.items():
            yield ("reach", coefficient), length(regions[2])
    for method, width in block.get("width", {}).items():
        yield ("width", method), width["precision"].replicas


def differences(blocks: Mapping[str, Block]) -> list[Block]:
    """Paired differences: between classifiers, and between each one's likelihood and its cut."""
    contenders = [({"classifier": name, "likelihood": False}, b) for name, b in blocks.items()]
    contenders += [
        ({"classifier": name, "likelihood": True}, block["likelihood"])
        for name, block in blocks.items()
        if "likelihood" in block
    ]
    rows = []
    for (first, ours), (second, theirs) in combinations(contenders, 2):
        if not first.items() & second.items():
            continue
        others = dict(_figures(theirs))
        for (quantity, of), replicas in _figures(ours):
            other = others.get((quantity, of))
            if other is not None and np.isfinite([replicas, other]).all():
                pair = {"quantity": quantity, "of": of, "first": first, "second": second}
                rows.append(pair | {"difference": Measured(replicas - other)})
    return rows
