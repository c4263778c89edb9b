"""ROOT files: the columns of a TTree or RNTuple, and which program's layout they follow."""

import re
from abc import abstractmethod
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import awkward as ak
import numpy as np
import uproot

from hepsift.events.formats import columnar, delphes, edm4hep, flat, streams
from hepsift.events.formats.base import Reader
from hepsift.events.formats.columnar import Batch, Column, ColumnReader, Layout, Source
from hepsift.events.info import Piece
from hepsift.runtime.errors import InputError, located

EVENT_TREES = ("Delphes", "Events", "events")

_NUMBERS = re.compile(r"(bool|int\d+|float\d+)\]?$")


def open_root(path: Path) -> Reader:
    if streams.is_compressed(path):
        raise InputError("a ROOT file cannot be read while compressed. Unpack it.")
    with ExitStack() as stack, _uproot_errors():
        stream = stack.enter_context(path.open("rb"))
        folder = stack.enter_context(uproot.open(stream, array_cache=None, use_threads=False))
        if folder.file.fEND > path.stat().st_size:
            raise InputError(
                f"it has {path.stat().st_size:,} of its {folder.file.fEND:,} bytes. "
                "It is truncated: copy it again."
            )
        tree = _event_tree(folder)
        source = (TreeSource if isinstance(tree, uproot.TTree) else NTupleSource)(path, tree)
        source.stack = stack.pop_all()
    return ColumnReader(source, _lay_out)


def _lay_out(source: "RootSource") -> Layout:
    for program in (edm4hep, delphes):
        if program.recognises(source):
            layout: Layout = program.lay_out(source)
            return layout
    return flat.lay_out(source)


def _event_tree(folder: Any) -> Any:
    kinds = folder.classnames(cycle=False)
    trees = [name for name, kind in kinds.items() if re.search("TTree|TNtuple|RNTuple", kind)]
    known = [name for name in EVENT_TREES if name in trees]
    if not trees:
        raise InputError("it holds no tree of events. Check that the run that wrote it finished.")
    if len(trees) > 1 and not known:
        raise InputError(
            f"it holds several trees ({', '.join(trees[:20])}). Keep one to a file, or call the "
            "tree of events 'Events'."
        )
    tree = folder[(known or trees)[0]]
    if not tree.num_entries:
        raise InputError("it holds no events. Check the run that wrote it.")
    return tree


@contextmanager
def _uproot_errors() -> Iterator[None]:
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:  # uproot meets damage with errors of every kind
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        raise InputError(f"it is damaged or truncated ({cause}). Copy it again.") from None


@contextmanager
def _isal() -> Iterator[None]:
    """Have uproot inflate with ISA-L, which is twice as fast as its default."""
    inflater: Any = next(kind for kind in uproot.ZLIB.__mro__ if "library" in vars(kind))
    usual, inflater.library = inflater.library, "isal"
    try:
        yield
    finally:
        inflater.library = usual


class RootSource(Source):
    format = "root"
    stack: ExitStack

    def __init__(self, path: Path, tree: Any) -> None:
        self.path, self.tree, self.entries = path, tree, int(tree.num_entries)
        self.title = str(tree.name)

    def close(self) -> None:
        self.stack.close()

    def pieces(self) -> list[Piece]:
        per_event = self.path.stat().st_size / self.entries
        step = max(min(int(columnar.PIECE_BYTES / per_event), columnar.PIECE_EVENTS), 1)
        starts = range(0, self.entries, step)
        stops = [*starts[1:], self.entries]
        return [
            Piece(self.path, index, int((stop - start) * per_event), start, start, stop)
            for index, (start, stop) in enumerate(zip(starts, stops, strict=True))
        ]

    def batches(self, piece: Piece, names: Sequence[str]) -> Iterator[Batch]:
        end = self.entries if piece.stop is None else min(piece.stop, self.entries)
        per_event = sum(map(self._bytes_per_event, names)) + 1
        step = max(min(int(columnar.BATCH_BYTES / per_event), columnar.BATCH_EVENTS), 1)
        for start in range(piece.start, end, step):
            stop = min(start + step, end)
            with located(f"events {start + 1} to {stop}"), _uproot_errors(), _isal():
                columns = {name: self._read(name, start, stop) for name in names}
            yield Batch(start, stop - start, columns)

    @abstractmethod
    def _bytes_per_event(self, name: str) -> float: ...

    @abstractmethod
    def _read(self, name: str, start: int, stop: int) -> Column: ...


class TreeSource(RootSource):
    def __init__(self, path: Path, tree: Any) -> None:
        super().__init__(path, tree)
        self.branches: dict[str, Any] = {}
        for branch in tree.itervalues(recursive=True):
            self.branches.setdefault(branch.name, branch)
        self.names = self.branches
        self.baskets: dict[str, tuple[int, Column]] = {}

    def depth(self, name: str) -> int:
        if self.branches[name].branches:
            return 0
        how, depth = self.branches[name].interpretation, 1
        if isinstance(how, uproot.AsJagged):
            how, depth = how.content, 2
        if not isinstance(how, uproot.interpretation.numerical.Numerical) or how.to_dtype.names:
            return 0
        depth += len(how.to_dtype.shape)
        return depth if depth <= 2 else 0

    def _bytes_per_event(self, name: str) -> float:
        return float(self.branches[name].member("fTotBytes")) / self.entries

    def _read(self, name: str, start: int, stop: int) -> Column:
        """Goes by whole baskets and keeps the last, so that none is inflated twice."""
        branch = self.branches[name]
        edges, parts = branch.entry_offsets, []
        for index in range(bisect_right(edges, start) - 1, bisect_left(edges, stop)):
            if name not in self.baskets or self.baskets[name][0] != index:
                self.baskets[name] = index, _basket(branch, index)
            first, last = edges[index : index + 2]
            parts.append(self.baskets[name][1].part(max(start - first, 0), min(stop, last) - first))
        return Column.joined(parts)


def _basket(branch: Any, index: int) -> Column:
    how, (start, stop) = branch.interpretation, branch.entry_offsets[index : index + 2]
    if isinstance(how, uproot.AsJagged) and type(how.content) is uproot.AsDtype:
        stored = how.content.from_dtype
        # The usual case, bare numbers end to end, needs none of uproot's general unpacking.
        if not how.header_bytes and not stored.shape:
            basket = branch.basket(index)
            if basket.byte_offsets is not None:
                values = basket.data.view(stored).astype(how.content.to_dtype)
                return Column(values, basket.byte_offsets.astype(np.int64) // stored.itemsize)
    return Column.of(branch.array(entry_start=start, entry_stop=stop))


class NTupleSource(RootSource):
    def __init__(self, path: Path, tree: Any) -> None:
        super().__init__(path, tree)
        paths = dict(_leaves(tree.arrays(entry_stop=0)))
        self.paths = {".".join(path): path for path in paths}
        self.depths = {".".join(path): depth for path, depth in paths.items()}
        self.names = self.depths

    def depth(self, name: str) -> int:
        return self.depths[name]

    def _bytes_per_event(self, name: str) -> float:
        return 8.0 * 10.0 ** (self.depths[name] - 1)

    def _read(self, name: str, start: int, stop: int) -> Column:
        field = self.tree
        for step in self.paths[name]:
            field = field[step]
        return Column.of(field.array(entry_start=start, entry_stop=stop))


def _leaves(array: ak.Array, path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], int]]:
    """The path to each column of numbers, through any records, and its depth."""
    for name in array.fields:
        yield from _leaves(array[name], (*path, name))
    if not array.fields and array.ndim <= 2 and _NUMBERS.search(str(array.type)):
        yield path, array.ndim
