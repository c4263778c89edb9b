"""The functions of the expression language. A module is imported when a study first uses it."""

import importlib
from collections.abc import Callable
from functools import cache
from typing import Any

from hepsift.runtime.errors import InputError, nearest

MODULES = {
    "elementary": """
        abs sign floor sqrt exp log log10 log1p sin cos tan asin acos atan sinh cosh tanh asinh
        atan2 hypot clip count sum prod mean min max any all pad exists fill where""",
    "geometry": "delta_phi delta_eta delta_r angle mass visible_mass mt recoil recoil_mass boost",
    "combinatorics": "sort_by by_energy by_pt join pairs min_delta_r",
    "jets": "ee_kt ee_kt_y anti_kt four_momenta pairing",
    "isolation": "isolation isolated_leptons without",
    "fox_wolfram": "fox_wolfram",
    "bispectrum": "bispectrum",
    "vertices": "secondary_vertices vertex_features",
    "images": "image",
    "particle_sets": "particle_set",
}
FUNCTIONS = {name: module for module, names in MODULES.items() for name in names.split()}
# What NumPy, ROOT and MadAnalysis call them, which is too far off for a spelling match.
ELSEWHERE = {
    "len": "count", "num": "count", "size": "count", "n": "count", "ln": "log", "fabs": "abs",
    "dr": "delta_r", "dphi": "delta_phi", "m": "mass", "pow": "**", "concatenate": "join",
    "combinations": "pairs", "sorted": "sort_by", "pt": ".pt", "eta": ".eta", "phi": ".phi",
    "e": ".E", "rapidity": ".rapidity",
}  # fmt: skip


@cache
def find(name: str) -> Callable[..., Any]:
    if name not in FUNCTIONS:
        ours = ELSEWHERE.get(name.lower())
        cure = f"Did you mean {ours!r}?" if ours else nearest(name, [*FUNCTIONS, "column"])
        raise InputError(f"there is no function {name!r}. {cure}")
    module = importlib.import_module(f"hepsift.observables.{FUNCTIONS[name]}")
    # A trailing underscore keeps a function from hiding one of Python's own.
    function: Callable[..., Any] = getattr(module, name, None) or getattr(module, f"{name}_")
    return function


def __getattr__(name: str) -> Callable[..., Any]:
    """From Python: `from hepsift.observables.functions import ee_kt`."""
    try:
        return find(name)
    except InputError as error:
        raise AttributeError(str(error)) from None
