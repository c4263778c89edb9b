"""Imports that only an extra provides."""

import importlib
from types import ModuleType

from hepsift.runtime.errors import InputError

EXTRAS = {
    "pythia8mc": "pythia",
    "torch": "nn",
    "qiskit": "quantum",
    "qiskit_aer": "quantum",
    "cqlib": "tianyan",
    "distributed": "cluster",
}


def install_command(extra: str) -> str:
    return f'pip install ".[{extra}]"'


def require(module: str) -> ModuleType:
    """Import `module`, which may be one of ours that needs an extra, or say how to get it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        package = (error.name or "").partition(".")[0]
        if package not in EXTRAS:
            raise
        raise InputError(
            f"this needs {package}, which is not installed. "
            f"In your hepsift clone, run: {install_command(EXTRAS[package])}"
        ) from None
