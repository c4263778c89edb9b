"""Several coefficients at once: expected contours for a pair, and profiled limits."""

from collections.abc import Sequence

import numpy as np
from contourpy import contour_generator
from scipy.special import chdtri

from hepsift.inference.likelihood import Likelihood
from hepsift.inference.limits import ALPHA, distances, landmarks, nodes_for
from hepsift.inference.regions import Region, regions_below, scan
from hepsift.runtime.arrays import Array, uniform

CONFIDENCE = {"68": 0.6827, "95": 1 - ALPHA}
RAYS = 120
STARTS = 8


def contours(likelihood: Likelihood, pair: tuple[str, str]) -> dict[str, list[Array]]:
    """The (point, 2) lines around what the SM leaves at 68% and 95% CL, other coefficients at 0.

    The grid is polar, with a ring of nodes along the valley where the signal cancels itself, and
    more rays where that is deepest, so that a thin ring or a far island is not lost.
    """
    plane = np.array([np.equal(likelihood.coefficients, name) for name in pair], dtype=float)
    sizes = landmarks(likelihood, plane).scale
    if not np.isfinite(sizes).all():
        return {level: [] for level in CONFIDENCE}
    angles, axes = np.linspace(0, 2 * np.pi, RAYS + 1), np.diag(sizes)

    def towards(angles: Array) -> Array:
        rays: Array = np.column_stack([np.cos(angles), np.sin(angles)]) @ axes
        return rays

    for _ in range(4):  # spread the rays evenly around a long, thin region
        scale, valley, depth = landmarks(likelihood, towards(angles) @ plane)
        edge = towards(angles) * (np.minimum(scale, 3) + valley * (depth < 9))[:, None]
        axes = np.linalg.cholesky(2 * edge.T @ edge / RAYS).T
    rays = towards(scan(lambda at, _: landmarks(likelihood, towards(at) @ plane).depth, angles)[0])
    scale, valley, _ = landmarks(likelihood, rays @ plane)
    grid = distances(np.minimum(scale, 100), valley, far=30)[..., None] * rays[:, None]
    points = likelihood.points(
        grid.size // 2, **dict(zip(pair, grid.reshape(-1, 2).T, strict=True))
    )
    replica = np.zeros(len(points), dtype=int)
    data = likelihood.asimov(likelihood.points(len(points)), replica)
    roots = np.sqrt(likelihood.fit(points, replica, data).checked().deviance)
    lines = contour_generator(grid[..., 0], grid[..., 1], roots.reshape(grid.shape[:2]))
    return {
        level: [np.asarray(line) for line in lines.lines(np.sqrt(chdtri(2, 1 - confidence)))]
        for level, confidence in CONFIDENCE.items()
    }


def profiled_limits(likelihood: Likelihood, coefficient: str, others: Sequence[str]) -> Region:
    """The values that the SM leaves at 95% CL when the `others` are free to hide them."""
    axes = np.array([np.equal(likelihood.coefficients, name) for name in (coefficient, *others)])
    sizes = np.nan_to_num(landmarks(likelihood, axes.astype(float)).scale, posinf=1)
    valleys = np.maximum(*(landmarks(likelihood, sign * axes).valley for sign in (-1.0, 1.0)))
    places = [likelihood.place(name) for name in others]
    free = np.isin(np.arange(likelihood.size), places)
    # The likelihood has several minima in the others, so each fit starts from several places.
    spread = 2 * uniform(np.arange(STARTS * len(others)), 0).reshape(STARTS, -1) - 1
    spread[STARTS // 2 :] = -spread[: STARTS // 2]

    def statistic(values: Array, replica: Array) -> Array:
        extent = valleys[1:] + sizes[1:] * (2 + np.abs(values)[:, None] / sizes[0])
        points = likelihood.points(STARTS * len(values), **{coefficient: np.tile(values, STARTS)})
        points[:, places] = (spread[:, None] * extent).reshape(len(points), len(others))
        replicas = np.tile(replica, STARTS)
        data = likelihood.asimov(likelihood.points(len(points)), replicas)
        fits = likelihood.fit(points, replicas, data, free)
        rows = np.arange(len(values))
        best = fits.deviance.reshape(STARTS, -1).argmin(axis=0) * len(values) + rows
        return np.sqrt(
            likelihood.fit(fits.points[best], replica, data[rows], free).checked().deviance
        )

    level = np.sqrt(chdtri(1, ALPHA))
    return regions_below(statistic, nodes_for(likelihood, coefficient), [level])[0]
