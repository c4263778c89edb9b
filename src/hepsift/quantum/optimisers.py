"""Minimisers on exact gradients, and the loss that the trained classifiers share."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.optimize import minimize

from hepsift.runtime.arrays import Array
from hepsift.runtime.progress import track

Objective = Callable[[Array], tuple[float, Array]]


def adam(
    objective: Objective, start: Array, steps: int, rate: float, label: str
) -> tuple[Array, list[float]]:
    """The best parameters that Adam meets, and the objective at the start and after each step."""
    parameters, best = start, (np.inf, start)
    mean, square, curve = np.zeros_like(start), np.zeros_like(start), []
    for step in track(range(1, steps + 2), label, steps + 1):
        value, gradient = objective(parameters)
        curve.append(value)
        best = min(best, (value, parameters), key=lambda pair: pair[0])
        mean = 0.9 * mean + 0.1 * gradient
        square = 0.999 * square + 0.001 * gradient**2
        # A fidelity starts near 2^-qubits, so a fixed epsilon would swamp a large register.
        size = np.sqrt(square / (1 - 0.999**step)) + 1e-8 * abs(value) + np.finfo(float).tiny
        parameters = parameters - rate * mean / (1 - 0.9**step) / size
    return best[1], curve


def lbfgs(
    objective: Objective, start: Array, steps: int, tolerance: float, label: str
) -> tuple[Array, list[float]]:
    """The parameters at which a step gains less than `tolerance`, and the objective by step."""
    curve: list[float] = []
    bar = iter(track(range(steps), label, steps))

    def record(intermediate_result: Any) -> None:
        curve.append(float(intermediate_result.fun))
        next(bar, None)

    options = {"maxiter": steps, "ftol": tolerance, "gtol": 1e-10, "maxcor": 20}
    result = minimize(
        objective, start, jac=True, method="L-BFGS-B", callback=record, options=options
    )
    for _ in bar:
        pass
    return result.x, curve or [float(result.fun)]


def cross_entropy(joint: Array, weights: Array, floor: float) -> tuple[float, Array]:
    """The loss of the classes' shares of `joint`, and its derivatives; all by class and event.

    The floor acts as a little noise would. It also bounds what a negative weight can gain.
    """
    lifted = joint.clip(0) + floor
    totals = lifted.sum(axis=0)
    loss = -np.vdot(weights, np.log(lifted / totals))
    return float(loss), (weights.sum(axis=0) / totals - weights / lifted) * (joint >= 0)
