"""The stage that fits classifiers, on classes of equal total weight."""

import json
import time
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

import numpy as np
import xxhash
from sklearn.base import clone
from sklearn.utils.validation import has_fit_parameter

from hepsift.classifiers.scaling import mean_and_scale
from hepsift.runtime.arrays import Array, uniform
from hepsift.runtime.cache import code_digest, manifest
from hepsift.runtime.errors import InputError
from hepsift.runtime.files import digest
from hepsift.runtime.progress import track
from hepsift.study import columns
from hepsift.study.columns import Columns
from hepsift.study.model import Model
from hepsift.study.selected import Rows
from hepsift.study.workspace import Workspace

BLOCK_EVENTS = 1 << 15
TIMES = "seconds.json"


def array_digest(*arrays: Array) -> list[str]:
    return [xxhash.xxh3_128_hexdigest(np.ascontiguousarray(array).data) for array in arrays]


def content_of(table: Columns, places: Array, features: tuple[str, ...]) -> object:
    return [[table.digest_of(feature) for feature in features], array_digest(places)]


@dataclass(frozen=True)
class TrainingSet:
    rows: Rows
    labels: Array  # places in `classes`
    weights: Array
    classes: tuple[int, ...]

    @classmethod
    def of(cls, rows: Rows, keys: Array, class_weights: Array, max_events: int | None) -> Self:
        """The events with weight in each class, which keeps the total that it is given."""
        classes = tuple(int(k) for k in np.flatnonzero(class_weights.any(axis=0)))
        limit = None if max_events is None else max(1, max_events // len(classes))
        drawn = [subsample(class_weights[:, k], uniform(keys, 2 + k), limit) for k in classes]
        places, weights = (np.concatenate(each) for each in zip(*drawn, strict=True))
        labels = np.repeat(np.arange(len(classes)), [len(each) for each, _ in drawn])
        order = np.argsort(places, kind="stable")
        return cls(
            rows.subset(places[order]), labels[order], (weights / weights.mean())[order], classes
        )

    def unweighted(self) -> Self:
        """For an estimator that takes no weights: each event as often as its weight says."""
        if self.weights.min() < 0:
            raise InputError("it takes no sample_weight, and the events have negative weights")
        by_class = np.argsort(self.labels, kind="stable")
        ticks = np.arange(len(by_class)) + 0.5
        places = np.sort(by_class[np.searchsorted(np.cumsum(self.weights[by_class]), ticks)])
        rows, labels = self.rows.subset(places), self.labels[places]
        return replace(self, rows=rows, labels=labels, weights=np.ones(len(places)))


def subsample(weights: Array, draws: Array, limit: int | None) -> tuple[Array, Array]:
    """At most `limit` events by priority sampling, which keeps heavy events and is unbiased."""
    places = np.flatnonzero(weights)
    if limit is None or len(places) <= limit:
        return places, weights[places]
    priorities = np.abs(weights) / draws
    bar = np.partition(priorities, -limit - 1)[-limit - 1]
    places = np.flatnonzero(priorities > bar)
    kept = np.sign(weights[places]) * np.maximum(np.abs(weights[places]), bar)
    return places, kept * (weights.sum() / kept.sum())


@dataclass(frozen=True)
class Trained:
    model: Model
    folder: Path | None  # None for an estimator from Python
    seconds: dict[str, float]
    events: int

    @property
    def digest(self) -> str | None:
        if self.folder is None:
            return None
        return digest([v for k, v in manifest(self.folder).items() if k != TIMES])


def train(
    untrained: Model, events: TrainingSet, pca: int | None, label: str, workspace: Workspace
) -> Trained:
    untrained = replace(untrained, estimator=clone(untrained.estimator), classes=events.classes)
    if not has_fit_parameter(untrained.estimator, "sample_weight"):
        events = events.unweighted()
    if not untrained.storable:
        scratch = workspace.transient.scratch("training", label)
        model, seconds = _fit(untrained, events, pca, label, scratch)
        return Trained(model, None, seconds, len(events.labels))

    is_network = getattr(untrained.estimator, "takes_mapping", False)
    key = [
        code_digest(*(["classifiers/networks"] if is_network else ["classifiers", "quantum"])),
        [type(untrained.estimator).__name__, repr(untrained.estimator.get_params())],
        [untrained.features, untrained.classes, untrained.class_count, pca],
        [content_of(table, places, untrained.features) for table, places in events.rows.runs],
        array_digest(events.labels, events.weights.astype(np.float32)),
    ]

    def build(folder: Path) -> None:
        model, seconds = _fit(untrained, events, pca, label, workspace.cache.scratch("models", key))
        model.save(folder)
        (folder / TIMES).write_text(json.dumps(seconds))

    folder = workspace.cache.entry("models", key, build)
    seconds = json.loads((folder / TIMES).read_bytes())
    return Trained(Model.load(folder), folder, seconds, len(events.labels))


def _fit(
    model: Model, events: TrainingSet, pca: int | None, label: str, scratch: Path
) -> tuple[Model, dict[str, float]]:
    # One contiguous copy on disk lets a network draw random batches without holding them all.
    with TemporaryDirectory(dir=scratch, ignore_cleanup_errors=True) as copy:
        for table, places in events.rows.blocks(BLOCK_EVENTS):
            columns.append(Path(copy), {name: table[name][places] for name in model.features})
        values = {name: Columns(Path(copy))[name] for name in model.features}
        if pca is not None:
            matrix = replace(model, estimator=None).inputs(values)
            model = replace(model, projection=_principal_axes(matrix, events.weights, pca))
        extras: dict[str, Any] = {"sample_weight": events.weights, "checkpoint": scratch}
        taken = {k: v for k, v in extras.items() if has_fit_parameter(model.estimator, k)}
        wall, cpu = time.perf_counter(), time.process_time()
        for X in track([model.inputs(values)], label):
            model.estimator.fit(X, events.labels, **taken)
        return model, {"train": time.perf_counter() - wall, "train_cpu": time.process_time() - cpu}


def _principal_axes(table: Array, weights: Array, components: int) -> Array:
    """The affine map onto the leading principal components of the z-scored features."""
    if components > table.shape[1]:
        raise InputError(f"pca = {components}, but its features have {table.shape[1]} columns")
    mean, scale = mean_and_scale(table, weights)
    standard = (table - mean) / scale
    _, axes = np.linalg.eigh(standard.T * weights @ standard)
    axes = axes[:, ::-1][:, :components]
    # An axis has no sign of its own, and libraries differ in the one they give it.
    axes = axes * np.sign(axes[np.abs(axes).argmax(axis=0), range(components)]) / scale[:, None]
    return np.vstack([axes, -mean @ axes])
