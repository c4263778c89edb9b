"""What a finished run keeps so that it can be used again: its settings and its models."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from hepsift.classifiers.circuits import has_circuit
from hepsift.runtime.arrays import Array
from hepsift.runtime.errors import InputError, nearest
from hepsift.runtime.files import file_name
from hepsift.study.channel import Channel
from hepsift.study.hardware.subsets import queued_events
from hepsift.study.model import Model
from hepsift.study.output import settle
from hepsift.study.selection import Recipe

FORMAT_VERSION = 1
INDEX = "models/index.json"
TEST_EVENTS = "test_events.npz"


def store_channel(folder: Path, where: list[str], channel: Channel, recipe: Recipe) -> Any:
    """Write a channel's models, and return its entry in the index."""
    models: dict[str, dict[str, list[str]]] = {"models": {}, "interference_models": {}}
    for number, fold in enumerate(channel.folds):
        for sort, by_name in zip(models, (fold.models, fold.interference_models), strict=True):
            for name, model in by_name.items():
                parts = [*where, name, f"fold-{number + 1}" if number else ""]
                parts.append("interference" if by_name is fold.interference_models else "")
                place = "/".join(["models", *(file_name(part) for part in parts if part)])
                if model.storable:
                    model.save(folder / place)
                    models[sort].setdefault(name, []).append(place)
    test = channel.folds[0].test
    for name, model in channel.folds[0].models.items():
        if has_circuit(model.estimator) and model.storable:
            queue: dict[str, Any] = queued_events(channel, name)
            np.savez(folder / models["models"][name][0] / TEST_EVENTS, **queue)
    examples = {name: test.feature(name, np.arange(len(test.keys))[:1]) for name in recipe.features}
    written = {k: text for k, text in recipe.definitions.items() if isinstance(text, str)}
    return {
        "recipe": vars(recipe) | {"definitions": written, "validity_energy": None},
        "observables": [name for name in recipe.definitions if name not in written],
        "shapes": {k: v.shape[1:] for k, v in examples.items() if isinstance(v, np.ndarray)},
        "classes": channel.classes,
        "signal_classes": channel.signal_classes,
        **models,
    }


def store_index(folder: Path, points: list[dict[str, Any]]) -> None:
    (folder / INDEX).parent.mkdir(exist_ok=True)
    index = {"format_version": FORMAT_VERSION, "points": points}
    (folder / INDEX).write_text(json.dumps(index, indent=1))


@dataclass(frozen=True)
class StoredChannel:
    folder: Path
    entry: dict[str, Any]

    @property
    def classes(self) -> list[str]:
        return list(self.entry["classes"])

    def recipe(self, observables: Mapping[str, Any]) -> Recipe:
        for name in set(self.entry["observables"]) - observables.keys():
            raise InputError(
                f"the run had the Python observable {name!r}; pass it to hepsift.apply again"
            )
        fields = self.entry["recipe"]
        return Recipe(**fields | {"definitions": fields["definitions"] | dict(observables)})

    def models(self, classifier: str, sort: str = "models") -> list[Model]:
        """A classifier's model in each fold."""
        return [Model.load(folder) for folder in self._folders(classifier, sort)]

    def test_events(self, classifier: str) -> dict[str, Array]:
        """The held-out events kept for a quantum classifier; see `queued_events`."""
        path = self._folders(classifier, "models")[0] / TEST_EVENTS
        if not path.exists():
            raise InputError(f"{classifier!r} is not a quantum classifier")
        with np.load(path) as arrays:
            return dict(arrays)

    def _folders(self, classifier: str, sort: str) -> list[Path]:
        if classifier not in self.entry[sort]:
            hint = nearest(classifier, self.entry[sort])
            raise InputError(f"{self.folder} has no classifier {classifier!r}. {hint}")
        return [self.folder / place for place in self.entry[sort][classifier]]


def open_run(
    folder: Path, *, channel: str | None = None, point: int | None = None
) -> StoredChannel:
    """One channel of a finished run. The points of a sweep count from 1."""
    settle(folder)
    try:
        index = json.loads((folder / INDEX).read_bytes())
    except (OSError, ValueError):
        raise InputError(f"{folder} holds no finished run; make one with `hepsift run`") from None
    if index["format_version"] > FORMAT_VERSION:
        raise InputError(f"{folder} was written by a newer hepsift; upgrade to read it")
    points = index["points"]
    if point is None and len(points) == 1:
        point = 1
    if point is None or not 1 <= point <= len(points):
        raise InputError(f"{folder}: choose a point of the sweep, --point 1 to {len(points)}")
    channels = points[point - 1]
    if channel is None and len(channels) == 1:
        (channel,) = channels
    if channel not in channels:
        raise InputError(f"{folder}: choose a --channel. {nearest(channel or '', channels)}")
    return StoredChannel(folder, channels[channel])
