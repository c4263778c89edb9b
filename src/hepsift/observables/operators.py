"""Arithmetic, comparisons, logic, indices and lists."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial, reduce
from typing import Any

import numpy as np

from hepsift.observables.calling import as_column, describe
from hepsift.observables.columns import (
    Column,
    Lists,
    Objects,
    Operand,
    aligned,
    either,
    mapped,
    per_event,
    runs,
)
from hepsift.observables.kinematics import MOMENTUM
from hepsift.runtime.arrays import Array
from hepsift.runtime.errors import InputError

MAX_POWER = 100
MAX_WIDTH = 10_000


def _arithmetic(operation: np.ufunc, *operands: Any) -> Operand:
    vectors = [operand for operand in operands if isinstance(operand, Objects)]
    if not vectors:
        return mapped(operation, *map(as_column, operands))
    additive = operation in (np.add, np.subtract, np.negative) and len(vectors) == len(operands)
    scaling = len(vectors) == 1 and (
        operation is np.multiply or (operation is np.divide and operands[0] is vectors[0])
    )
    if not (additive or scaling):
        raise InputError(
            "four-vectors can be added, subtracted and scaled. For more, take an attribute: .E"
        )
    charged = operation is np.add and all("charge" in vector.fields for vector in vectors)

    @cache
    def component(name: str) -> Column:
        parts = (v.column(name) if isinstance(v, Objects) else as_column(v) for v in operands)
        return mapped(operation, *parts)

    if len(vectors) == 2 and all(vector.lists is not None for vector in vectors):
        raise InputError("+ adds four-vectors. To merge two collections, write join(a, b).")
    first = component("px")
    if first.data.ndim == 2:
        raise InputError("a four-vector can be scaled by a number, not by a vector.")
    fields = (*MOMENTUM, "charge") if charged else MOMENTUM
    return Objects(fields, lambda name: component(name).data, first.lists, first.absent)


def _power(base: Any, exponent: Any) -> Column:
    power = as_column(exponent).numbers
    if power.ndim == 0 and abs(power) > MAX_POWER:
        raise InputError(f"a power may be {MAX_POWER} at most.")
    return mapped(np.power, as_column(base), exponent)


def _compare(operation: np.ufunc, *operands: Any) -> Column:
    columns = [as_column(operand) for operand in operands]
    if len({column.data.dtype.kind in "SU" for column in columns}) > 1:
        raise InputError("this compares text with a number. Remove the quotes, or add them.")
    arrays, lists = aligned(*columns)
    # NaN is as unknown as a missing object: otherwise `not x > 0` and `x != 0` would pass it.
    undefined = [
        per_event(flags, None)
        for column in columns
        if column.lists is None and column.data.ndim and column.data.dtype.kind == "f"
        if (flags := np.isnan(column.data)).any()
    ]
    absent = either([*(column.absent for column in columns), *undefined])
    return Column(np.asarray(operation(*arrays)), lists, absent)


def _among(subject: Any, *choices: Any) -> Column:
    column = as_column(subject)
    if column.data.dtype.kind == "f" and _known(replace(column, data=column.data % 1 > 0)).any():
        raise InputError(
            "'in' tests for equality, and these are not whole numbers. "
            "For a range, write low < x < high."
        )
    if not choices:
        raise InputError("'in' needs at least one value to compare with.")
    return _logic(True, *(_compare(np.equal, column, choice) for choice in choices))


def _known(condition: Column) -> Array:
    """Where a condition holds, and does not rest on a missing object."""
    if condition.absent is None:
        return condition.truths
    (truths, present), _ = aligned(condition, Column(~condition.absent))
    return np.asarray(truths & present)


def _not(operand: Any) -> Column:
    column = as_column(operand)
    return replace(column, data=np.asarray(~column.truths))


def _logic(deciding: bool, *operands: Any) -> Column:
    """Three-valued, as in SQL: one `deciding` operand settles it, whatever else is missing."""
    columns = [as_column(operand) for operand in operands]
    votes, lists = aligned(*(replace(c, data=_known(c if deciding else _not(c))) for c in columns))
    decided = np.asarray(reduce(np.logical_or, votes))
    absent = either(column.absent for column in columns)
    if absent is not None:
        absent = absent & per_event(~decided, lists)
    return Column(decided if deciding else np.asarray(~decided), lists, absent)


OPERATORS: dict[str, Callable[..., Operand]] = {
    "+": partial(_arithmetic, np.add),
    "-": partial(_arithmetic, np.subtract),
    "*": partial(_arithmetic, np.multiply),
    "/": partial(_arithmetic, np.divide),
    "//": partial(_arithmetic, np.floor_divide),
    "%": partial(_arithmetic, np.mod),
    "negative": partial(_arithmetic, np.negative),
    "**": _power,
    "<": partial(_compare, np.less),
    "<=": partial(_compare, np.less_equal),
    ">": partial(_compare, np.greater),
    ">=": partial(_compare, np.greater_equal),
    "==": partial(_compare, np.equal),
    "!=": partial(_compare, np.not_equal),
    "in": _among,
    "not in": lambda *operands: _not(_among(*operands)),
    "not": _not,
    "and": partial(_logic, False),
    "or": partial(_logic, True),
}


def _whole_number(value: Any) -> int:
    column = as_column(value)
    if column.data.ndim or column.data.dtype.kind == "b" or not abs(column.numbers) < 2**31:
        raise InputError(
            "an index is a whole number, as in jets[0], or a condition, as in jets[jets.pt > 20] "
            "or jets[jets.btag != 0]."
        )
    if column.numbers % 1:
        raise InputError(f"an index is a whole number, not {column.numbers}.")
    return int(column.numbers)


def _vector(value: Any) -> Column:
    if not isinstance(value, Column) or value.data.ndim != 2:
        raise InputError(f"this is {describe(value)}; only collections and vectors have members.")
    return value


def _lists(value: Any) -> Lists | None:
    return value.lists if isinstance(value, Column | Objects) else None


def _derived_name(lists: Lists, label: str) -> str:
    return lists.name and f"{lists.name}[{label}]"


def index(label: str, value: Any, key: Any) -> Operand:
    """One member by its place, or those that meet a condition."""
    lists = _lists(value)
    if lists is None:
        data, place = _vector(value).data, _whole_number(key)
        if not -data.shape[1] <= place < data.shape[1]:
            raise InputError(f"this vector has components 0 to {data.shape[1] - 1}, not {place}.")
        return Column(data[:, place], None, value.absent)
    operand: Operand = value
    if as_column(key).data.dtype.kind == "b" and key.data.ndim:
        (mask, _), _ = aligned(key, Column(np.empty(0), lists))
        kept = lists.kept(mask, _derived_name(lists, label))
        return operand.take(np.flatnonzero(mask), kept, either([operand.absent, key.absent]))
    place = _whole_number(key)
    rows = (lists.offsets[:-1] if place >= 0 else lists.offsets[1:]) + place
    short = lists.counts < (place + 1 if place >= 0 else -place)
    return operand.take(rows, None, either([operand.absent, short if short.any() else None]))


def part(label: str, value: Any, *ends: Any) -> Operand:
    """A slice, which like Python's takes what there is."""
    places, lists = [_whole_number(end) for end in ends], _lists(value)
    if lists is None:
        data = _vector(value).data[:, places[0] : places[1] if len(places) > 1 else None]
        if not data.shape[1]:
            raise InputError("this slice leaves nothing of the vector.")
        return Column(data, None, value.absent)
    counts = lists.counts
    edges = [np.clip(place if place >= 0 else counts + place, 0, counts) for place in places]
    start, stop = edges[0], edges[1] if len(edges) > 1 else counts
    name = _derived_name(lists, label)
    operand: Operand = value
    rows, kept = runs(lists.offsets[:-1] + start, np.maximum(stop - start, 0), name)
    return operand.take(rows, kept, operand.absent)


def components(value: Any) -> Column:
    """Numbers as they are, and a record that is no four-vector as a vector of its fields."""
    if isinstance(value, Objects) and value.lists is None and not value.has_momentum:
        return Column(np.column_stack([value[name] for name in value.fields]), None, value.absent)
    column = as_column(value)
    if column.lists is not None:
        raise InputError(
            "this is a list whose length varies from event to event. Take one member with [0], "
            "reduce it with sum, min or max, or fix its length with pad."
        )
    return column


def stack(events: int, *items: Any) -> Column:
    """[a, b, ...]: numbers and vectors side by side."""
    columns = [components(item) for item in items]
    blocks = [c.numbers if c.data.ndim else np.full(events, c.numbers) for c in columns]
    if sum(block.shape[1] if block.ndim == 2 else 1 for block in blocks) > MAX_WIDTH:
        raise InputError(f"a vector may have {MAX_WIDTH} components.")
    return Column(np.column_stack(blocks), None, either(column.absent for column in columns))
