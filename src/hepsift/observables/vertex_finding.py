"""Which tracks come from which secondary vertex. Lengths are in mm.

Two kinds of input are understood: each track's production point, as a generator knows it, and
its impact parameters, as a detector measures them. Neither says what the parent was.
"""

from dataclasses import dataclass

import numpy as np

from hepsift.observables.columns import Lists, Objects
from hepsift.observables.kinematics import ratio
from hepsift.observables.noise import keys_of, normals
from hepsift.observables.rotation import directions
from hepsift.runtime.arrays import Array
from hepsift.runtime.jit import kernel
from hepsift.runtime.threads import in_threads

RESOLUTION = 0.005  # assumed in significances where the input is exact
LEAST_SIGNIFICANCE = 3.0  # of a displaced track's impact parameter
MOST_TRACKS = 100  # an event's hardest displaced tracks enter the fit, whose cost is cubic
LOOSE = 1e-4  # 1/mm^2: a prior that keeps the fit of parallel tracks finite


@dataclass(frozen=True)
class Displacements:
    """For each track; positions are measured from the primary vertex."""

    significance: Array  # of the impact parameter in three dimensions
    displaced: Array
    leader: Array  # the row of the first track of its vertex, which may be itself
    position: Array  # (3, tracks), of the vertex that it leads
    error: Array  # on that vertex's distance


def _of_first(values: Array, chosen: Array, lists: Lists) -> Array:
    """For each track, the value of the first chosen one in its event, or else zero."""
    rows, found = np.flatnonzero(chosen), lists.kept(chosen)
    firsts = np.append(values[rows], 0.0)[found.offsets[:-1]]
    return np.repeat(np.where(found.counts > 0, firsts, 0.0), lists.counts)


def from_points(
    tracks: Objects, threshold: float, reach: float, smear: float, seed: int
) -> Displacements:
    """Tracks that start at one point make a vertex, which `smear` moves as a whole."""
    lists = tracks.grouping
    points = np.array([tracks[name] for name in ("vx", "vy", "vz")], np.float64)
    # The collision may be anywhere along the beam line.
    points[2] -= _of_first(points[2], points[0] ** 2 + points[1] ** 2 < 1e-12, lists)
    rows = np.flatnonzero((points * points).sum(axis=0) > 1e-12)
    if smear:
        points[:, rows] += smear * normals(keys_of(seed, *points[:, rows]), 3)
    distance = np.sqrt((points * points).sum(axis=0))
    displaced = (distance >= threshold) & (distance <= reach)
    leader = np.arange(len(distance))
    _group_equal(points, displaced, lists.offsets, leader)
    along = (points * directions(tracks)).sum(axis=0)
    error = np.full(len(distance), smear or RESOLUTION)
    impact = np.sqrt(np.maximum(distance**2 - along**2, 0))
    return Displacements(impact / error, displaced, leader, points, error)


@kernel()
def _group_equal(points: Array, displaced: Array, offsets: Array, leader: Array) -> None:
    for event in range(len(offsets) - 1):
        for i in range(offsets[event], offsets[event + 1]):
            for j in range(offsets[event], i if displaced[i] else 0):
                same = points[0, i] == points[0, j] and points[1, i] == points[1, j]
                if same and points[2, i] == points[2, j]:
                    leader[i] = j
                    break


def from_impacts(
    tracks: Objects, threshold: float, reach: float, smear: float, seed: int
) -> Displacements:
    """Vertices fitted to tracks that miss the primary one, taken as straight lines near it."""
    lists, size = tracks.grouping, len(tracks["d0"])
    d0, z0 = impacts = np.array([tracks["d0"], tracks["z0"]], np.float64)
    stated = [tracks[n] if n in tracks.fields else np.zeros(size) for n in ("d0_error", "z0_error")]
    errors = np.hypot(np.array(stated, np.float64), smear)
    errors[errors == 0] = RESOLUTION
    if smear:
        impacts += smear * normals(keys_of(seed, *tracks.momenta[:3]), 2)
    z0 -= np.repeat(_primary_z(z0, errors[1], np.abs(d0) < 2 * errors[0], lists), lists.counts)
    significance = np.sqrt(((impacts / errors) ** 2).sum(axis=0))
    sine = ratio(tracks["pt"], tracks["p"])
    miss = np.sqrt(d0**2 + (z0 * sine) ** 2)
    displaced = (significance > LEAST_SIGNIFICANCE) & (miss <= reach / 10)

    rows, groups = np.flatnonzero(displaced), lists.kept(displaced)
    chosen = tracks.take(rows, groups, None)
    sideways = np.array([np.sin(chosen["phi"]), -np.cos(chosen["phi"]), np.zeros(len(rows))])
    upwards = np.cross(directions(chosen), sideways, axis=0)
    nearest = d0[rows] * sideways + np.outer([0, 0, 1], z0[rows])
    # chi2(r) = r.A.r - 2 b.r + c, from a track's two measured offsets; a vertex's is their sum.
    terms = np.zeros((len(rows), 13))
    for axis, sigma in ((sideways, errors[0, rows]), (upwards, (errors[1] * sine)[rows] + 1e-9)):
        x, y, z = axis / sigma
        c = x * nearest[0] + y * nearest[1] + z * nearest[2]
        terms.T[:10] += [x * x, y * y, z * z, x * y, x * z, y * z, x * c, y * c, z * c, c * c]
    terms.T[10:] = chosen.momenta[:3]
    first, fits = np.arange(len(rows)), np.zeros((len(rows), 4))

    def work(start: int, stop: int) -> None:
        _agglomerate(terms, groups.offsets[start : stop + 1], threshold, reach, first, fits)

    in_threads(work, len(lists), grain=500)
    leader, fitted = np.arange(size), np.zeros((4, size))
    leader[rows], fitted[:, rows] = rows[first], fits.T
    return Displacements(significance, displaced, leader, fitted[:3], fitted[3])


