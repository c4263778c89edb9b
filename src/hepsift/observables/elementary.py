"""Functions of numbers, reductions over a collection, and what to do about missing objects."""

from collections.abc import Callable
from dataclasses import replace
from functools import reduce
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from hepsift.observables.calling import describe, filling, observable
from hepsift.observables.columns import Column, Objects, aligned, either, mapped, per_event
from hepsift.observables.kinematics import MOMENTUM
from hepsift.runtime.arrays import Array
from hepsift.runtime.errors import InputError


def _elementwise(operation: np.ufunc) -> Callable[..., Any]:
    def function(x: Column) -> Column:
        return mapped(operation, x)

    return observable(function)


abs_, sign, floor, sqrt = map(_elementwise, (np.abs, np.sign, np.floor, np.sqrt))
exp, log, log10, log1p = map(_elementwise, (np.exp, np.log, np.log10, np.log1p))
sin, cos, tan = map(_elementwise, (np.sin, np.cos, np.tan))
asin, acos, atan = map(_elementwise, (np.arcsin, np.arccos, np.arctan))
sinh, cosh, tanh, asinh = map(_elementwise, (np.sinh, np.cosh, np.tanh, np.arcsinh))


@observable
def atan2(y: Column, x: Column) -> Column:
    return mapped(np.arctan2, y, x)


@observable
def hypot(x: Column, y: Column) -> Column:
    return mapped(np.hypot, x, y)


@observable
def clip(x: Column, low: Column, high: Column) -> Column:
    return mapped(np.clip, x, low, high)


def _reduced(operation: np.ufunc, values: Column, data: Array) -> Array:
    if values.lists is not None:
        return values.lists.reduce(operation, data)
    if data.ndim != 2:
        raise InputError(f"this needs a list or a vector, such as jets.pt, not {describe(values)}.")
    return np.asarray(operation.reduce(data, axis=1))


def _empty(values: Column) -> Array | None:
    return None if values.lists is None else values.lists.counts == 0


@observable
def count(values: Column | Objects) -> Column:
    """The members of a collection, or those for which a condition holds."""
    if isinstance(values, Column) and values.data.dtype.kind == "b":
        return Column(_reduced(np.add, values, values.data.astype(np.int64)))
    if values.lists is None:
        raise InputError(f"this needs a collection, not {describe(values)}. Perhaps use exists.")
    return Column(values.lists.counts)


@observable
def sum_(values: Column | Objects) -> Column | Objects:
    """The sum of numbers, or of a collection's four-vectors and charges."""
    if isinstance(values, Column):
        return Column(_reduced(np.add, values, values.numbers))
    fields = (*MOMENTUM, "charge") if "charge" in values.fields else MOMENTUM
    lists = values.grouping
    return Objects(fields, lambda name: lists.reduce(np.add, values.column(name).numbers))


@observable
def prod(values: Column) -> Column:
    product, empty = _reduced(np.multiply, values, values.numbers), _empty(values)
    return Column(product if empty is None else product + empty)


@observable
def mean(values: Column) -> Column:
    total = _reduced(np.add, values, values.numbers)
    size = values.data.shape[1] if values.lists is None else np.maximum(values.lists.counts, 1)
    return Column(total / size, None, _empty(values))


def _extreme(operation: np.ufunc) -> Callable[..., Any]:
    def function(values: Column, *others: Column) -> Column:
        if others:
            return mapped(lambda *arrays: reduce(operation, arrays), values, *others)
        return Column(_reduced(operation, values, values.numbers), None, _empty(values))

    return observable(function)


min_, max_ = _extreme(np.minimum), _extreme(np.maximum)


@observable
def any_(condition: Column) -> Column:
    return Column(_reduced(np.logical_or, condition, condition.truths))


@observable
def all_(condition: Column) -> Column:
    return Column(~_reduced(np.logical_or, condition, ~condition.truths))


@observable
def pad(values: Column, size: Annotated[int, Field(ge=1, le=1000)], value: float = 0) -> Column:
    """The first `size` values of each event as a vector, with `value` for those it lacks."""
    if values.lists is None:
        raise InputError(f"this needs a list, such as jets.pt, not {describe(values)}.")
    table = np.full((len(values.lists), size), value, np.float64)
    ranks = values.lists.ranks
    fits = ranks < size
    table[values.lists.owners[fits], ranks[fits]] = values.numbers[fits]
    return Column(table)


@filling
def exists(value: Column | Objects) -> Column:
    """Whether the event has the object. A collection exists if it has a member."""
    gaps = [value.absent]
    if value.lists is not None:
        gaps.append(value.lists.counts == 0)
    elif isinstance(value, Column) and value.data.dtype.kind == "f":
        gaps.append(per_event(~np.isfinite(value.data), None))
    gap = either(gaps)
    return Column(np.asarray(True if gap is None else ~gap))


@filling
def fill(value: Column, default: Column) -> Column:
    """`default` where the value needs a missing object, or is NaN or infinite."""
    sound = Column(np.asarray(np.isfinite(value.numbers)), value.lists)
    if value.absent is not None:
        (finite, present), lists = aligned(sound, Column(~value.absent))
        sound = Column(finite & present, lists)
    result: Column = where(sound, replace(value, absent=None), default)
    return result


@filling
def where(condition: Column, a: Column, b: Column) -> Column:
    """`a` where the condition holds and `b` elsewhere. Only the chosen one need exist."""
    if not a.data.dtype.kind == b.data.dtype.kind == "b":
        a, b = (replace(side, data=side.numbers) for side in (a, b))
    (choice, first, second), lists = aligned(replace(condition, data=condition.truths), a, b)
    gaps = [condition.absent]
    for side, chosen in ((a, condition.data), (b, ~condition.data)):
        if side.absent is not None:
            gaps.append(side.absent & per_event(np.asarray(chosen), condition.lists))
    return Column(np.where(choice, first, second), lists, either(gaps))
