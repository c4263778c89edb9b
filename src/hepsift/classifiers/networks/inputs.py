"""What a network is given: named tables, particle sets and images, drawn a batch at a time."""

from collections.abc import Iterator, Mapping
from typing import Any, Literal, TypedDict

import numpy as np

from hepsift.classifiers.scaling import mean_and_scale
from hepsift.observables.values import Images, Sets
from hepsift.runtime.arrays import Array
from hepsift.runtime.errors import InputError

Features = Mapping[str, Any]  # each has a length, and gives its events at an array of positions
Sort = Literal["table", "sets", "images"]

BLOCK_EVENTS = 16_384  # read from disk at once
SCALING_ROWS = 200_000  # enough particles to find a mean and a spread


class Input(TypedDict):
    """One feature, as a fitted network remembers it."""

    name: str
    sort: Sort
    layout: list[Any]  # a table's width, a set's column names, or an image's shape
    mean: Array
    scale: Array
    energy: float  # the mean total of a particle set, in GeV; 1 for anything else


def describe(name: str, sample: Any) -> Input:
    """`sample` has events of equal weight."""
    sort, layout = _form(sample)
    rows = _rows(name, sample)
    rows = rows if len(rows) else np.zeros((1, rows.shape[1]))
    some = rows[:: 1 + len(rows) // SCALING_ROWS].astype(np.float64)
    mean, scale = mean_and_scale(some, np.ones(len(some)))
    energy = 1.0
    if "log_energy" in layout:
        energy = float(np.exp(rows[:, layout.index("log_energy")]).sum() / len(sample))
    return Input(name=name, sort=sort, layout=layout, mean=mean, scale=scale, energy=energy)


def count_events(features: Features) -> int:
    counts = {name: len(value) for name, value in features.items()}
    if len(set(counts.values())) != 1:
        raise InputError(f"a network needs features with one value for each event, not {counts}")
    return next(iter(counts.values()))


def draw(features: Features, inputs: list[Input], batches: list[Array]) -> Iterator[list[Any]]:
    """The inputs of each batch of events. Many batches are read together, in the file's order."""
    if absent := [each["name"] for each in inputs if each["name"] not in features]:
        raise InputError(f"the network was trained on a feature {absent[0]!r}, which is not given")
    together = max(1, BLOCK_EVENTS // max(map(len, batches), default=1))
    for start in range(0, len(batches), together):
        group = batches[start : start + together]
        events = np.unique(np.concatenate(group))
        block = [_checked(each, features[each["name"]][events]) for each in inputs]
        for batch in group:
            places = np.searchsorted(events, batch)
            yield [value[places] for value in block]


def standardised(rows: Array, described: Input) -> Array:
    """In single precision, after the subtraction, which may need all of the digits."""
    mean, scale = described["mean"], described["scale"]
    kind = np.result_type(rows, np.float32)
    scaled: Array = (rows - mean.astype(kind)) * (1 / scale).astype(kind)
    return scaled.astype(np.float32, copy=False)


def _form(value: Any) -> tuple[Sort, list[Any]]:
    if isinstance(value, Images):
        return "images", list(value.shape)
    if isinstance(value, Sets):
        return "sets", list(value.columns)
    return "table", [int(np.prod(value.shape[1:]))]


def _rows(name: str, value: Any) -> Array:
    rows: Array = value.values if isinstance(value, Sets) else value.reshape(len(value), -1)
    if not np.isfinite(rows).all():
        raise InputError(f"the feature {name!r} has NaN or infinite values; cut or fill them")
    return rows


def _checked(described: Input, value: Any) -> Any:
    name, expected = described["name"], (described["sort"], described["layout"])
    if _form(value) != expected:
        raise InputError(f"the network knows {name!r} as {expected}, but is given {_form(value)}")
    rows = _rows(name, value)
    return value if isinstance(value, Sets) else rows
