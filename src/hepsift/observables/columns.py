"""What expressions compute with: flat NumPy arrays, and a note of which event owns each row.

An Awkward operation costs a fraction of a millisecond before it touches any data, and copies
fields that nobody asked for. These classes cost microseconds, and gather a field on first use.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from typing import Any, Self

import numpy as np

from hepsift.observables.kinematics import DERIVED, MOMENTUM
from hepsift.observables.values import offsets_of
from hepsift.runtime.arrays import Array
from hepsift.runtime.errors import InputError, nearest

BLOCK = 8192


@dataclass(eq=False)
class Lists:
    """Event i owns rows `offsets[i]:offsets[i + 1]` of the collection called `name`."""

    offsets: Array
    name: str = ""

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @cached_property
    def counts(self) -> Array:
        return np.diff(self.offsets)

    @cached_property
    def owners(self) -> Array:
        """Each row's event."""
        return np.repeat(np.arange(len(self)), self.counts)

    @property
    def ranks(self) -> Array:
        """Each row's place in its event."""
        return np.asarray(np.arange(self.offsets[-1]) - self.offsets[self.owners])

    def kept(self, mask: Array, name: str = "") -> "Lists":
        return Lists(offsets_of(mask)[self.offsets], name)

    def reduce(self, operation: np.ufunc, data: Array) -> Array:
        """`operation` over each event's rows; zero for an event that has none."""
        filled = self.counts > 0
        if filled.all():
            return np.asarray(operation.reduceat(data, self.offsets[:-1]))
        reduced = operation.reduceat(data, self.offsets[:-1][filled])
        result = np.zeros((len(self), *data.shape[1:]), reduced.dtype)
        result[filled] = reduced
        return result

    def require_same(self, other: "Lists") -> None:
        """Equal lengths are not enough: a sorted collection has those of the unsorted one."""
        if self.name and other.name:
            same = self.name == other.name
        else:
            same = np.array_equal(self.offsets, other.offsets)
        if not same:
            raise InputError(
                f"this combines the members of two different collections ({self.name or '?'} and "
                f"{other.name or '?'}). Take one member with [0], reduce one side with sum, min "
                "or max, or use pairs or min_delta_r."
            )


def runs(starts: Array, counts: Array, name: str = "") -> tuple[Array, Lists]:
    """The rows `starts[i]:starts[i] + counts[i]` end to end, and their grouping."""
    offsets = offsets_of(counts)
    rows = np.repeat(starts - offsets[:-1], counts)
    rows += np.arange(offsets[-1])
    return rows, Lists(offsets, name)


def frozen(data: Array) -> Array:
    """Numba compiles anew for read-only arrays, which some readers give: so give it only those."""
    view = np.ascontiguousarray(data, np.float64).view()
    view.flags.writeable = False
    return view


def gather(data: Array, rows: Array) -> Array:
    """Rows that do not exist belong to events marked absent, so any value will do for them."""
    if len(data) == 0:
        return np.zeros((len(rows), *data.shape[1:]), data.dtype)
    if not data.flags.c_contiguous:  # take() would first copy all of it
        return np.asarray(data[np.clip(rows, 0, len(data) - 1)])
    return data.take(rows, axis=0, mode="clip")


@dataclass(eq=False)
class Column:
    """A constant (0-d), a value or a vector per event, or with `lists` a value per object."""

    data: Array
    lists: Lists | None = None
    absent: Array | None = None  # per event: the value needs an object that the event lacks

    def take(self, rows: Array, lists: Lists | None, absent: Array | None) -> "Column":
        return Column(gather(self.data, rows), lists, absent)

    @property
    def numbers(self) -> Array:
        if self.data.dtype.kind not in "biuf":
            raise InputError("this is text, where a number is needed. Compare it with == instead.")
        return self.data.astype(np.float64, copy=False)

    @property
    def truths(self) -> Array:
        if self.data.dtype.kind != "b":
            raise InputError(
                "this is not true or false, where a condition is needed. "
                "Compare it with something, as in '> 0'."
            )
        return self.data


