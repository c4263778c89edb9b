"""Large event files, laid out as MadGraph, Pythia and Delphes write them, with random momenta."""

from pathlib import Path

import awkward as ak
import numpy as np
import uproot

DIRECTION = ["PT", "Eta", "Phi"]
OBJECTS = {
    "Photon": DIRECTION,
    "Electron": [*DIRECTION, "Charge"],
    "Muon": [*DIRECTION, "Charge"],
    "Jet": [*DIRECTION, "Mass", "Charge", "BTag", "TauTag"],
}
FLOW = {
    "EFlowTrack": [*DIRECTION, "Mass", "Charge", "PID", "D0", "DZ", "ErrorD0", "ErrorDZ"],
    "EFlowPhoton": ["ET", "Eta", "Phi"],
    "EFlowNeutralHadron": ["ET", "Eta", "Phi"],
}
MEAN_COUNTS = {"Photon": 1, "Electron": 0.7, "Muon": 0.7, "Jet": 5}
MEAN_COUNTS |= {"EFlowTrack": 40, "EFlowPhoton": 40, "EFlowNeutralHadron": 15}


def _repeat(path: Path, head: str, body: str, foot: str, size: int) -> None:
    with path.open("w") as file:
        file.write(head)
        for _ in range(size // len(body) + 1):
            file.write(body)
        file.write(foot)


def _momentum(random: np.random.Generator, style: str) -> str:
    momentum = random.normal(0, 50, 3)
    return " ".join(format(value, style) for value in (*momentum, np.linalg.norm(momentum), 0))


def write_lhe(path: Path, size: int) -> None:
    random, lines = np.random.default_rng(1), []
    for _ in range(2000):
        codes = [2, -2, *random.choice([1, -3, 5, 11, -13, 21, 22], random.integers(3, 7))]
        lines += ["<event>", f" {len(codes)} 1 +1.7090000e-03 1.0346e+03 7.8186e-03 8.6521e-02"]
        lines += [
            f"{code:9d} {1 if i > 1 else -1:2d}    1    2  501    0 "
            f"{_momentum(random, '+.10e')} 0.0000e+00 1.0000e+00"
            for i, code in enumerate(codes)
        ]
        lines.append("</event>")
    init = "<init>\n2212 2212 6.5e3 6.5e3 0 0 0 0 -4 1\n1.709e-3 1e-6 1.709e-3 1\n</init>\n"
    head = f'<LesHouchesEvents version="3.0">\n<header>\n</header>\n{init}'
    _repeat(path, head, "\n".join(lines) + "\n", "</LesHouchesEvents>\n", size)


def write_hepmc3(path: Path, size: int) -> None:
    """Two beams make hadrons, which decay in two; a third of the decays are displaced."""
    random, lines = np.random.default_rng(2), []
    for number in range(100):
        decays = int(random.integers(30, 150))
        lines += [
            f"E {number} {decays + 1} {3 * decays + 2}",
            "U GEV MM",
            "W 3.9162000000000009e-02",
        ]
        lines += ["A 0 GenCrossSection 3.91620000e-02 1.00000000e-04 -1 -1", "A 0 alphaQCD 0.103"]
        lines += [f"P {i} 0 11 {_momentum(random, '.16e')} 4" for i in (1, 2)] + ["V -1 0 [1,2]"]
        lines += [f"P {3 + i} -1 113 {_momentum(random, '.16e')} 2" for i in range(decays)]
        for i in range(decays):
            source = 3 + i
            if i % 3 == 0:
                position = " ".join(f"{value:.16e}" for value in random.normal(size=4))
                lines.append(f"V {-2 - i} 0 [{source}] @ {position}")
                source = -2 - i
            lines += [
                f"P {3 + decays + 2 * i + k} {source} {code} {_momentum(random, '.16e')} 1"
                for k, code in enumerate(random.choice([22, 22, 211, -211, 321, 11], 2))
            ]
    head = "HepMC::Version 3.02.06\nHepMC::Asciiv3-START_EVENT_LISTING\nW Weight\n"
    _repeat(path, head, "\n".join(lines) + "\n", "HepMC::Asciiv3-END_EVENT_LISTING\n", size)


def write_lhco(path: Path, size: int) -> None:
    random, lines = np.random.default_rng(3), []
    for number in range(3000):
        lines.append(f"{0:4d} {number:13d} {0:8d}")
        kinds = [*sorted(random.choice([0, 1, 2, 4, 4, 4, 4], random.integers(2, 9))), 6]
        hardness = sorted(10 + random.exponential(80, len(kinds)), reverse=True)
        for index, (kind, pt) in enumerate(zip(kinds, hardness, strict=True), 1):
            eta, phi = random.uniform(-3, 3, 2)
            lines.append(
                f"{index:4d} {kind:4d} {eta:8.3f} {phi:8.3f} {pt:7.2f} {pt / 9 * (kind == 4):7.2f} "
                f"{1:6.1f} {0:6.1f} {random.random():7.2f} {0:6.1f} {0:6.1f}"
            )
    head = "# typ eta phi pt jmas ntrk btag had/em dum1 dum2\n"
    _repeat(path, head, "\n".join(lines) + "\n", "", size)


def write_delphes(path: Path, size: int, events: int = 5000) -> None:
    """Plain lists under Delphes's names, since uproot cannot write its TClonesArrays.

    Each run of `events` is a basket of each branch. Only the flow is out of order in pT.
    """
    random = np.random.default_rng(4)
    columns = {"Event": ak.unflatten(ak.zip({"Weight": np.ones(events, np.float32)}), 1)}
    columns["Event"] = ak.from_regular(columns["Event"])
    for branch, leaves in (OBJECTS | FLOW).items():
        counts = random.poisson(MEAN_COUNTS[branch], events)
        flat = {leaf: _leaf(random, leaf, counts.sum()) for leaf in leaves}
        objects = ak.unflatten(ak.zip(flat), counts)
        columns[branch] = objects if branch in FLOW else objects[ak.argsort(-objects.PT)]
    with uproot.recreate(path, compression=uproot.ZLIB(1)) as file:
        types = {branch: array.type.content for branch, array in columns.items()}
        tree = file.mktree("Delphes", types, field_name="{}.{}".format)
        while path.stat().st_size < size:
            tree.extend(columns)


def _leaf(random: np.random.Generator, name: str, size: int) -> np.ndarray:
    choices = {"Charge": [-1, 1], "BTag": [0, 0, 1], "TauTag": [0], "PID": [211, -211, 321]}
    if name in choices:
        return random.choice(choices[name], size).astype(np.int32)
    signed = name in ("Eta", "Phi", "D0", "DZ")
    return (random.uniform(-3, 3, size) if signed else random.exponential(20, size)).astype("f4")
