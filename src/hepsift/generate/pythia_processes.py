"""Processes as physicists write them, "Z(vv)h(W(lv)W(qq))", turned into Pythia's settings.

Pythia closes a decay channel for every particle of a kind, so its settings alone cannot force
the Z of Zh into neutrinos and leave h -> ZZ* free. A name is therefore expanded into the decay
trees that it allows. Channels that no tree uses are closed, and any other tree that can still
occur is vetoed before the shower. Pythia takes both into account in its cross section.
"""

import re
from collections import deque
from dataclasses import dataclass
from functools import cache
from itertools import product

from hepsift.runtime.errors import InputError, nearest

# A particle's unsigned PDG code, and the sorted trees of its decay products.
Tree = tuple[int, tuple["Tree", ...]]
Products = tuple[Tree, ...]

Z, W, HIGGS = 23, 24, 25
BOSONS = {"Z/gamma": Z, "Z": Z, "W": W, "h": HIGGS, "gamma": 22}
CHANNELS = {
    Z: [(f, f) for f in (1, 2, 3, 4, 5, 11, 12, 13, 14, 15, 16)],
    W: [(1, 2), (1, 4), (2, 3), (3, 4), (2, 5), (4, 5), (11, 12), (13, 14), (15, 16)],
    HIGGS: [(f, f) for f in (1, 2, 3, 4, 5, 11, 13, 15, 21, 22, Z, W)] + [(22, Z)],
}
PAIRS = {
    "qq": {1, 2, 3, 4, 5},
    "jj": {1, 2, 3, 4},
    "light": {1, 2, 3},
    "ss": {3},
    "cc": {4},
    "bb": {5},
    "gg": {21},
    "vv": {12, 14, 16},
    "ll": {11, 13},
    "ee": {11},
    "mumu": {13},
    "tautau": {15},
    "lv": {11, 12, 13, 14},
    "ev": {11, 12},
    "muv": {13, 14},
    "tauv": {15, 16},
}
PRODUCTION = {
    "Z h": ["HiggsSM:ffbar2HZ = on"],
    "vv h": ["HiggsSM:ff2Hff(t:WW) = on"],
    "W W": ["WeakDoubleBoson:ffbar2WW = on"],
    "Z Z": ["WeakDoubleBoson:ffbar2gmZgmZ = on", "WeakZ0:gmZmode = 2"],
    "Z/gamma Z/gamma": ["WeakDoubleBoson:ffbar2gmZgmZ = on"],
    "Z/gamma": ["WeakSingleBoson:ffbar2gmZ = on"],
}
# The strange quark's Yukawa coupling shared among three flavours, which leaves their sum alone.
EQUAL_YUKAWAS = [f"ParticleData:m{quark}Run force= {0.095 / 3**0.5:.5f}" for quark in "dus"]

_WORDS = sorted([*BOSONS, *PAIRS, "not"], key=len, reverse=True)
_TOKEN = re.compile("|".join(_WORDS) + r"|[a-zA-Z]+|\S")


@dataclass(frozen=True)
class Process:
    settings: tuple[str, ...]
    wanted: frozenset[Products] | None  # None where the settings allow nothing else


