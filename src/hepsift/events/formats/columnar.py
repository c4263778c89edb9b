"""Files that are already columns. A Source reads them, and a Layout says how they make events."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import awkward as ak
import numpy as np

from hepsift.events import record
from hepsift.events.formats.base import Reader, Wanted
from hepsift.events.info import FileInfo, Piece
from hepsift.runtime.arrays import Array
from hepsift.runtime.errors import InputError

BATCH_BYTES = 8 << 20  # of the columns that are read
BATCH_EVENTS = 100_000
PIECE_BYTES = 512 << 20  # on disk
PIECE_EVENTS = 250_000

TEXT = -1


@dataclass(frozen=True)
class Column:
    values: Any  # flat; an Awkward array if they are text
    offsets: Array | None = None  # for a list in each event

    @classmethod
    def of(cls, array: ak.Array) -> "Column":
        """Absent numbers become NaN, and absent lists empty."""
        if array.layout.is_option and array.ndim > 1:
            array = ak.fill_none(array, [], axis=0)
        offsets, flat = None, array.layout
        if array.ndim > 1:
            lists = array.layout.to_packed().to_ListOffsetArray64(True)
            offsets, flat = lists.offsets.data, lists.content
        values = flat.data if flat.is_numpy else ak.to_numpy(flat)
        if np.ma.is_masked(values):
            return cls(np.ma.filled(values.astype(np.float64), np.nan), offsets)
        return cls(np.asarray(values), offsets)

    @classmethod
    def of_text(cls, column: Any) -> "Column":
        """From an Arrow column. Absent text becomes empty."""
        return cls(ak.drop_none(ak.from_arrow(column.cast("large_string").fill_null(""))))

    def part(self, start: int, stop: int) -> "Column":
        if self.offsets is None:
            return Column(self.values[start:stop])
        offsets = self.offsets[start : stop + 1]
        return Column(self.values[offsets[0] : offsets[-1]], offsets - offsets[0])

    @classmethod
    def joined(cls, parts: list["Column"]) -> "Column":
        if len(parts) == 1:
            return parts[0]
        values = np.concatenate([part.values for part in parts])
        counts = [np.diff(part.offsets) for part in parts if part.offsets is not None]
        return cls(values, record.offsets_of(np.concatenate(counts)) if counts else None)


@dataclass
class Batch:
    """Some columns of a run of events."""

    first: int
    size: int
    columns: Mapping[str, Column]
    _made: dict["Recipe", Any] = field(default_factory=dict)

    def __getitem__(self, name: str) -> Array:
        values: Array = self.columns[name].values
        return values

    def offsets(self, name: str, *others: str) -> Array:
        """Where each event starts in a column, and in `others` that must agree with it."""
        offsets = self.columns[name].offsets
        offsets = np.arange(self.size + 1) if offsets is None else offsets
        for other in others:
            if len(wrong := np.flatnonzero(self.offsets(other) != offsets)):
                raise InputError(
                    f"event {self.first + wrong[0]}: {name} and {other} differ in length, so "
                    "they cannot describe the same objects. Rename one of them."
                )
        return offsets

    def counts(self, name: str, *others: str) -> Array:
        return np.diff(self.offsets(name, *others))

    def nth(self, name: str, place: int = 0) -> Array:
        """One number from each event's list, or NaN where that is too short."""
        offsets = self.offsets(name)
        if len(self[name]) == self.size and np.diff(offsets).all() and not place:
            return self[name]
        return np.append(self[name], np.nan)[
            np.where(np.diff(offsets) > place, offsets[:-1] + place, -1)
        ]

    def make(self, recipe: "Recipe") -> Any:
        if recipe not in self._made:
            self._made[recipe] = recipe.build(self)
        return self._made[recipe]


@dataclass(frozen=True, eq=False)
class Recipe:
    columns: Sequence[str]
    build: Callable[[Batch], Any]


def combine(function: Callable[..., Any], *recipes: Recipe) -> Recipe:
    """`function` of what the recipes make. Each is made once, however many others use it."""
    columns = [name for recipe in recipes for name in recipe.columns]
    return Recipe(columns, lambda batch: function(*map(batch.make, recipes)))


def nth(name: str, place: int = 0) -> Recipe:
    return Recipe([name], lambda batch: batch.nth(name, place))


def objects(build: Callable[..., Any], columns: Mapping[str, str]) -> Recipe:
    """`build(counts, **arrays)`, where `columns` gives the column of each keyword."""
    return Recipe(
        list(columns.values()),
        lambda batch: build(
            batch.counts(*columns.values()), **{key: batch[name] for key, name in columns.items()}
        ),
    )


def with_leptons(fields: dict[str, Recipe]) -> dict[str, Recipe]:
    """`leptons` needs both flavours: with one absent from the file, it would be undercounted."""
    if "electrons" in fields and "muons" in fields:
        return fields | {"leptons": combine(record.merge, fields["electrons"], fields["muons"])}
    return fields


class Source(ABC):
    path: Path
    format: str
    names: Collection[str]  # of the columns
    title = ""  # the name of the tree, if there is one
    entries = 0  # where the format knows it

    @abstractmethod
    def depth(self, name: str) -> int:
        """1 for a number in each event, 2 for a list of numbers, TEXT, or 0 for anything else."""

    @abstractmethod
    def pieces(self) -> list[Piece]: ...

    @abstractmethod
    def batches(self, piece: Piece, names: Sequence[str]) -> Iterator[Batch]: ...

    def close(self) -> None:  # noqa: B027
        """Release the file, if it is held open."""

    def first_values(self, name: str) -> Array:
        """A column's values in the first events, up to a hundred if the format can stop there."""
        return next(self.batches(Piece(self.path, stop=100), [name]))[name]

    def first_event(self, name: str) -> Array:
        batch = next(self.batches(Piece(self.path, stop=1), [name]))
        return batch[name][: batch.offsets(name)[1]]


@dataclass(frozen=True)
class Layout:
    info: FileInfo  # its fields and weight names are filled in from the recipes
    fields: Mapping[str, Recipe]
    weight: Recipe | None = None
    weights: Mapping[str, Recipe] = field(default_factory=dict)


class ColumnReader(Reader):
    def __init__(self, source: Source, lay_out: Callable[[Any], Layout]) -> None:
        self.path, self.source = source.path, source
        try:
            self.layout = layout = lay_out(source)
        except BaseException:
            source.close()
            raise
        standard = [name for name in (*record.COLLECTIONS, "missing") if name in layout.fields]
        fields = tuple(dict.fromkeys([*standard, *layout.fields]))
        self.info = replace(layout.info, fields=fields, weight_names=tuple(layout.weights))

    def close(self) -> None:
        self.source.close()

    def pieces(self) -> list[Piece]:
        return self.source.pieces()

    def chunks(self, piece: Piece, wanted: Wanted) -> Iterator[ak.Array]:
        layout = self.layout
        fields = {name: layout.fields[name] for name in wanted.fields}
        weights = {name: layout.weights[name] for name in wanted.weights}
        recipes = [*fields.values(), *weights.values(), *filter(None, [layout.weight])]
        names = list(dict.fromkeys(name for recipe in recipes for name in recipe.columns))
        for batch in self.source.batches(piece, names):
            yield record.assemble(
                {name: batch.make(recipe) for name, recipe in fields.items()},
                number=batch.first + np.arange(batch.size),
                weight=batch.make(layout.weight) if layout.weight else None,
                weights={name: batch.make(recipe) for name, recipe in weights.items()},
            )
