"""Our own Parquet: one column for each field of each collection, and a FileInfo as metadata."""

import json
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from itertools import chain
from pathlib import Path
from typing import Any

import awkward as ak
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from hepsift.events import record
from hepsift.events.formats.base import Reader, Span, Wanted, gather
from hepsift.events.info import Beam, FileInfo, Level, Piece
from hepsift.runtime.arrays import Array
from hepsift.runtime.errors import InputError
from hepsift.runtime.files import atomic

FORMAT_VERSION = 1
KEY = b"hepsift"
GROUP_OBJECTS = 1 << 19  # an event counts as EVENT_OBJECTS more than it has
EVENT_OBJECTS = 8
PIECE_GROUPS = 4


def write(
    path: Path,
    chunks: Iterable[ak.Array],
    info: FileInfo | Callable[[], FileInfo],
    *,
    level: Level | None = None,
    fields: Collection[str] | None = None,
    float32: bool = False,
) -> None:
    """Store events. The bytes depend on the events alone, and not on how they are chunked.

    At parton and hadron level the selections from `particles` are not stored, but made again on
    reading. `info` may be a function, called after the last chunk (when a filter's sums are
    known); `level` is then needed. Its format, fields and weight names are taken from the events.
    `fields` keeps only those. `float32` halves the size of the four-vectors, never the weights.
    """
    level = level if callable(info) else info.level
    chunks = iter(chunks)
    first = next(chunks, None)
    if first is None or level is None:
        raise ValueError("writing needs a level, and a chunk, which may be empty")
    kept = [name for name in first.fields if fields is None or name in fields]
    kept = [name for name in kept if name not in ("number", "weight", "weights")]
    sources = _sources(first[:0], kept, level)
    stored = [name for name in kept if name not in sources]
    weights = [
        name
        for name in (first["weights"].fields if "weights" in first.fields else ())
        if fields is None or "weights" in fields or f"weights.{name}" in fields
    ]
    schema = _table(first[:0], stored, weights, float32).schema
    with atomic(path) as scratch, _writer(scratch, schema) as writer:
        tables = (_table(chunk, stored, weights, float32) for chunk in chain([first], chunks))
        for group in _row_groups(table.cast(schema) for table in tables):
            writer.write_table(group, row_group_size=len(group))
        stated = replace(
            info() if callable(info) else info,
            format="hepsift",
            fields=tuple(kept),
            on_request=(),
            weight_names=tuple(weights),
        )
        header = {"format_version": FORMAT_VERSION, "info": asdict(stated), "derived": sources}
        writer.add_key_value_metadata({KEY: json.dumps(header)})


def _sources(events: ak.Array, fields: list[str], level: Level) -> dict[str, str]:
    """For each collection that need not be stored, the one that it is picked out of."""
    sources = {}
    selections = {
        "leptons": ("electrons", "muons"),
        "particles": record.FROM_PARTICLES.get(level, ()),
    }
    for source, names in selections.items():
        if source in fields and "pdg" in events[source].fields:
            for name, picked in record.select(events[source], set(names) & set(fields)).items():
                if set(picked.fields) == set(events[name].fields):
                    sources[name] = source
    return dict(sorted(sources.items()))


def _table(events: ak.Array, fields: list[str], weights: list[str], float32: bool) -> Any:
    columns = {name: ak.to_numpy(events[name]) for name in ("number", "weight")}
    columns |= {f"weights/{name}": ak.to_numpy(events["weights"][name]) for name in weights}
    real = np.float32 if float32 else np.float64
    for name in fields:
        values = events[name]
        if name == "missing" and values.fields:
            columns |= {f"missing/{k}": ak.to_numpy(values[k]).astype(real) for k in ("px", "py")}
        elif values.fields:
            offsets, flat = record.to_columns(values)
            for key, column in (_narrowed(flat) if float32 else flat).items():
                columns[f"{name}/{key}"] = pa.LargeListArray.from_arrays(offsets, column)
        else:
            columns[name] = ak.to_arrow(values, extensionarray=False)
    return pa.table(columns)


def _narrowed(columns: dict[str, Array]) -> dict[str, Array]:
    """In single precision, with the mass for the energy, which rounding would ruin."""
    px, py, pz, energy = (columns[name] for name in record.MOMENTUM)
    squared = energy**2 - px**2 - py**2 - pz**2
    mass = np.sqrt(np.abs(squared)) * np.sign(squared)
    columns = columns | {"mass": np.where(np.abs(squared) > 1e-9 * energy**2, mass, 0.0)}
    return {
        name: values.astype(np.float32) if values.dtype == np.float64 else values
        for name, values in columns.items()
        if name != "E"
    }


