"""Writes the "dim8" model: a copy of MadGraph's `sm` with the operators' vertices added."""

import shutil
from collections import defaultdict
from collections.abc import Collection
from pathlib import Path

from hepsift.generate.madgraph.operators import OPERATORS, Rule, Structure, rules, vertices

PARTICLES = {"W-": "W__minus__", "W+": "W__plus__"}
NOT_SOURCE = shutil.ignore_patterns("__pycache__", "*.pkl", "*.pyc", "*.pyo", ".*", "*.log")


def write(sm: Path, folder: Path, coefficients: Collection[str] = OPERATORS) -> None:
    """A UFO model in `folder` whose coefficients are in TeV^-4, zero by default, of order NP."""
    shutil.copytree(sm, folder, ignore=NOT_SOURCE, copy_function=shutil.copyfile)
    for module, lines in _modules(coefficients).items():
        with (folder / f"{module}.py").open("a") as file:
            file.write("\n" + "\n".join(lines) + "\n")
    # A restriction drops couplings that are tiny and merges those that are equal, so its card
    # has large and unrelated values. MadGraph then takes its defaults from the card beside it.
    for card in list(folder.glob("restrict_*.dat")):
        start = card.read_text() + "\nBlock DIM8\n"
        for name, size in ((card.name, 1e11), (card.name.replace("restrict", "param"), 0)):
            entries = (f"  {i} {size * 1.37**i:e} # {c}\n" for i, c in enumerate(coefficients, 1))
            card.with_name(name).write_text(start + "".join(entries))


def _modules(coefficients: Collection[str]) -> dict[str, list[str]]:
    structures: dict[tuple[int, Structure], str] = {}
    couplings: dict[tuple[str, int, int], str] = {}
    listed = []
    for bosons in vertices():
        sums = defaultdict(list)
        for name in coefficients:
            for rule in rules(OPERATORS[name], bosons):
                # MadGraph reads the spins from the start of a structure's name.
                fresh = f"{'V' * len(bosons)}{1000 + len(structures)}"
                lorentz = structures.setdefault((len(bosons), rule.structure), fresh)
                sums[rule.colour, lorentz].append(_value(rule, name))
        if not sums:
            continue
        colours, lorentzes = (list(dict.fromkeys(column)) for column in zip(*sums, strict=True))
        strong = max(0, bosons.count("g") - 2)
        entries = []
        for (colour, lorentz), terms in sums.items():
            key = " + ".join(terms), strong, len(bosons) - 4 - strong
            coupling = couplings.setdefault(key, f"GC_{1000 + len(couplings)}")
            entries.append(f"({colours.index(colour)},{lorentzes.index(lorentz)}): C.{coupling}")
        listed.append(
            f"particles=[{', '.join('P.' + PARTICLES.get(boson, boson) for boson in bosons)}], "
            f"color={colours}, lorentz=[{', '.join('L.' + name for name in lorentzes)}], "
            f"couplings={{{', '.join(entries)}}}"
        )
    return {
        "coupling_orders": [_object("CouplingOrder", "NP", "expansion_order=99, hierarchy=1")],
        "parameters": [
            _object(
                "Parameter",
                name,
                f"nature='external', type='real', value=0.0, texname={name!r}, "
                f"lhablock='DIM8', lhacode=[{code}]",
            )
            for code, name in enumerate(coefficients, 1)
        ],
        "lorentz": [
            _object("Lorentz", name, f"spins={[3] * size}, structure={_text(structure)!r}")
            for (size, structure), name in structures.items()
        ],
        "couplings": [
            _object("Coupling", name, f"value={value!r}, order={_orders(strong, weak)}")
            for (value, strong, weak), name in couplings.items()
        ],
        "vertices": [_object("Vertex", f"V_{i}", text) for i, text in enumerate(listed, 1000)],
    }


def _object(kind: str, name: str, arguments: str) -> str:
    return f"{name} = {kind}(name={name!r}, {arguments})"


def _orders(strong: int, weak: int) -> dict[str, int]:
    return {name: power for name, power in {"NP": 1, "QCD": strong, "QED": weak}.items() if power}


def _value(rule: Rule, coefficient: str) -> str:
    number = f"complex({rule.number.real + 0.0!r},{rule.number.imag + 0.0!r})"
    return "*".join([number, *(s for s in rule.symbols if s != "1"), coefficient, "1e-12"])


def _text(structure: Structure) -> str:
    terms = []
    for monomial, count in structure:
        factors = [] if abs(count) == 1 else [str(abs(count))]
        for dummy, ((first, i), (second, j)) in enumerate(monomial, 1):
            forms = {"ee": "Metric({0},{1})", "ep": "P({0},{1})", "pp": "P(-{2},{0})*P(-{2},{1})"}
            factors.append(forms[first + second].format(i, j, dummy))
        terms.append(("- " if count < 0 else "+ ") + "*".join(factors))
    return " ".join(terms).removeprefix("+ ")
