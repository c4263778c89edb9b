"""A binned Poisson likelihood with nuisance parameters, fitted at many points at once.

A bin expects the sum over components of

    (template + shape shifts) * product of coefficients * product of (1 + uncertainty)^theta,

where each theta has a unit Gaussian constraint, as in HistFactory. A point in parameter space is a
row (strength, coefficients..., thetas...); the strength multiplies all but the background.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import xlog1py

from hepsift.inference.yields import Term
from hepsift.runtime.arrays import Array
from hepsift.runtime.errors import InputError

MOST_STEPS = 300
FAR = 100  # a difference in deviance beyond every level of interest
LEAST_YIELD = 1e-3  # of a bin's background: below it, a yield is bent away from zero


@dataclass(frozen=True)
class Component:
    """One term of one sample, over all the bins."""

    sample: str
    term: Term
    template: Array  # (replica, bin)
    normalisations: dict[str, float]  # relative uncertainties, by nuisance parameter
    shapes: dict[str, Array]  # (2, bin) changes at theta = +1 and -1, by nuisance parameter


@dataclass(frozen=True)
class Dataset:
    """Counts and the centres of the constraints, with a row for each point."""

    counts: Array
    centres: Array
    bin_centres: Array  # of the factors for Monte Carlo statistics

    def __getitem__(self, rows: Array) -> "Dataset":
        return Dataset(self.counts[rows], self.centres[rows], self.bin_centres[rows])


@dataclass(frozen=True)
class Fit:
    deviance: Array  # -2 ln L, from the saturated model
    points: Array
    converged: Array

    def checked(self) -> "Fit":
        if not self.converged.all():
            raise InputError(
                "the likelihood fit did not converge. Look for variations that make a yield "
                "negative, or set fewer `bins` under [result]"
            )
        return self


class Likelihood:
    """`bin_errors` are relative Monte Carlo errors, each profiled as a factor on its whole bin."""

    def __init__(self, components: Sequence[Component], bin_errors: Array | None = None) -> None:
        self.components = components
        self.coefficients = tuple(dict.fromkeys(name for c in components for name in c.term))
        shapes = list(dict.fromkeys(name for c in components for name in c.shapes))
        rates = [name for c in components for name in c.normalisations]
        self.nuisances = tuple(dict.fromkeys(shapes + rates))
        self.templates = np.stack([c.template for c in components], axis=1)
        self.bins = self.templates.shape[-1]
        self.bin_errors = np.zeros(self.bins) if bin_errors is None else bin_errors
        background = sum(c.template[0] for c in components if not c.term)
        self._least = LEAST_YIELD * np.maximum(background, 1e-9)
        self.first_theta = 1 + len(self.coefficients)
        self.size = self.first_theta + len(self.nuisances)
        self.is_theta = np.arange(self.size) >= self.first_theta

        # A term is the product of three entries of a point with 1 appended: strength, c_i and c_j.
        places = [[0, *map(self.place, c.term)] if c.term else [] for c in components]
        self._factors = np.array([[*row, -1, -1, -1][:3] for row in places]).T
        sizes = [[c.normalisations.get(name, 0.0) for name in self.nuisances] for c in components]
        self._logs = np.vstack([np.zeros((self.first_theta, len(sizes))), np.log1p(sizes).T])
        shifts = np.zeros((2, len(shapes), len(components), self.bins))
        for j, component in enumerate(components):
            for name, (up, down) in component.shapes.items():
                shifts[:, shapes.index(name), j] = (up - down) / 2, (up + down) / 2
        self._shifts = shifts

    def place(self, coefficient: str) -> int:
        return 1 + self.coefficients.index(coefficient)

    def points(self, count: int, /, **values: Array | float) -> Array:
        """Points at full strength, with these coefficients and all else at zero."""
        points = np.zeros((count, self.size))
        points[:, 0] = 1
        for name, value in values.items():
            points[:, self.place(name)] = value
        return points

    def observed(self, counts: Array) -> Dataset:
        centres = np.zeros((len(counts), len(self.nuisances)))
        return Dataset(counts, centres, np.ones(counts.shape))

    def asimov(self, points: Array, replica: Array, fitted_to: Dataset | None = None) -> Dataset:
        """The data that each point expects, with the bins' factors at 1 or as fitted to data."""
        expected = self.expected(points, replica)
        factors = np.ones(expected.shape)
        if fitted_to is not None:
            factors = self._bin_factors(expected, fitted_to)
        return Dataset(expected * factors, points[:, self.first_theta :], factors)

    def expected(self, points: Array, replica: Array) -> Array:
        return _positive(self.raw_expected(points, replica), self._least)[0]

    def raw_expected(self, points: Array, replica: Array) -> Array:
        """(point, bin) yields, which noisy templates can make negative."""
        entries, scales, templates = self._pieces(points, replica)
        expected: Array = ((entries.prod(axis=0) * scales)[:, None] @ templates)[:, 0]
        return expected

    def deviance(self, points: Array, replica: Array, data: Dataset) -> Array:
        expected = self.expected(points, replica)
        factors = self._bin_factors(expected, data)
        excess = data.counts - expected * factors
        poisson = xlog1py(data.counts, np.maximum(excess / (expected * factors), 1e-15 - 1))
        pulls = (factors - data.bin_centres) / np.where(self.bin_errors > 0, self.bin_errors, 1)
        thetas = points[:, self.first_theta :] - data.centres
        total: Array = np.sum(2 * (poisson - excess) + pulls**2, axis=1) + np.sum(thetas**2, axis=1)
        return np.maximum(total, 0)

    def derivatives(self, points: Array, replica: Array, data: Dataset) -> tuple[Array, Array]:
        """The gradient and the Hessian of -ln L. The strength is not paired with coefficients."""
        entries, scales, templates = self._pieces(points, replica)
        weights = entries.prod(axis=0) * scales
        theta = self._shape_thetas(points)
        shaped = np.arange(theta.shape[1]) + self.first_theta
        _, turn, bend = _smooth_abs(theta)

        # How each component's weight moves with each parameter, and then each bin's yield.
        others = np.stack([entries[i - 1] * entries[i - 2] for i in range(3)]) * scales
        by_rate = weights[:, None] * self._logs
        slopes = np.einsum("fpj,fjd->pdj", others, self._one_hot) + by_rate
        jacobian = slopes @ templates
        odd, even = np.tensordot(weights, self._shifts, (1, 2)).swapaxes(0, 1)
        jacobian[:, shaped] += odd + even * turn[..., None]

        first, second = self._by_yield((weights[:, None] @ templates)[:, 0], data)
        gradient = (jacobian @ first[..., None])[..., 0]
        gradient[:, self.is_theta] += points[:, self.is_theta] - data.centres

        # The yields' own curvature, as one half of a symmetric matrix.
        pulls = (templates @ first[..., None]).mT
        half = ((slopes - by_rate / 2) * pulls) @ self._logs.T
        half += (self._one_hot[1].T * pulls * (scales * entries[0])[:, None]) @ self._one_hot[2]
        odd_pulls, even_pulls = np.tensordot(first, self._shifts, (1, 3)).swapaxes(0, 1)
        half[:, shaped] += (odd_pulls + even_pulls * turn[..., None]) @ slopes.mT
        half[:, shaped, shaped] += bend * (even @ first[..., None])[..., 0] / 2
        hessian = (jacobian * second[:, None]) @ jacobian.mT + half + half.mT
        return gradient, hessian + np.diag(self.is_theta)

    def _by_yield(self, raw: Array, data: Dataset) -> tuple[Array, Array]:
        """The first and second derivatives of -ln L by each bin's raw yield."""
        expected, slope, bend = _positive(raw, self._least)
        factors, variance = self._bin_factors(expected, data), self.bin_errors**2
        first = factors - data.counts / expected
        absorbed = variance * (factors > 1e-12) / (1 + data.counts * variance / factors**2)
        return first * slope, (data.counts / expected**2 - absorbed) * slope**2 + first * bend

    def fit(self, points: Array, replica: Array, data: Dataset, free: Array | None = None) -> Fit:
        """Minimise over the thetas and any `free` parameters. The strength stays in [0, 1]."""
        free = self.is_theta if free is None else self.is_theta | free
        points = points.copy()
        deviance = self.deviance(points, replica, data)
        converged = np.full(len(points), not free.any())
        active = np.flatnonzero(~converged)
        if not len(active):
            return Fit(deviance, points, converged)
        # Where a point fits far worse than the SM does, a rough minimum is enough.
        sm = self.points(len(points))
        sm[:, self.is_theta] = data.centres
        far = self.deviance(sm, replica, data) + FAR
        for _ in range(MOST_STEPS):
            if not len(active):
                break
            step, promise = self._newton(points[active], replica[active], data[active], free)
            done = promise < 1e-10 + 1e-2 * np.maximum(deviance - far, 0)[active]
            converged[active[done]] = True
            active, step, promise = active[~done], step[~done], promise[~done]
            trying = np.arange(len(active))
            for halvings in range(50):
                if not len(trying):
                    break
                rows = active[trying]
                trial = points[rows] + step[trying] / 2**halvings
                trial[:, 0] = trial[:, 0].clip(0, 1)
                value = self.deviance(trial, replica[rows], data[rows])
                better = value < deviance[rows] - 1e-4 * promise[trying] / 2**halvings
                points[rows[better]], deviance[rows[better]] = trial[better], value[better]
                trying = trying[~better]
            stuck = active[trying]  # which is no fault if only rounding stands in the way
            converged[stuck] = promise[trying] < 1e-5 * (1 + deviance[stuck])
            active = np.delete(active, trying)
        return Fit(deviance, points, converged)

    def _newton(
        self, points: Array, replica: Array, data: Dataset, free: Array
    ) -> tuple[Array, Array]:
        """A step downhill, and the fall in the deviance that it promises."""
        gradient, hessian = self.derivatives(points, replica, data)
        moves = np.tile(free, (len(points), 1))
        moves[:, 0] &= np.where(gradient[:, 0] > 0, points[:, 0] > 0, points[:, 0] < 1)
        diagonal = np.abs(np.diagonal(hessian, axis1=1, axis2=2))
        unit = (moves / np.sqrt(np.where(diagonal > 0, diagonal, 1)))[:, free]
        scaled = hessian[:, free][:, :, free] * unit[:, None] * unit[..., None]
        curvatures, axes = np.linalg.eigh(scaled)
        along = ((gradient[:, free] * unit)[:, None] @ axes)[:, 0]
        moved = along / (np.abs(curvatures) + 1e-12)
        step = np.zeros(points.shape)
        step[:, free] = -unit * (axes @ moved[..., None])[..., 0]
        # No theta leaps so far that its exponential overflows.
        excess = np.max(np.abs(step) * self.is_theta / 5, axis=1, initial=1)
        return step / excess[:, None], np.sum(along * moved, axis=1) / excess

    @cached_property
    def _one_hot(self) -> Array:
        one_hot: Array = np.equal(self._factors[..., None], np.arange(self.size)).astype(float)
        return one_hot

    def _shape_thetas(self, points: Array) -> Array:
        return points[:, self.first_theta :][:, : self._shifts.shape[1]]

    def _pieces(self, points: Array, replica: Array) -> tuple[Array, Array, Array]:
        """Each component's three entries, its normalisation, and its shifted template."""
        entries = np.vstack([points.T, np.ones(len(points))])[self._factors].swapaxes(1, 2)
        scales = np.exp(points @ self._logs)
        templates = self.templates[replica]
        if self._shifts.size:
            theta = self._shape_thetas(points)
            templates += np.tensordot(
                [theta, _smooth_abs(theta)[0]], self._shifts, ((0, 2), (0, 1))
            )
        return entries, scales, templates

    def _bin_factors(self, expected: Array, data: Dataset) -> Array:
        """The best factor on each bin, which solves a quadratic (Barlow and Beeston)."""
        if not self.bin_errors.any():
            return data.bin_centres
        variance = self.bin_errors**2
        half = (data.bin_centres - expected * variance) / 2
        factors: Array = np.maximum(half + np.sqrt(half**2 + data.counts * variance), 1e-12)
        return factors


def _smooth_abs(theta: Array) -> tuple[Array, Array, Array]:
    """|theta| rounded off inside (-1, 1) as by HistFactory's code 4p, and two derivatives."""
    t = theta.clip(-1, 1)
    u = t * t
    value = u * (15 - 10 * u + 3 * u * u) / 8 + np.abs(theta - t)
    return value, t * (15 - 20 * u + 9 * u * u) / 4, (15 - 60 * u + 45 * u * u) / 4


def _positive(raw: Array, least: Array) -> tuple[Array, Array, Array]:
    """Yields, bent smoothly so that none reaches zero, and two derivatives of that map."""
    shrink = least / (2 * least - np.minimum(raw, least))
    slope = shrink * shrink
    bend = (raw < least) * slope * shrink * (2 / least)
    return np.maximum(raw, least * shrink), slope, bend
