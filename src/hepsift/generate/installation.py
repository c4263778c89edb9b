"""Where MadGraph and Delphes are, and the environment that they run in."""

import os
import shutil
from pathlib import Path

from hepsift.runtime.errors import InputError

VARIABLE = "HEPSIFT_GENERATORS"
CURE = f"Run `hepsift install-generators`, or set {VARIABLE} to the folder of your own copy."


def default_folder() -> Path:
    home = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local" / "share")
    return home / "hepsift" / "generators"


def search_path() -> str:
    """The folders that the variable lists (or else the default one), and then PATH."""
    listed = os.environ.get(VARIABLE) or str(default_folder())
    roots = [Path(root).expanduser().absolute() for root in listed.split(os.pathsep) if root]
    folders = [str(folder) for root in roots for folder in (root / "bin", root)]
    return os.pathsep.join([*folders, os.environ.get("PATH", os.defpath)])


def find(program: str) -> Path | None:
    found = shutil.which(program, path=search_path())
    return Path(found).absolute() if found else None


def require(program: str) -> Path:
    found = find(program)
    if found is None:
        place = os.environ.get(VARIABLE) or default_folder()
        raise InputError(f"this needs {program}, which is not in {place} or on PATH. {CURE}")
    return found


def environment(program: Path) -> dict[str, str]:
    """What a conda installation needs without being activated: its own Python and compilers."""
    inherited = {
        name: value
        for name, value in os.environ.items()
        if name not in ("PYTHONHOME", "MAKEFLAGS", "MFLAGS", "MAKELEVEL")
    }
    return inherited | {
        "PATH": os.pathsep.join([str(program.parent), search_path()]),
        "FFLAGS": "-O1 -w -fPIC -std=legacy",
        "PYTHONHASHSEED": "0",  # MadGraph iterates over sets while it writes code
        "SETUPTOOLS_USE_DISTUTILS": "stdlib",
        "OMP_NUM_THREADS": "1",
    }
