"""HepMC text files, versions 2 and 3."""

import re
from collections import Counter
from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

import awkward as ak
import numpy as np

from hepsift.events import ancestry, record, species
from hepsift.events.formats import hepmc_graph, text
from hepsift.events.formats.base import Reader, Span, Wanted
from hepsift.events.formats.cross_sections import Stated, with_cross_section
from hepsift.events.formats.hepmc_graph import MEND, Graph, Lines
from hepsift.events.formats.text import TRUNCATED, Block
from hepsift.events.info import UNWEIGHTED, Beam, FileInfo, Piece
from hepsift.runtime.arrays import Array
from hepsift.runtime.errors import InputError

PIECE_BYTES = 512 << 20
FINAL, BEAM = 1, 4
NOMINAL_NAMES = ("weight", "default", "nominal", "0", "")

_KINDS = (b"IO_GenEvent", b"Asciiv3")
_MARKER = re.compile(rb"HepMC::(\w{1,40})-(START|END)_EVENT_LISTING")
_UNITS = {
    (momentum, length): (gev, mm)
    for momentum, gev in {"GEV": 1.0, "MEV": 1e-3}.items()
    for length, mm in {"MM": 1.0, "CM": 10.0}.items()
}


@dataclass(eq=False)
class Listing:
    """The events between a start and an end marker. Files joined by `cat` have several."""

    version: int = 3
    prelude: str = ""  # the lines before the first event
    names: tuple[str, ...] | None = None  # of the weights; known once an event has been seen

    @property
    def nominal(self) -> int:
        names = [name.strip().casefold() for name in self.names or ()]
        return next((names.index(name) for name in NOMINAL_NAMES if name in names), 0)


class HepMCReader(Reader):
    def __init__(self, path: Path) -> None:
        self.path = path
        with closing(_stretches(Piece(path), None)) as stretches:
            found = next(stretches, None)
        if found is None:
            raise InputError("it holds no events. Check the run that wrote it.")
        self.listing, lines = found
        graph = _graph(self.listing, lines)
        level = species.level_of(graph.pdg[graph.status == FINAL])
        names = self.listing.names or ()
        self.info = FileInfo(
            format=f"hepmc{self.listing.version}",
            level=level,
            fields=("particles", *record.FROM_PARTICLES[level], "missing", "event_number"),
            weight_names=tuple(dict.fromkeys(name for name in names if name)),
            weight_source=f"the weight {names[self.listing.nominal]!r}" if names else UNWEIGHTED,
            beams=_beams(graph, _units(lines)[0, 0]),
        )

    def describe(self) -> FileInfo:
        stated: dict[Listing, Stated | None] = {}
        events: Counter[Listing] = Counter()
        for listing, lines in _stretches(Piece(self.path), None):
            stated[listing] = _last_cross_section(listing, lines.block) or stated.get(listing)
            events[listing] += len(lines.block.events)
        runs = [run and replace(run, events=events[listing]) for listing, run in stated.items()]
        return with_cross_section(self.info, runs, "the last event")

    def pieces(self) -> list[Piece]:
        listings = set()

        def spans() -> Iterator[Span]:
            for listing, lines in _stretches(Piece(self.path), None):
                listings.add(listing)
                yield lines.block.span

        pieces = text.split(self.path, spans(), PIECE_BYTES)
        # A piece of a later listing would not know the names of its weights.
        return pieces if len(listings) < 2 else [Piece(self.path, size=self.path.stat().st_size)]

    def chunks(self, piece: Piece, wanted: Wanted) -> Iterator[ak.Array]:
        for listing, lines in _stretches(piece, self.listing if piece.start else None):
            yield self._events(listing, lines, wanted)

    def _events(self, listing: Listing, lines: Lines, wanted: Wanted) -> ak.Array:
        graph, size = _graph(listing, lines), len(lines.block.events)
        rows = np.flatnonzero(graph.status == FINAL)
        event = graph.event[rows]
        gev, mm = _units(lines).take(event, axis=1)
        weights = _weights(listing, lines, graph)
        named = dict(zip((listing.names or ())[::-1], weights[::-1], strict=True))
        vx, vy, vz = graph.vertices(rows) * mm
        events = record.from_particles(
            np.bincount(event, minlength=size),
            *(component * gev for component in graph.momenta(rows)),
            pdg=graph.pdg[rows],
            level=self.info.level,
            number=lines.block.numbers,
            weight=weights[listing.nominal] if len(weights) else None,
            weights={name: named.get(name, np.full(size, np.nan)) for name in wanted.weights},
            fields=wanted.fields,
            prompt=ancestry.is_prompt(graph.parent, graph.pdg, graph.status)[rows],
            vx=vx,
            vy=vy,
            vz=vz,
        )
        if "event_number" in wanted.fields:
            events["event_number"] = graph.heads.integers(0, "the event number")
        return events


def _stretches(
    piece: Piece, listing: Listing | None
) -> Generator[tuple[Listing, Lines], None, None]:
    """Blocks that have events, cut so that each lies within one listing."""
    first = piece.first
    for whole in text.blocks(piece, lambda raw: raw.rfind(b"\nE ") + 1):
        start = 0
        # Most blocks lack the letter altogether, and that is far quicker to see than the pattern.
        markers = _MARKER.finditer(whole.raw) if b"H" in whole.raw else ()
        for marker in [*markers, None]:
            lines = Lines(
                block := whole.part(start, marker.start() if marker else whole.size, first)
            )
            if listing is None:
                if stray := re.search(rb"\nE +\d+ +-?\d+ +[-\d]", block.raw):
                    raise block.fault(stray.end(), "this event is outside any listing. Mend it.")
            elif marker[2] == b"START" if marker else whole.last:
                cause = f"the listing stops without its END_EVENT_LISTING line. {TRUNCATED}"
                raise block.fault(block.size, cause)
            else:
                if listing.names is None:
                    _learn(listing, lines)
                if len(block.events):
                    yield listing, lines
                first += len(block.events)
            if marker:
                start, listing = marker.end(), _listing(marker)


