"""From simulated collider events to limits, precisions and a report."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from hepsift.api import apply, load, run
    from hepsift.classifiers.neighbours import KNN, TKNN
    from hepsift.classifiers.qsn import QSN
    from hepsift.classifiers.qsvm import QSVM
    from hepsift.classifiers.trees import BoostedTrees
    from hepsift.classifiers.vqc import VQC
    from hepsift.classifiers.vqsn import VQSN
    from hepsift.events.reading import iterate, read
    from hepsift.observables.fox_wolfram import fox_wolfram
    from hepsift.runtime.errors import InputError

# Each name loads its module on first use, so that `hepsift --help` stays quick.
_HOMES = {
    "run": "api",
    "load": "api",
    "apply": "api",
    "read": "events.reading",
    "iterate": "events.reading",
    "fox_wolfram": "observables.fox_wolfram",
    "QSN": "classifiers.qsn",
    "VQSN": "classifiers.vqsn",
    "VQC": "classifiers.vqc",
    "QSVM": "classifiers.qsvm",
    "BoostedTrees": "classifiers.trees",
    "KNN": "classifiers.neighbours",
    "TKNN": "classifiers.neighbours",
    "InputError": "runtime.errors",
}

__all__ = [
    "KNN",
    "QSN",
    "QSVM",
    "TKNN",
    "VQC",
    "VQSN",
    "BoostedTrees",
    "InputError",
    "apply",
    "fox_wolfram",
    "iterate",
    "load",
    "read",
    "run",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'hepsift' has no attribute {name!r}")
    return getattr(import_module(f"hepsift.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
