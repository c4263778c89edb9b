"""A particle-flow network (arXiv:1810.05165): one function of each particle, summed."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import torch
from torch import Tensor, nn

from hepsift.classifiers.networks.base import Network
from hepsift.classifiers.networks.inputs import Input, standardised
from hepsift.classifiers.networks.layers import Branch, deep_perceptron, padded, run_sums
from hepsift.classifiers.networks.training import Recipe
from hepsift.classifiers.voting import require_at_least
from hepsift.observables.values import Sets
from hepsift.runtime.arrays import Array


class FlowBranch(Branch):
    def __init__(self, described: Input, width: int) -> None:
        super().__init__(described, width)
        self.each = deep_perceptron(len(described["layout"]), width, width, width)
        # Sums of many particles differ little from event to event; this brings out how they do.
        self.centre = nn.BatchNorm1d(2 * width)
        self.whole = deep_perceptron(2 * width, 2 * width, 2 * width, width)

    def arrays(self, value: Sets) -> tuple[Array, ...]:
        energy = np.ones(len(value.values), np.float32)
        if "log_energy" in value.columns:
            energy = np.exp(value.values[:, value.columns.index("log_energy")])
        rows, counts = padded(standardised(value.values, self.described), value.counts)
        return rows, padded(energy, value.counts)[0], counts

    def forward(self, rows: Tensor, energy: Tensor, counts: Tensor) -> Tensor:
        sums = torch.cat(run_sums(self.each(rows), energy, counts), dim=1)
        outputs: Tensor = self.whole(self.centre(sums.float()))
        return outputs


@dataclass(eq=False, repr=False, kw_only=True)
class ParticleFlowNetwork(Network):
    """A network on each particle, summed plainly and by energy, then a network on the sums.

    The plain sum counts particles, and the weighted one gives momenta and masses.

    Parameters
    ----------
    width : the neurons in each layer on a particle.
    """

    width: int = 64

    default_features: ClassVar[tuple[str, ...]] = ("table", "sets")
    recipes: ClassVar[dict[str, Recipe]] = {
        "default": Recipe(epochs=12, batch_size=128, learning_rate=3e-3, patience=3),
    }

    def _branch(self, described: Input) -> Branch:
        if described["sort"] == "table":
            return super()._branch(described)
        require_at_least(1, width=self.width)
        return FlowBranch(described, self.width)
