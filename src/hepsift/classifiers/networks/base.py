"""The scikit-learn estimator that every network is."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, ClassVar, Literal, Self

import numpy as np
import torch
import xxhash
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import (
    _check_sample_weight,
    check_is_fitted,
    column_or_1d,
    validate_data,
)

from hepsift.classifiers.networks.inputs import (
    BLOCK_EVENTS,
    Features,
    Input,
    count_events,
    describe,
    draw,
)
from hepsift.classifiers.networks.layers import Branch, Joined, VectorBranch
from hepsift.classifiers.networks.training import Events, Recipe, Trainer, as_tensors
from hepsift.classifiers.voting import require_at_least
from hepsift.runtime.arrays import Array
from hepsift.runtime.errors import InputError
from hepsift.runtime.files import digest

TABLE = "table"  # the name of a plain table, given in place of a mapping
VALIDATION_SHARE = 0.1
MOST_VALIDATION_EVENTS = 10_000
LEAST_VALIDATION_EVENTS = 10  # of each class
SORT_NAMES = {"sets": "a particle set", "images": "an image"}
KIND_FOR = {"sets": '"particle_flow" or "attention"', "images": '"resnet"'}


@dataclass(eq=False, repr=False, kw_only=True)
class Network(ClassifierMixin, BaseEstimator):
    """A network that takes a table, or a mapping of names to vectors, sets or images.

    Parameters
    ----------
    recipe : "default" holds some events out, stops when their loss stalls, and keeps the best
        epoch. "paper" is Adam at one rate for a fixed number of epochs, as in arXiv:2004.15013.
    epochs : the most passes over the events. By default the recipe's, as are the next three.
    batch_size : the most events in a step.
    learning_rate : at its peak.
    patience : the epochs without a better validation loss after which training winds down.
    device : "auto" is a CUDA GPU if there is one; otherwise a PyTorch name such as "cuda:1".
    precision : of training. "auto" is bfloat16 where the device computes in it, but for the
        paper's recipe. Scores are always computed in float32.
    random_state : the seed of the first weights, the held-out events and the order of events.
    """

    recipe: Literal["default", "paper"] = "default"
    epochs: int | None = None
    batch_size: int | None = None
    learning_rate: float | None = None
    patience: int | None = None
    device: str = "auto"
    precision: Literal["auto", "float32", "bfloat16"] = "auto"
    random_state: int | None = 0

    takes_mapping: ClassVar[bool] = True
    default_features: ClassVar[tuple[str, ...]] = ("table",)
    recipes: ClassVar[dict[str, Recipe]]

    def _branch(self, described: Input) -> Branch:
        return VectorBranch(described)

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, checkpoint: Path | None = None
    ) -> Self:
        """Train. Progress is kept in the folder `checkpoint`, from which the same call resumes."""
        recipe = self._recipe()
        if _is_table(X):
            table, y = validate_data(self, X, y, dtype=np.float64)
            X = {TABLE: table}
        labels, weights = self._labels_and_weights(y, sample_weight, count_events(X))
        seed = int(check_random_state(self.random_state).randint(2**31))
        random = np.random.default_rng(seed)
        held = np.empty(0, int) if recipe.plain else _held_out(labels, weights, random)
        events = Events(X, [], labels, weights, np.setdiff1d(np.flatnonzero(weights), held))
        sample = np.sort(events.drawn(min(BLOCK_EVENTS, len(events.chosen)), random))
        self.inputs_ = [describe(name, value[sample]) for name, value in X.items()]
        events = replace(events, inputs=self.inputs_)
        validation = replace(events, chosen=held) if len(held) else None
        network = self._network(seed)
        trainer = Trainer(network, recipe, events, validation, seed, self._bfloat16(recipe))
        if checkpoint is not None:
            # Another training may have left its progress in the same folder.
            data = np.concatenate([labels, weights, *(each["mean"] for each in self.inputs_)])
            key = [repr(self.get_params()), seed, list(X), xxhash.xxh3_128_hexdigest(data.data)]
            checkpoint = Path(checkpoint) / f"{type(self).__name__}-{digest(key)}.npz"
        with _exact_arithmetic():
            self.parameters_ = trainer.run(checkpoint)
        self.losses_ = {
            "training loss": trainer.history.training_loss,
            "validation loss": trainer.history.validation_loss,
        }
        self.kept_epoch_ = trainer.history.kept_epoch
        self.parameter_count_ = sum(parameter.numel() for parameter in network.parameters())
        if checkpoint is not None:
            checkpoint.unlink(missing_ok=True)
        return self

    def predict_proba(self, X: Any) -> Array:
        check_is_fitted(self, "parameters_")
        features: Features = X
        if _is_table(X):
            table = validate_data(self, X, dtype=np.float64, reset=False, ensure_min_samples=0)
            features = {self.inputs_[0]["name"]: table}
        network = self._network(seed=0).eval()
        network.load_state_dict(as_tensors(self.parameters_))
        count, size = count_events(features), self.recipes["default"].batch_size
        batches = [np.arange(start, min(start + size, count)) for start in range(0, count, size)]
        scores = np.empty((count, len(self.classes_)))
        with torch.inference_mode(), _exact_arithmetic():
            for batch, values in zip(batches, draw(features, self.inputs_, batches), strict=True):
                scores[batch] = network(values).cpu().double().softmax(dim=1).numpy()
        return scores

    def predict(self, X: Any) -> Array:
        winners = self.predict_proba(X).argmax(axis=1)
        labels: Array = self.classes_[winners]
        return labels

    def summary(self) -> dict[str, Any]:
        return {
            "parameters": self.parameter_count_,
            "epochs": len(self.losses_["training loss"]),
            "kept_epoch": self.kept_epoch_,
            "training_curve": {name: curve for name, curve in self.losses_.items() if curve},
        }

    def _recipe(self) -> Recipe:
        if self.recipe not in self.recipes:
            raise InputError(f"recipe is {self.recipe!r}; choose from {', '.join(self.recipes)}")
        names = ("epochs", "batch_size", "learning_rate", "patience")
        given = {name: getattr(self, name) for name in names if getattr(self, name) is not None}
        recipe = replace(self.recipes[self.recipe], **given)
        require_at_least(1, epochs=recipe.epochs, patience=recipe.patience)
        require_at_least(2, batch_size=recipe.batch_size)
        require_at_least(1e-12, learning_rate=recipe.learning_rate)
        return recipe

    def _labels_and_weights(self, y: Any, sample_weight: Any, count: int) -> tuple[Array, Array]:
        y = column_or_1d(y)
        check_classification_targets(y)
        if len(y) != count:
            raise InputError(f"there are {len(y)} labels for {count} events")
        weights = _check_sample_weight(sample_weight, y, dtype=np.float64)
        self.classes_, labels = np.unique(y, return_inverse=True)
        totals = np.bincount(labels, weights)
        if (totals[labels[weights < 0]] <= 0).any():
            raise InputError(
                "the weights of a class add up to zero or less, so they are no distribution. "
                "Train on samples with a positive cross section"
            )
        if np.count_nonzero(totals) < 2:
            raise InputError("a network cannot learn from one class; it needs weight in two")
        return labels, weights

    def _network(self, seed: int) -> Joined:
        for each in self.inputs_:
            if each["sort"] not in self.default_features:
                raise InputError(
                    f"the feature {each['name']!r} is {SORT_NAMES[each['sort']]}, which needs "
                    f"kind = {KIND_FOR[each['sort']]}; or leave it out of `features`"
                )
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(seed)
            network = Joined([self._branch(each) for each in self.inputs_], len(self.classes_))
        return network.to(self._device())

    def _device(self) -> torch.device:
        if self.device == "auto":
            return torch.device("cuda" if torch.cuda.is_available() else "cpu")
        try:
            return torch.empty(0, device=self.device).device
        except (RuntimeError, AssertionError, ImportError):
            raise InputError(f'PyTorch has no device {self.device!r} here; use "auto"') from None

    def _bfloat16(self, recipe: Recipe) -> bool:
        if self.precision != "auto" or recipe.plain:
            return self.precision == "bfloat16"
        kind = self._device().type
        if kind == "cuda":
            return bool(torch.cuda.is_bf16_supported(including_emulation=False))
        return kind == "cpu" and bool(torch.cpu._is_avx512_bf16_supported())


def _is_table(X: Any) -> bool:
    return issparse(X) or not isinstance(X, Mapping)  # one of SciPy's sparse tables is a dict


def _held_out(labels: Array, weights: Array, random: np.random.Generator) -> Array:
    """The same share of each class, or nothing if a class is too small to judge by."""
    share = min(VALIDATION_SHARE, MOST_VALIDATION_EVENTS / np.count_nonzero(weights))
    held = []
    for label in np.unique(labels[weights != 0]):
        members = np.flatnonzero((labels == label) & (weights != 0))
        if VALIDATION_SHARE * len(members) < LEAST_VALIDATION_EVENTS:
            return np.empty(0, int)
        # A rare class may weigh as much as a common one, and then needs its full share.
        count = max(share * len(members), min(VALIDATION_SHARE * len(members), 1000))
        held.append(random.choice(members, int(count), replace=False))
    return np.sort(np.concatenate(held))


@contextmanager
def _exact_arithmetic() -> Iterator[None]:
    """Left alone, a GPU picks its convolutions by a race and rounds them to ten bits."""
    with torch.backends.cudnn.flags(enabled=True, deterministic=True, allow_tf32=False):
        yield
