"""Installs MadGraph, Delphes and their compilers from conda-forge into a folder of their own."""

import os
import re
import shutil
from pathlib import Path

from hepsift.generate import installation, programs
from hepsift.generate.detector import DELPHES
from hepsift.generate.madgraph.process import MADGRAPH
from hepsift.runtime.errors import InputError

MANAGERS = ("micromamba", "mamba", "conda")
# What a leading-order run uses. MadGraph's package also depends on tools for higher orders.
TOOLS = "python=3.11 six numpy fortran-compiler cxx-compiler make bc perl delphes"
MADGRAPH_PACKAGE = "mg5amcnlo=3.5.7=py311*"
CHANNEL = ("--override-channels", "--channel", "conda-forge")
ADDRESS = re.compile(r'"url": *"([^"]+)"')


def install(folder: Path | None = None) -> Path:
    """The folder that the generators are now in: about 3 GB, after a few minutes."""
    prefix = (folder or installation.default_folder()).expanduser().absolute()
    if re.search(r"[^\w./+-]", str(prefix), re.ASCII):
        raise InputError(f"MadGraph cannot run from {prefix}; choose a path of plain characters")
    is_environment = (prefix / "conda-meta").is_dir()
    if prefix.exists() and not is_environment and (prefix.is_file() or any(prefix.iterdir())):
        raise InputError(f"{prefix} holds something else; choose a new or an empty folder")
    manager = next(filter(None, map(shutil.which, MANAGERS)), None)
    if manager is None:
        raise InputError(
            "the generators come from conda-forge, which needs one of "
            f"{', '.join(MANAGERS)} on PATH. See https://mamba.readthedocs.io for micromamba."
        )
    prefix.parent.mkdir(parents=True, exist_ok=True)
    log = prefix.with_name(f"{prefix.name}.log")

    def manage(*arguments: str) -> str:
        log.write_text("")
        command = [manager, *arguments]
        if programs.run(command, folder=prefix.parent, log=log, environment=os.environ):
            raise programs.failure(f"{Path(manager).name} could not install the generators", log)
        return programs.said(log)

    addresses = ADDRESS.findall(manage("search", "--json", *CHANNEL, MADGRAPH_PACKAGE))
    if not addresses:
        raise programs.failure("conda-forge has no MadGraph 3.5.7 for this system", log)
    into = ["--yes", "--prefix", str(prefix)]
    manage("install" if is_environment else "create", *into, *CHANNEL, *TOOLS.split())
    # A package given by its address comes without its dependencies.
    manage("install", *into, addresses[0])
    for program in (MADGRAPH, DELPHES):
        if not (prefix / "bin" / program).exists():
            raise programs.failure(f"the installation has no {program}", log)
    return prefix
