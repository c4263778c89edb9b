"""Residual networks on energy images: E1 and E2 of arXiv:2004.15013."""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import torch
from torch import Tensor, nn

from hepsift.classifiers.networks.base import Network
from hepsift.classifiers.networks.inputs import Input
from hepsift.classifiers.networks.layers import PAPER_LAYERS, Branch, deep_perceptron
from hepsift.classifiers.networks.training import Recipe
from hepsift.classifiers.voting import require_at_least
from hepsift.observables.values import Images
from hepsift.runtime.arrays import Array

EXPANSION = 4


def _convolution(before: int, after: int, size: int, stride: int = 1) -> list[nn.Module]:
    return [nn.Conv2d(before, after, size, stride, size // 2, bias=False), nn.BatchNorm2d(after)]


class Bottleneck(nn.Module):
    def __init__(self, before: int, width: int, stride: int) -> None:
        super().__init__()
        after = EXPANSION * width
        self.residual = nn.Sequential(
            *_convolution(before, width, 1),
            nn.ReLU(inplace=True),
            *_convolution(width, width, 3, stride),
            nn.ReLU(inplace=True),
            *_convolution(width, after, 1),
        )
        # Starting as the identity lets a deep network learn as early as a shallow one.
        nn.init.zeros_(self.residual.get_parameter("7.weight"))
        reshapes = stride > 1 or before != after
        self.shortcut = nn.Sequential(*(_convolution(before, after, 1, stride) if reshapes else ()))

    def forward(self, maps: Tensor) -> Tensor:
        return torch.relu_(self.residual(maps) + self.shortcut(maps))


class ImageBranch(Branch):
    def __init__(self, described: Input, width: int, blocks: tuple[int, ...]) -> None:
        super().__init__(described, PAPER_LAYERS[-1])
        layers = [*_convolution(1, width, 7, 2), nn.ReLU(inplace=True), nn.MaxPool2d(3, 2, 1)]
        channels = width
        for stage, count in enumerate(blocks):
            for block in range(count):
                layers.append(Bottleneck(channels, width << stage, 2 if stage and not block else 1))
                channels = EXPANSION * width << stage
        self.convolutions = nn.Sequential(*layers).to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        pixels = math.prod(math.ceil(side / 2 ** (len(blocks) + 1)) for side in described["layout"])
        # Thousands of positive inputs would drive the 16 neurons below zero for good.
        self.centre = nn.BatchNorm1d(channels * pixels, affine=False)
        self.layers = deep_perceptron(channels * pixels, *PAPER_LAYERS)

    def arrays(self, value: Images) -> tuple[Array, ...]:
        # On a linear scale a few hard pixels would hide the soft radiation.
        return (np.arcsinh(value.render()),)

    def forward(self, images: Tensor) -> Tensor:
        maps = self.convolutions(images[:, None].contiguous(memory_format=torch.channels_last))
        outputs: Tensor = self.layers(self.centre(maps.flatten(1)))
        return outputs


@dataclass(eq=False, repr=False, kw_only=True)
class ImageNetwork(Network):
    """The convolutions of a ResNet, flattened into a fully connected module.

    On an image it is the paper's E1; with vertex features, which get their own module, E2.

    Parameters
    ----------
    width : the channels of the first stage. The default is ResNet-50's.
    blocks : the bottleneck blocks of each stage. The default is ResNet-50's.
    """

    width: int = 64
    blocks: tuple[int, ...] = (3, 4, 6, 3)

    default_features: ClassVar[tuple[str, ...]] = ("table", "images")
    recipes: ClassVar[dict[str, Recipe]] = {
        "default": Recipe(epochs=15, batch_size=128, learning_rate=1e-3, patience=3),
        "paper": Recipe(epochs=50, batch_size=512, learning_rate=1e-4, weight_decay=0, plain=True),
    }

    def _branch(self, described: Input) -> Branch:
        if described["sort"] == "table":
            return super()._branch(described)
        require_at_least(1, width=self.width, blocks=min(self.blocks, default=0))
        return ImageBranch(described, self.width, self.blocks)
