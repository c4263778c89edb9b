"""Tables as text: a line of names, then a line for each event."""

import csv
import io
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pyarrow as pa
import pyarrow.csv

from hepsift.events.formats import flat, streams, text
from hepsift.events.formats.base import Reader, Span
from hepsift.events.formats.columnar import TEXT, Batch, Column, ColumnReader, Source
from hepsift.events.formats.dialect import ABSENT, FALSE, TRUE, Dialect, sniff
from hepsift.events.formats.text import Block
from hepsift.events.info import Piece
from hepsift.runtime.errors import InputError

PIECE_BYTES = 64 << 20

_NO_DATA = re.compile(rb'\n(?=[ \t,;|"#])[ \t,;|"]*+(?:#(?!N/A|[A-Z/0]+[!?])[^\n]*+)?\r?(?=\n)')


def open_delimited(path: Path) -> Reader:
    return ColumnReader(DelimitedSource(path), flat.lay_out)


class DelimitedSource(Source):
    format = "csv"

    def __init__(self, path: Path) -> None:
        self.path = path
        self.dialect: Dialect = sniff(streams.head(path))
        self.names = [name for name in self.dialect.names if name]

    def depth(self, name: str) -> int:
        return TEXT if self.dialect.kinds[name] == "binary" else 1

    def pieces(self) -> list[Piece]:
        spans = (
            Span(block.span.stop, len(table), block.size)
            for block, table in self._tables(Piece(self.path), [])
        )
        return text.split(self.path, spans, PIECE_BYTES)

    def batches(self, piece: Piece, names: Sequence[str]) -> Iterator[Batch]:
        first = piece.first
        for _, table in self._tables(piece, names):
            if len(table):
                columns = {name: _column(table[name]) for name in names}
                yield Batch(first, len(table), columns)
                first += len(table)

    def _tables(self, piece: Piece, names: Sequence[str]) -> Iterator[tuple[Block, pa.Table]]:
        dialect = self.dialect
        # A row of totals or a footnote shows in the first column, so that is always read.
        numeric = [name for name in self.names if self.depth(name) == 1]
        types = {name: pa.type_for_alias(dialect.kinds[name]) for name in (numeric[0], *names)}
        options = (
            pyarrow.csv.ReadOptions(
                column_names=dialect.names,
                use_threads=False,
                block_size=4 * text.BLOCK_BYTES + (16 << 20),
            ),
            pyarrow.csv.ParseOptions(delimiter=dialect.delimiter),
            pyarrow.csv.ConvertOptions(
                column_types=types,
                include_columns=list(types),
                decimal_point=dialect.decimal,
                null_values=ABSENT,
                true_values=TRUE,
                false_values=FALSE,
            ),
        )
        for block in text.blocks(replace(piece, start=max(piece.start, dialect.start)), _boundary):
            rows = self._cleaned(block)
            try:
                table = pyarrow.csv.read_csv(pa.py_buffer(rows), *options)
            except pa.ArrowInvalid as error:
                raise self._fault(block, rows, types) or InputError(str(error)) from None
            yield block, table

    def _cleaned(self, block: Block) -> bytes:
        """The block with a newline before it, and every line that holds no event emptied."""
        rows = _NO_DATA.sub(b"\n", b"\n" + block.raw[: block.size + 1])
        rows = rows.replace(b"\n" + self.dialect.header, b"\n")
        if self.dialect.delimiter == " ":
            rows = re.sub(rb"[ \t]+", b" ", rows)
            rows = rows.replace(b"\n ", b"\n").replace(b" \n", b"\n").replace(b" \r", b"\r")
        return rows

    def _fault(self, block: Block, rows: bytes, names: Collection[str]) -> InputError | None:
        """Find, at leisure, what the fast reader stumbled on."""
        dialect = self.dialect
        lines = io.StringIO(rows[1:].decode(errors="replace"), newline="")
        reader = csv.reader(lines, delimiter=dialect.delimiter)
        with suppress(csv.Error):
            for cells in filter(None, reader):
                if cause := dialect.fault(cells, names):
                    line = streams.line_at(self.path, block.offset) + reader.line_num - 1
                    return InputError(f"line {line}: {cause}")
        return None


def _column(cells: pa.ChunkedArray) -> Column:
    if cells.type == pa.binary():
        distinct = cells.combine_chunks().dictionary_encode()
        words = [word.decode(errors="replace").strip() for word in distinct.dictionary.to_pylist()]
        return Column.of_text(pa.array(words).take(distinct.indices))
    return Column((cells.cast(pa.float64()) if cells.null_count else cells).to_numpy())


def _boundary(raw: bytearray) -> int:
    return raw.rfind(b"\n") + 1
