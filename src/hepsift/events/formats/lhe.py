"""Les Houches event files (hep-ph/0609017, and the weights of arXiv:1405.1067)."""

from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import awkward as ak
import numpy as np

from hepsift.events import record, species
from hepsift.events.formats import text
from hepsift.events.formats.base import Reader, Wanted
from hepsift.events.formats.cross_sections import Stated, with_cross_section
from hepsift.events.formats.lhe_header import Header, weight_name
from hepsift.events.formats.text import TRUNCATED, Block, Rows
from hepsift.events.info import FileInfo, Piece
from hepsift.runtime.arrays import Array
from hepsift.runtime.errors import InputError

PIECE_BYTES = 128 << 20
FIELDS = ("particles", *record.FROM_PARTICLES["parton"], "missing")
SHORTEST_PARTICLE = 26  # bytes


class LheReader(Reader):
    def __init__(self, path: Path) -> None:
        self.path = path
        with closing(_blocks(Piece(path))) as blocks:
            tags = next(blocks)
        if not tags.headers or not len(tags.closes):
            raise InputError("it holds no events after an <init> block. Check the generator's run.")
        self.header = tags.headers[0][1]
        self.header_text = self.header.text
        self.charges = self.header.charges
        self.named = tuple(_named_weights(tags, tags.closes[0], ()))
        self.positional = self._positional_names(tags)
        self.info = FileInfo(
            format="lhe",
            level="parton",
            fields=FIELDS,
            weight_names=self.named + self.positional,
            weight_source="XWGTUP, on the first line of each event",
            weight_convention=self.header.weight_convention,
            beams=self.header.beams,
        )

    def describe(self) -> FileInfo:
        firsts: list[int] = []
        stated: list[Stated | None] = []
        for tags in _blocks(Piece(self.path)):
            for position, header in tags.headers:
                firsts.append(tags.block.first + int(np.searchsorted(tags.closes, position)))
                stated.append(header.cross_section)
        events = np.diff([*firsts, tags.block.first + len(tags.closes)]).tolist()
        runs = [run and replace(run, events=n) for run, n in zip(stated, events, strict=True)]
        return with_cross_section(self.info, runs, "the <init> block")

    def pieces(self) -> list[Piece]:
        spans = (tags.block.span for tags in _blocks(Piece(self.path)))
        return text.split(self.path, spans, PIECE_BYTES)

    def chunks(self, piece: Piece, wanted: Wanted) -> Iterator[ak.Array]:
        for tags in _blocks(piece):
            if len(tags.closes):
                yield self._events(tags, wanted)

    def _events(self, tags: "Tags", wanted: Wanted) -> ak.Array:
        block = tags.block
        bodies, _ = block.scan(block.events + 1, b"<>")
        heads = block.rows(bodies + 1, 6).whole("the event's first line")
        counts = heads.counts(0, "the number of particles")
        particles = _particles(heads, counts, tags.closes)
        rows = np.flatnonzero(particles.integers(1, "the status") == 1)
        pdg = particles.integers(0, "the PDG code", rows)
        charge = species.charge(pdg)
        for code, value in self.charges.items():
            charge[np.abs(pdg) == code] = value * np.sign(pdg[np.abs(pdg) == code])
        named = self._weights(tags) if wanted.weights else {}
        absent = np.full(len(counts), np.nan)
        return record.from_particles(
            np.diff(np.searchsorted(rows, record.offsets_of(counts))),
            *(particles.reals(column, "the momentum", rows) for column in range(6, 10)),
            pdg=pdg,
            charge=charge,
            level="parton",
            number=block.numbers,
            weight=heads.reals(2, "the weight"),
            weights={name: named.get(name, absent) for name in wanted.weights},
            fields=wanted.fields,
        )

    def _positional_names(self, tags: "Tags") -> tuple[str, ...]:
        """Names for the numbers in <weights>: the header's, unless they belong to <wgt> tags."""
        bodies, _ = _weight_lists(tags, tags.closes[0])
        if not len(bodies):
            return ()
        count = len(tags.block.string(bodies[0], tags.block.raw.find(b"<", bodies[0])).split())
        names = self.header.declared_weights
        if len(set(names) - {"", *self.named}) == count == len(names):
            return tuple(names)
        return tuple(f"position_{place}" for place in range(count))

    def _weights(self, tags: "Tags") -> dict[str, Array]:
        block = tags.block
        table = np.full((len(self.positional), len(block.events)), np.nan)
        if self.positional:
            bodies, event = _weight_lists(tags, block.size)
            table[:, event] = _wrapped_numbers(block, bodies, len(table))
        named = _named_weights(tags, block.size, self.named)
        return named | dict(zip(self.positional, table, strict=True))