def _primary_z(z0: Array, errors: Array, prompt: Array, lists: Lists) -> Array:
    """The collision's z: the origin if any track comes from there, else the hardest track's."""
    at_origin = lists.reduce(np.logical_or, prompt & (np.abs(z0) < LEAST_SIGNIFICANCE * errors))
    hardest = lists.reduce(np.add, _of_first(z0, prompt, lists)) / np.maximum(lists.counts, 1)
    near = np.abs(z0 - np.repeat(hardest, lists.counts)) < 5 * errors
    weights = (prompt & near) / errors**2
    mean = ratio(lists.reduce(np.add, weights * z0), lists.reduce(np.add, weights))
    return np.where(at_origin, 0.0, mean)


@kernel()
def _fit(terms: Array, i: int, j: int) -> tuple[float, float, float, float, float]:
    """chi2, x, y, z and the error on the distance, for the tracks of rows i and j together."""
    xx, yy = terms[i, 0] + terms[j, 0] + LOOSE, terms[i, 1] + terms[j, 1] + LOOSE
    zz, xy = terms[i, 2] + terms[j, 2] + LOOSE, terms[i, 3] + terms[j, 3]
    xz, yz = terms[i, 4] + terms[j, 4], terms[i, 5] + terms[j, 5]
    bx, by, bz = terms[i, 6] + terms[j, 6], terms[i, 7] + terms[j, 7], terms[i, 8] + terms[j, 8]
    # Solved as L D L^T, which keeps its digits when the tracks are nearly parallel.
    l21, l31 = xy / xx, xz / xx
    d2 = yy - l21 * xy
    l32 = (yz - l31 * xy) / d2
    d3 = zz - l31 * xz - l32 * l32 * d2
    u2 = by - l21 * bx
    z = (bz - l31 * bx - l32 * u2) / d3
    y = u2 / d2 - l32 * z
    x = bx / xx - l21 * y - l31 * z
    v2 = y - l21 * x
    variance = x * x / xx + v2 * v2 / d2 + (z - l31 * x - l32 * v2) ** 2 / d3
    chi2 = terms[i, 9] + terms[j, 9] - (bx * x + by * y + bz * z)
    return chi2, x, y, z, np.sqrt(variance / (x * x + y * y + z * z))


@kernel()
def _agglomerate(
    terms: Array, offsets: Array, threshold: float, reach: float, leader: Array, fits: Array
) -> None:
    """Merge the two groups of tracks that fit best, for as long as any two fit well enough."""
    cost = np.empty((MOST_TRACKS, MOST_TRACKS))
    sizes, chi2s = np.empty(MOST_TRACKS, np.int64), np.empty(MOST_TRACKS)
    for event in range(len(offsets) - 1):
        start = offsets[event]
        n = min(offsets[event + 1] - start, MOST_TRACKS)
        for i in range(n):
            sizes[i], chi2s[i] = 1, 0.0
        changed = -1
        while True:
            least, keep, drop = 0.0, 0, 0
            for i in range(n):
                for j in range(i + 1, n if sizes[i] else 0):
                    if sizes[j] and changed in (-1, i, j):
                        a, b = start + i, start + j
                        chi2, x, y, z, _ = _fit(terms, a, b)
                        sound = threshold**2 <= x * x + y * y + z * z <= reach**2
                        for row in (a, b):
                            sound &= (
                                x * terms[row, 10] + y * terms[row, 11] + z * terms[row, 12] > 0
                            )
                        freedoms = 1 + (sizes[i] > 1) + (sizes[j] > 1)
                        excess = chi2 - chi2s[i] - chi2s[j] - 3 * (1 + freedoms)
                        cost[i, j] = excess if sound else 0.0
                    if sizes[j] and cost[i, j] < least:
                        least, keep, drop = cost[i, j], i, j
            if least == 0:
                break
            a, b = start + keep, start + drop
            chi2s[keep], fits[a, 0], fits[a, 1], fits[a, 2], fits[a, 3] = _fit(terms, a, b)
            for k in range(terms.shape[1]):
                terms[a, k] += terms[b, k]
            for row in range(start, start + n):
                if leader[row] == b:
                    leader[row] = a
            sizes[keep], sizes[drop], changed = sizes[keep] + sizes[drop], 0, keep
