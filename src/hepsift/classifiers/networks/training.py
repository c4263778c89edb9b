"""The one training loop."""

import json
import math
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from hepsift.classifiers.networks.inputs import Features, Input, draw
from hepsift.runtime.arrays import Array
from hepsift.runtime.errors import InputError
from hepsift.runtime.files import atomic
from hepsift.runtime.progress import track

LEAST_STEPS = 16  # in an epoch; a small sample gets small batches
WARM_UP_STEPS = 100
COOLING_SHARE = 0.6  # of the planned epochs
LEAST_PROBABILITY = 1e-3
SETTLING_BATCHES = 16
BATCH_NORMS = (nn.BatchNorm1d, nn.BatchNorm2d)


@dataclass(frozen=True)
class Recipe:
    epochs: int
    batch_size: int
    learning_rate: float
    weight_decay: float = 0.05
    # The paper's way: plain Adam at one rate for every epoch, on every event, in single precision.
    plain: bool = False
    patience: int = 5


@dataclass(frozen=True)
class Events:
    """Some of the events of `features`. Labels and weights have an entry for all of them."""

    features: Features
    inputs: list[Input]
    labels: Array
    weights: Array
    chosen: Array

    def drawn(self, count: int, random: np.random.Generator) -> Array:
        """Events in random order, each as often as the size of its weight says, to within one.

        Drawing by weight gives steadier gradients than multiplying by it, for the same work.
        """
        sizes = np.cumsum(np.abs(self.weights[self.chosen]))
        marks = (np.arange(count) + random.uniform(0.01, 0.99)) * (sizes[-1] / count)
        return random.permutation(self.chosen[np.searchsorted(sizes, marks)])


@dataclass
class History:
    """How far training has come."""

    cool_from: float  # the epoch at which the learning rate starts to fall
    last_epoch: int  # and that at which it reaches zero
    training_loss: list[float] = field(default_factory=list)
    validation_loss: list[float] = field(default_factory=list)

    @property
    def epochs(self) -> int:
        return len(self.training_loss)

    @property
    def kept_epoch(self) -> int:
        return int(np.argmin(self.validation_loss)) + 1 if self.validation_loss else self.epochs

    def stop_if_stalled(self, patience: int) -> None:
        """Cut the plan short. Cooling still follows, since it gains more than the last epochs."""
        if self.epochs - self.kept_epoch < patience:
            return
        if self.epochs < self.cool_from:
            self.cool_from = self.epochs
            self.last_epoch = min(self.last_epoch, self.epochs + math.ceil(self.epochs / 2))
        elif self.epochs - self.cool_from >= patience:
            self.last_epoch = self.epochs


