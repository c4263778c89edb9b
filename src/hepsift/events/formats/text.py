"""Text files in blocks of whole events, and lines of numbers as arrays."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from hepsift.events.formats import scanning, streams
from hepsift.events.formats.base import Span, gather
from hepsift.events.info import Piece
from hepsift.runtime.arrays import Array
from hepsift.runtime.errors import InputError

BLOCK_BYTES = 8 << 20
MAX_LINE_BYTES = 4 << 20
MAX_EVENT_BYTES = 256 << 20
MAX_PARTICLES = 1_000_000

TRUNCATED = "It is truncated: copy or generate it again."

ALL = slice(None)

_ENDS_LINE = np.isin(np.arange(256), list(b"\n#<"))


@dataclass
class Block:
    """A stretch of a file. Positions count bytes from its start."""

    path: Path
    offset: int
    raw: bytearray  # followed by the kernels' sentinel
    last: bool  # the file ends here
    first: int  # the number of events before
    # Where each event starts. The reader fills it in, and from then on faults name the event.
    events: Array = field(default_factory=lambda: np.zeros(0, np.int64))

    @property
    def size(self) -> int:
        return len(self.raw) - len(scanning.SENTINEL)

    @property
    def text(self) -> Array:
        return np.frombuffer(self.raw, np.uint8)

    @property
    def numbers(self) -> Array:
        """The place of each event in the file."""
        return self.first + np.arange(len(self.events))

    @property
    def span(self) -> Span:
        return Span(self.offset + self.size, len(self.events), self.size)

    def part(self, start: int, stop: int, first: int) -> "Block":
        whole = stop - start == self.size
        raw = self.raw if whole else self.raw[start:stop] + scanning.SENTINEL
        return Block(self.path, self.offset + start, raw, self.last and stop == self.size, first)

    def find(self, byte: bytes) -> Array:
        return np.flatnonzero(self.text[: self.size] == ord(byte))

    def lines(self) -> Array:
        """Where the text of each line starts, but for blank lines and # comments."""
        bom = 3 * self.raw.startswith(b"\xef\xbb\xbf")
        starts = self.skip_blanks(np.concatenate([[bom], self.find(b"\n"), [self.size]]))
        return np.asarray(starts[:-1][starts[1:] > starts[:-1]])

    def skip_blanks(self, starts: Array) -> Array:
        stops = np.empty(len(starts), np.int64)
        scanning.skip_blanks(self.text, np.ascontiguousarray(starts), stops)
        return stops

    def starts_with(self, starts: Array, prefix: bytes) -> Array:
        words = np.ndarray(len(self.raw) - 7, "<u8", self.raw, strides=(1,))
        mask = np.uint64(256 ** len(prefix[:8]) - 1)
        matches: Array = words[starts] & mask == int.from_bytes(prefix[:8], "little")
        if prefix[8:]:
            matches[matches] = self.starts_with(starts[matches] + 8, prefix[8:])
        return matches

    def scan(self, starts: Array, ends: bytes) -> tuple[Array, Array]:
        """The first of one or two bytes after each start, and a digest of the text before it.

        One of `ends` must be in the sentinel: a newline or "<".
        """
        stops, digests = np.empty(len(starts), np.int64), np.empty(len(starts), np.uint64)
        scanning.scan_to(self.text, np.ascontiguousarray(starts), ends[0], ends[-1], stops, digests)
        return stops, digests

    def labels(self, starts: Array, ends: bytes) -> tuple[list[str], Array, Array]:
        """The distinct texts from `starts` up to `ends`, which of them each is, and their stops."""
        stops, digests = self.scan(starts, ends)
        # Labels repeat, so those near the start are nearly always all there are.
        for sample in (digests[:4096], digests):
            distinct, examples = np.unique(sample, return_index=True)
            which = np.searchsorted(distinct, digests)
            if np.array_equal(distinct.take(which, mode="clip"), digests):
                break
        return [self.string(starts[i], stops[i]) for i in examples], which, stops

    def string(self, start: int, stop: int | None = None) -> str:
        """The text between two positions, or up to the end of the line."""
        stop = self.raw.find(b"\n", start) if stop is None else stop
        return self.raw[start:stop].decode(errors="replace")

    def rows(self, starts: Array, width: int, counts: Array | None = None) -> "Rows":
        """Up to `width` numbers from a line at each start, or from `counts` lines."""
        counts = np.ones(len(starts), np.int64) if counts is None else counts
        size = int(counts.sum())
        if size * width > 2 * self.size + 16 * size + 1000:
            raise self.fault(starts[0], f"the lines from here on lack their {width} numbers.")
        rows = Rows(self, np.empty((width, size)), *np.empty((2, size), np.int64))
        starts, counts = np.ascontiguousarray(starts), np.ascontiguousarray(counts)
        scanning.read_rows(self.text, starts, counts, rows.columns, rows.found, rows.stops)
        return rows

    def require(self, good: Array, positions: Array, cause: str) -> None:
        if not good.all():
            raise self.fault(positions[np.argmin(good)], cause)

    def fault(self, position: int, cause: str) -> InputError:
        position = min(position, max(self.size - 1, 0))
        place = f"line {streams.line_at(self.path, self.offset + position)}"
        if event := int(np.searchsorted(self.events, position, "right")):
            place += f", event {self.first + event}"
        line = " ".join(self.string(self.raw.rfind(b"\n", 0, position) + 1)[:4000].split())
        quote = f" The line reads {line[:200]!r}{'...' if line[200:] else '.'}" if line else ""
        return InputError(f"{place}: {cause}{quote}")


