"""The stage that scores events, block by block."""

import time
import uuid
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from pathlib import Path

import numpy as np

from hepsift.runtime.arrays import Array
from hepsift.study.columns import Columns
from hepsift.study.model import Model
from hepsift.study.selected import Rows
from hepsift.study.training import Trained, content_of
from hepsift.study.workspace import Workspace

# Fixed, so that even the rounding of a score is the same however the run is divided.
BLOCK_EVENTS = 1 << 16


@dataclass(frozen=True)
class Scores:
    probabilities: Array
    details: dict[str, Array]
    seconds: float


@lru_cache(maxsize=1)
def _loaded(folder: Path, digest: str) -> Model:
    return Model.load(folder)


@dataclass(frozen=True)
class _Score:
    model: Model | Path
    model_digest: str
    table: Columns
    places: Array
    key: object
    seconds: float = 0

    def build(self, folder: Path) -> None:
        model = self.model
        model = model if isinstance(model, Model) else _loaded(model, self.model_digest)
        values = {name: self.table[name][self.places] for name in model.features}
        # One event first, so that loading or compiling a kernel does not count as scoring.
        model.predict({name: value[np.arange(1)] for name, value in values.items()})
        start = time.perf_counter()
        probabilities, details = model.predict(values)
        seconds = np.array(time.perf_counter() - start)
        arrays = {"probabilities": probabilities, "seconds": seconds, **details}
        for name, array in arrays.items():
            np.save(folder / f"{name}.npy", array)


def score(trained: Trained, rows: Rows, label: str, workspace: Workspace) -> Scores:
    model, digest = trained.model, trained.digest or uuid.uuid4().hex
    code = trained.folder and trained.folder.name  # stands for the classifier's code
    tasks = [
        _Score(
            trained.folder or model,
            digest,
            table,
            places,
            [code, digest, content_of(table, places, model.features)],
        )
        for table, places in rows.blocks(BLOCK_EVENTS)
    ]
    if not tasks:
        return Scores(np.zeros((0, model.class_count)), {}, 0.0)
    finish = partial(workspace.finish, "scores", label=label, keep=trained.folder is not None)
    # Classifiers differ a thousandfold in speed, so the first block tells if workers would pay.
    folders = finish(tasks[:1])
    pace = float(np.load(folders[0] / "seconds.npy")) / len(tasks[0].places)
    folders += finish([replace(task, seconds=pace * len(task.places)) for task in tasks[1:]])
    arrays = {
        file.stem: np.concatenate([np.atleast_1d(np.load(f / file.name)) for f in folders])
        for file in sorted(folders[0].glob("*.npy"))
    }
    seconds = float(arrays.pop("seconds").sum())
    return Scores(arrays.pop("probabilities"), arrays, seconds)
