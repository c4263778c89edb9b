"""Events from a file of any format, whole or in chunks."""

from collections.abc import Collection, Generator, Iterable, Iterator
from contextlib import closing, contextmanager
from os import PathLike
from pathlib import Path

import awkward as ak
import numpy as np

from hepsift.events.formats import open_reader
from hepsift.events.formats.base import Reader, Wanted
from hepsift.events.info import FileInfo, Piece
from hepsift.events.record import COLLECTIONS
from hepsift.runtime.errors import InputError, located, nearest

__all__ = ["FileInfo", "Piece", "describe", "header", "iterate", "pieces", "read"]

File = str | PathLike[str]

CHUNK_BYTES = 128 << 20

_CURES = {
    ("hadron", "jets"): "Cluster them: anti_kt(particles, 0.4) or ee_kt(particles, 2).",
    ("hadron", "taus"): "They have decayed; their products are in `particles`.",
    ("parton", "tracks"): "Tracks need hadron-level or detector-level events.",
}


def describe(path: File) -> FileInfo:
    """What the file holds and states, without parsing its events."""
    with _opened(Path(path)) as reader:
        return reader.describe()


def header(path: File) -> str:
    """The text before the events of an LHE file. Other formats have none."""
    with _opened(Path(path)) as reader:
        return reader.header_text


def pieces(path: File) -> list[Piece]:
    """Parts of the file that can be read independently. They depend on the file alone."""
    with _opened(Path(path)) as reader:
        return reader.pieces()


def read(source: File | Piece, *, fields: Collection[str] | None = None) -> ak.Array:
    """All the events of a file, in memory. `fields` is as for `iterate`."""
    return _join(list(iterate(source, fields=fields)))


def iterate(
    source: File | Piece, *, fields: Collection[str] | None = None, chunk_size: int | None = None
) -> Generator[ak.Array, None, None]:
    """The events of a file in order, in chunks of bounded memory.

    `fields` names the collections and columns to read, with "weights" for all the named weights
    and "weights.NAME" for one; `weight` and `number` (the event's place in the file) always come.
    Chunks have `chunk_size` events, or fewer if those would pass 128 MB; by default they have the
    size that is fastest to read.
    """
    if chunk_size is not None and chunk_size < 1:
        raise InputError(f"chunk_size must be at least 1, not {chunk_size}")
    piece = source if isinstance(source, Piece) else Piece(Path(source))
    with _opened(piece.path) as reader:
        wanted = resolve(reader.info, fields)
        needed = () if fields is None or "weights" in fields else wanted.weights
        chunks = (_checked(chunk, needed) for chunk in reader.chunks(piece, wanted))
        yield from chunks if chunk_size is None else _resized(chunks, chunk_size)


def resolve(info: FileInfo, fields: Collection[str] | None) -> Wanted:
    """What `fields` asks of a file, or an InputError if the file cannot hold it."""
    if fields is None:
        bulky = set(info.on_request)
        return Wanted(tuple(name for name in info.fields if name not in bulky), info.weight_names)
    fields = [fields] if isinstance(fields, str) else fields
    for name in sorted(set(fields) - {"number", "weight", *info.fields}):
        group, _, weight = name.partition(".")
        if group != "weights":
            raise InputError(_absent(info, name))
        if not info.weight_names:
            raise InputError("it has no named weights; `weight` is the only one.")
        if weight and weight not in info.weight_names:
            raise InputError(f"it has no weight {weight!r}. {nearest(weight, info.weight_names)}")
    return Wanted(
        tuple(name for name in info.fields if name in fields),
        tuple(n for n in info.weight_names if "weights" in fields or f"weights.{n}" in fields),
    )


def _absent(info: FileInfo, name: str) -> str:
    if name in info.absent:
        return f"it has no {name!r}: {info.absent[name]}"
    if name not in (*COLLECTIONS, "missing"):
        return f"it has no {name!r}. {nearest(name, [*info.fields, 'number', 'weight'])}"
    kind = "plain table" if info.level == "table" else f"{info.level}-level {info.format} file"
    held = f"It has: {', '.join(info.fields[:40])}{', ...' if len(info.fields) > 40 else '.'}"
    return f"this {kind} holds no {name!r}. {_CURES.get((info.level, name), held)}"


@contextmanager
def _opened(path: Path) -> Iterator[Reader]:
    with located(path):
        try:
            with closing(open_reader(path)) as reader:
                yield reader
        except OSError as error:
            raise InputError(f"cannot be read: {error.strerror or error}.") from None


def _checked(events: ak.Array, named: Iterable[str]) -> ak.Array:
    weights = {f"weight {name!r}": events["weights"][name] for name in named}
    for label, values in ({"weight": events["weight"]} | weights).items():
        if len(bad := np.flatnonzero(~np.isfinite(ak.to_numpy(values)))):
            raise InputError(
                f"event {events['number'][bad[0]] + 1}: its {label} is missing or not a finite "
                "number. Mend or remove the event."
            )
    return events


def _join(chunks: list[ak.Array]) -> ak.Array:
    return chunks[0] if len(chunks) == 1 else ak.concatenate(chunks)


def _resized(chunks: Iterable[ak.Array], size: int) -> Iterator[ak.Array]:
    waiting: list[ak.Array] = []
    events = memory = 0
    for chunk in chunks:
        start, per_event = 0, chunk.nbytes / max(len(chunk), 1)
        while True:
            waiting.append(ak.to_packed(chunk[start : start + size - events]))
            taken = len(waiting[-1])
            start, events, memory = start + taken, events + taken, memory + int(taken * per_event)
            if events == size or memory > CHUNK_BYTES:
                yield _join(waiting)
                waiting, events, memory = [], 0, 0
            if start == len(chunk):
                break
    if waiting:
        yield _join(waiting)
