"""Fully connected networks: J1, J2 and J3 of arXiv:2004.15013."""

from dataclasses import dataclass
from typing import ClassVar

from hepsift.classifiers.networks.base import Network
from hepsift.classifiers.networks.inputs import Input
from hepsift.classifiers.networks.layers import PAPER_LAYERS, Branch, VectorBranch
from hepsift.classifiers.networks.training import Recipe
from hepsift.classifiers.voting import require_at_least


@dataclass(eq=False, repr=False, kw_only=True)
class DenseNetwork(Network):
    """One fully connected module for each vector feature, and one for the scalars, joined.

    On jets it is the paper's J1; with Fox-Wolfram moments, J2; with vertices too, J3.

    Parameters
    ----------
    layers : the widths of each module's hidden layers.
    """

    layers: tuple[int, ...] = PAPER_LAYERS

    recipes: ClassVar[dict[str, Recipe]] = {
        "default": Recipe(epochs=30, batch_size=512, learning_rate=4e-3),
        "paper": Recipe(epochs=300, batch_size=512, learning_rate=1e-3, weight_decay=0, plain=True),
    }

    def _branch(self, described: Input) -> Branch:
        require_at_least(1, layers=min(self.layers, default=0))
        return VectorBranch(described, self.layers)
