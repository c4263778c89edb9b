"""Fitted classifiers on disk: JSON plus arrays, never pickle.

A classifier's whole fitted state is its public attributes that end in an underscore, and each is
an array, a JSON value, or a list or dict of these.
"""

import json
from pathlib import Path
from typing import Any

import numpy as np

from hepsift.classifiers import KINDS, estimator_class
from hepsift.runtime.arrays import Array
from hepsift.runtime.errors import InputError

FORMAT_VERSION = 1


def kind_of(estimator: object) -> str | None:
    """The kind of one of our own classifiers; None for a user's."""
    name = f"{type(estimator).__module__}.{type(estimator).__name__}"
    return next((k for k, path in KINDS.items() if name == f"hepsift.classifiers.{path}"), None)


def save(estimator: Any, folder: Path) -> None:
    arrays: dict[str, Any] = {}

    def set_aside(value: Array | np.generic) -> object:
        if isinstance(value, np.generic):
            return value.item()
        name = f"array{len(arrays)}"
        arrays[name] = value.astype(str) if value.dtype == object else value
        return {"$array": name}

    model = {
        "format_version": FORMAT_VERSION,
        "kind": kind_of(estimator),
        "settings": estimator.get_params(deep=False),
        "fitted": {k: v for k, v in vars(estimator).items() if k[-1] == "_" and k[0] != "_"},
    }
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "model.json").write_text(json.dumps(model, default=set_aside))
    np.savez(folder / "arrays.npz", **arrays)


def load(folder: Path) -> Any:
    with np.load(folder / "arrays.npz") as arrays:
        model = json.loads(
            (folder / "model.json").read_bytes(),
            object_hook=lambda value: arrays[value["$array"]] if "$array" in value else value,
        )
    if model["format_version"] > FORMAT_VERSION:
        raise InputError(f"{folder}: this model was stored by a newer hepsift; upgrade to read it")
    estimator = estimator_class(model["kind"])(**model["settings"])
    vars(estimator).update(model["fitted"])
    return estimator
