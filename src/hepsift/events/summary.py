"""Whole-file operations: what a file holds, and its conversion to our Parquet."""

import math
from collections import Counter
from collections.abc import Collection
from dataclasses import asdict
from pathlib import Path
from typing import Any

import awkward as ak
import numpy as np

from hepsift.events.reading import File, describe, iterate, resolve
from hepsift.runtime.errors import InputError, located
from hepsift.runtime.progress import track


def inspect(path: File) -> dict[str, Any]:
    """What a file holds, as JSON. Every event is read, so a damaged file is an InputError."""
    info = describe(path)
    events = negative = 0
    sums, squares = [], []
    objects: Counter[str] = Counter()
    occupied: Counter[str] = Counter()
    for chunk in track(iterate(path), f"Reading {Path(path).name}"):
        weight = ak.to_numpy(chunk["weight"])
        events, negative = events + len(chunk), negative + int(np.count_nonzero(weight < 0))
        sums.append(weight.sum())
        squares.append(np.square(weight).sum())
        for name in chunk.fields:
            if chunk[name].fields and chunk[name].ndim == 2:
                counts = ak.to_numpy(ak.num(chunk[name]))
                objects[name] += int(counts.sum())
                occupied[name] += int(np.count_nonzero(counts))
    total, squared = math.fsum(sums), math.fsum(squares)
    return {
        "file": str(path),
        **{key: value for key, value in asdict(info).items() if key not in ("fields", "absent")},
        "on_request": list(info.on_request),
        "weight_names": list(info.weight_names),
        "beams": [asdict(beam) for beam in info.beams],
        "sqrt_s": info.sqrt_s,
        "events": events,
        "sum_weights": total,
        "negative_weights": negative,
        "effective_events": total**2 / squared if squared else 0.0,
        "collections": {
            name: {"objects": count, "events": occupied[name]} for name, count in objects.items()
        },
        "columns": [name for name in resolve(info, None).fields if name not in objects],
    }


def convert(
    source: File, target: File, *, fields: Collection[str] | None = None, float32: bool = False
) -> None:
    """Write a file's events as our Parquet, with their weights and cross section.

    `fields` keeps only those collections, columns and weights, and `float32` stores four-vectors
    in single precision.
    """
    from hepsift.events.formats import native

    info = describe(source)
    if Path(target).exists() and Path(target).samefile(source):
        raise InputError(f"{target}: this is the file being converted. Choose another name.")
    with located(source):
        resolve(info, fields)
    chunks = track(iterate(source, fields=fields), f"Converting {Path(source).name}")
    try:
        native.write(Path(target), chunks, info, float32=float32)
    except OSError as error:
        raise InputError(f"{target}: cannot be written: {error.strerror or error}.") from None