def _writer(path: Path, schema: Any) -> Any:
    encodings, repetitive = {"number": "DELTA_BINARY_PACKED"}, []
    for field in schema:
        listed = pa.types.is_large_list(field.type)
        column = f"{field.name}.list.element" if listed else field.name
        real = pa.types.is_floating(field.type.value_type if listed else field.type)
        if real and not field.name.endswith("/charge"):
            encodings[column] = "BYTE_STREAM_SPLIT"
        elif column not in encodings:
            repetitive.append(column)
    return pq.ParquetWriter(
        path,
        schema,
        compression="zstd",
        use_dictionary=repetitive,
        column_encoding=encodings,
        write_statistics=False,
        write_page_checksum=True,
    )


def _row_groups(tables: Iterable[Any]) -> Iterator[Any]:
    """The same rows, cut wherever the running count of objects passes a multiple of the limit."""
    waiting: list[Any] = []
    total = 0
    for table in tables:
        cost = np.full(len(table), EVENT_OBJECTS)
        for name in table.column_names:
            if name.endswith("/px") and pa.types.is_large_list(table[name].type):
                cost += np.diff(table[name].combine_chunks().offsets)
        group = (total + record.offsets_of(cost)) // GROUP_OBJECTS
        total += int(cost.sum())
        start = 0
        for stop in (np.flatnonzero(np.diff(group)) + 1).tolist():
            yield pa.concat_tables([*waiting, table[start:stop]]).combine_chunks()
            waiting, start = [], stop
        waiting.append(table[start:])
    if any(map(len, waiting)):
        yield pa.concat_tables(waiting).combine_chunks()


@contextmanager
def arrow_errors() -> Iterator[None]:
    try:
        yield
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError, OSError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise InputError(f"it is damaged or truncated ({cause}). Copy it again.") from None


class NativeReader(Reader):
    def __init__(self, path: Path, file: pq.ParquetFile) -> None:
        self.path, self.file = path, file
        header = json.loads(self.file.metadata.metadata[KEY])
        if header["format_version"] != FORMAT_VERSION:
            self.close()
            raise InputError(
                f"it has format version {header['format_version']}, and this hepsift reads "
                f"version {FORMAT_VERSION}. Update hepsift, or convert the events again."
            )
        stated = header["info"]
        stated["beams"] = tuple(Beam(**beam) for beam in stated["beams"])
        stated |= {
            name: tuple(stated[name])
            for name in ("fields", "on_request", "weight_names")
            if name in stated
        }
        self.info = FileInfo(**stated)
        self.sources: dict[str, str] = header["derived"]

    def close(self) -> None:
        self.file.close()

    def pieces(self) -> list[Piece]:
        groups = self.file.num_row_groups
        size = self.path.stat().st_size // max(groups, 1)
        rows = (self.file.metadata.row_group(group).num_rows for group in range(groups))
        spans = (Span(group + 1, count, size) for group, count in enumerate(rows))
        return gather(self.path, spans, PIECE_GROUPS * size)

    def _read(self, group: int, columns: list[str]) -> Any:
        with arrow_errors():
            return self.file.read_row_group(group, columns, use_threads=False)

    def chunks(self, piece: Piece, wanted: Wanted) -> Iterator[ak.Array]:
        stored = dict.fromkeys(self.sources.get(name, name) for name in wanted.fields)
        names = self.file.schema_arrow.names
        parts = {
            field: [name for name in names if name == field or name.startswith(f"{field}/")]
            for field in stored
        }
        weights = {name: f"weights/{name}" for name in wanted.weights}
        columns = ["number", "weight", *weights.values(), *chain(*parts.values())]
        groups = range(self.file.num_row_groups)[piece.start : piece.stop]
        tables = (self._read(group, columns) for group in groups)
        for table in tables if groups else [self.file.schema_arrow.empty_table()]:
            made = {field: _field(table, field, parts[field]) for field in stored}
            for source in stored:
                picked = [name for name in wanted.fields if self.sources.get(name) == source]
                made |= record.select(made[source], picked) if picked else {}
            yield record.assemble(
                {name: made[name] for name in wanted.fields},
                number=table["number"].to_numpy(),
                weight=table["weight"].to_numpy(),
                weights={name: table[column].to_numpy() for name, column in weights.items()},
            )


def _field(table: Any, field: str, names: list[str]) -> ak.Array:
    if field in names:
        return ak.drop_none(ak.from_arrow(table[field]))
    if field == "missing":
        return record.missing(table["missing/px"].to_numpy(), table["missing/py"].to_numpy())
    lists = {name.removeprefix(f"{field}/"): table[name].combine_chunks() for name in names}
    columns = {key: values.values.to_numpy(zero_copy_only=False) for key, values in lists.items()}
    if "E" not in columns:
        columns = {
            key: values.astype(np.float64) if values.dtype == np.float32 else values
            for key, values in columns.items()
        }
        mass = columns.pop("mass")
        px, py, pz = (columns[axis] for axis in record.MOMENTUM[:3])
        energy = np.sqrt(np.maximum(px * px + py * py + pz * pz + mass * np.abs(mass), 0))
        columns = {"px": px, "py": py, "pz": pz, "E": energy} | columns
    return record.from_columns(lists["px"].offsets.to_numpy(), columns)
