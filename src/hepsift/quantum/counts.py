"""What comes back from a device: for each circuit, how often each string of bits was read."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from hepsift.quantum.circuit import Circuit
from hepsift.runtime.arrays import Array
from hepsift.runtime.errors import InputError

Counts = dict[str, int]  # classical bit 0 is on the right, as in Qiskit


def survivors(
    circuit: Circuit, names: list[str], table: Any, expected: Array
) -> tuple[Array, Array]:
    """The (circuits, classes) surviving shots in a table of counts by name, and all the shots.

    `expected` is each one's chance without noise; it exposes bits that are in the wrong order.
    """
    if not isinstance(table, Mapping):
        raise InputError('it must map each circuit\'s name to its counts, such as {"100": 12}')
    if foreign := sorted(table.keys() - names):
        raise InputError(
            f"{foreign[0]!r:.60} is not one of this folder's circuits, such as {names[0]!r}; "
            "the counts may belong to another export"
        )
    if missing := [name for name in names if name not in table]:
        raise InputError(
            f"{len(missing)} of {len(names)} circuits have no counts, first {missing[0]!r}; "
            "run them too"
        )
    shots = np.array([_total(name, table[name], len(circuit.measured)) for name in names])
    outcomes = [circuit.outcome(label) for label in range(circuit.classes)]
    kept, mirrored = (
        np.array([[table[name].get(bits[::order], 0) for bits in outcomes] for name in names])
        for order in (1, -1)
    )
    misfit = [np.sum((found / shots[:, None] - expected) ** 2) for found in (kept, mirrored)]
    if misfit[0] > 4 * misfit[1] and shots.sum() >= 1000:
        raise InputError(
            "the counts fit these circuits far better when read backwards; "
            "write each string of bits with the first measured qubit on the right"
        )
    return kept, shots


def _total(name: str, counts: Any, width: int) -> int:
    if not isinstance(counts, Mapping):
        raise InputError(f'{name}: its counts must be a table, such as {{"{"0" * width}": 12}}')
    for bits, count in counts.items():
        if not re.fullmatch(f"[01]{{{width}}}", bits):
            raise InputError(
                f"{name}: the circuit measures {width} qubits, so {bits!r:.60} should be "
                f"{width} digits, each 0 or 1"
            )
        if type(count) not in (int, float) or not 0 <= count < 2**53 or count % 1:
            raise InputError(f"{name}: {count!r:.60} is no number of shots; give raw counts")
    if not any(counts.values()):
        raise InputError(f"{name}: it has no shots; run it again")
    return int(sum(counts.values()))