@dataclass(eq=False)
class Objects:
    """Rows with named fields: one per event, or with `lists` a collection."""

    fields: tuple[str, ...]
    source: Callable[[str], Array]
    lists: Lists | None = None
    absent: Array | None = None
    rows: Array | None = None  # of the source; None for all
    known: dict[str, Array] = field(default_factory=dict, init=False)
    inherited: Mapping[str, Array] = field(default_factory=dict)  # known for all the source's rows

    @classmethod
    def of(
        cls, fields: Mapping[str, Array], lists: Lists | None = None, absent: Array | None = None
    ) -> Self:
        return cls(tuple(fields), fields.__getitem__, lists, absent)

    def take(self, rows: Array, lists: Lists | None, absent: Array | None) -> Self:
        if self.rows is None:
            return replace(self, rows=rows, lists=lists, absent=absent, inherited=self.known)
        return replace(self, rows=gather(self.rows, rows), lists=lists, absent=absent)

    def __getitem__(self, name: str) -> Array:
        if name not in self.known:
            if name in self.fields or name in self.inherited:
                whole = self.inherited[name] if name in self.inherited else self.source(name)
                self.known[name] = whole if self.rows is None else gather(whole, self.rows)
            elif name in DERIVED and self.has_momentum:
                self.known[name] = self._derive(name)
            else:
                valid = [*self.fields, *(DERIVED if self.has_momentum else ())]
                raise InputError(f"there is no attribute {name!r}. {nearest(name, valid)}")
        return self.known[name]

    def _derive(self, name: str) -> Array:
        """In blocks, so that the formula's intermediate arrays never leave the cache."""

        def block(start: int) -> Array:
            return DERIVED[name](lambda other: self[other][start : start + BLOCK])

        result = np.empty(len(self["px"]))
        for start in range(0, max(len(result), 1), BLOCK):
            result[start : start + BLOCK] = block(start)
        return result

    @property
    def has_momentum(self) -> bool:
        return all(name in self.fields for name in MOMENTUM)

    @property
    def momenta(self) -> tuple[Array, Array, Array, Array]:
        """In the one form that kernels are compiled for."""
        px, py, pz, energy = (frozen(self[name]) for name in MOMENTUM)
        return px, py, pz, energy

    @property
    def grouping(self) -> Lists:
        """The lists of a collection; for a single object, lists of one."""
        if self.lists is not None:
            return self.lists
        return Lists(np.arange(len(self["px"]) + 1))

    def column(self, name: str) -> Column:
        return Column(self[name], self.lists, self.absent)

    def kept(self, mask: Array) -> Self:
        return self.take(np.flatnonzero(mask), self.grouping.kept(mask), self.absent)


Operand = Column | Objects


def either(masks: Iterable[Array | None]) -> Array | None:
    present = [mask for mask in masks if mask is not None]
    return reduce(np.logical_or, present) if present else None


def aligned(*columns: Column) -> tuple[list[Array], Lists | None]:
    """The columns' data in shapes that broadcast, and the lists of a result made from them."""
    ragged = [column.lists for column in columns if column.lists is not None]
    widths = {column.data.shape[1] for column in columns if column.data.ndim == 2}
    if len(widths) > 1:
        raise InputError(f"this combines vectors of different lengths, {sorted(widths)}.")
    if widths and ragged:
        raise InputError("this combines a vector with a collection. Take a component with [0].")
    for other in ragged[1:]:
        ragged[0].require_same(other)

    def shaped(column: Column) -> Array:
        if column.data.ndim != 1 or column.lists is not None:
            return column.data
        if ragged:
            return column.data[ragged[0].owners]
        return column.data[:, None] if widths else column.data

    return [shaped(column) for column in columns], ragged[0] if ragged else None


def mapped(function: Callable[..., Any], *columns: Column) -> Column:
    """An elementwise function of numbers, which is absent wherever one of them is."""
    arrays, lists = aligned(*(replace(column, data=column.numbers) for column in columns))
    return Column(np.asarray(function(*arrays)), lists, either(c.absent for c in columns))


def per_event(flags: Array, lists: Lists | None) -> Array:
    """Whether any of an event's flags is set."""
    if lists is not None:
        return lists.reduce(np.logical_or, flags)
    return np.asarray(flags.any(axis=1)) if flags.ndim == 2 else flags
