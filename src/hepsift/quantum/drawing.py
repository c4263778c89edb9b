"""A merged circuit as an SVG picture."""

import math

from hepsift.quantum.circuit import Circuit, varies
from hepsift.runtime.errors import InputError

MOST_DRAWN = 3000  # gates
ROW, BOX, DOT, MARGIN = 46, 50, 20, 44  # pixels
INK, SHARED, OWN = "#1f2933", "#dbe7f5", "#fde8c8"


def svg(circuit: Circuit, event: int = 0) -> str:
    """One event's circuit. The gates whose angles change from event to event are dashed."""
    if len(circuit.gates) > MOST_DRAWN:
        raise InputError(
            f"the circuit has {len(circuit.gates):,} gates, and the most that are drawn is "
            f"{MOST_DRAWN:,}; write it as qasm3, qasm2 or qcis"
        )
    height = {qubit: ROW * row + ROW // 2 for row, qubit in enumerate(circuit.qubits)}
    free = dict.fromkeys(height, MARGIN)
    shapes = []
    for gate, bound in zip(circuit.gates, circuit.of_event(event).gates, strict=True):
        crossed = [qubit for qubit in height if min(gate.qubits) <= qubit <= max(gate.qubits)]
        left, width = max(free[qubit] for qubit in crossed), BOX if gate.angles else DOT
        free |= dict.fromkeys(crossed, left + width)
        x, ends = left + width // 2, [height[qubit] for qubit in gate.qubits]
        if gate.angles:
            angle = f"{math.remainder(float(bound.angles[0]), math.tau):.2f}"
            shapes.append(_box(x, ends[0], gate.name.title(), angle, dashed=varies(gate)))
        else:
            shapes.append(f'<path d="M{x} {ends[0]}V{ends[1]}" stroke="{INK}"/>')
            shapes += [f'<circle cx="{x}" cy="{y}" r="4"/>' for y in ends]
    end = max(free.values()) + BOX // 2
    for qubit in circuit.measured:
        role = "class" if qubit in circuit.label else "keep 0"
        shapes.append(_box(end, height[qubit], "M", role, fill="white"))
    wires = [
        f'<text x="{MARGIN // 2 - 4}" y="{y + 4}">q{qubit}</text>'
        f'<path d="M{MARGIN - 8} {y}H{end}" stroke="#7b8794"/>'
        for qubit, y in height.items()
    ]
    across, down = end + BOX // 2 + 4, ROW * len(height)
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{across}" height="{down}" fill="{INK}" '
        f'viewBox="0 0 {across} {down}" font-family="sans-serif" font-size="11" '
        f'text-anchor="middle"><rect width="{across}" height="{down}" fill="white"/>'
    )
    return "\n".join([opening, *wires, *shapes, "</svg>\n"])


def _box(x: int, y: int, name: str, note: str, *, dashed: bool = False, fill: str = SHARED) -> str:
    style = f'fill="{OWN}" stroke-dasharray="3 2"' if dashed else f'fill="{fill}"'
    return (
        f'<rect x="{x - 22}" y="{y - 16}" width="44" height="32" rx="3" stroke="{INK}" {style}/>'
        f'<text x="{x}" y="{y - 3}" font-weight="bold">{name}</text>'
        f'<text x="{x}" y="{y + 11}">{note}</text>'
    )
