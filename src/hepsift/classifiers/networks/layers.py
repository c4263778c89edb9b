"""The parts that the networks share. A network is one branch for each input, joined."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import embedding_bag

from hepsift.classifiers.networks.inputs import Input, standardised
from hepsift.runtime.arrays import Array

PAPER_LAYERS = (16, 128, 128, 128, 16)
JOINT_WIDTH = 128
ROW_MULTIPLE = 512  # each new matrix shape costs a compilation in oneDNN


def perceptron(*widths: int, linear_end: bool = False) -> nn.Sequential:
    layers: list[nn.Module] = []
    for before, after in pairwise(widths):
        layers += [nn.Linear(before, after), nn.ReLU(inplace=True)]
    return nn.Sequential(*layers[: -1 if linear_end else None])


def deep_perceptron(*widths: int) -> nn.Sequential:
    """A perceptron that starts with He's weights; PyTorch's own fade over five layers."""
    stack = perceptron(*widths)
    for layer in stack:
        if isinstance(layer, nn.Linear):
            nn.init.kaiming_uniform_(layer.weight, nonlinearity="relu")
    return stack


class Branch(nn.Module):
    """Turns one input into `width` numbers for each event."""

    def __init__(self, described: Input, width: int) -> None:
        super().__init__()
        self.described, self.width = described, width

    def arrays(self, value: Any) -> tuple[Array, ...]:
        """The arguments of `forward`, from a batch of the input."""
        raise NotImplementedError


class VectorBranch(Branch):
    def __init__(self, described: Input, layers: Sequence[int] = PAPER_LAYERS) -> None:
        super().__init__(described, layers[-1])
        self.layers = deep_perceptron(described["layout"][0], *layers)

    def arrays(self, value: Array) -> tuple[Array, ...]:
        return (standardised(value, self.described),)

    def forward(self, table: Tensor) -> Tensor:
        outputs: Tensor = self.layers(table)
        return outputs


class Joined(nn.Module):
    """The branches side by side, giving a logit for each class."""

    def __init__(self, branches: Sequence[Branch], classes: int) -> None:
        super().__init__()
        self.branches = nn.ModuleList(branches)
        hidden = [JOINT_WIDTH] if len(branches) > 1 else []
        width = sum(branch.width for branch in branches)
        self.head = perceptron(width, *hidden, classes, linear_end=True)

    def forward(self, values: Sequence[Any]) -> Tensor:
        device = next(self.parameters()).device
        outputs = []
        for branch, value in zip(self.branches, values, strict=True):
            assert isinstance(branch, Branch)
            tensors = (torch.as_tensor(array, device=device) for array in branch.arrays(value))
            outputs.append(branch(*tensors))
        logits: Tensor = self.head(torch.cat(outputs, dim=1))
        return logits.float()


def padded(rows: Array, counts: Array) -> tuple[Array, Array]:
    """Rows end to end and the lengths of their runs, with a last run of zeros to round up."""
    extra = -len(rows) % ROW_MULTIPLE
    zeros = np.zeros((extra, *rows.shape[1:]), rows.dtype)
    return np.concatenate([rows, zeros]), np.append(counts, extra)


class _RunSums(torch.autograd.Function):
    """PyTorch's own gradient of `embedding_bag` sorts the rows, and its `index_add` is slow on
    a CPU and not reproducible on a GPU."""

    @staticmethod
    def forward(context: Any, rows: Tensor, shares: Tensor, counts: Tensor) -> tuple[Tensor, ...]:
        rows, shares = rows.detach(), shares.to(rows.dtype)
        context.save_for_backward(shares, torch.repeat_interleave(counts, output_size=len(rows)))
        every, starts = torch.arange(len(rows), device=rows.device), counts.cumsum(0) - counts
        with torch.autocast(rows.device.type, enabled=False):
            return tuple(
                embedding_bag(every, rows, starts, mode="sum", per_sample_weights=weights)
                for weights in (None, shares)
            )

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, None, None]:
        shares, run = context.saved_tensors
        plain, weighted = (gradient.contiguous().index_select(0, run) for gradient in gradients)
        return plain.addcmul_(weighted, shares[:, None]), None, None


def run_sums(rows: Tensor, shares: Tensor, counts: Tensor) -> tuple[Tensor, Tensor]:
    """The sum of each run of `padded` rows, plain and weighted by `shares`."""
    plain, weighted = _RunSums.apply(rows, shares, counts)  # type: ignore[no-untyped-call]
    return plain[:-1], weighted[:-1]