class Tags:
    """The tags of a block that lie outside headers and comments, with its events marked."""

    def __init__(self, block: Block) -> None:
        self.block = block
        self.starts = block.find(b"<")
        self.headers: list[tuple[int, Header]] = []
        self._drop_free_text()
        block.events, self.closes = self.named(b"<event"), self.named(b"</event")
        self._check_pairs()

    def named(self, opening: bytes) -> Array:
        starts = self.starts[self.block.starts_with(self.starts, opening)]
        after = self.block.text[starts + len(opening)]
        return np.asarray(starts[(after == ord(">")) | (after <= ord(" "))])

    def within_events(self, starts: Array, stop: int) -> tuple[Array, Array]:
        """Those of `starts` that lie inside an event and before `stop`, and in which event."""
        event = np.searchsorted(self.block.events, starts) - 1
        inside = (event >= 0) & (starts < self.closes[event]) & (starts < stop)
        return starts[inside], event[inside]

    def _drop_free_text(self) -> None:
        block, starts = self.block, self.starts
        second = block.text[starts + 1]
        kept = np.ones(len(starts), bool)
        stop = 0
        for start in starts[(second == ord("L")) | (second == ord("!"))].tolist():
            is_header = block.raw.startswith(b"<LesHouchesEvents", start)
            if start < stop or not (is_header or block.raw.startswith(b"<!--", start)):
                continue
            stop = _end_of_header(block, start) if is_header else block.raw.find(b"-->", start)
            if stop < 0:
                if block.raw.find(b"</event>", start) >= 0:
                    raise block.fault(start, "this comment is not closed. Mend or remove it.")
                stop = block.size
            if is_header:
                self.headers.append((start, Header(block.string(start, stop))))
            kept[np.searchsorted(starts, start) : np.searchsorted(starts, stop)] = False
        self.starts = starts[kept]

    def _check_pairs(self) -> None:
        block, opens, closes = self.block, self.block.events, self.closes
        paired = min(len(opens), len(closes))
        stray = "this </event> closes no <event>. Mend or remove the event."
        unclosed = "the event is not closed before the next. Mend or remove it."
        block.require(opens[:paired] < closes[:paired], closes, stray)
        block.require(closes[: len(opens[1:])] < opens[1 : paired + 1], opens, unclosed)
        if len(closes) > paired:
            raise block.fault(closes[paired], stray)
        if len(opens) > paired:
            raise block.fault(block.size, f"the file ends inside this event. {TRUNCATED}")
        if block.last and block.raw.find(b"</LesHouchesEvents", closes[-1] if paired else 0) < 0:
            raise block.fault(block.size, f"the file ends without </LesHouchesEvents>. {TRUNCATED}")


def _end_of_header(block: Block, start: int) -> int:
    """The last </init> before the first event: a banner may quote an earlier one."""
    stop = block.raw.find(b"</init>", start)
    if stop < 0:
        raise block.fault(block.size, f"the header ends without an <init> block. {TRUNCATED}")
    return block.raw.rfind(b"</init>", start, max(block.raw.find(b"<event", stop), stop + 7))


