"""Parquet files, ours and other programs'."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import awkward as ak
import pyarrow as pa
import pyarrow.parquet as pq

from hepsift.events.formats import columnar, flat, native
from hepsift.events.formats.base import Reader, Span, gather
from hepsift.events.formats.columnar import TEXT, Batch, Column, ColumnReader, Source
from hepsift.events.info import Piece
from hepsift.runtime.errors import InputError


def open_parquet(path: Path) -> Reader:
    with native.arrow_errors():
        file = pq.ParquetFile(
            path, page_checksum_verification=True, pre_buffer=False, buffer_size=1 << 18
        )
    if native.KEY in (file.metadata.metadata or {}):
        return native.NativeReader(path, file)
    if not file.metadata.num_rows:
        file.close()
        raise InputError("it holds no events. Check the run that wrote it.")
    return ColumnReader(ParquetSource(path, file), flat.lay_out)


class ParquetSource(Source):
    format = "parquet"

    def __init__(self, path: Path, file: pq.ParquetFile) -> None:
        self.path, self.file = path, file
        paths = {path: depth for column in file.schema_arrow for path, depth in _leaves(column)}
        self.paths = {".".join(path): path for path in paths}
        self.depths = {".".join(path): depth for path, depth in paths.items()}
        self.names = self.depths
        self.groups = [file.metadata.row_group(i) for i in range(file.num_row_groups)]

    def depth(self, name: str) -> int:
        return self.depths[name]

    def close(self) -> None:
        self.file.close()

    def pieces(self) -> list[Piece]:
        spans = (Span(i + 1, g.num_rows, g.total_byte_size) for i, g in enumerate(self.groups))
        return gather(self.path, spans, columnar.PIECE_BYTES // 8)

    def batches(self, piece: Piece, names: Sequence[str]) -> Iterator[Batch]:
        tops = list(dict.fromkeys(self.paths[name][0] for name in names))
        # Lists hold some ten numbers; the file does not say how many without being read.
        per_event = sum(80 if self.depths[name] == 2 else 8 for name in names) + 1
        size = max(min(columnar.BATCH_BYTES // per_event, columnar.BATCH_EVENTS), 1)
        first = piece.first
        for group in range(len(self.groups))[piece.start : piece.stop]:
            with native.arrow_errors():
                for table in self.file.iter_batches(size, [group], tops, use_threads=False):
                    columns = {name: _column(table, self.paths[name]) for name in names}
                    yield Batch(first, table.num_rows, columns)
                    first += table.num_rows


def _plain(kind: pa.DataType) -> pa.DataType:
    return getattr(kind, "storage_type", kind)


def _leaves(column: pa.Field, depth: int = 1) -> Iterator[tuple[tuple[str, ...], int]]:
    """The path to each column of numbers, through any records, and its depth."""
    kind = _plain(column.type)
    if depth == 1 and pa.types.is_nested(kind) and hasattr(kind, "value_type"):
        kind, depth = _plain(kind.value_type), 2
    if pa.types.is_struct(kind):
        for inner in kind:
            yield from (((column.name, *p), d) for p, d in _leaves(inner, depth) if d != TEXT)
    elif pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_boolean(kind):
        yield (column.name,), depth
    elif depth == 1 and _is_text(kind):
        yield (column.name,), TEXT


def _is_text(kind: pa.DataType) -> bool:
    kind = kind.value_type if pa.types.is_dictionary(kind) else kind
    return bool(kind == pa.string() or kind == pa.large_string())


def _column(table: pa.RecordBatch, path: tuple[str, ...]) -> Column:
    if _is_text(table[path[0]].type):
        return Column.of_text(table[path[0]])
    array = ak.from_arrow(table[path[0]])
    return Column.of(array[path[1:]] if path[1:] else array)