@cache
def parse(name: str) -> Process:
    """
    >>> parse("vv h(bb)").settings
    ('HiggsSM:ff2Hff(t:WW) = on', '25:onMode = off', '25:onIfMatch = 5 5')
    """
    words = _TOKEN.findall(name)
    if len(words) == 1 and words[0] in PAIRS:
        words = ["Z/gamma", "(", words[0], ")"]
    try:
        tokens = deque(words)
        fusion = [tokens.popleft()] if words[:1] == ["vv"] else []
        bosons, wanted = _bosons(tokens, depth=0)
        if tokens:
            raise InputError(f"{tokens[0]!r} is out of place")
        production = " ".join(fusion + sorted(bosons))
        if production not in PRODUCTION:
            raise InputError(
                f"{production!r} is not among the named processes ({', '.join(PRODUCTION)}); "
                "switch any other on in `settings`"
            )
    except InputError as error:
        raise InputError(f'process {name!r}: {error} (an example is "Z(vv)h(bb|cc)")') from None
    used = _channels(wanted)
    settings = PRODUCTION[production] + (EQUAL_YUKAWAS if {"h", "light"} <= set(words) else [])
    for boson, channels in sorted(used.items()):
        if len(channels) < len(CHANNELS[boson]):
            settings.append(f"{boson}:onMode = off")
            settings += [f"{boson}:onIfMatch = {a} {b}" for a, b in sorted(channels)]
    possible = _combined([_trees(BOSONS[boson], used) for boson in bosons])
    return Process(tuple(settings), None if possible == wanted else frozenset(wanted))


def _combined(choices: list[set[Tree]]) -> set[Products]:
    return {tuple(sorted(trees)) for trees in product(*choices)}


def _trees(particle: int, channels: dict[int, list[tuple[int, int]]]) -> set[Tree]:
    """Every way in which `particle` can decay through these channels."""
    if particle not in channels:
        return {(particle, ())}
    return {
        (particle, products)
        for channel in channels[particle]
        for products in _combined([_trees(daughter, channels) for daughter in channel])
    }


def _channels(decays: set[Products]) -> dict[int, list[tuple[int, int]]]:
    used: dict[int, set[tuple[int, int]]] = {}
    trees = {tree for products in decays for tree in products}
    while trees:
        particle, products = trees.pop()
        if products:
            used.setdefault(particle, set()).add((products[0][0], products[1][0]))
            trees.update(products)
    return {particle: sorted(channels) for particle, channels in used.items()}


def _bosons(tokens: deque[str], depth: int) -> tuple[list[str], set[Products]]:
    """One or two bosons, each perhaps with its decays in brackets."""
    names: list[str] = []
    choices = []
    while tokens and tokens[0] in BOSONS and len(names) < 2:
        names.append(tokens.popleft())
        trees = _trees(BOSONS[names[-1]], CHANNELS)
        if tokens and tokens[0] == "(":
            trees = _decays(names[-1], trees, tokens, depth + 1)
        choices.append(trees)
    if not names:
        word = tokens[0] if tokens else ""
        raise InputError(f"{word!r} is no boson or decay here. {nearest(word, [*BOSONS, *PAIRS])}")
    return names, _combined(choices)


def _decays(boson: str, every: set[Tree], tokens: deque[str], depth: int) -> set[Tree]:
    """The trees among `every` that a bracket allows: "(bb|cc)" or "(not W(lv)W(qq))"."""
    if depth > 2:
        raise InputError("no decay chain is that long")
    tokens.popleft()
    negated = bool(tokens) and tokens[0] == "not" and bool(tokens.popleft())
    chosen: set[Tree] = set()
    while True:
        if tokens and tokens[0] in PAIRS:
            option = tokens.popleft()
            matches = {tree for tree in every if _is_pair(tree[1], option)}
        else:
            names, decays = _bosons(tokens, depth)
            option, matches = " ".join(names), {tree for tree in every if tree[1] in decays}
        if not matches:
            raise InputError(f"{boson} does not decay to {option}")
        chosen |= matches
        closing = tokens.popleft() if tokens else ""
        if closing == ")":
            break
        if closing != "|":
            raise InputError(f"the decays of {boson} need a | between them and a ) after them")
    if negated and chosen == every:
        raise InputError(f"no decay of {boson} is left")
    return every - chosen if negated else chosen


def _is_pair(products: Products, name: str) -> bool:
    codes = {code for code, _ in products}
    # A lepton with its neutrino is two kinds of particle; "lv" must not match ee or vv.
    kinds = 2 if name.endswith("v") and name != "vv" else 0
    return len(codes) >= max(kinds, 1) and codes <= PAIRS[name]