def _boundary(raw: bytearray) -> int:
    end = raw.rfind(b"</event>")
    # A header may quote an event, and must not be cut there.
    header = raw.rfind(b"<LesHouchesEvents", 0, max(end, 0))
    if header >= 0 and raw.find(b"</init>", header, end) < 0:
        end = raw.rfind(b"</event>", 0, header)
    return end + len(b"</event>") if end >= 0 else 0


def _blocks(piece: Piece) -> Generator[Tags, None, None]:
    return (Tags(block) for block in text.blocks(piece, _boundary))


def _particles(heads: Rows, counts: Array, closes: Array) -> Rows:
    """Exactly the declared lines: anything may follow them but another particle."""
    block = heads.block
    fewer = "the event has fewer particles than it declares. Mend or remove it."
    block.require(counts * SHORTEST_PARTICLE <= closes - heads.stops + 1, heads.stops, fewer)
    particles = block.rows(heads.stops, 13, counts)
    block.require((particles.found > 0) | ~particles.at_line_end, particles.stops, fewer)
    particles.whole("a particle")
    ends = heads.stops.copy()
    ends[counts > 0] = particles.stops[np.cumsum(counts)[counts > 0] - 1]
    after = block.rows(ends, 13)
    more = "the event has more particles than it declares. Mend or remove it."
    block.require(~(after.full & after.at_line_end), after.stops, more)
    return particles


def _named_weights(tags: Tags, stop: int, expected: tuple[str, ...]) -> dict[str, Array]:
    """The weights of the events before `stop`, by name, with NaN for an event that has none."""
    block = tags.block
    starts = np.sort(np.concatenate([tags.named(b"<wgt"), tags.named(b"<weight")]), kind="stable")
    starts, event = tags.within_events(starts, stop)
    labels, which, ends = block.labels(starts + 1, b"<>")
    given = [weight_name(label) for label in labels]
    if None in given:
        keep = np.array([name is not None for name in given])[which]
        which, ends, event = which[keep], ends[keep], event[keep]
    if not len(which):
        return {}
    firsts = np.full(len(labels), len(which))
    np.minimum.at(firsts, which, np.arange(len(which)))
    names = list(dict.fromkeys(filter(None, (given[label] for label in np.argsort(firsts)))))
    columns = {name: column for column, name in enumerate(names)}
    column = np.array([columns.get(name or "", 0) for name in given])[which]
    known = np.isin(names, expected)[column]
    count, others = (
        np.bincount(event[each], minlength=len(block.events)) for each in (known, ~known)
    )
    cause = f"the event has only some of the {len(expected)} named weights. Mend or remove it."
    block.require((count == 0) | (count >= len(expected)) | (others > 0), block.events, cause)
    table = np.full((len(names), len(block.events)), np.nan)
    table[column, event] = block.rows(ends + 1, 1).whole("a weight").columns[0]
    return dict(zip(names, table, strict=True))


def _weight_lists(tags: Tags, stop: int) -> tuple[Array, Array]:
    """Where the numbers of each <weights> start, and in which event."""
    starts, event = tags.within_events(tags.named(b"<weights"), stop)
    return tags.block.scan(starts + 1, b"<>")[0] + 1, event


def _wrapped_numbers(block: Block, starts: Array, count: int) -> Array:
    """`count` numbers from each start up to the next tag, over any number of lines."""
    values = np.empty((count, len(starts)))
    for column in range(count):
        rows = block.rows(starts, 1)
        block.require(rows.full, rows.stops, f"expected {count} numbers in <weights>. Mend them.")
        values[column], starts = rows.columns[0], rows.stops
    ends = block.skip_blanks(starts)
    cause = f"expected {count} numbers in <weights>, as in the events before. Mend them."
    block.require(block.text[ends] == ord("<"), ends, cause)
    return values
