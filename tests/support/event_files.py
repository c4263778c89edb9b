"""Small event files with known content."""

import awkward as ak
import numpy as np

INIT = "2212 2212 6500 6500 0 0 0 0 -4 1\n2.5 0.01 2.5 1"
PARTICLES = [
    (21, -1, 0, 0, 100, 100),
    (23, 2, 1, 1, 1, 95),
    (22, 1, 3, 4, 0, 5),
    (22, 1, 6, 8, 0, 10),
    (-11, 1, 0, 12, 5, 13),
    (5, 1, -8, 0, 6, 10),
    (12, 1, -1, -24, 0, 25),
]


def saved(folder, content, name="events"):
    path = folder / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def lhe_event(weight=1.5, particles=PARTICLES, extra="", tag="<event>"):
    lines = [f" {pdg} {s} 0 0 0 0 {x} {y} {z} {e} 0. 0. 9." for pdg, s, x, y, z, e in particles]
    head = f" {len(particles)} 1 {weight} 91.2 0.0078 0.118"
    return "\n".join([tag, head, *lines, f"{extra}</event>\n"])


def lhe(*events, init=INIT, header=""):
    head = (
        f'<LesHouchesEvents version="3.0">\n<header>\n{header}</header>\n<init>\n{init}\n</init>\n'
    )
    return head + "".join(events) + "</LesHouchesEvents>\n"


def rwgt(**weights):
    tags = "".join(f"<wgt id='{name}'> {value} </wgt>\n" for name, value in weights.items())
    return f"<rwgt>\n{tags}</rwgt>\n"


def random_final_state(random, codes=(22, 11, -13, 21, 5, 14)):
    momenta = random.normal(0, 50, (random.integers(1, 6), 3)).round(3)
    return [(random.choice(codes), 1, *p, np.linalg.norm(p).round(3)) for p in momenta]


def random_lhe(events, seed=0, **head):
    random = np.random.default_rng(seed)
    weights = random.normal(1, 1, (events, 3)).round(4)
    body = [lhe_event(w, random_final_state(random), rwgt(up=u, down=d)) for w, u, d in weights]
    return lhe(*body, **head)


def lhco_event(number, *objects):
    """Each object is type, eta, phi, pT, mass, tracks and b-tag."""
    lines = [f"   {i} {' '.join(map(str, row))} 0.0 0.0 0.0\n" for i, row in enumerate(objects, 1)]
    return f"   0 {number} 0\n" + "".join(lines)


def random_lhco(events, seed=0):
    random = np.random.default_rng(seed)

    def row(kind):
        return kind, *random.uniform(-3, 3, 2).round(3), random.uniform(5, 99), 0.5, -1.0, 1.0

    kinds = ([*random.integers(0, 5, random.integers(0, 5)), 6] for _ in range(events))
    return "# typ eta\n" + "".join(lhco_event(i, *map(row, each)) for i, each in enumerate(kinds))


def hepmc3_event(number=0, weights="2.0", units="GEV MM", cross_section="3.0 0.1 -1 -1"):
    """Beams make a photon, a neutrino and a B0. That flies, and its pi0 decays on the spot."""
    return f"""E {number} 3 10
U {units}
W {weights}
A 0 GenCrossSection {cross_section}
P 1 0 11 0 0 120 120 0 4
P 2 0 -11 0 0 -120 120 0 4
V -1 0 [1,2]
P 3 -1 22 3 4 0 5 0 1
P 4 -1 12 -6 -8 0 10 0 1
P 5 -1 511 3 4 0 7.3 5.3 2
V -2 0 [5] @ 0.3 0.4 0.1 0.7
P 6 -2 -13 2 0 0 2 0 1
P 7 -2 -211 0 3 0 3 0 1
P 8 -2 111 1 1 0 1.42 0.135 2
P 9 8 22 1 0 0 1 0 1
P 10 8 22 0 0.5 0 0.5 0 1
"""


def hepmc2_event(number=0, weights=(2.0,), names=("Weight",), units="GEV MM", seeds=()):
    """The same event."""
    counted = " ".join(str(each) for each in (len(seeds), *seeds, len(weights), *weights))
    quoted = " ".join(f'"{name}"' for name in names)
    return f"""E {number} -1 91 0.1 0.01 0 0 3 1 2 {counted}
N {len(names)} {quoted}
U {units}
C 3.0 0.1
V -1 0 0 0 0 0 2 3 0
P 1 11 0 0 120 120 0 4 0 0 -1 0
P 2 -11 0 0 -120 120 0 4 0 0 -1 0
P 3 22 3 4 0 5 0 1 0 0 0 0
P 4 12 -6 -8 0 10 0 1 0 0 0 0
P 5 511 3 4 0 7.3 5.3 2 0 0 -2 1 1 501
V -2 0 0.3 0.4 0.1 0.7 0 3 0
P 6 -13 2 0 0 2 0 1 0 0 0 0
P 7 -211 0 3 0 3 0 1 0 0 0 0
P 8 111 1 1 0 1.42 0.135 2 0 0 -3 0
V -3 0 0.3 0.4 0.1 0.7 0 2 0
P 9 22 1 0 0 1 0 1 0 0 0 0
P 10 22 0 0.5 0 0.5 0 1 0 0 0 0
"""


def hepmc(version, *events, prelude=""):
    kind = {2: "IO_GenEvent", 3: "Asciiv3"}[version]
    start = f"HepMC::Version {version}.0\nHepMC::{kind}-START_EVENT_LISTING\n{prelude}"
    return f"{start}{''.join(events)}HepMC::{kind}-END_EVENT_LISTING\n"


def many_events(kind, events):
    return {
        "lhe": lambda: random_lhe(events),
        "lhco": lambda: random_lhco(events),
        "hepmc2": lambda: hepmc(2, *(hepmc2_event(i, (i + 0.5,)) for i in range(events))),
        "hepmc3": lambda: hepmc(3, *(hepmc3_event(i, i + 0.5) for i in range(events))),
        "csv": lambda: "x,weight\n" + "".join(f"{i / 7},{i - 2}\n" for i in range(20 * events)),
    }[kind]()


def write_tree(path, name, branches, joint=".", baskets=1):
    """`branches` has a list of values, or for a collection a dict of lists of lists."""
    import uproot

    arrays = {
        key: ak.zip(value) if isinstance(value, dict) else ak.Array(value)
        for key, value in branches.items()
    }
    with uproot.recreate(path) as file:
        types = {key: array.type.content for key, array in arrays.items()}
        tree = file.mktree(name, types, field_name=lambda outer, inner: outer + joint + inner)
        for _ in range(baskets):
            tree.extend(arrays)
    return path


def same(first, second):
    return ak.array_equal(first, second, equal_nan=True, same_content_types=False)
