"""The fast detector's kernel: from an event's particles to its tracks and neutral clusters."""

import numpy as np

from hepsift.generate.fast_cards import Calorimeter, Card, Tracker
from hepsift.runtime.arrays import Array
from hepsift.runtime.jit import kernel

COLUMNS = ("px", "py", "pz", "E", "d0", "z0", "d0_error", "z0_error")
PHOTON, NEUTRAL_HADRON, PION = 22, 130, 211
CURVATURE = 0.299792458e-3  # GeV per tesla and mm
LATE_DECAY_SHARE = 0.3  # of an undecayed K_S or Lambda, which the first calorimeter takes

Point = tuple[float, float, float]


@kernel()
def _uniform(state: Array) -> float:
    """In (0, 1), from the high bits of a 64-bit linear congruential generator."""
    state[0] = state[0] * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    return float((np.int64(state[0] >> np.uint64(12)) + 0.5) * 2.0**-52)


@kernel()
def _normals(state: Array) -> tuple[float, float]:
    x = y = square = 1.0
    while square >= 1:
        x, y = 2 * _uniform(state) - 1, 2 * _uniform(state) - 1
        square = x * x + y * y
    scale = np.sqrt(-2 * np.log(square) / square)
    return x * scale, y * scale


@kernel()
def _line(tracker: Tracker, start: Point, px: float, py: float, pz: float) -> Point:
    """Where a neutral particle meets the calorimeter."""
    x, y, z = start
    square = px * px + py * py
    wall = (np.sqrt(square * tracker.radius**2 - (px * y - py * x) ** 2) - px * x - py * y) / square
    step = min(wall, abs((np.copysign(tracker.half_length, pz) - z) / pz))
    return x + px * step, y + py * step, z + pz * step


@kernel()
def _helix(
    tracker: Tracker, start: Point, px: float, py: float, pz: float, charge: float
) -> tuple[Point, float, float, float, float]:
    """Where a charged one does; then d0, z0, and cos and sin of phi at its closest approach."""
    x, y, z = start
    pt = np.sqrt(px * px + py * py)
    slope, turn = pz / pt, pt / (CURVATURE * tracker.field * charge)
    centre_x, centre_y = x + turn * py / pt, y - turn * px / pt
    centre, radius, sign = np.sqrt(centre_x**2 + centre_y**2), abs(turn), np.sign(turn)
    cosine, sine = -sign * centre_y / centre, sign * centre_x / centre
    if x != 0 or y != 0:
        z += slope * turn * np.arctan2(py * cosine - px * sine, px * cosine + py * sine)
    path = abs((np.copysign(tracker.half_length, pz) - z) / slope)
    if centre + radius > tracker.radius:
        reach = (radius**2 + centre**2 - tracker.radius**2) / (2 * radius * centre)
        path = min(path, radius * np.arccos(min(reach, 1.0)))
    elif pz == 0:
        path = 0.0
    along, across = turn * np.sin(path / turn), turn * np.cos(path / turn)
    end = (
        centre_x + along * cosine - across * sine,
        centre_y + along * sine + across * cosine,
        z + slope * path,
    )
    return end, sign * (centre - radius), z, cosine, sine


@kernel()
def _spread(calorimeter: Calorimeter, energy: float) -> float:
    constant, stochastic, noise = calorimeter.resolution
    return float(np.sqrt((constant * energy) ** 2 + stochastic**2 * energy + noise**2))


@kernel()
def _excess(
    calorimeter: Calorimeter, gaussian: bool, energy: float, tracked: float, noise: float
) -> float:
    """A cell's measured energy less that of its tracks, if that is significant; else zero."""
    sigma = _spread(calorimeter, energy)
    if gaussian:
        measured = max(energy + sigma * noise, 0.0)
    else:
        width = np.log(1 + (sigma / energy) ** 2)
        measured = energy * np.exp(np.sqrt(width) * noise - width / 2)
    least = calorimeter.min_significance * _spread(calorimeter, measured)
    return measured - tracked if measured - tracked > max(calorimeter.min_energy, least) else 0.0


