"""A sum over every way of dividing an event between two parents.

For two resonances the likelihood is a sum over divisions: how plausible the division is, times
the density of the two masses. Choosing one division first, as jet pairing does, loses the rest,
and a generic network needs very many events to discover the sum. So it is built in here, and its
factors are learnt from the class labels alone.
"""

import torch
from torch import Tensor, nn

from hepsift.classifiers.networks.layers import perceptron

HYPOTHESES = 8  # learnt densities in the plane of the two masses
BINS = 64  # of each mass
HEAVIEST = 0.7  # of the mean visible energy; the last bin takes what lies beyond
CANDIDATES = 12  # the divisions that get a close look
WIDTH = 32


def mass(px: Tensor, py: Tensor, pz: Tensor, energy: Tensor) -> Tensor:
    return (energy * energy - px * px - py * py - pz * pz).clamp_min(0).sqrt()


class Splits(nn.Module):
    """From groups' features and momenta to the evidence for each hypothesis, twice over: from
    the masses of all divisions, and from everything about the likeliest few."""

    width = 2 * HYPOTHESES
    sides: Tensor
    together: Tensor
    pairs: Tensor
    plane: Tensor

    def __init__(self, groups: int, width: int, pair_features: int) -> None:
        super().__init__()
        sides = (torch.arange(2 ** (groups - 1))[:, None] >> torch.arange(groups).flip(0)) & 1
        first, second = torch.triu_indices(groups, groups, 1)
        constants = {
            "sides": sides.float(),
            "together": (sides[:, first] == sides[:, second]).float().T.contiguous(),
            "pairs": torch.stack([first, second]),
            # Heavier mass by lighter, in the order in which `forward` numbers the cells.
            "plane": (torch.tril_indices(BINS, BINS).T / BINS - 0.5) * 10,
        }
        for name, constant in constants.items():
            self.register_buffer(name, constant, persistent=False)
        self.group_in_pair, self.pair = nn.Linear(width, WIDTH), nn.Linear(pair_features, WIDTH)
        self.affinity = perceptron(WIDTH, WIDTH, 1, linear_end=True)
        self.density = nn.Sequential(
            nn.Linear(2, 64), nn.SiLU(), nn.Linear(64, 64), nn.SiLU(), nn.Linear(64, HYPOTHESES)
        )
        self.group_in_parent, self.kinematics = nn.Linear(width, WIDTH), nn.Linear(7, WIDTH)
        self.parent = perceptron(WIDTH, 2 * WIDTH, WIDTH, linear_end=True)
        self.verdict = nn.Linear(WIDTH, HYPOTHESES)

    def forward(self, groups: Tensor, pair_features: Tensor, momenta: Tensor) -> Tensor:
        """`momenta` is px, py, pz, momentum along the beam and energy, over the mean visible
        energy. The first of the `pair_features` is the logarithm of 1 - cos(angle)."""
        first, second = self.pairs
        pairs, each = pair_features[:, first, second], self.group_in_pair(groups)
        either = self.pairs.T[:, :, None] == torch.arange(groups.shape[1], device=groups.device)
        joint = either.sum(1).to(each.dtype) @ each + self.pair(pairs)
        # Before anything is learnt, groups that are close belong together.
        affinity = self.affinity(joint.relu_())[..., 0].float() - pairs[..., 0] / 2
        with torch.autocast(groups.device.type, enabled=False):
            plausibility = (affinity @ self.together).log_softmax(1)
            cells = self._cells(momenta)
            density = (4 * self.density(self.plane).T).softmax(1).T * len(self.plane) + 1e-6
            spectrum = plausibility.new_zeros(len(groups), len(self.plane))
            spectrum.scatter_add_(1, cells, plausibility.exp())
            from_masses = (spectrum @ density + 1e-3).log()
            likelihood = plausibility.detach() + density.detach().mean(1).log()[cells]
            best = likelihood.topk(min(CANDIDATES, len(self.sides)), sorted=False).indices
            members = torch.stack([self.sides[best], 1 - self.sides[best]], 2).flatten(1, 2)
            kinematics = _kinematics(members, momenta)
            chosen = nn.functional.embedding(cells.gather(1, best), density).log()
            chosen = chosen + plausibility.gather(1, best)[..., None]
        parents = members @ self.group_in_parent(groups) / 4 + self.kinematics(kinematics)
        both = self.parent(parents.relu_()).unflatten(1, (-1, 2)).sum(2)
        from_candidates = (chosen + self.verdict(both.relu_())).logsumexp(1).clamp_min(-10)
        return torch.cat([from_masses, from_candidates], dim=1)

    def _cells(self, momenta: Tensor) -> Tensor:
        """For each division, its cell in the plane of the two masses."""
        columns = momenta[..., [0, 1, 2, 4]].permute(2, 0, 1) * (BINS / HEAVIEST)
        one, other = (
            mass(*(columns @ side.T)).floor_().clamp_max_(BINS - 1)
            for side in (self.sides, 1 - self.sides)
        )
        heavy, light = torch.maximum(one, other), torch.minimum(one, other)
        return (heavy * (heavy + 1) / 2 + light).long()


def _kinematics(members: Tensor, momenta: Tensor) -> Tensor:
    """Each candidate parent's mass, energy and angle to the beam, and how its energy is shared
    in its own frame and in the laboratory; centred and scaled to be about 1."""
    px, py, pz, along_beam, energy = (members @ momenta).unbind(-1)
    parent_mass = mass(px, py, pz, energy)
    cos_theta = along_beam.abs() / (px * px + py * py + pz * pz + 1e-9).sqrt()
    dual = torch.stack([-px, -py, -pz, torch.zeros_like(px), energy], -1)
    shares = members * (dual @ momenta.mT) / parent_mass.clamp_min(0.02)[..., None] ** 2
    features = [
        24 * (parent_mass - 0.35),
        24 * (energy - 0.5),
        3 * cos_theta - 1.5,
        5 * shares.square().sum(-1) - 2,
        5 * shares.amax(-1) - 2,
        17 * (members @ momenta[..., 4:].square())[..., 0] - 1,
        members.sum(-1) / 3 - 1.5,
    ]
    return torch.stack(features, -1).clamp(-10, 10)
