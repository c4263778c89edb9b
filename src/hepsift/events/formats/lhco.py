"""LHC Olympics files: a line for each event, then one for each of its objects."""

import math
import re
from collections.abc import Generator, Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

import awkward as ak
import numpy as np

from hepsift.events import record
from hepsift.events.formats import text
from hepsift.events.formats.base import Reader, Wanted
from hepsift.events.formats.cross_sections import Stated, with_cross_section
from hepsift.events.formats.text import TRUNCATED, Block, Rows
from hepsift.events.info import UNWEIGHTED, FileInfo, Piece
from hepsift.runtime.arrays import Array
from hepsift.runtime.errors import InputError

PIECE_BYTES = 64 << 20

INDEX, TYPE, ETA, PHI, PT, MASS, TRACKS, BTAG = range(8)
WIDEST = 16  # columns; the standard has 11
EVENT, PHOTON, ELECTRON, MUON, TAU, JET, MISSING = -1, 0, 1, 2, 3, 4, 6
TYPES = {
    "photons": (PHOTON,),
    "electrons": (ELECTRON,),
    "muons": (MUON,),
    "leptons": (ELECTRON, MUON),
    "taus": (TAU,),
    "jets": (JET,),
}

EVENT_LINE = re.compile(rb"\n[ \t]*+0(?:[ \t]++[-+.\deE]++){1,6}[ \t\r]*+(?=[\n#])")
_INTEGRATED_WEIGHT = re.compile(rb"Integrated weight \(pb\)[ \t]*:[ \t]*(\S+)")
# Delphes copies its tag bits into the b-tag column, and the second of them is often a c-tag.
_DELPHES = b"   #  typ      eta      phi      pt    jmas   ntrk   btag  had/em   dum1   dum2"


class LhcoReader(Reader):
    def __init__(self, path: Path) -> None:
        self.path = path
        with closing(_blocks(Piece(path), WIDEST)) as blocks:
            lines = next((each for each in blocks if len(each.block.events)), None)
        if lines is None:
            raise InputError("it holds no events. Check the run that wrote it.")
        block, objects = lines.block, lines.found > BTAG
        self.banner = block.raw[: block.events[0]]
        self.from_delphes = _DELPHES in self.banner
        self.width = max(int(np.bincount(lines.found[objects], minlength=1).argmax()), BTAG + 1)
        # Missing momentum closes every event, which is how a truncated one shows.
        lone = block.last and len(block.events) == 1
        self.has_missing = lone or MISSING in lines.columns[TYPE, objects]
        self.info = FileInfo(
            format="lhco",
            level="detector",
            fields=(*TYPES, *["missing"] * self.has_missing, "event_number"),
            weight_source=UNWEIGHTED,
        )

    def describe(self) -> FileInfo:
        blocks = text.blocks(Piece(self.path), _boundary) if b"(pb)" in self.banner else ()
        words = (word for block in blocks for word in _INTEGRATED_WEIGHT.findall(block.raw))
        values = [text.to_float(word.decode(errors="replace")) for word in words]
        # A banner repeats its figure, rounded; that of another file joined on would differ.
        others = [value for value in values[1:] if not math.isclose(value, values[0], rel_tol=1e-3)]
        runs = [Stated(value) for value in values[:1] + others]
        return with_cross_section(self.info, runs, "the banner's integrated weight")

    def pieces(self) -> list[Piece]:
        spans = (lines.block.span for lines in _blocks(Piece(self.path), self.width))
        return text.split(self.path, spans, PIECE_BYTES)

    def chunks(self, piece: Piece, wanted: Wanted) -> Iterator[ak.Array]:
        for lines in _blocks(piece, self.width):
            kinds, event = self._check(lines)
            if len(lines.block.events):
                made = {name: self._field(name, lines, kinds, event) for name in wanted.fields}
                yield record.assemble(made, number=lines.block.numbers)

    def _check(self, lines: Rows) -> tuple[Array, Array]:
        """The type of each line, with EVENT for the one that opens an event, and its event."""
        block, opens = lines.block, _opens_event(lines)
        cause = f"expected {self.width} numbers for an object. Mend or remove the event."
        block.require((opens | lines.full) & lines.at_line_end, lines.stops, cause)
        event = np.cumsum(opens) - 1
        cause = "this object comes before any event. Add the event's line, which starts with 0."
        block.require(event >= 0, lines.stops, cause)
        kinds = np.where(opens, EVENT, lines.integers(TYPE, "the type"))
        known = opens | (kinds >= PHOTON) & (kinds <= JET) | (kinds == MISSING)
        block.require(known, lines.stops, "the type must be 0, 1, 2, 3, 4 or 6. Mend the line.")
        closings = np.bincount(event[kinds == MISSING], minlength=len(block.events))
        if block.last and len(closings) and (closings[-1] < self.has_missing or _dangles(block)):
            raise block.fault(block.size, f"the file ends inside an event. {TRUNCATED}")
        cause = f"expected {int(self.has_missing)} line of type 6, the missing momentum, in this "
        block.require(
            closings == self.has_missing, block.events, cause + "event. Mend or remove it."
        )
        return kinds, event

    def _field(self, name: str, lines: Rows, kinds: Array, event: Array) -> Any:
        if name == "event_number":
            return lines.integers(1, "the event number", np.flatnonzero(kinds == EVENT))
        rows = np.flatnonzero(
            np.logical_or.reduce([kinds == k for k in TYPES.get(name, [MISSING])])
        )
        reals = partial(lines.reals, rows=rows)
        pt, phi = reals(PT, "pT"), reals(PHI, "phi")
        if name == "missing":
            return record.missing_at(pt, phi)
        fields = {}
        if name == "jets":
            bits = reals(BTAG, "the b-tag").astype(np.int64)
            fields = {"btag": (bits & 1 if self.from_delphes else bits) > 0, "tag_bits": bits}
        elif name != "photons":
            charge = np.sign(reals(TRACKS, "the number of tracks"))
            fields = record.lepton_fields(9 + 2 * kinds[rows], charge)
        return record.collection(
            np.bincount(event[rows], minlength=len(lines.block.events)),
            *record.cartesian(pt, reals(ETA, "eta"), phi, reals(MASS, "the mass")),
            **fields,
        )


def _opens_event(lines: Rows) -> Array:
    return np.asarray((lines.found > 1) & (lines.found <= BTAG) & (lines.columns[INDEX] == 0))


def _dangles(block: Block) -> bool:
    """Whether the block ends in the indentation of a line that never came."""
    return bool(block.string(block.raw.rfind(b"\n", 0, block.size) + 1).isspace())


def _blocks(piece: Piece, width: int) -> Generator[Rows, None, None]:
    for block in text.blocks(piece, _boundary):
        starts = block.lines()
        lines = block.rows(starts, width)
        block.events = starts[_opens_event(lines)]
        yield lines


def _boundary(raw: bytearray) -> int:
    for start in (max(len(raw) - (1 << 13), 0), 0):
        if opening := [match.start() + 1 for match in EVENT_LINE.finditer(raw, start)]:
            return opening[-1]
    return 0