def _listing(marker: re.Match[bytes]) -> Listing | None:
    if marker[1] not in _KINDS:
        raise InputError(
            f"HepMC's {marker[1].decode()} format is not read. Write IO_GenEvent or Asciiv3."
        )
    return Listing() if marker[2] == b"START" else None


def _learn(listing: Listing, lines: Lines) -> None:
    """Take in the start of a listing, up to and with its first event."""
    block = lines.block
    listing.prelude += block.string(0, [*block.events[:1], block.size][0])
    if len(block.events):
        # Early releases of version 3 wrote the marker of version 2, so the event line decides.
        listing.version = 2 if len(block.string(block.events[0]).split()) > 10 else 3
        listing.names = _names(listing, lines)


def _graph(listing: Listing, lines: Lines) -> Graph:
    return (hepmc_graph.version_2 if listing.version == 2 else hepmc_graph.version_3)(lines)


def _names(listing: Listing, lines: Lines) -> tuple[str, ...]:
    """The names of the first event's weights, or their positions where it has none."""
    block = lines.block
    starts, event = lines.keyed("N" if listing.version == 2 else "W")
    line = block.string(starts[0]) if len(event) and event[0] == 0 else ""
    if listing.version == 2:
        heads = hepmc_graph.version_2(lines).heads
        counted = block.rows(heads.stops[:1], 1).whole("the number of weights", more=True)
        count = int(counted.counts(0, "the number of weights")[0])
        names = re.findall('"([^"]*)"', line)
    else:
        count = len(line.split())
        declared = "".join(re.findall(r"(?m)^W[ \t](.*?)\r?$", listing.prelude)[-1:])
        names = declared.split("\\|") if declared.strip() else []
        if len(names) != count:
            names = declared.replace("\\|", " ").split()
    if names and count and len(names) != count:
        raise block.fault(block.events[0], f"it has {count} weights for {len(names)} names. {MEND}")
    return tuple(names if names and count else (f"position_{place}" for place in range(count)))


def _weights(listing: Listing, lines: Lines, graph: Graph) -> Array:
    """(weights, events)."""
    block, count = lines.block, len(listing.names or ())
    if listing.version == 2:
        counted = block.rows(graph.heads.stops, 1).whole("the number of weights", more=True)
        cause = f"expected {count} weights, as in the first event. {MEND}"
        block.require(counted.columns[0] == count, block.events, cause)
        starts, _ = lines.keyed("N")
        labels, which, _ = block.labels(starts, b"\n")
        same = np.array([tuple(re.findall('"([^"]*)"', n)) == listing.names for n in labels], bool)
        cause = f"the weights' names differ from the first event's. {MEND}"
        block.require(same[which] | (count == 0), starts, cause)
        starts = counted.stops
    else:
        starts, event = lines.keyed("W")
        if count:
            lines.expect(np.ones(len(block.events), np.int64), event, "line of weights")
        else:
            cause = f"the first event has no weights, and this one has. {MEND}"
            block.require(~block.rows(starts, 1).full, starts, cause)
    if not count:
        return np.empty((0, len(block.events)))
    return block.rows(starts, count).whole("the weights").columns


def _units(lines: Lines) -> Array:
    """(2, events): the sizes of each event's units in GeV and mm, which are the default."""
    sizes = np.ones((2, len(lines.block.events)))
    starts, event = lines.keyed("U")
    labels, which, _ = lines.block.labels(starts, b"\n")
    for index, label in enumerate(labels):
        units = tuple(label.upper().split())
        if units not in _UNITS:
            cause = f"the units must be GEV or MEV, then MM or CM. {MEND}"
            raise lines.block.fault(starts[which == index][0], cause)
        sizes[:, event[which == index]] = np.array(_UNITS[units])[:, None]
    return sizes


def _beams(graph: Graph, gev: float) -> tuple[Beam, ...]:
    rows = np.flatnonzero(graph.event == 0)
    marked = rows[graph.status[rows] == BEAM]
    rows = marked if len(marked) else rows[(graph.parent[rows] == rows) & (graph.status[rows] != 1)]
    _, _, pz, energy = graph.momenta(rows)
    if len(rows) != 2 or pz[0] * pz[1] >= 0:
        return ()
    return tuple(Beam(int(graph.pdg[rows[i]]), float(energy[i] * gev)) for i in range(2))


def _last_cross_section(listing: Listing, block: Block) -> Stated | None:
    key = b"\nC " if listing.version == 2 else b" GenCrossSection "
    if (start := block.raw.rfind(key)) < 0:
        return None
    numbers = [text.to_float(word) for word in block.string(start + len(key)).split()]
    # After the first value and error come two counts, then a pair for each further weight.
    own = numbers[2 + 2 * listing.nominal :][:2] if listing.nominal else []
    value, error = (own if len(own) == 2 else [*numbers, np.nan, np.nan])[:2]
    return Stated(value, error)
