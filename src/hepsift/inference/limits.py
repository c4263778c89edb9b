"""Limits on one coefficient from a likelihood, by the asymptotic formulae of arXiv:1007.1727."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import log_ndtr, ndtr, ndtri

from hepsift.inference.likelihood import FAR, Dataset, Likelihood
from hepsift.inference.regions import Region, Statistic, dips, regions_below, scan
from hepsift.runtime.arrays import Array

ALPHA = 0.05
BANDS = (-2, -1, 0, 1, 2)
SIGMAS = (2, 3, 5)


class Landmarks(NamedTuple):
    """Along each of some rays from the SM, in the Gaussian limit."""

    scale: Array  # where the signal is about one standard deviation; infinite if there is none
    valley: Array  # where it comes nearest to cancelling itself, or 0
    depth: Array  # chi^2 there


def landmarks(likelihood: Likelihood, directions: Array) -> Landmarks:
    """`directions` is (ray, coefficient)."""
    orders = np.zeros((3, len(directions), likelihood.bins))
    for component in likelihood.components:
        columns = [likelihood.coefficients.index(name) for name in component.term]
        orders[len(columns)] += np.outer(directions[:, columns].prod(axis=1), component.template[0])
    points = likelihood.points(1 + len(likelihood.nuisances))
    points[1:, likelihood.is_theta] = np.eye(len(likelihood.nuisances))
    expected = likelihood.expected(points, np.zeros(len(points), dtype=int))
    background, moves = expected[0], expected[1:] - expected[0]
    covariance = np.diag(background + (likelihood.bin_errors * background) ** 2) + moves.T @ moves
    (a, b), (_, c) = np.einsum("ipb,jpb->ijp", orders[1:] @ np.linalg.inv(covariance), orders[1:])
    with np.errstate(divide="ignore", invalid="ignore"):  # chi^2 = a r^2 + 2 b r^3 + c r^4
        scale = np.minimum(np.abs(a) ** -0.5, np.abs(c) ** -0.25)
        valley = (np.sqrt(np.maximum(9 * b**2 - 8 * a * c, 0)) - 3 * b) / (4 * c)
    valley = np.where(valley > 0, valley, 0)
    return Landmarks(scale, valley, valley**2 * (a + valley * (2 * b + valley * c)))


def distances(scale: Array, valley: Array, far: float) -> Array:
    """(direction, node) rising distances, dense at the SM and in the valley, to `far` scales on."""
    scale, valley = scale[:, None], valley[:, None]
    near = scale * np.sinh(np.linspace(0, 1, 10) * np.arcsinh(valley / (2 * scale)))
    beyond = scale * np.sinh(np.linspace(0, np.arcsinh(far), 25)[1:])
    return np.hstack([near, valley - near[:, -2::-1], valley + beyond])


def nodes_for(likelihood: Likelihood, coefficient: str) -> Array:
    """Values of one coefficient between which no feature of the likelihood hides."""
    axis = np.equal(likelihood.coefficients, coefficient).astype(float)
    scale, valley, _ = landmarks(likelihood, np.stack([-axis, axis]))
    if not np.isfinite(scale).all():
        return np.array([-1.0, 0.0, 1.0])
    below, above = distances(scale, valley, far=1000)
    return np.unique([-below, above])


def discovery(likelihood: Likelihood, coefficient: str) -> Statistic:
    """The median significance with which the SM is rejected, if a value is the true one."""

    def statistic(values: Array, replica: Array) -> Array:
        data = likelihood.asimov(likelihood.points(len(values), **{coefficient: values}), replica)
        return np.sqrt(
            likelihood.fit(likelihood.points(len(values)), replica, data).checked().deviance
        )

    return statistic


def rejection(likelihood: Likelihood, coefficient: str, counts: Array | None = None) -> Statistic:
    """The root of a value's profiled deviance, on `counts` or else on what the SM expects."""

    def statistic(values: Array, replica: Array) -> Array:
        if counts is None:
            data = likelihood.asimov(likelihood.points(len(values)), replica)
        else:
            data = likelihood.observed(np.tile(counts, (len(values), 1)))
        points = likelihood.points(len(values), **{coefficient: values})
        return np.sqrt(likelihood.fit(points, replica, data).checked().deviance)

    return statistic


