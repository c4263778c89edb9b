"""What every quantum classifier shares: checked input, and an encoding fitted to it."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, Literal, Self, get_type_hints

import numpy as np
import psutil
from pydantic import PositiveFloat, PositiveInt, TypeAdapter, ValidationError
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import _check_sample_weight, check_is_fitted, validate_data
from threadpoolctl import ThreadpoolController

from hepsift.classifiers.scaling import mean_and_scale
from hepsift.quantum.density import Events, distinct
from hepsift.quantum.encodings import Encoding, EncodingName, amplitude_matrix
from hepsift.quantum.trained_map import train_map
from hepsift.runtime.arrays import Array
from hepsift.runtime.errors import InputError

MOST_FEATURE_QUBITS = 12
USUAL_SCALING = {
    "amplitude": "zscore",
    "trained": "zscore",
    "bloch": "range",
    "angle": "quantile",
    "zz": "quantile",
}


@dataclass(repr=False, eq=False, kw_only=True)
class EncodedClassifier(ClassifierMixin, BaseEstimator, ABC):
    """A classifier of encoded states.

    Parameters
    ----------
    encoding : "amplitude" (the paper's Eq. 2), "trained" (an affine map before Eq. 2, trained to
        separate the classes), "bloch" (two features a qubit), "angle" (one feature a qubit) or
        "zz" (the ZZ feature map).
    scaling : "zscore", "range" or "quantile" (both onto [-1, 1]), or "none". "auto" is the
        encoding's usual one.
    bandwidth : A factor on the scaled features. Below 1, distant events overlap more.
    copies : Copies of the encoded state. Each sharpens the overlap and takes as many qubits again.
    random_state : The seed of the starting angles and of the shots.
    """

    encoding: EncodingName = "amplitude"
    scaling: Literal["auto", "zscore", "range", "quantile", "none"] = "auto"
    bandwidth: PositiveFloat = 1.0
    copies: PositiveInt = 1
    random_state: int | None = 0

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        self._check_settings()
        X, y = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(y)
        weights = _check_sample_weight(sample_weight, X, dtype=np.float64)
        if not weights.all():
            X, y, weights = X[weights != 0], y[weights != 0], weights[weights != 0]
        self.classes_ = np.unique(y)
        labels = np.searchsorted(self.classes_, y)
        totals = np.bincount(labels, weights)
        if len(totals) < 2:
            raise InputError("only one class has any weight; training needs at least two classes")
        if totals.min() <= 0:
            raise InputError(
                f"the weights of class {self.classes_[totals.argmin()]} sum to {totals.min():.3g}. "
                "A class needs a positive total: interference alone is not a class."
            )
        self.n_events_, self.sum_weights_ = len(X), float(totals.sum())
        self.priors_ = totals / self.sum_weights_
        self.seed_ = int(check_random_state(self.random_state).randint(2**31 - 1))
        # Threads would change how BLAS rounds its sums, and training magnifies the last digit.
        with _thread_pools().limit(limits=1, user_api="blas"):
            events = distinct(X, labels, weights)
            encoding = self._fit_encoding(events)
            self.encoding_ = vars(encoding)
            self._fit(encoding, events)
        return self

    @abstractmethod
    def _fit(self, encoding: Encoding, events: Events) -> None: ...

    @abstractmethod
    def predict_proba(self, X: Any) -> Array: ...

    def predict(self, X: Any) -> Array:
        best = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[best])

    def encoder(self) -> Encoding:
        """The fitted encoding, which takes raw features."""
        check_is_fitted(self)
        return Encoding(**self.encoding_)

    def _checked(self, X: Any) -> Array:
        check_is_fitted(self)
        return np.asarray(validate_data(self, X, dtype=np.float64, reset=False))

    def _check_settings(self) -> None:
        for name, allowed in _setting_types(type(self)).items():
            try:
                allowed.validate_python(np.asarray(getattr(self, name)).tolist(), strict=True)
            except ValidationError as error:
                problem = error.errors()[0]["msg"]
                raise InputError(f"{name} = {getattr(self, name)!r}: {problem}") from None

    def _fit_encoding(self, events: Events) -> Encoding:
        scaling = USUAL_SCALING[self.encoding] if self.scaling == "auto" else self.scaling
        mean, scale = mean_and_scale(events.X, events.weights)
        kept = np.flatnonzero(np.isfinite(scale))
        if scaling != "zscore":
            mean, scale = np.zeros_like(mean), np.ones_like(scale)
        knots = [
            _knots(events.X[:, column], abs(events.weights), scaling)
            for column in kept
            if scaling in ("range", "quantile")
        ]
        matrix = amplitude_matrix(len(kept)) if self.encoding in ("amplitude", "trained") else None
        encoding = Encoding(
            self.encoding,
            self.copies,
            kept,
            knots,
            mean[kept],
            scale[kept] / self.bandwidth,
            matrix,
        )
        cure = "Use fewer features or copies, or the amplitude or trained encoding."
        task = f"the {self.encoding} encoding of {len(kept)} features on {encoding.qubits} qubits"
        if encoding.qubits > MOST_FEATURE_QUBITS:
            raise InputError(f"{task} is over the limit of {MOST_FEATURE_QUBITS} qubits. {cure}")
        check_memory(96 * len(self.classes_) * 4**encoding.qubits, task, cure)
        if matrix is not None and self.encoding == "trained":
            weights = events.by_class(len(self.classes_))
            return replace(encoding, matrix=train_map(matrix, encoding.scaled(events.X), weights))
        return encoding


def check_memory(size: int, task: str, cure: str, free: int | None = None) -> None:
    """Refuse a task of `size` bytes that would not fit in what is free."""
    free = psutil.virtual_memory().available if free is None else free
    if size > free:
        raise InputError(
            f"{task} needs {size / 2**30:,.1f} GiB of memory, and {free / 2**30:,.1f} GiB is free. "
            f"{cure}"
        )


def all_states(encoding: Encoding, events: Events) -> Array:
    """Every training event's state, for a classifier that visits them at each step."""
    task = f"holding {len(events.X):,} states of {encoding.qubits} qubits"
    check_memory(64 * len(events.X) << encoding.qubits, task, "Train on fewer events.")
    return encoding.states(events.X)


def _knots(values: Array, weights: Array, scaling: str) -> Array:
    """Points and levels of the rising, piecewise linear map of one feature onto [-1, 1]."""
    if scaling == "range":
        return np.array([[values.min(), values.max()], [-1, 1]])
    points, group = np.unique(values, return_inverse=True)
    masses = np.bincount(group, weights / weights.sum())
    levels = 2 * np.cumsum(masses) - masses - 1
    chosen = np.unique(np.searchsorted(levels, np.linspace(-1, 1, 257)).clip(0, len(points) - 1))
    return np.array([points[chosen], levels[chosen]])


@cache
def _setting_types(classifier: type) -> dict[str, TypeAdapter[Any]]:
    hints = get_type_hints(classifier, include_extras=True)
    return {name: TypeAdapter(hint) for name, hint in hints.items() if name != "random_state"}


@cache
def _thread_pools() -> Any:
    return ThreadpoolController()
