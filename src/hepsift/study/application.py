"""A finished run's selection and scores, on new files."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import awkward as ak
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from hepsift.events.reading import Piece, describe, iterate, pieces
from hepsift.observables.values import Value
from hepsift.runtime.arrays import Array
from hepsift.runtime.errors import InputError, located
from hepsift.runtime.executor import Executor
from hepsift.runtime.files import atomic
from hepsift.study.model import Model, interference_score
from hepsift.study.selection import BYTES_PER_SECOND
from hepsift.study.stored import StoredChannel
from hepsift.study.workspace import BRIEF_SECONDS


def apply(
    run: StoredChannel,
    files: list[Path],
    out: Path,
    observables: Mapping[str, Any],
    executor: Executor,
) -> tuple[int, int]:
    """Write a row for each event to `out`. Returns how many were read and how many passed."""
    if any(out.exists() and file.exists() and out.samefile(file) for file in files):
        raise InputError(f"{out} is also an input and would be lost; choose another name")
    every = [piece for file in files for piece in pieces(file)]
    with atomic(out) as draft, TemporaryDirectory(dir=draft.parent, prefix=draft.name) as scratch:
        tasks = [(piece, Path(scratch).absolute() / str(n)) for n, piece in enumerate(every)]
        counts = executor.map(
            partial(_apply_to_piece, run, observables),
            tasks,
            label="Scoring events",
            brief=sum(piece.size for piece in every) < BRIEF_SECONDS * BYTES_PER_SECOND,
        )
        with pq.ParquetWriter(draft, pq.read_schema(tasks[0][1])) as writer:
            for _, path in tasks:
                with pq.ParquetFile(path) as written:
                    for group in range(written.num_row_groups):
                        writer.write_table(written.read_row_group(group))
    read, passed = np.sum(counts, axis=0)
    return int(read), int(passed)


def _apply_to_piece(
    run: StoredChannel, observables: Mapping[str, Any], task: tuple[Piece, Path]
) -> tuple[int, int]:
    piece, path = task
    recipe = run.recipe(observables)
    models = {
        sort: {name: run.models(name, sort) for name in run.entry[sort]}
        for sort in ("models", "interference_models")
    }
    own_numbers = {"event_number"} & set(describe(piece.path).fields)
    fields = recipe.fields([])
    read = passed = 0
    writer = None
    chunks = partial(iterate, piece, fields=None if fields is None else fields | own_numbers)
    for events in chunks():
        with located(piece.path):
            cuts_passed, values = recipe.apply(events, chunks)
        kept = cuts_passed == len(recipe.cuts)
        columns = {
            "file": pa.repeat(str(piece.path), len(events)),
            "event": ak.to_numpy(events["number"]).astype(np.int64),
            "event_number": pa.array(ak.to_numpy(events["event_number"]), pa.int64())
            if own_numbers
            else pa.nulls(len(events), pa.int64()),
            "weight": ak.to_numpy(events["weight"]),
            "passed": kept,
        }
        scores = _scores(run, models, values, int(kept.sum()))
        for name, shape in run.entry["shapes"].items():
            column = f"feature_{name}" if name in columns or name in scores else name
            columns[column] = _spread(np.asarray(values.get(name, np.empty((0, *shape)))), kept)
        table = pa.table(columns | {name: _spread(each, kept) for name, each in scores.items()})
        writer = writer or pq.ParquetWriter(path, table.schema, compression="none")
        writer.write_table(table)
        read, passed = read + len(kept), passed + int(kept.sum())
    assert writer is not None
    writer.close()
    return read, passed


def _scores(
    run: StoredChannel,
    models: Mapping[str, Mapping[str, list[Model]]],
    values: Mapping[str, Value],
    events: int,
) -> dict[str, Array]:
    def mean_of(folds: list[Model]) -> Array:
        if not events:
            return np.empty((0, folds[0].class_count))
        mean: Array = np.mean([model.predict(values)[0] for model in folds], axis=0)
        return mean

    scores = {}
    for name, folds in models["models"].items():
        probabilities = mean_of(folds)
        scores[f"score_{name}"] = probabilities[:, run.entry["signal_classes"]].sum(axis=1)
        if len(run.classes) > 2:
            scores |= {
                f"score_{name}_{k}": p for k, p in zip(run.classes, probabilities.T, strict=True)
            }
    for name, folds in models["interference_models"].items():
        scores[f"interference_{name}"] = interference_score(mean_of(folds))
    return scores


def _spread(values: Array, kept: Array) -> pa.Array:
    """The values of the events that passed, with nulls in the places of the others."""
    column = pa.array(values.ravel(), pa.float64())
    if values.ndim == 2:
        offsets = np.arange(len(values) + 1) * values.shape[1]
        column = pa.LargeListArray.from_arrays(offsets, column)
    return column.take(pa.array(np.cumsum(kept) - 1, mask=~kept))