def discovery_reach(likelihood: Likelihood, coefficient: str) -> dict[int, Region]:
    """The values that would stay under 2, 3 and 5 standard deviations."""
    nodes = nodes_for(likelihood, coefficient)
    regions = regions_below(discovery(likelihood, coefficient), nodes, SIGMAS)
    return dict(zip(SIGMAS, regions, strict=True))


def expected_limits(
    likelihood: Likelihood, coefficient: str, least: float = -np.inf
) -> dict[int, Region]:
    """The values from `least` up that CLs leaves at 95% CL: the SM's median at 0, and its bands."""
    levels = [band + ndtri(1 - ALPHA * ndtr(band)) for band in BANDS]
    nodes = nodes_for(likelihood, coefficient)
    regions = regions_below(rejection(likelihood, coefficient), nodes[nodes >= least], levels)
    return {band: np.maximum(region, least) for band, region in zip(BANDS, regions, strict=True)}


def log_cls(likelihood: Likelihood, points: Array, replica: Array, data: Dataset) -> Array:
    """ln CLs of each point against the SM, with the statistic q-tilde for a strength of 1."""

    def deviance(start: Array, dataset: Dataset, free: Array | None = None) -> Array:
        return likelihood.fit(start, replica, dataset, free).checked().deviance

    null = likelihood.fit(likelihood.points(len(points)), replica, data).checked().points
    expected = deviance(points, likelihood.asimov(null, replica, fitted_to=data))
    strength = np.arange(likelihood.size) == 0
    start = np.where(likelihood.is_theta, null, points * ~strength)
    seen = np.maximum(deviance(points, data) - deviance(start, data, strength), 0)
    root = np.sqrt(expected) + 1e-12
    shift = np.where(seen <= expected, np.sqrt(seen) - root, (seen - expected) / (2 * root))
    result: Array = np.where(expected > 1e-9, log_ndtr(-shift - root) - log_ndtr(-shift), 0)
    return result


def observed_limits(
    likelihood: Likelihood, coefficient: str, counts: Array, least: float = -np.inf
) -> Region:
    """The values from `least` up that CLs leaves at 95% CL, given the counts in each bin."""

    def statistic(values: Array, replica: Array) -> Array:
        points = likelihood.points(len(values), **{coefficient: values})
        data = likelihood.observed(np.tile(counts, (len(values), 1)))
        return np.sqrt(np.abs(log_cls(likelihood, points, replica, data)))

    nodes = nodes_for(likelihood, coefficient)
    nodes, _ = scan(rejection(likelihood, coefficient, counts), nodes[nodes >= least])
    return np.maximum(regions_below(statistic, nodes, [np.sqrt(-np.log(ALPHA))])[0], least)


@dataclass(frozen=True)
class Scan:
    """-2 ln L against a coefficient, from its least value."""

    values: Array
    deviance: Array
    minima: Array  # (minimum, 2): the value and its deviance, best first
    significance: float  # of the best value against the SM


def likelihood_scan(likelihood: Likelihood, coefficient: str, counts: Array | None = None) -> Scan:
    """The curve out to 5 standard deviations, and the local minima within 10."""
    statistic = rejection(likelihood, coefficient, counts)
    nodes, roots = scan(statistic, nodes_for(likelihood, coefficient))
    lowest = roots.min() ** 2
    near = np.flatnonzero(roots**2 - lowest < 25)
    span = nodes[max(near[0] - 1, 0) : near[-1] + 2]
    nodes, roots = scan(statistic, np.concatenate([nodes, np.linspace(span[0], span[-1], 81)]))
    deviance = roots**2 - roots.min() ** 2
    minima: list[int] = []
    for place in sorted(dips(deviance), key=lambda place: deviance[place]):
        barriers = (deviance[min(place, other) : max(place, other)].max() for other in minima)
        if deviance[place] < FAR and all(top > deviance[place] + 1e-3 for top in barriers):
            minima.append(place)
    shown = (span[0] <= nodes) & (nodes <= span[-1])
    at_sm = float(np.sqrt(deviance[nodes == 0][0]))
    return Scan(nodes[shown], deviance[shown], np.column_stack([nodes, deviance])[minima], at_sm)
