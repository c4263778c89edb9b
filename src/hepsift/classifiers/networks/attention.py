"""Attention among groups of particles, biased by the angle and mass of each pair."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import torch
from torch import Tensor, nn

from hepsift.classifiers.networks import groups as grouping
from hepsift.classifiers.networks.base import Network
from hepsift.classifiers.networks.inputs import Input, standardised
from hepsift.classifiers.networks.layers import Branch, padded, perceptron, run_sums
from hepsift.classifiers.networks.splits import Splits
from hepsift.classifiers.networks.training import Recipe
from hepsift.classifiers.voting import require_at_least
from hepsift.observables.values import Sets
from hepsift.runtime.arrays import Array
from hepsift.runtime.errors import InputError

HEADS = 4
MOST_SPLIT_GROUPS = 14
KINEMATICS = ("log_energy", "x", "y", "z")
GROUP_FEATURES, PAIR_FEATURES = 8, 4


class Block(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.project = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 3 * width))
        self.merge = nn.Linear(width, width)
        self.digest = nn.Sequential(
            nn.LayerNorm(width), perceptron(width, 2 * width, width, linear_end=True)
        )

    def forward(self, groups: Tensor, bias: Tensor) -> Tensor:
        query, key, value = self.project(groups).unflatten(2, (3, HEADS, -1)).permute(2, 0, 3, 1, 4)
        # Written out, since PyTorch's fused kernel for CPUs has no gradient for the bias.
        attention = (query @ key.mT * query.shape[-1] ** -0.5 + bias).softmax(-1)
        groups = groups + self.merge((attention @ value).transpose(1, 2).flatten(2))
        outputs: Tensor = groups + self.digest(groups)
        return outputs


class AttentionBranch(Branch):
    def __init__(
        self, described: Input, width: int, layers: int, groups: int, splits: bool
    ) -> None:
        super().__init__(described, 2 * width)
        self.groups, half = groups, width // 2
        self.particle = perceptron(len(described["layout"]) + 2, half, half)
        self.group = perceptron(2 * half + GROUP_FEATURES, width, width, linear_end=True)
        self.bias = perceptron(PAIR_FEATURES, 16, HEADS, linear_end=True)
        self.blocks = nn.ModuleList(Block(width) for _ in range(layers))
        self.norm = nn.LayerNorm(width)
        self.splits = Splits(groups, width, PAIR_FEATURES) if splits else None
        self.whole = perceptron(width + (Splits.width if splits else 0), 2 * width)

    def arrays(self, value: Sets) -> tuple[Array, ...]:
        along_beam = "cos_theta" if "cos_theta" in value.columns else "z"
        taken = value.values.T[[value.columns.index(name) for name in (*KINEMATICS, along_beam)]]
        taken = np.ascontiguousarray(taken, np.float32)
        energy, axes = np.exp(taken[0]) / np.float32(self.described["energy"]), taken[1:]
        x, y, z = axes[:3]
        group = grouping.assign(energy, x, y, z, value.offsets, self.groups)
        order, sizes, sums, (share, apart) = grouping.gather(
            group, energy, axes, len(value) * self.groups
        )
        own = standardised(value.values.take(order, axis=0), self.described)
        rows = np.column_stack([own, 4 * share - 0.5, np.log(apart + 1e-5) / 2 + 2.5])
        rows, counts = padded(rows, sizes)
        return rows, padded(share, sizes)[0], counts, sums.reshape(len(value), self.groups, 5)

    def forward(self, rows: Tensor, share: Tensor, counts: Tensor, momenta: Tensor) -> Tensor:
        sizes = counts[:-1].view(-1, self.groups, 1)
        with torch.autocast(rows.device.type, enabled=False):
            group_features, pair_features = _features(momenta, sizes)
        plain, weighted = (
            sums.unflatten(0, (-1, self.groups))
            for sums in run_sums(self.particle(rows), share, counts)
        )
        groups = self.group(torch.cat([plain / 8, weighted, group_features.to(plain.dtype)], dim=2))
        bias = self.bias(pair_features).permute(0, 3, 1, 2)
        bias = bias.masked_fill(sizes.mT[:, None] == 0, -1e4)
        for block in self.blocks:
            groups = block(groups, bias)
        groups = self.norm(groups) * (sizes > 0)
        parts = [groups.mean(1)]
        if self.splits is not None:
            parts.append(self.splits(groups, pair_features, momenta))
        outputs: Tensor = self.whole(torch.cat(parts, dim=1))
        return outputs


def _features(momenta: Tensor, sizes: Tensor) -> tuple[Tensor, Tensor]:
    """Of each group and of each pair of groups, centred and scaled to be about 1."""
    energy = momenta[..., 4:].clamp_min(1e-4)
    momentum = momenta[..., :3].square().sum(-1, keepdim=True).sqrt().clamp_min(1e-9)
    unit, log_energy = momenta[..., :4] / momentum, energy.log() + 3
    slowness = (1.0001 - momentum / energy).clamp_min(1e-4).log()
    own = [log_energy, 10 * energy - 1, 1.7 * unit, slowness / 2 + 2.5, sizes.float().log1p() - 2]
    apart = (1.001 - unit[..., :3] @ unit[..., :3].mT).clamp_min(1e-3)
    log_apart = apart.log()
    log_mass = (log_apart + log_energy + log_energy.mT) / 2
    log_kt = log_apart / 2 + torch.minimum(log_energy, log_energy.mT) + 1
    return torch.cat(own, -1), torch.stack([log_apart + 0.5, apart - 1, log_mass, log_kt], -1)


@dataclass(eq=False, repr=False, kw_only=True)
class AttentionNetwork(Network):
    """A network on each particle, summed in a few groups that then attend to one another.

    Every particle counts, but the cost grows with their number and not with its square.

    Parameters
    ----------
    width : the features of a group; a multiple of 4.
    layers : the rounds of attention.
    groups : how many groups an event's particles form. With enough, each particle is its own.
    splits : also sum over every division of the groups between two parents, which suits WW, ZZ
        and Zh. It allows 14 groups at most.
    """

    width: int = 64
    layers: int = 2
    groups: int = 10
    splits: bool = True

    default_features: ClassVar[tuple[str, ...]] = ("table", "sets")
    recipes: ClassVar[dict[str, Recipe]] = {
        "default": Recipe(epochs=12, batch_size=256, learning_rate=3e-3, patience=3),
    }

    def _branch(self, described: Input) -> Branch:
        if described["sort"] == "table":
            return super()._branch(described)
        require_at_least(1, layers=self.layers)
        require_at_least(2, groups=self.groups)
        if self.width < HEADS or self.width % HEADS:
            raise InputError(f"width is {self.width}; it must be a multiple of {HEADS}")
        if self.splits and self.groups > MOST_SPLIT_GROUPS:
            raise InputError(f"for more than {MOST_SPLIT_GROUPS} groups, set splits = false")
        if not set(KINEMATICS) <= set(described["layout"]):
            raise InputError(
                f"attention needs the columns {', '.join(KINEMATICS)} in {described['name']!r}; "
                "make it with particle_set(...)"
            )
        return AttentionBranch(described, self.width, self.layers, self.groups, self.splits)
