"""A generator's record, as Delphes and EDM4hep store it: every particle, with its first parent."""

from collections.abc import Mapping
from functools import partial
from operator import itemgetter
from typing import Any

import awkward as ak
import numpy as np

from hepsift.events import ancestry, record
from hepsift.events.formats.columnar import Recipe, combine
from hepsift.events.info import Level
from hepsift.runtime.arrays import Array


def fields(particles: Recipe, level: Level) -> dict[str, Recipe]:
    """`particles` makes the columns that `_final_state` takes, by name."""
    events = combine(partial(_final_state, level), particles)
    names = ("particles", *record.FROM_PARTICLES[level], "missing")
    return {name: combine(itemgetter(name), events) for name in names}


def _final_state(level: Level, columns: Mapping[str, Array]) -> ak.Array:
    """`parent` counts within the event, and is negative where there is none."""
    counts, pdg, status, parent = (columns[name] for name in ("counts", "pdg", "status", "parent"))
    offsets = record.offsets_of(counts)
    event = np.repeat(np.arange(len(counts)), counts)
    known = (parent >= 0) & (parent < counts[event])
    parent = np.where(known, offsets[event] + parent, np.arange(len(event)))
    rows = np.flatnonzero(status == 1)
    vertex = {k: columns[k][rows].astype(np.float64) for k in ("vx", "vy", "vz") if k in columns}
    extra: dict[str, Any] = {"prompt": ancestry.is_prompt(parent, pdg, status)[rows], **vertex}
    return record.from_particles(
        np.diff(np.searchsorted(rows, offsets)),
        *(columns[name][rows] for name in record.MOMENTUM),
        pdg=pdg[rows],
        level=level,
        **extra,
    )
