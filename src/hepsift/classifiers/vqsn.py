"""Variational QSN (arXiv:2410.18847): a shallow circuit stands in for the training state."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from pydantic import PositiveFloat, PositiveInt

from hepsift.classifiers.encoded import Layers, check_memory
from hepsift.classifiers.qsn import QSN
from hepsift.quantum.ansatz import Ansatz, Entanglement, Rotations
from hepsift.quantum.density import Events, class_densities
from hepsift.quantum.encodings import Encoding
from hepsift.quantum.gates import Gate
from hepsift.quantum.optimisers import adam, lbfgs
from hepsift.quantum.register import Layout, Register, full_state
from hepsift.quantum.statevector import CpuEngine
from hepsift.quantum.sweep import Engine, Stages
from hepsift.quantum.training import state_objective, uhlmann_objective
from hepsift.runtime.arrays import Array
from hepsift.runtime.errors import InputError
from hepsift.runtime.optional import require

STATE_VECTORS = 5  # the most that training holds at once
GOOD_ENOUGH = 0.9999  # a fidelity that ends the search for a better start


@dataclass(repr=False, eq=False, kw_only=True)
class VQSN(QSN):
    """QSN with the rho_k of a trained ansatz. `fidelity_` is a squared overlap.

    Parameters
    ----------
    register : "full" fits the paper's state of all events, by Adam. "compact" fits the rho_k
        alone, by L-BFGS on their Uhlmann fidelity, whatever the number of events.
    layers : Entangling layers. By default 3 for the full register; for the compact one, enough
        to hold the rho_k, up to 30.
    entanglement : "pairwise" (one row of a brick wall a layer) or "sca" (a ring).
    rotations : The two gates on each qubit in each layer: "ry-rz" or "xy2m-xy2p".
    steps : Steps of the optimiser from each start. L-BFGS stops earlier when it has converged.
    learning_rate : Adam's rate.
    restarts : The most starts to try; the best is kept. By default 1, or 8 for a compact
        register of up to 8 qubits.
    device : A PyTorch device to train on, such as "cuda". By default the CPU, without PyTorch.

    See `QSN` for `shots`, `successes`, `vote` and `amplification`, and `EncodedClassifier` for
    `encoding`, `scaling`, `bandwidth`, `copies` and `random_state`.
    """

    register: Register = "full"
    layers: Layers | None = None
    entanglement: Entanglement = "pairwise"
    rotations: Rotations = "ry-rz"
    steps: PositiveInt = 500
    learning_rate: PositiveFloat = 0.02
    restarts: PositiveInt | None = None
    device: str | None = None

    def _fit(self, encoding: Encoding, events: Events) -> None:
        self.class_sizes_ = np.bincount(events.labels)
        layout, ansatz = self.layout(), self.ansatz()
        engine = self._engine(layout, ansatz)
        exact, full = class_densities(encoding, events, self.classes_), self.register == "full"
        if full:
            objective = state_objective(engine, full_state(layout, encoding, events, exact))
        else:
            # Rounded, or the order of the events would choose among equally good minima.
            objective = uhlmann_objective(engine, layout, exact.round(10))

        rng, label = np.random.default_rng(self.seed_), f"Training VQSN on {layout.qubits} qubits"
        self.fidelity_ = -math.inf
        for _ in range(self.restarts or (1 if full or layout.qubits > 8 else 8)):
            start = ansatz.localised_start(rng)
            if full:
                parameters, curve = adam(objective, start, self.steps, self.learning_rate, label)
            else:
                parameters, curve = lbfgs(objective, start, self.steps, 1e-8, label)
            if -min(curve) > self.fidelity_:
                self.parameters_, self.fidelity_ = parameters, min(-min(curve), 1.0)
                self.training_curve_ = -np.array(curve)
            if self.fidelity_ >= GOOD_ENOUGH:
                break
        engine.forward(self.parameters_)
        self.densities_ = layout.densities(engine.state(), len(self.classes_))

    def _engine(self, layout: Layout, ansatz: Ansatz) -> Engine:
        if not layout.links_label_to_features(ansatz.gates(np.zeros(ansatz.size))):
            raise InputError(
                f"with layers = {ansatz.layers} the ansatz does not link every class qubit to the "
                "feature qubits, so its score cannot depend on the event. Use more layers."
            )
        size = STATE_VECTORS * 16 * 2**layout.qubits
        task = f"VQSN's {self.register} register of {layout.qubits} qubits"
        cure = "Use a smaller encoding."
        if self.register == "full":
            cure = 'Use register = "compact", or fewer training events.'
        check_memory(size, task, cure)
        if self.device is None:
            return CpuEngine(Stages.of(ansatz), layout.qubits)
        backend = require("hepsift.quantum.torch_engine")
        check_memory(size, task, cure, backend.free_memory(self.device))
        engine: Engine = backend.TorchEngine(Stages.of(ansatz), self.device)
        return engine

    def ansatz(self) -> Ansatz:
        layout, layers = self.layout(), self.layers
        if layers is None and self.register == "full":
            layers = max(3, len(layout.label) + 1)
        elif layers is None:
            # A CZ gate brings four new parameters. Allow a quarter more than the rho_k have.
            needed = 1.25 * len(self.classes_) * 4 ** len(layout.feature) / 4
            per_layer = layout.qubits if self.entanglement == "sca" else (layout.qubits - 1) / 2
            layers = min(max(3, math.ceil(needed / per_layer)), 30)
        return Ansatz(layout.qubits, layers, self.entanglement, self.rotations)

    def gates(self) -> list[Gate]:
        """The trained ansatz."""
        return self.ansatz().gates(self.parameters_)

    def state(self) -> Array:
        ansatz = self.ansatz()
        engine = CpuEngine(Stages.of(ansatz), ansatz.qubits)
        engine.forward(self.parameters_)
        return engine.state()

    def summary(self) -> dict[str, Any]:
        return super().summary() | {
            "layers": self.ansatz().layers,
            "ansatz_cz": sum(gate.name == "cz" for gate in self.gates()),
            "fidelity": self.fidelity_,
            "training_curve": {"fidelity": self.training_curve_.tolist()},
        }
