"""What every quantum classifier shares: checked input, and an encoding fitted to it."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import cache
from typing import Annotated, Any, Literal, Self, get_type_hints

import numpy as np
import psutil
from pydantic import Field, PositiveFloat, PositiveInt, TypeAdapter, ValidationError
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted
from threadpoolctl import ThreadpoolController

from hepsift.classifiers.inputs import training_set
from hepsift.classifiers.scaling import mean_and_scale
from hepsift.quantum.density import Events, as_given, distinct
from hepsift.quantum.encodings import Encoding, EncodingName, amplitude_matrix
from hepsift.quantum.trained_map import train_map
from hepsift.runtime.arrays import Array
from hepsift.runtime.errors import InputError

Layers = Annotated[int, Field(ge=0, le=1000)]

MOST_FEATURE_QUBITS = 12
# Each encoding's usual scaling and bandwidth. The ZZ map's phases wrap around at full width.
USUAL = {
    "amplitude": ("zscore", 1.0),
    "trained": ("zscore", 1.0),
    "bloch": ("range", 1.0),
    "angle": ("quantile", 1.0),
    "zz": ("quantile", 0.25),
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
    bandwidth : A factor on the scaled features. The smaller, the more distant events overlap.
        By default 1, or 0.25 for "zz".
    copies : Copies of the encoded state. Each sharpens the overlap and takes as many qubits again.
    random_state : The seed of the starting angles and of the shots.
    """

    encoding: EncodingName = "amplitude"
    scaling: Literal["auto", "zscore", "range", "quantile", "none"] = "auto"
    bandwidth: PositiveFloat | None = None
    copies: PositiveInt = 1
    random_state: int | None = 0

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        self._check_settings()
        X, labels, weights = training_set(self, X, y, sample_weight)
        if len(self.classes_) < 2:
            raise InputError("all training events are of one class; at least two are needed")
        if not self.priors_.all():
            raise InputError(
                f"every training event of class {self.classes_[self.priors_.argmin()]} has zero "
                "weight; leave the class out, or check its samples' weights"
            )
        self.n_events_, self.sum_weights_ = len(X), float(weights.sum())
        self.seed_ = int(check_random_state(self.random_state).randint(2**31 - 1))
        # Threads would change how BLAS rounds its sums, and training magnifies the last digit.
        with _thread_pools().limit(limits=1, user_api="blas"):
            events = (distinct if self._visits_events() else as_given)(X, labels, weights)
            encoding = self._fit_encoding(events)
            self.encoding_ = vars(encoding)
            self._fit(encoding, events)
        return self

    def _visits_events(self) -> bool:
        """Whether training could depend on the events' order, or on how their weight is split."""
        return True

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

    def _check_settings(self) -> None:
        for name, allowed in _setting_types(type(self)).items():
            try:
                allowed.validate_python(np.asarray(getattr(self, name)).tolist(), strict=True)
            except ValidationError as error:
                problem = error.errors()[0]["msg"]
                raise InputError(f"{name} = {getattr(self, name)!r}: {problem}") from None

    def _fit_encoding(self, events: Events) -> Encoding:
        scaling, bandwidth = USUAL[self.encoding]
        scaling = scaling if self.scaling == "auto" else self.scaling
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
            scale[kept] / (self.bandwidth or bandwidth),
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
    del hints["random_state"]  # scikit-learn also allows a generator
    return {
        name: TypeAdapter(hint, config={"allow_inf_nan": False}) for name, hint in hints.items()
    }


@cache
def _thread_pools() -> Any:
    return ThreadpoolController()
