"""Between users' Awkward or NumPy arrays and the columns that expressions compute with."""

from functools import cache
from typing import Any

import awkward as ak
import numpy as np
import vector

from hepsift.observables.columns import Column, Lists, Objects, Operand, either
from hepsift.observables.kinematics import DERIVED, MOMENTUM
from hepsift.observables.values import offsets_of
from hepsift.runtime.arrays import Array
from hepsift.runtime.errors import InputError

# `vector` refuses a record that has any of these beside px, py, pz and E.
OTHER_COORDINATES = {*DERIVED, "x", "y", "z", "t", "rho", "tau", "e", "m", "M"}


def from_user(array: Any) -> Operand:
    """An array with one entry per event. None stands for a missing object."""
    if isinstance(array, list | tuple):
        array = ak.Array(array)
    if not isinstance(array, ak.Array):
        absent = np.ma.getmaskarray(array) if np.ma.is_masked(array) else None
        data = np.asarray(array)
        if data.dtype.kind not in "biufU" or data.ndim > 2:
            raise InputError(
                f"a {type(array).__name__} of this kind is no number, vector or collection per "
                "event. Use a NumPy or an Awkward array with one entry for each event."
            )
        if absent is not None and absent.ndim == 2:
            absent = np.asarray(absent.any(axis=1))
        return Column(data, None, absent)
    if array.ndim > 2:
        raise InputError("lists of lists are not supported. Give one flat list per event.")
    absent = ak.to_numpy(ak.is_none(array)) if array.layout.is_option else None
    if array.ndim == 1:
        return _flat(array, None, absent)
    if not array.fields and array.layout.purelist_isregular:
        return from_user(ak.to_numpy(array))
    counts = np.ma.filled(ak.to_numpy(ak.num(array)), 0)
    lists, flat = Lists(offsets_of(counts)), ak.flatten(array)
    if flat.layout.is_option:
        absent = either([absent, lists.reduce(np.logical_or, ak.to_numpy(ak.is_none(flat)))])
    return _flat(flat, lists, absent)


def _flat(array: ak.Array, lists: Lists | None, absent: Array | None) -> Operand:
    if not array.layout.fields and array.layout.purelist_parameter("__record__") is None:
        return Column(_plain(array), lists, absent)
    stored = tuple(array.fields)
    # `vector` may store pt, eta, phi and mass, or call px x; its properties work either way.
    implied = [name for name in MOMENTUM if name not in stored and hasattr(type(array), name)]

    @cache
    def source(name: str) -> Array:
        data = _plain(array[name] if name in stored else getattr(array, name))
        return data.astype(np.float64, copy=False) if name in MOMENTUM else data

    return Objects((*stored, *implied), source, lists, absent)


def _plain(array: ak.Array) -> Array:
    data: Array = np.ma.filled(ak.to_numpy(array), 0)
    return data


def to_user(value: Any) -> Any:
    """Numbers as NumPy arrays; collections, records and whatever has gaps as Awkward arrays."""
    if isinstance(value, Column):
        if value.lists is None and value.absent is None:
            return value.data
        array = ak.Array(value.data)
    elif isinstance(value, Objects):
        repeated = OTHER_COORDINATES if value.has_momentum else ()
        array = ak.zip(
            {name: value[name] for name in value.fields if name not in repeated},
            with_name="Momentum4D" if value.has_momentum else None,
            behavior=vector.backends.awkward.behavior,
        )
    else:
        return value
    if value.lists is not None:
        array = ak.unflatten(array, value.lists.counts)
    return array if value.absent is None else ak.mask(array, ~value.absent)
