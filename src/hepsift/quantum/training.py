"""What VQSN's ansatz is trained on: minus a fidelity, with its exact gradient."""

import numpy as np

from hepsift.quantum.optimisers import Objective
from hepsift.quantum.register import Layout, nearest_purification, square_roots
from hepsift.quantum.sweep import Engine
from hepsift.runtime.arrays import Array


def state_objective(engine: Engine, state: Array) -> Objective:
    """The squared overlap with one state."""
    target = engine.put(state)

    def objective(parameters: Array) -> tuple[float, Array]:
        engine.forward(parameters)
        fidelity, gradient = engine.fidelity(target)
        return -fidelity, -gradient

    return objective


def uhlmann_objective(engine: Engine, layout: Layout, densities: Array) -> Objective:
    """The squared overlap with the nearest state that has these class densities."""
    roots, target = square_roots(densities), np.zeros(2**layout.qubits, complex)
    places = layout.blocks(np.arange(2**layout.qubits))[: len(densities)]

    def objective(parameters: Array) -> tuple[float, Array]:
        engine.forward(parameters)
        # The target is the best of its kind, so its own change adds nothing to the gradient.
        target[places] = nearest_purification(roots, engine.state()[places])
        fidelity, gradient = engine.fidelity(engine.put(target))
        return -fidelity, -gradient

    return objective
