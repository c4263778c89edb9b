"""What a reader of one format has to provide."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import awkward as ak

from hepsift.events.info import FileInfo, Piece


@dataclass(frozen=True)
class Wanted:
    """The fields and named weights to read. The file holds all of them."""

    fields: tuple[str, ...]
    weights: tuple[str, ...]


class Reader(ABC):
    """Making one reads only the head of the file. Its errors need not name the file."""

    path: Path
    info: FileInfo
    header_text = ""

    def describe(self) -> FileInfo:
        """`info`, with anything that takes a look beyond the head."""
        return self.info

    @abstractmethod
    def pieces(self) -> list[Piece]: ...

    @abstractmethod
    def chunks(self, piece: Piece, wanted: Wanted) -> Iterator[ak.Array]:
        """The events of `piece`, in chunks of bounded memory."""

    def close(self) -> None:  # noqa: B027
        """Release the file, if it is held open."""


@dataclass(frozen=True)
class Span:
    """The smallest part of a file that can be read alone. It starts where the last one stops."""

    stop: int
    events: int
    size: int  # bytes


def gather(path: Path, spans: Iterable[Span], piece_bytes: int) -> list[Piece]:
    """Consecutive spans, joined into pieces of about `piece_bytes`."""
    pieces: list[Piece] = []
    start = first = events = size = 0
    stop = 0
    for span in spans:
        if size >= piece_bytes and span.events:
            pieces.append(Piece(path, len(pieces), size, first, start, stop))
            start, first, size = stop, events, 0
        stop, events, size = span.stop, events + span.events, size + span.size
    return [*pieces, Piece(path, len(pieces), size, first, start)]
