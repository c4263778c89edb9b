"""Objects that stand alone, and events without them."""

import numpy as np

from hepsift.observables.calling import NotNegative, Positive, observable
from hepsift.observables.columns import Column, Objects
from hepsift.observables.kinematics import ratio
from hepsift.runtime.arrays import Array
from hepsift.runtime.jit import kernel

RADIUS, MIN_PT = 0.5, 0.5  # of the cone and of what counts in it, as in Delphes's cards
SAME = 1e-4  # in delta R: two records of one particle differ by rounding alone


@kernel()
def _cone_sums(
    centres: tuple[Array, Array, Array],
    owners: Array,
    around: tuple[Array, Array, Array],
    offsets: Array,
    radius: float,
    min_pt: float,
    enough: Array,
    sums: Array,
    inside: Array,
) -> None:
    """The pT in each centre's cone, itself left out, until it passes `enough`.

    `inside` marks the particles that were met in any cone.
    """
    px, py, pz = around
    # A cone this wide in eta and phi lies within the same angle on the sphere.
    least_cosine = np.cos(min(radius, np.pi)) - 1e-9
    for i in range(len(owners)):
        x, y, z = centres[0][i], centres[1][i], centres[2][i]
        size, eta = np.sqrt(x * x + y * y + z * z), np.arcsinh(z / max(np.hypot(x, y), 1e-12))
        for j in range(offsets[owners[i]], offsets[owners[i] + 1]):
            across, square = x * px[j] + y * py[j], px[j] ** 2 + py[j] ** 2
            if across + z * pz[j] < least_cosine * size * np.sqrt(square + pz[j] ** 2):
                continue
            pt = np.sqrt(square)
            turn = np.arctan2(x * py[j] - y * px[j], across)
            distance = np.sqrt((np.arcsinh(pz[j] / max(pt, 1e-12)) - eta) ** 2 + turn**2)
            if distance <= radius:
                inside[j] = True
                if distance > SAME and pt >= min_pt:
                    sums[i] += pt
                    if sums[i] > enough[i]:
                        break


def _cones(
    centres: Objects, around: Objects, radius: float, min_pt: float, enough: Array | float = np.inf
) -> tuple[Array, Array]:
    owners, offsets = centres.grouping.owners, around.grouping.offsets
    sums, inside = np.zeros(len(owners)), np.zeros(offsets[-1], bool)
    if len(owners) and len(inside):
        a, b = centres.momenta[:3], around.momenta[:3]
        _cone_sums(
            a, owners, b, offsets, radius, min_pt, np.zeros(len(sums)) + enough, sums, inside
        )
    return sums, inside


def isolated(
    objects: Objects, particles: Objects, max_ratio: Array | float, radius: float = RADIUS
) -> Objects:
    limits = max_ratio * objects["pt"]
    return objects.kept(_cones(objects, particles, radius, MIN_PT, limits)[0] <= limits)


@observable
def isolation(
    objects: Objects, particles: Objects, *, radius: Positive = RADIUS, min_pt: NotNegative = MIN_PT
) -> Column:
    """The pT of the other particles within `radius` of each object, over its own."""
    return Column(
        ratio(_cones(objects, particles, radius, min_pt)[0], objects["pt"]), objects.lists
    )


@observable
def isolated_leptons(
    particles: Objects,
    *,
    min_pt: NotNegative = 10.0,
    radius: Positive = RADIUS,
    max_ratio: NotNegative = 0.12,
) -> Objects:
    """The electrons and muons among `particles` whose `isolation` is at most `max_ratio`."""
    code = np.abs(particles["pdg"])
    leptons = particles.kept((code == 11) | (code == 13))
    return isolated(leptons.kept(leptons["pt"] > min_pt), particles, max_ratio, radius)


@observable
def without(objects: Objects, others: Objects, *, radius: Positive = SAME) -> Objects:
    """The objects that are not among `others`, or with `radius` not that near to any of them."""
    return objects.kept(~_cones(others, objects, radius, 0.0)[1])
