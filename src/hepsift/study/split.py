"""Which events train, tune and test. The seed, a file's content and a place in it decide.

Events fall into cells, and a part is a set of cells. With one fold the cells are the three parts.
With more, fold k has the cells 2k and 2k + 1, which train and tune the other folds.
"""

from dataclasses import dataclass

import numpy as np

from hepsift.inference.yields import GROUPS
from hepsift.runtime.arrays import Array, scramble, uniform
from hepsift.runtime.files import digest
from hepsift.study.schema import Split


@dataclass(frozen=True)
class Cells:
    train: list[int]
    tune: list[int]
    test: list[int]
    counted: list[int]  # those that any fold tests: together they stand for the luminosity


def event_keys(file_digest: str, events: int, seed: int) -> Array:
    return scramble(np.arange(events), int(digest([file_digest, seed])[:16], 16))


def shares(split: Split) -> Array:
    """The share of events in each cell."""
    if split.folds == 1:
        return np.array([split.train, split.tune, 1 - split.train - split.tune])
    pair = np.array([split.train, split.tune]) / (split.train + split.tune)
    return np.tile(pair / split.folds, split.folds)


def cell_of(keys: Array, split: Split) -> Array:
    edges = np.cumsum(shares(split))[:-1]
    return np.searchsorted(edges, uniform(keys, salt=0)).astype(np.int8)


def group_of(keys: Array) -> Array:
    return (scramble(keys, salt=1) % np.uint64(GROUPS)).astype(np.int8)


def folds(split: Split) -> list[Cells]:
    if split.folds == 1:
        return [Cells(train=[0], tune=[1], test=[2], counted=[2])]
    every = list(range(2 * split.folds))
    return [
        Cells(
            train=[cell for cell in every[0::2] if cell // 2 != fold],
            tune=[cell for cell in every[1::2] if cell // 2 != fold],
            test=[2 * fold, 2 * fold + 1],
            counted=every,
        )
        for fold in range(split.folds)
    ]
