"""Jets by FastJet, and what is made from them."""

from collections.abc import Callable, Iterator
from typing import Annotated, Any
from weakref import WeakKeyDictionary

import awkward as ak
import fastjet
import numpy as np
from pydantic import Field

from hepsift.events.record import from_columns
from hepsift.observables.calling import NotNegative, Positive, observable
from hepsift.observables.columns import Column, Lists, Objects, gather, runs
from hepsift.observables.combinatorics import by_energy, by_pt
from hepsift.observables.elementary import pad
from hepsift.observables.kinematics import MOMENTUM, signed_root
from hepsift.observables.rotation import Rotation, axes_of, frames, projected
from hepsift.observables.values import offsets_of
from hepsift.runtime.arrays import Array
from hepsift.runtime.errors import InputError

JetCount = Annotated[int, Field(ge=1, le=100)]

BATCH = 100_000  # particles; FastJet keeps a few hundred bytes of history for each
W_MASS, Z_MASS = 80.377, 91.1876
KEPT_SCALES = range(1, 7)

# The banner would land in the middle of whatever a command prints.
fastjet._swig.ClusterSequence.set_fastjet_banner_stream(None)

# Reading the merging scales off a clustering is nearly free, and clustering again is not.
_scales: WeakKeyDictionary[Objects, dict[int, Array]] = WeakKeyDictionary()


def _sequences(particles: Objects, events: Array, algorithm: Any) -> Iterator[tuple[Any, Array]]:
    """FastJet's clustering of these events in batches, each with its events."""
    momenta, lists = particles.momenta, particles.grouping
    if not all(np.isfinite(component).all() for component in momenta):
        raise InputError("some particles have NaN or infinite momenta, and cannot be clustered.")
    batch = np.cumsum(lists.counts[events]) // BATCH
    for chosen in np.split(events, np.flatnonzero(np.diff(batch)) + 1) if len(events) else []:
        rows, local = runs(lists.offsets[chosen], lists.counts[chosen])
        columns = {name: values[rows] for name, values in zip(MOMENTUM, momenta, strict=True)}
        yield fastjet.ClusterSequence(from_columns(local.offsets, columns), algorithm), chosen


def _jets(
    particles: Objects, events: Array, algorithm: Any, members: Callable[[Any, Array], ak.Array]
) -> Objects:
    """Sums of constituents. In events that are not clustered, each particle is a jet."""
    lists = particles.grouping
    counts, place = lists.counts.copy(), lists.ranks
    for sequence, chosen in _sequences(particles, events, algorithm):
        nested = members(sequence, chosen).layout
        per_event = Lists(np.asarray(nested.offsets.data, np.int64))
        per_jet = Lists(
            np.asarray(nested.content.offsets.data, np.int64)[: per_event.offsets[-1] + 1]
        )
        indices = nested.content.content.data[: per_jet.offsets[-1]]
        counts[chosen] = per_event.counts
        place[runs(lists.offsets[chosen], lists.counts[chosen])[0]] = -1
        starts = lists.offsets[chosen][per_event.owners]
        place[starts[per_jet.owners] + indices] = per_event.ranks[per_jet.owners]
    offsets = offsets_of(counts)
    # Particles in no jet go to a spare bin at the end.
    jet = np.where(place < 0, offsets[-1], offsets[lists.owners] + place)
    summed = [*MOMENTUM, *(["charge"] if "charge" in particles.fields else [])]
    fields = {name: np.bincount(jet, particles[name], offsets[-1] + 1)[:-1] for name in summed}
    fields["constituents"] = np.bincount(jet, minlength=offsets[-1] + 1)[:-1]
    jets: Objects = by_pt(Objects.of(fields, Lists(offsets)))
    return jets


def _durham() -> Any:
    return fastjet.JetDefinition0Param(fastjet.ee_kt_algorithm)


