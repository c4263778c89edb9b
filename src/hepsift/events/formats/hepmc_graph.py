"""The particles and vertices of HepMC events, which versions 2 and 3 write differently."""

from dataclasses import dataclass

import numpy as np

from hepsift.events import ancestry
from hepsift.events.formats.text import Block, Rows
from hepsift.events.record import offsets_of
from hepsift.runtime.arrays import Array

MEND = "Mend or remove the event."


class Lines:
    """The lines of a block by their key letter. Making it marks the block's events."""

    def __init__(self, block: Block) -> None:
        self.block = block
        starts = block.lines()
        self.starts = starts[block.text[starts + 1] <= ord(" ")]
        self.keys = block.text[self.starts]
        block.events = self.starts[self.keys == ord("E")]

    def keyed(self, key: str) -> tuple[Array, Array]:
        """Where the text after `key` starts on its lines inside events, and in which event."""
        starts = self.starts[self.keys == ord(key)]
        edges = np.append(np.searchsorted(starts, self.block.events), len(starts))
        return starts[edges[0] :] + 1, np.repeat(np.arange(len(edges) - 1), np.diff(edges))

    def expect(self, declared: Array, event: Array, what: str) -> None:
        found = np.bincount(event, minlength=len(declared))
        if len(wrong := np.flatnonzero(found != declared)):
            cause = f"it declares {declared[wrong[0]]} {what} and has {found[wrong[0]]}. {MEND}"
            raise self.block.fault(self.block.events[wrong[0]], cause)


@dataclass(frozen=True)
class Graph:
    """One row for each particle, in the file's units."""

    heads: Rows  # the events' first lines, read up to their weights
    event: Array
    particles: Rows
    pdg: Array
    status: Array
    parent: Array
    momentum_column: int
    positions: Array  # (places, 3)
    place: Array  # the row in `positions` of the production vertex, or -1 to inherit it
    origin: Array  # the same for each event's own position

    def momenta(self, rows: Array) -> list[Array]:
        columns = range(self.momentum_column, self.momentum_column + 4)
        return [self.particles.reals(column, "the momentum", rows) for column in columns]

    def vertices(self, rows: Array) -> Array:
        place = self.place[rows]
        if (place < 0).any():
            place = self.place[ancestry.nearest(self.parent, self.place >= 0)[rows]]
            place = np.where(place < 0, self.origin[self.event[rows]], place)
        return np.asarray(np.append(self.positions, np.zeros((1, 3)), axis=0).take(place, axis=0).T)


def version_2(lines: Lines) -> Graph:
    """Each vertex is followed by its incoming particles that have no parent, then its outgoing."""
    block = lines.block
    heads = block.rows(block.events + 1, 11).whole("an event", more=True)
    vertex_starts, vertex_event = lines.keyed("V")
    lines.expect(heads.counts(7, "the number of vertices"), vertex_event, "vertices")
    vertices = block.rows(vertex_starts, 8).whole("a vertex", more=True)
    starts, event = lines.keyed("P")
    particles = block.rows(starts, 12).whole("a particle", more=True)
    orphans, outgoing = (vertices.counts(column, "the number of particles") for column in (6, 7))
    declared = np.bincount(vertex_event, orphans + outgoing, len(block.events)).astype(np.int64)
    lines.expect(declared, event, "particles")
    firsts = offsets_of(orphans + outgoing)[:-1]
    cause = f"the vertex before this one has not the particles that it declares. {MEND}"
    block.require(np.searchsorted(starts, vertex_starts) == firsts, vertex_starts, cause)

    rows = np.arange(len(starts))
    vertex = np.repeat(np.arange(len(firsts)), orphans + outgoing)
    ids = vertices.integers(0, "the barcode")
    ends = _find(vertex_event, ids, event, particles.integers(10, "the end vertex"))
    incoming = np.full(len(firsts) + 1, -1)
    incoming[ends[::-1]] = rows[::-1]
    parent = np.where(rows < (firsts + orphans)[vertex], -1, incoming[vertex])
    seeds = heads.counts(10, "the number of random seeds")
    for count in np.unique(seeds[seeds > 0]).tolist():
        some = seeds == count
        heads.stops[some] = block.rows(heads.stops[some], count).whole("seeds", more=True).stops
    return Graph(
        heads,
        event,
        particles,
        pdg=particles.integers(1, "the PDG code"),
        status=particles.integers(7, "the status"),
        parent=np.where(parent < 0, rows, parent),
        momentum_column=2,
        positions=np.stack([vertices.reals(axis, "the position") for axis in (2, 3, 4)], axis=1),
        place=vertex,
        origin=np.full(len(block.events), -1),
    )


def version_3(lines: Lines) -> Graph:
    """Each particle names its parent, or the vertex that lists its parents and its position."""
    block = lines.block
    heads = block.rows(block.events + 1, 3).whole("an event", more=True)
    counts = heads.counts(2, "the number of particles")
    starts, event = lines.keyed("P")
    lines.expect(counts, event, "particles")
    particles = block.rows(starts, 9).whole("a particle")
    vertex_starts, vertex_event = lines.keyed("V")
    vertices = block.rows(vertex_starts, 2).whole("a vertex", more=True)
    block.require(block.text[vertices.stops] == ord("["), vertices.stops, f"expected [. {MEND}")
    listed = block.rows(vertices.stops + 1, 1)
    incoming = np.append(np.where(listed.full, np.nan_to_num(listed.columns[0]), 0), 0)

    vertex_place, at_vertices = _positions(block, vertices.stops)
    origin, at_events = _positions(block, heads.stops)
    source = particles.integers(1, "the parent")
    vertex = np.full(len(source), -1)
    named = np.flatnonzero(source < 0)
    vertex[named] = _find(vertex_event, vertices.integers(0, "the id"), event[named], source[named])
    parent = np.where(source < 0, incoming[vertex], source)
    known = (parent > 0) & (parent <= counts[event])
    parent = np.where(known, offsets_of(counts)[event] + parent - 1, np.arange(len(parent)))
    return Graph(
        heads,
        event,
        particles,
        pdg=particles.integers(2, "the PDG code"),
        status=particles.integers(8, "the status"),
        parent=parent.astype(np.int64),
        momentum_column=3,
        positions=np.concatenate([at_vertices, at_events]),
        place=np.append(vertex_place, -1)[vertex],
        origin=np.where(origin < 0, -1, origin + len(at_vertices)),
    )


def _positions(block: Block, starts: Array) -> tuple[Array, Array]:
    """The positions after an @ on these lines, and the row of each line's, or -1."""
    marks, _ = block.scan(starts, b"@\n")
    has = block.text[marks] == ord("@")
    rows = block.rows(marks[has] + 1, 4).whole("a position")
    positions = np.stack([rows.reals(axis, "the position") for axis in range(3)], axis=1)
    return np.where(has, np.cumsum(has) - 1, -1), positions


def _find(vertex_event: Array, vertex_id: Array, event: Array, wanted: Array) -> Array:
    """The row of the vertex with each `wanted` id in the same event, or -1."""
    if not len(vertex_id):
        return np.full(len(wanted), -1)
    keys, sought = (vertex_event << 33) - vertex_id, (event << 33) - wanted
    order = np.argsort(keys, kind="stable")
    rows = order.take(np.searchsorted(keys[order], sought), mode="clip")
    return np.where(keys[rows] == sought, rows, -1)