@kernel()
def reconstruct(
    card: Card,
    true: tuple[Array, ...],
    pdg: Array,
    offsets: Array,
    seeds: Array,
    out: Array,
    origins: Array,
    codes: Array,
    counts: Array,
) -> None:
    """Write each event's objects from row 2 * offsets[event] on: a particle makes two at most.

    `out` has COLUMNS; `origins` is a track's true particle, and -1 for a cluster.
    """
    px, py, pz, energy, charge, vx, vy, vz = true
    tracker, layers = card.tracker, (card.electromagnetic, card.hadronic)
    grid = max(layers[0].eta_cells, layers[1].eta_cells) * layers[0].phi_cells
    slots, state = np.zeros(2 * grid, np.int32), np.empty(1, np.uint64)
    room = 1
    for event in range(len(counts)):
        room = max(room, 2 * (offsets[event + 1] - offsets[event]) + 1)
    cells, hadronic = np.empty(room, np.int64), np.empty(room, np.bool_)
    deposits, tracked = np.empty(room), np.empty(room)
    steepest, edge = np.sinh(tracker.max_eta), np.sinh(card.max_eta)

    for event in range(len(counts)):
        state[0], row, lit = seeds[event], 2 * offsets[event], 0
        for i in range(offsets[event], offsets[event + 1]):
            pt, code = np.sqrt(px[i] ** 2 + py[i] ** 2), abs(pdg[i])
            inside = vx[i] ** 2 + vy[i] ** 2 < tracker.radius**2
            if not (pt > 0 and inside and abs(vz[i]) < tracker.half_length):
                continue
            start, d0, z0, cosine, sine = (vx[i], vy[i], vz[i]), 0.0, 0.0, 0.0, 0.0
            if charge[i] == 0:
                end = _line(tracker, start, px[i], py[i], pz[i])
            else:
                end, d0, z0, cosine, sine = _helix(tracker, start, px[i], py[i], pz[i], charge[i])
            across = np.sqrt(end[0] ** 2 + end[1] ** 2)
            hits, measured = abs(end[2]) < edge * across, 0.0

            accepted = pt > tracker.min_pt and abs(pz[i]) <= steepest * pt
            if charge[i] != 0 and accepted and (hits or tracker.keeps_loopers):
                (first, second), (third, _) = _normals(state), _normals(state)
                a, b = tracker.barrel if abs(pz[i]) <= np.sinh(1.0) * pt else tracker.forward
                scale = np.exp(min(np.sqrt(a * a + (b * pt) ** 2), 1.0) * first)
                square = pt * pt + pz[i] ** 2
                measured = np.sqrt(max(energy[i] ** 2 - square, 0.0) + square * scale**2)
                tilt, (a, b) = np.sqrt(square) / pt, tracker.impact
                error = np.sqrt(a * a + b * b * tilt**3 / square)
                out[row, 0], out[row, 1] = scale * pt * cosine, scale * pt * sine
                out[row, 2], out[row, 3] = scale * pz[i], measured
                out[row, 4], out[row, 5] = d0 + error * second, z0 + error * tilt * third
                out[row, 6], out[row, 7] = error, error * tilt
                origins[row], codes[row] = i, pdg[i]
                if (code == 11 or code == 13) and (
                    measured <= card.identified_above or _uniform(state) > card.identification
                ):
                    codes[row] = PION if charge[i] > 0 else -PION
                row += 1

            if not hits or code == 13:
                continue
            first_share = 1.0 if code == 11 or code == PHOTON or code == 111 else 0.0
            if (code == 310 or code == 3122) and not card.dual_readout:
                first_share = LATE_DECAY_SHARE
            height = (np.arcsinh(end[2] / across) / card.max_eta + 1) / 2
            azimuth = (np.arctan2(end[1], end[0]) / np.pi + 1) / 2
            for layer in range(2):
                share = 1 - first_share if layer else first_share
                if share > 0:
                    rings, sectors = layers[layer].eta_cells, layers[layer].phi_cells
                    cell = min(int(height * rings), rings - 1) * sectors
                    cell += min(int(azimuth * sectors), sectors - 1)
                    cell += 0 if card.dual_readout else layer * grid
                    if slots[cell] == 0:
                        lit += 1
                        slots[cell], cells[lit] = lit, cell
                        deposits[lit], tracked[lit], hadronic[lit] = 0.0, 0.0, False
                    deposits[slots[cell]] += share * energy[i]
                    tracked[slots[cell]] += share * measured
                    hadronic[slots[cell]] |= layer == 1

        noise = spare = 0.0
        for slot in range(1, lit + 1):
            slots[cells[slot]] = 0
            noise, spare = _normals(state) if slot % 2 else (spare, noise)
            calorimeter = layers[1] if hadronic[slot] else layers[0]
            excess = _excess(calorimeter, card.dual_readout, deposits[slot], tracked[slot], noise)
            if excess > 0:
                ring, sector = divmod(cells[slot] % grid, calorimeter.phi_cells)
                eta = card.max_eta * (2 * (ring + _uniform(state)) / calorimeter.eta_cells - 1)
                phi = np.pi * (2 * (sector + _uniform(state)) / calorimeter.phi_cells - 1)
                rise = np.exp(eta)
                pt = 2 * excess / (rise + 1 / rise)
                out[row, 0], out[row, 1] = pt * np.cos(phi), pt * np.sin(phi)
                out[row, 2], out[row, 3] = pt * (rise - 1 / rise) / 2, excess
                out[row, 4] = out[row, 5] = out[row, 6] = out[row, 7] = 0.0
                origins[row], codes[row] = -1, NEUTRAL_HADRON if hadronic[slot] else PHOTON
                row += 1
        counts[event] = row - 2 * offsets[event]
