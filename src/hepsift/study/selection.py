"""The stage that reads events, applies the cuts and computes the features."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, Self

import awkward as ak
import numpy as np

from hepsift.events.reading import Piece, iterate, resolve
from hepsift.observables.expression import Language, Scope, UnusableValues
from hepsift.observables.values import Value
from hepsift.runtime.arrays import Array
from hepsift.runtime.cache import code_digest
from hepsift.runtime.errors import InputError, located
from hepsift.study import columns
from hepsift.study.columns import Columns
from hepsift.study.schema import Channel, Study
from hepsift.study.sources import Source
from hepsift.study.workspace import Workspace

TRIAL_EVENTS = 1000
BYTES_PER_SECOND = 20e6

# Columns beside the features. A feature's name is an identifier, so none can clash with these.
CUTS_PASSED = "cuts passed"
NOMINAL = "nominal weight"
ENERGY_COLUMN = "validity energy"


def weight_column(name: str) -> str:
    return f"weight {name}"


def flags_column(classifier: str) -> str:
    return f"cuts of {classifier}"


@dataclass(frozen=True)
class Recipe:
    """Everything that turns events into a pass flag and features."""

    definitions: dict[str, Any]
    constants: dict[str, float]
    cuts: dict[str, str]
    features: dict[str, str]
    flags: dict[str, list[str]]  # the cuts of each hand-written classifier
    validity_energy: str | None = None

    @classmethod
    def of(cls, study: Study, channel: Channel, observables: Mapping[str, Any]) -> Self:
        # A feature such as `x = "x"` passes on a table's column; it defines nothing.
        named = {name: text for name, text in channel.features.items() if text.strip() != name}
        flags = {
            name: [cuts] if isinstance(cuts := c.options.get("cuts", []), str) else cuts
            for name, c in channel.classifiers.items()
            if c.kind == "cuts"
        }
        return cls(
            {**named, **channel.definitions, **observables},
            {} if study.sqrt_s is None else {"sqrt_s": study.sqrt_s},
            channel.selection,
            channel.features,
            flags,
            study.validity.energy if study.validity else None,
        )

    @property
    def language(self) -> Language:
        return Language(self.definitions, self.constants)

    @property
    def texts(self) -> dict[str, str]:
        """Every expression that is evaluated, by its place in the study file."""
        return {
            **{f"selection.{name}": text for name, text in self.cuts.items()},
            **{f"features.{name}": text for name, text in self.features.items()},
            **{
                f"classifiers.{name}.cuts[{place}]": text
                for name, texts in self.flags.items()
                for place, text in enumerate(texts)
            },
            **({"validity.energy": self.validity_energy} if self.validity_energy else {}),
        }

    def check(self) -> None:
        for name in self.features:
            if not name.isidentifier():
                raise InputError(f"features: name {name!r} with letters, digits and _ only")
        language = self.language
        for place, text in self.texts.items():
            with located(place):
                language.check(text)

    def fields(self, weight_names: list[str]) -> set[str] | None:
        used = self.language.fields(self.texts.values())
        return None if used is None else used | {f"weights.{name}" for name in weight_names}

    def check_file(self, file: Source) -> None:
        language = self.language
        for place, text in self.texts.items():
            with located(place), located(file.path):
                resolve(file.info, language.fields([text]))

    def cut(self, events: ak.Array) -> tuple[Array, Scope]:
        """How many cuts each event passes in a row, and the events that pass all."""
        scope = self.language.bind(events)
        passed = np.zeros(len(events), np.int16)
        alive = np.arange(len(events))
        for name, text in self.cuts.items():
            if len(alive):
                with located(f"selection.{name}"):
                    keep = scope.cut(text)
                alive, scope = alive[keep], scope if keep.all() else scope.select(keep)
                passed[alive] += 1
        return passed, scope

    def apply(
        self, events: ak.Array, all_chunks: Callable[[], Iterable[ak.Array]]
    ) -> tuple[Array, dict[str, Value]]:
        """The cuts passed and the features. An error counts the events at fault in `all_chunks`."""
        passed, scope = self.cut(events)
        values: dict[str, Value] = {}
        if not len(scope):
            return passed, values
        energy = {ENERGY_COLUMN: self.validity_energy} if self.validity_energy else {}
        for name, text in (self.features | energy).items():
            with located("validity.energy" if name in energy else f"features.{name}"):
                try:
                    values[name] = scope.feature(text)
                except UnusableValues as first:
                    raise self._recounted(first, all_chunks()) from None
        for name, texts in self.flags.items():
            with located(f"classifiers.{name}.cuts"):
                values[flags_column(name)] = np.column_stack([scope.cut(text) for text in texts])
        return passed, values

    def _recounted(self, first: UnusableValues, chunks: Iterable[ak.Array]) -> UnusableValues:
        count = events = 0
        for scope in filter(len, (self.cut(chunk)[1] for chunk in chunks)):
            events += len(scope)
            try:
                scope.feature(first.text)
            except UnusableValues as more:
                count += more.count
        return UnusableValues(first.text, first.fault, count, events)


@dataclass(frozen=True)
class _Select:
    piece: Piece
    file_digest: str
    recipe: Recipe
    weight_names: list[str]
    chunk_size: int | None
    trial: bool

    @property
    def key(self) -> object:
        code = code_digest("events", "observables", "study/selection.py", "study/columns.py")
        what = [self.file_digest, self.piece.index, self.trial, self.weight_names]
        return [code, what, repr(self.recipe)]

    @property
    def seconds(self) -> float:
        return 0 if self.trial else self.piece.size / BYTES_PER_SECOND

    def build(self, folder: Path) -> None:
        for events in self._chunks():
            with located(self.piece.path):
                passed, values = self.recipe.apply(events, self._chunks)
            weights = {NOMINAL: events["weight"]}
            weights |= {weight_column(name): events["weights", name] for name in self.weight_names}
            stored = {name: ak.to_numpy(w).astype(np.float64) for name, w in weights.items()}
            columns.append(folder, {CUTS_PASSED: passed, **stored, **values})

    def _chunks(self) -> Iterator[ak.Array]:
        size = TRIAL_EVENTS if self.trial else self.chunk_size
        chunks = iterate(self.piece, fields=self.recipe.fields(self.weight_names), chunk_size=size)
        return islice(chunks, 1 if self.trial else None)


def select(
    sources: Mapping[str, list[Source]],
    weight_names: Mapping[str, list[str]],
    recipe: Recipe,
    workspace: Workspace,
) -> dict[str, list[list[Columns]]]:
    """For each sample, each file and each piece of it that has events: its columns."""
    for name in weight_names:
        recipe.check_file(sources[name][0])
    tasks = {
        name: [
            [
                _Select(p, file.digest, recipe, names, workspace.chunk_size, workspace.trial)
                for p in file.pieces[: 1 if workspace.trial else None]
            ]
            for file in sources[name]
        ]
        for name, names in weight_names.items()
    }
    flat = [task for files in tasks.values() for file in files for task in file]
    keep = not (workspace.observables or workspace.trial)
    folders = iter(workspace.finish("selection", flat, label="Selecting events", keep=keep))
    return {
        name: [
            [table for _ in file if CUTS_PASSED in (table := Columns(next(folders)))]
            for file in files
        ]
        for name, files in tasks.items()
    }
