"""What a file says about itself, and the parts in which it can be read."""

import math
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

Level = Literal["parton", "hadron", "detector", "table"]
Convention = Literal["average", "sum"]

UNWEIGHTED = "the file has no weights, so each event counts as 1"


@dataclass(frozen=True)
class Beam:
    pdg: int
    energy: float  # GeV


@dataclass(frozen=True, kw_only=True)
class FileInfo:
    format: str = "hepsift"
    level: Level
    fields: tuple[str, ...] = ()  # collections and columns, besides number, weight and weights
    on_request: tuple[str, ...] = ()  # bulky fields, which are read only when named
    origins: dict[str, str] = field(default_factory=dict)  # the file's own names for fields
    absent: dict[str, str] = field(default_factory=dict)  # why a likely field is not there
    weight_names: tuple[str, ...] = ()
    weight_source: str = "the generator"  # which of the file's numbers `weight` is
    # Whether the header says that the weights average or sum to the cross section. It may be wrong.
    weight_convention: Convention | None = None
    beams: tuple[Beam, ...] = ()
    cross_section_pb: float | None = None
    cross_section_error_pb: float | None = None
    cross_section_source: str = "the file states none"  # where it came from, or why there is none
    # Of the sample before a filter dropped events. The cross section is that sample's too.
    generated_events: int | None = None
    generated_sum_weights: float | None = None

    @property
    def weighted(self) -> bool:
        return not self.weight_source.startswith(UNWEIGHTED)

    @property
    def sqrt_s(self) -> float | None:
        """In GeV, for beams that meet head on far above their masses."""
        if len(self.beams) != 2:
            return None
        return 2 * math.sqrt(self.beams[0].energy * self.beams[1].energy)


@dataclass(frozen=True)
class Piece:
    """A run of whole events that can be read without the rest of the file."""

    path: Path
    index: int = 0
    size: int = 0  # bytes, roughly
    first: int = 0  # the number of events before it
    start: int = 0  # start and stop are in the format's own unit: bytes, entries or row groups
    stop: int | None = None
