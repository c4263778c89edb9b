"""What a feature can be: a number or a vector per event (an array), a particle set, or an image."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from hepsift.runtime.arrays import Array


@dataclass(frozen=True)
class Sets:
    """A varying number of rows for each event: event i has `values[offsets[i]:offsets[i + 1]]`."""

    values: Array  # (rows, columns), float32
    offsets: Array  # (events + 1,), from 0
    columns: tuple[str, ...]

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, events: Array) -> Self:
        """The events at these positions, in memory."""
        starts = self.offsets[events]
        counts = self.offsets[events + 1] - starts
        offsets = offsets_of(counts)
        rows = np.repeat(starts - offsets[:-1], counts) + np.arange(offsets[-1])
        return replace(self, values=self.values.take(rows, axis=0), offsets=offsets)

    @property
    def counts(self) -> Array:
        return np.diff(self.offsets)


@dataclass(frozen=True)
class Images(Sets):
    """Images kept as their lit pixels, (row, column, energy), until a batch needs them."""

    shape: tuple[int, int] = (50, 50)

    def render(self) -> Array:
        """(events, height, width), float32."""
        height, width = self.shape
        row, column = self.values[:, :2].astype(np.int64).T
        pixel = (np.repeat(np.arange(len(self)), self.counts) * height + row) * width + column
        flat = np.bincount(pixel, self.values[:, 2], minlength=len(self) * height * width)
        return flat.astype(np.float32).reshape(len(self), height, width)


Value = Array | Sets


def offsets_of(counts: Array) -> Array:
    return np.concatenate([[0], np.cumsum(counts, dtype=np.int64)])


def concatenate(parts: list[Value]) -> Value:
    """One feature's values from several chunks, end to end."""
    sets = [part for part in parts if isinstance(part, Sets)]
    if not sets:
        return np.concatenate([np.asarray(part) for part in parts])
    values = np.concatenate([part.values for part in sets])
    offsets = offsets_of(np.concatenate([part.counts for part in sets]))
    return replace(sets[0], values=values, offsets=offsets)