@dataclass
class Trainer:
    network: nn.Module
    recipe: Recipe
    train: Events
    validation: Events | None
    seed: int
    bfloat16: bool

    def __post_init__(self) -> None:
        recipe, parameters = self.recipe, list(self.network.parameters())
        self.device = parameters[0].device
        groups = [
            {"params": [p for p in parameters if p.ndim > 1], "weight_decay": recipe.weight_decay},
            {"params": [p for p in parameters if p.ndim < 2], "weight_decay": 0.0},
        ]
        betas = (0.9, 0.999 if recipe.plain else 0.98)
        self.optimiser = torch.optim.AdamW(groups, recipe.learning_rate, betas, fused=True)
        self.history = History((1 - COOLING_SHARE) * recipe.epochs, recipe.epochs)
        self.kept: dict[str, Array] = {}
        self.signed = bool((self.train.weights < 0).any())

    def run(self, checkpoint: Path | None) -> dict[str, Array]:
        """The parameters of the best epoch. `checkpoint` is a file for this training alone."""
        if checkpoint is not None and checkpoint.exists():
            self._resume(checkpoint)
        history = self.history
        while history.epochs < history.last_epoch:
            history.training_loss.append(self._epoch())
            if not math.isfinite(history.training_loss[-1]):
                raise InputError(
                    f"training diverged in epoch {history.epochs}; lower learning_rate"
                )
            if self.validation is not None:
                history.validation_loss.append(self._validation_loss(self.validation))
                history.stop_if_stalled(self.recipe.patience)
            if history.kept_epoch == history.epochs:
                self.kept = _as_arrays(self.network.state_dict())
            if checkpoint is not None and history.epochs < history.last_epoch:
                self._save(checkpoint)
        return self.kept

    def _epoch(self) -> float:
        recipe, epoch, events = self.recipe, self.history.epochs, self.train
        order = events.drawn(len(events.chosen), np.random.default_rng([self.seed, epoch]))
        steps = max(math.ceil(len(order) / recipe.batch_size), 1 if recipe.plain else LEAST_STEPS)
        batches = np.array_split(order, min(steps, len(order) // 2))
        drawn = zip(batches, draw(events.features, events.inputs, batches), strict=True)
        label = f"epoch {epoch + 1} of at most {self.history.last_epoch}"
        total = torch.zeros((), device=self.device)
        self.network.train()
        for step, (batch, values) in enumerate(track(drawn, label, len(batches))):
            for group in self.optimiser.param_groups:
                group["lr"] = self._rate(epoch + (step + 0.5) / len(batches), len(batches))
            loss = self._summed_loss(values, batch, np.sign(events.weights[batch]))
            self.optimiser.zero_grad()
            (loss / len(batch)).backward()
            self.optimiser.step()
            total += loss.detach()
        self._settle_norms(batches[:SETTLING_BATCHES])
        return float(total) / len(order)

    @torch.no_grad()
    def _settle_norms(self, batches: list[Array]) -> None:
        """Measure batch norms' statistics afresh. Running means lag behind the moving weights,
        which makes the validation loss jump and would stop training too early."""
        norms = [module for module in self.network.modules() if isinstance(module, BATCH_NORMS)]
        for norm in norms:
            norm.reset_running_stats()
            norm.momentum = None
        for values in draw(self.train.features, self.train.inputs, batches if norms else []):
            self._logits(values)

    def _logits(self, values: list[Any]) -> Tensor:
        with torch.autocast(self.device.type, torch.bfloat16, enabled=self.bfloat16):
            logits: Tensor = self.network(values)
        return logits

    def _rate(self, epoch: float, steps: int) -> float:
        recipe, history = self.recipe, self.history
        if recipe.plain:
            return recipe.learning_rate
        warming = epoch / min(WARM_UP_STEPS / steps, recipe.epochs / 10)
        cooling = (history.last_epoch - epoch) / (history.last_epoch - history.cool_from)
        return recipe.learning_rate * min(warming, 1, cooling)

    def _summed_loss(self, values: list[Any], batch: Array, weights: Array) -> Tensor:
        labels = torch.as_tensor(self.train.labels[batch], device=self.device)
        losses = nn.functional.cross_entropy(self._logits(values), labels, reduction="none")
        if self.signed:
            # Otherwise one event of negative weight could take the loss to minus infinity.
            losses = -torch.log(torch.exp(-losses) + LEAST_PROBABILITY)
        return losses @ torch.as_tensor(weights, dtype=torch.float32, device=self.device)

    @torch.no_grad()
    def _validation_loss(self, events: Events) -> float:
        self.network.eval()
        steps = math.ceil(len(events.chosen) / self.recipe.batch_size)
        batches = np.array_split(events.chosen, steps)
        shares = events.weights / np.abs(events.weights[events.chosen]).sum()
        drawn = zip(batches, draw(events.features, events.inputs, batches), strict=True)
        return sum(
            float(self._summed_loss(values, batch, shares[batch])) for batch, values in drawn
        )

    def _save(self, checkpoint: Path) -> None:
        parts = {"now": _as_arrays(self.network.state_dict()), "kept": self.kept}
        for index, moments in self.optimiser.state_dict()["state"].items():
            parts[str(index)] = _as_arrays(moments)
        arrays: dict[str, Any] = {
            f"{part}/{name}": array for part in parts for name, array in parts[part].items()
        }
        with atomic(checkpoint) as scratch, scratch.open("wb") as file:
            np.savez(file, history=json.dumps(asdict(self.history)), **arrays)

    def _resume(self, checkpoint: Path) -> None:
        parts: dict[str, dict[str, Array]] = {}
        with np.load(checkpoint) as arrays:
            self.history = History(**json.loads(str(arrays["history"])))
            for key in arrays.files[1:]:
                part, name = key.split("/")
                parts.setdefault(part, {})[name] = arrays[key]
        self.kept = parts.pop("kept")
        self.network.load_state_dict(as_tensors(parts.pop("now")))
        # Fused Adam walks a parameter and its moments as flat memory, so their strides must agree.
        parameters = [p for group in self.optimiser.param_groups for p in group["params"]]
        for index, moments in parts.items():
            parameter = parameters[int(index)]
            self.optimiser.state[parameter] = {
                name: torch.empty_like(parameter).copy_(x) if x.ndim else x.to(self.device)
                for name, x in as_tensors(moments).items()
            }


def _as_arrays(tensors: dict[str, Tensor]) -> dict[str, Array]:
    return {name: tensor.cpu().numpy().copy() for name, tensor in tensors.items()}


def as_tensors(arrays: dict[str, Array]) -> dict[str, Tensor]:
    return {name: torch.tensor(array) for name, array in arrays.items()}
