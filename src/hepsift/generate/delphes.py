"""Passes Pythia's events through Delphes.

Events are piped to Delphes in the binary STDHEP format and come back in the same order, so their
weights never pass through it.
"""

import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

import awkward as ak
import numpy as np

from hepsift.events import reading
from hepsift.generate import installation, programs
from hepsift.generate.delphes_cards import card_text
from hepsift.generate.detector import DELPHES
from hepsift.runtime.arrays import Array
from hepsift.runtime.errors import InputError

__all__ = ["card_text", "simulate"]

EVENT_BLOCK = 101
FORMAT_VERSION = int.from_bytes(b"2.00")
PRIMER_PIONS = 200


def simulate(batches: Iterable[ak.Array], card: str, seed: int, log: Path) -> ak.Array:
    """Reconstructed events of weight 1, one for each of Pythia's whole records in `batches`."""
    program = installation.require(DELPHES)
    sent = 0

    def blocks() -> Iterator[bytes]:
        nonlocal sent
        yield _primer()
        for batch in batches:
            sent += len(batch)
            yield _from_pythia(batch)

    log.unlink(missing_ok=True)
    with tempfile.TemporaryDirectory(prefix="hepsift-") as name:
        folder = Path(name)
        # Delphes takes a seed of zero from the clock.
        options = f"set RandomSeed {seed % (2**31 - 1) + 1}\nset MaxEvents 0\nset SkipEvents 0\n"
        (folder / "card.tcl").write_text(f"{card}\n{options}")
        status = programs.run(
            [program, "card.tcl", "events.root"],
            folder=folder,
            log=log,
            environment=installation.environment(program),
            feed=blocks(),
        )
        if status:
            raise programs.failure(f"Delphes crashed with status {status}", log)
        try:
            events = reading.read(folder / "events.root")[1:]
        except InputError:
            raise programs.failure("Delphes wrote no events that can be read", log) from None
    if len(events) != sent:
        raise programs.failure(f"Delphes stopped after {len(events)} of {sent} events", log)
    events = events[[field for field in events.fields if field not in ("weights", "event_number")]]
    events["number"] = np.arange(sent)
    return events


def _primer() -> bytes:
    """An event to throw away. Delphes 3.5.1 crashes unless its first event has tracks."""
    angle = np.linspace(0, 6, PRIMER_PIONS)
    momenta = np.column_stack([np.cos(angle), np.sin(angle), np.cos(7 * angle)]) * 5
    mass = np.full(PRIMER_PIONS, 0.13957)
    energy = np.hypot(np.linalg.norm(momenta, axis=1), mass)
    no_relatives = np.zeros((PRIMER_PIONS, 2))
    return stdhep(
        np.array([PRIMER_PIONS]),
        [np.ones(PRIMER_PIONS), np.full(PRIMER_PIONS, 211), no_relatives, no_relatives],
        [np.column_stack([momenta, energy, mass]), np.zeros((PRIMER_PIONS, 4))],
    )


def _from_pythia(batch: ak.Array) -> bytes:
    offsets, entries = batch.layout.offsets.data, batch.layout.content
    # Without each event's first entry, the whole system, Pythia's indices count from 1.
    rows = np.delete(np.arange(offsets[0], offsets[-1]), offsets[:-1] - offsets[0])

    def columns(*names: str) -> Array:
        return np.column_stack([entries.content(name).data[rows] for name in names])

    axes = ("px", "py", "pz", "e")
    momenta = [entries.content("p").content(axis).data[rows] for axis in axes]
    vertices = entries.content("vProd").to_IndexedOptionArray64()
    vertex = vertices.index.data[rows]  # -1 for a particle from the collision point
    places = [np.append(vertices.content.content(axis).data, 0.0)[vertex] for axis in axes]
    status = columns("status")
    relatives = columns("mother1", "mother2"), columns("daughter1", "daughter2")
    return stdhep(
        np.diff(offsets) - 1,
        [np.where(status > 0, 1, -status), columns("id"), *relatives],
        [np.column_stack([*momenta, columns("m")]), np.column_stack(places)],
    )


def stdhep(counts: Array, integers: list[Array], reals: list[Array]) -> bytes:
    """Event blocks: a header, then each table's share of the event with its length in front.

    The tables have a row for each particle: status, code, mothers and daughters, and then
    (px, py, pz, E, mass) and (x, y, z, t).
    """
    ones = np.ones_like(counts)
    header = np.outer(ones, [EVENT_BLOCK, 0, 4, FORMAT_VERSION, 0, 0])
    header[:, -1] = counts
    sections = [(header.astype(">i4"), 6 * ones)]
    for table in [*(t.astype(">i4") for t in integers), *(t.astype(">f8") for t in reals)]:
        lengths = counts * (table.size // len(table))
        sections += [(lengths.astype(">i4"), ones), (table, lengths * table.itemsize // 4)]
    sizes = np.column_stack([size for _, size in sections]).ravel()
    owner = np.repeat(np.tile(np.arange(len(sections), dtype=np.uint8), len(counts)), sizes)
    words = np.empty(len(owner), np.uint32)
    for index, (values, _) in enumerate(sections):
        words[owner == index] = values.ravel().view(np.uint32)
    return words.tobytes()