@observable
def ee_kt(particles: Objects, n: JetCount) -> Objects:
    """Exactly `n` Durham jets, or one for each particle in an event with fewer."""
    counts = particles.grouping.counts
    scales = {k: np.zeros(len(counts)) for k in KEPT_SCALES}

    def members(sequence: Any, events: Array) -> ak.Array:
        for k, values in scales.items():
            values[events] = _scale(sequence, k)
        return sequence.exclusive_jets_constituent_index(n)

    jets = _jets(particles, np.flatnonzero(counts > n), _durham(), members)
    whole = {k: y for k, y in scales.items() if not np.any((counts > k) & (counts <= n))}
    _scales.setdefault(particles, {}).update(whole)
    return jets


def _scale(sequence: Any, n: int) -> Array:
    return np.asarray(np.nan_to_num(ak.to_numpy(sequence.exclusive_ymerge(n)), posinf=0.0))


@observable
def ee_kt_y(particles: Objects, n: JetCount) -> Column:
    """The Durham y at which n + 1 jets merge into `n`; zero if there are not so many particles."""
    if n in _scales.get(particles, {}):
        return Column(_scales[particles][n])
    counts = particles.grouping.counts
    scales = np.zeros(len(counts))
    for sequence, events in _sequences(particles, np.flatnonzero(counts > n), _durham()):
        scales[events] = _scale(sequence, n)
    return Column(scales)


@observable
def anti_kt(
    particles: Objects,
    radius: Annotated[float, Field(gt=0, le=3)] = 0.4,
    *,
    min_pt: NotNegative = 5.0,
    spherical: bool = False,
) -> Objects:
    """Anti-kT jets. `spherical` uses energies and angles, not pT and distance in rapidity."""
    algorithm = (
        fastjet.JetDefinition(fastjet.ee_genkt_algorithm, radius, -1.0)
        if spherical
        else fastjet.JetDefinition(fastjet.antikt_algorithm, radius)
    )
    events = np.flatnonzero(particles.grouping.counts)
    return _jets(particles, events, algorithm, lambda found, _: found.constituent_index(min_pt))


@observable
def four_momenta(objects: Objects, n: JetCount, *, rotation: Rotation = "none") -> Column:
    """E, px, py and pz of each of the first `n` objects, and zeros for those that are lacking.

    With a `rotation` they are the `n` most energetic, in the frame that they themselves define.
    """
    if rotation != "none":
        objects = by_energy(objects)
        frame = frames(axes_of(objects, n if rotation == "jets" else 1))
        p = projected(np.array(objects.momenta[:3]), frame, objects.grouping.counts)
        # What the frame makes zero must be so exactly, or a scaler would magnify the rounding.
        p[np.abs(p) < 1e-9 * objects["p"]] = 0.0
        objects = Objects.of(dict(zip(MOMENTUM, (*p, objects["E"]), strict=True)), objects.lists)
    tables = [pad(objects.column(name), n).data for name in ("E", "px", "py", "pz")]
    return Column(np.stack(tables, axis=2).reshape(len(tables[0]), 4 * n))


@observable
def pairing(
    jets: Objects, *, sigma: Positive = 1.0, mass1: Positive = W_MASS, mass2: Positive = Z_MASS
) -> Objects:
    """The first four jets as two bosons of one kind, at the least of

        chi2 = [(m12 - m_X)^2 + (m34 - m_X)^2] / sigma^2

    over the three pairings and m_X = `mass1` or `mass2`. m12 is the pair with the first jet.
    """
    lists = jets.grouping
    rows = lists.offsets[:-1] + np.arange(4)[:, None]
    p = np.array([[gather(component, row) for component in jets.momenta] for row in rows])
    sums = np.array([p[0] + p[[1, 2, 3]], p[[2, 1, 1]] + p[[3, 3, 2]]])
    masses = signed_root(sums[:, :, 3] ** 2 - (sums[:, :, :3] ** 2).sum(axis=2))
    bosons = np.array([mass1, mass2])
    chi2 = np.concatenate([((masses - m) ** 2).sum(axis=0) for m in bosons]) / sigma**2
    best, events = chi2.argmin(axis=0), np.arange(len(lists))
    m12, m34 = masses[:, best % 3, events]
    fields = {"m12": m12, "m34": m34, "mean": (m12 + m34) / 2, "difference": np.abs(m12 - m34)}
    fields |= {"chi2": chi2[best, events], "boson": bosons[best // 3]}
    return Objects.of(fields, None, lists.counts < 4)
