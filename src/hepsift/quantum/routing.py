"""Fitting a circuit to a device's couplers, with Qiskit's layout and routing passes."""

import csv
import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from hepsift.quantum.circuit import Circuit
from hepsift.quantum.export import gates_from_qiskit
from hepsift.quantum.gates import Gate, placed
from hepsift.quantum.simplify import simplified
from hepsift.runtime.errors import InputError
from hepsift.runtime.optional import require

Coupler = tuple[int, int]
FORM = "write two different qubit numbers a row, such as 3,4"


def read_coupling_map(path: Path) -> list[Coupler]:
    """Pairs of qubit numbers: a JSON list, or two columns under an optional header `q1,q2`."""
    try:
        text = path.read_text(encoding="utf-8-sig")
        if path.suffix.lower() == ".json":
            rows = [[str(cell) for cell in pair] for pair in json.loads(text)]
        else:
            lines = text.replace(";", ",").splitlines()
            rows = [" ".join(row).partition("# ")[0].split() for row in csv.reader(lines)]
    except (OSError, ValueError, TypeError) as error:
        raise InputError(f"{path}: cannot read it as a coupling map: {error}") from None
    couplers: list[Coupler] = []
    for number, row in enumerate(rows, 1):
        qubits = [qubit for qubit in map(_qubit, row) if qubit is not None]
        if len(qubits) == len(row) == 2 and qubits[0] != qubits[1]:
            couplers.append((qubits[0], qubits[1]))
        elif row and (qubits or couplers):
            raise InputError(f"{path}, row {number}: {' '.join(row)!r:.60} is no coupler; {FORM}")
    if not couplers:
        raise InputError(f"{path} holds no coupler; {FORM}")
    return couplers


def _qubit(cell: str) -> int | None:
    try:
        number = float(cell)
    except ValueError:
        return None
    return int(number) if number.is_integer() and 0 <= number < 10**6 else None


def _largest_connected(couplers: Sequence[Coupler]) -> list[int]:
    islands: list[set[int]] = []
    for pair in couplers:
        joined = set(pair).union(*(island for island in islands if island.intersection(pair)))
        islands = [*(island for island in islands if island.isdisjoint(pair)), joined]
    return max((sorted(island) for island in islands), key=len, default=[])


def routed(circuit: Circuit, couplers: Sequence[Coupler]) -> Circuit:
    """A merged circuit on physical qubits, with a CZ only where there is a coupler."""
    qubits, device = circuit.qubits, _largest_connected(couplers)
    if len(qubits) > len(device):
        raise InputError(
            f"the circuit needs {len(qubits)} connected qubits, and the coupling map has "
            f'{len(device)}; give a larger map, or train with register = "compact" or fewer layers'
        )
    qiskit = require("qiskit")
    # An angle may differ by event, so Qiskit sees each gate's place in the list in its stead.
    program = qiskit.QuantumCircuit(len(qubits))
    for place, gate in enumerate(circuit.gates):
        getattr(program, gate.name)(*[place] * len(gate.angles), *map(qubits.index, gate.qubits))
    graph = qiskit.transpiler.CouplingMap(
        [[device.index(a), device.index(b)] for a, b in couplers if a in device]
    )
    graph.make_symmetric()
    passes = qiskit.generate_preset_pass_manager(3, coupling_map=graph, seed_transpiler=0)
    passes.init = passes.translation = passes.optimization = passes.scheduling = None
    program = passes.run(program)
    gates = []
    for gate in placed(gates_from_qiskit(program), device):
        if gate.name == "swap":
            gates += [Gate("cx", gate.qubits[::direction]) for direction in (1, -1, 1)]
        else:
            angles = circuit.gates[int(gate.angles[0])].angles if gate.angles else ()
            gates.append(gate._replace(angles=angles))
    ends = dict(zip(qubits, program.layout.final_index_layout(), strict=True))
    postselected, label = (
        tuple(device[ends[qubit]] for qubit in group)
        for group in (circuit.postselected, circuit.label)
    )
    return simplified(replace(circuit, gates=gates, postselected=postselected, label=label))
