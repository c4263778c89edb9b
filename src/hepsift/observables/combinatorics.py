"""Collections made from collections: sorted, joined and paired."""

from functools import cache

import numpy as np

from hepsift.observables.calling import observable
from hepsift.observables.columns import Column, Lists, Objects, runs
from hepsift.observables.geometry import angle, delta_eta, delta_phi, delta_r
from hepsift.observables.kinematics import MOMENTUM
from hepsift.observables.values import offsets_of
from hepsift.runtime.arrays import Array
from hepsift.runtime.errors import InputError
from hepsift.runtime.jit import kernel

MAX_ROWS = 100_000_000
MAX_MEMBERS = 100_000
MOST_RANKED = 400  # members, past which a real sort is faster
SEPARATIONS = {"delta_r": delta_r, "delta_phi": delta_phi, "delta_eta": delta_eta, "angle": angle}


@kernel()
def _rank(keys: Array, offsets: Array, order: Array) -> None:
    """Place each row by counting those before it: quadratic, but with no branch to mispredict."""
    for event in range(len(offsets) - 1):
        start, stop = np.uint64(offsets[event]), np.uint64(offsets[event + 1])
        if stop - start <= MOST_RANKED:
            for i in range(start, stop):
                place, key = start, keys[i]
                for j in range(start, stop):
                    place += np.uint64((keys[j] < key) | ((keys[j] == key) & (j < i)))
                order[place] = i


def ordered(objects: Objects, keys: Array) -> Objects:
    """By rising key, ties in their old order, NaN last."""
    lists, order = objects.grouping, np.empty(len(keys), np.int64)
    keys = np.fmin(keys, np.inf, dtype=np.float64)
    _rank(keys, lists.offsets, order)
    if len(crowded := np.flatnonzero(lists.counts > MOST_RANKED)):
        rows, groups = runs(lists.offsets[crowded], lists.counts[crowded])
        order[rows] = rows[np.lexsort((keys[rows], groups.owners))]
    return objects.take(order, Lists(lists.offsets), objects.absent)


@observable
def sort_by(objects: Objects, key: Column) -> Objects:
    """By rising `key`: sort_by(jets, -jets.mass) puts the heaviest first."""
    if key.lists is None or objects.lists is None:
        raise InputError("this needs a collection and a value for each of its members.")
    objects.lists.require_same(key.lists)
    return ordered(objects, key.numbers)


@observable
def by_energy(objects: Objects) -> Objects:
    return ordered(objects, -objects["E"])


@observable
def by_pt(objects: Objects) -> Objects:
    return ordered(objects, -objects["pt"])


def _require_room(counts: Array) -> None:
    if counts.sum() > MAX_ROWS or counts.max(initial=0) > MAX_MEMBERS:
        raise InputError(
            f"this makes over {MAX_MEMBERS:,} objects in an event, or {MAX_ROWS:,} in a chunk. "
            "Filter or slice the collections first."
        )


@observable
def join(objects: Objects, *others: Objects) -> Objects:
    """One collection by falling pT, with the attributes that all parts have."""
    parts = (objects, *others)
    groups = [part.grouping for part in parts]
    counts = np.sum([group.counts for group in groups], axis=0)
    _require_room(counts)
    # A stable sort of runs that are sorted already is a merge.
    rows = np.argsort(np.concatenate([group.owners for group in groups]), kind="stable")
    fields = tuple(name for name in objects.fields if all(name in p.fields for p in others))
    source = cache(lambda name: np.concatenate([part[name] for part in parts]))
    merged: Objects = by_pt(Objects(fields, source, Lists(offsets_of(counts)), None, rows))
    return merged


def _couples(a: Objects, b: Objects | None) -> tuple[Objects, Objects]:
    """Both sides of every pair, the first side's members in order."""
    left = a.grouping
    if b is None:
        starts = np.arange(left.offsets[-1]) + 1
        counts = left.offsets[left.owners + 1] - starts
    else:
        right = b.grouping
        starts, counts = right.offsets[left.owners], right.counts[left.owners]
    lists = Lists(offsets_of(counts)[left.offsets])
    _require_room(lists.counts)
    rows, partners = runs(starts, counts)
    return a.take(partners.owners, lists, None), (a if b is None else b).take(rows, lists, None)


@observable
def pairs(a: Objects, b: Objects | None = None) -> Objects:
    """The four-vector sums of all pairs within `a`, or of one member of `a` and one of `b`."""
    first, second = _couples(a, b)
    shared = set(first.fields) & set(second.fields)
    optional = [name for name, need in (("charge",) * 2, ("same_flavour", "pdg")) if need in shared]

    @cache
    def source(name: str) -> Array:
        if name in SEPARATIONS:
            return np.asarray(SEPARATIONS[name](first, second).data)
        if name == "same_flavour":
            return np.asarray(np.abs(first["pdg"]) == np.abs(second["pdg"]))
        return np.asarray(first[name] + second[name])

    return Objects((*MOMENTUM, *SEPARATIONS, *optional), source, first.lists)


@observable
def min_delta_r(a: Objects, b: Objects) -> Column:
    """For each of `a`, the distance to the nearest of `b` but itself; infinite if there is none."""
    partners = Lists(offsets_of(b.grouping.counts[a.grouping.owners]))
    distances = delta_r(*_couples(a, b)).data
    if a is b:
        distances[partners.offsets[:-1] + a.grouping.ranks] = np.inf
    nearest = partners.reduce(np.minimum, distances)
    return Column(np.where(partners.counts > 0, nearest, np.inf), a.lists)