@dataclass(frozen=True)
class Rows:
    block: Block
    columns: Array  # (width, rows); only the first `found` of each row mean anything
    found: Array
    stops: Array

    @property
    def at_line_end(self) -> Array:
        return np.asarray(_ENDS_LINE.take(self.block.text.take(self.stops)))

    @property
    def full(self) -> Array:
        return np.asarray(self.found == len(self.columns))

    def whole(self, what: str, *, more: bool = False) -> "Rows":
        """Insist that every row is full, and that its line ends there unless `more` may follow."""
        ended = self.at_line_end
        if more:
            ended = ended | (self.block.text[self.stops - 1] <= scanning.SPACE)
        width = len(self.columns)
        count = f"{'at least ' * more}{width} numbers" if width > 1 else "a number"
        cause = f"expected {count} for {what}. Mend or remove the event."
        self.block.require(self.full & ended, self.stops, cause)
        return self

    def reals(self, column: int, name: str, rows: Array | slice = ALL) -> Array:
        values = self.columns[column][rows]
        self._require(np.isfinite(values), rows, f"{name} is not a finite number.")
        return np.asarray(values)

    def integers(self, column: int, name: str, rows: Array | slice = ALL) -> Array:
        values = self.columns[column][rows]
        with np.errstate(invalid="ignore"):
            integers: Array = values.astype(np.int64)
        self._require(integers == values, rows, f"{name} is not an integer.")
        return integers

    def _require(self, good: Array, rows: Array | slice, cause: str) -> None:
        if not good.all():
            self.block.require(good, self.stops[rows], f"{cause} Mend or remove the event.")

    def counts(self, column: int, name: str) -> Array:
        counts = self.integers(column, name)
        cause = f"{name} must be between 0 and {MAX_PARTICLES:,}. Mend or remove the event."
        self.block.require((counts >= 0) & (counts <= MAX_PARTICLES), self.stops, cause)
        return counts


def blocks(piece: Piece, boundary: Callable[[bytearray], int]) -> Iterator[Block]:
    """The piece's bytes, cut at `boundary(text)`: the last place where whole events end, or 0."""
    with streams.opened(piece.path) as stream:
        if piece.start:
            stream.seek(piece.start)
        offset, first, rest = piece.start, piece.first, bytearray()
        while True:
            # A small first block keeps a look at the head cheap.
            want = max(BLOCK_BYTES if offset else min(BLOCK_BYTES, 1 << 18), len(rest))
            if piece.stop is not None:
                want = min(want, piece.stop - offset - len(rest))
            raw = bytearray(len(rest) + want + len(scanning.SENTINEL))
            raw[: len(rest)] = rest
            got = stream.readinto(memoryview(raw)[len(rest) : len(rest) + want])
            del raw[len(rest) + got :]
            _check_size(piece.path, offset, raw, len(rest))
            last = got < want
            done = last or offset + len(raw) == piece.stop
            cut = len(raw) if done else boundary(raw)
            rest = raw[cut:]
            if cut or done:
                raw[cut:] = scanning.SENTINEL
                yield (block := Block(piece.path, offset, raw, last, first))
                first += len(block.events)
            if done:
                return
            offset += cut


def _check_size(path: Path, offset: int, raw: bytearray, unfinished: int) -> None:
    if unfinished >= MAX_EVENT_BYTES:
        raise InputError(
            f"line {streams.line_at(path, offset)}: no event ends in the next "
            f"{MAX_EVENT_BYTES >> 20} MB, which is the limit. Check that the file is undamaged."
        )
    start = 0
    while len(raw) - start > MAX_LINE_BYTES:
        newline = raw.rfind(b"\n", start, start + MAX_LINE_BYTES + 1)
        if newline < 0:
            raise InputError(
                f"line {streams.line_at(path, offset + start)} is longer than the limit of "
                f"{MAX_LINE_BYTES >> 20} MB. Check that the file is undamaged."
            )
        start = newline + 1


def split(path: Path, spans: Iterable[Span], piece_bytes: int) -> list[Piece]:
    """The pieces of a text file. A compressed one cannot be entered midway."""
    size = path.stat().st_size
    if streams.is_compressed(path) or size <= piece_bytes:
        return [Piece(path, size=size)]
    return gather(path, spans, piece_bytes)


def to_float(word: str) -> float:
    """A number in a header, which Fortran may have written; NaN if it is none."""
    try:
        return float(word.lower().replace("d", "e"))
    except ValueError:
        return float("nan")
