"""A classifier's whole circuit, with what is measured and what it costs."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from hepsift.quantum.gates import Gate, of_event
from hepsift.runtime.arrays import Array
from hepsift.runtime.errors import InputError

MOST_GATES = 200_000


@dataclass(frozen=True)
class Circuit:
    """A shot survives if every `postselected` qubit reads 0; `label` then spells its class."""

    gates: Sequence[Gate]
    postselected: tuple[int, ...]
    label: tuple[int, ...]  # the least significant bit first
    classes: int

    @property
    def measured(self) -> tuple[int, ...]:
        """The qubit that each classical bit receives."""
        return self.postselected + self.label

    @property
    def qubits(self) -> list[int]:
        return sorted({qubit for gate in self.gates for qubit in gate.qubits}.union(self.measured))

    def of_event(self, event: int) -> Self:
        return replace(self, gates=of_event(self.gates, event))

    def outcome(self, label: int) -> str:
        """The bits of a surviving shot of one class, with bit 0 on the right as in Qiskit.

        >>> Circuit([], postselected=(0, 1), label=(2,), classes=2).outcome(1)
        '100'
        """
        return format(label << len(self.postselected), f"0{len(self.measured)}b")

    def cost(self) -> dict[str, int]:
        """Gate counts and depths. A run of one-qubit gates on one qubit counts as one U."""
        names = Counter(gate.name for gate in self.gates)
        depth, two_qubit_depth = dict.fromkeys(self.qubits, 0), dict.fromkeys(self.qubits, 0)
        runs, in_run = 0, set[int]()
        for gate in self.gates:
            if len(gate.qubits) == 2:
                in_run.difference_update(gate.qubits)
                for levels in (depth, two_qubit_depth):
                    levels |= dict.fromkeys(
                        gate.qubits, 1 + max(map(levels.__getitem__, gate.qubits))
                    )
            elif gate.qubits[0] not in in_run:
                in_run.add(gate.qubits[0])
                depth[gate.qubits[0]] += 1
                runs += 1
        return {
            "qubits": len(depth),
            "ry": names["ry"],
            "rz": names["rz"],
            "u": runs,
            "cz": names["cz"],
            "cnot": names["cx"],
            "total": runs + names["cz"] + names["cx"],
            "depth": max(depth.values()),
            "two_qubit_depth": max(two_qubit_depth.values()),
        }


def varies(gate: Gate) -> bool:
    """Whether the gate has an angle for each event."""
    return any(np.ndim(angle) for angle in gate.angles)


def of_events(gate: Gate, events: slice | Array) -> Gate:
    return gate._replace(
        angles=tuple(np.asarray(a)[events] if np.ndim(a) else a for a in gate.angles)
    )


def require_writable(gates: int, cure: str, most: int) -> None:
    if gates > most:
        raise InputError(
            f"the circuit would have about {gates:,} gates, over the limit of {most:,}; {cure}"
        )
