"""A process in a model, and MadGraph's code for it, which is compiled once for all runs."""

import re
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from hepsift.generate import installation, programs
from hepsift.generate.madgraph import ufo
from hepsift.generate.madgraph.operators import OPERATORS
from hepsift.generate.madgraph.settings import MadGraphSettings
from hepsift.runtime.cache import Cache
from hepsift.runtime.errors import InputError, nearest
from hepsift.runtime.files import file_digest

MADGRAPH = "mg5_aMC"
# Raise this when the same settings come to give other events; cached samples are then made anew.
VERSION = 1
# One set of inputs for both models, or their rates would differ by a tenth.
STANDARD_INPUTS = {"aEWM1": 127.9, "Gf": 1.16637e-5, "MZ": 91.1876}
OFFLINE = ["set auto_update 0 --no_save", "set automatic_html_opening False --no_save"]
# MadGraph asks a program called ulimit, which few systems have. Without an answer it merges 80 or
# more channels in steps that no seed reaches.
ULIMIT = "#!/bin/sh\nulimit -n\n"


@dataclass(frozen=True)
class Workshop:
    """A temporary folder to run MadGraph in. Its makefiles cannot cope with every cache path."""

    program: Path
    folder: Path
    log: Path

    def run(self, command: Sequence[str | Path], within: str = ".") -> int:
        environment = installation.environment(self.program)
        environment["PATH"] += f":{self.folder}"
        environment["PYTHONOPTIMIZE"] = "1"  # or MadGraph starts itself again through a shell
        return programs.run(
            command, folder=self.folder / within, log=self.log, environment=environment
        )

    def compile(self, command: Sequence[str], within: str) -> None:
        if self.run(command, within):
            raise self.failure("MadGraph's code did not compile; check `hepsift doctor`")

    def failure(self, what: str) -> InputError:
        return programs.failure(what, self.log)


@dataclass(frozen=True)
class Process:
    program: Path
    model: Path
    operators: tuple[str, ...] | None  # those to add to the model, if it is the built-in one
    restriction: str | None
    commands: tuple[str, ...]
    inputs: dict[str, float]

    @classmethod
    def of(cls, settings: MadGraphSettings, folder: Path) -> Self:
        program = installation.require(MADGRAPH)
        model = _find_model("sm" if settings.model == "dim8" else settings.model, program, folder)
        restrictions = [card.stem.partition("_")[2] for card in model.glob("restrict_*.dat")]
        if settings.restriction not in (None, "full", *restrictions):
            hint = nearest(str(settings.restriction), restrictions)
            raise InputError(f"the model has no restriction {settings.restriction!r}. {hint}")
        first, *others = settings.process
        commands = (
            *(f"define {label} = {members}" for label, members in settings.define.items()),
            f"generate {first}",
            *(f"add process {other}" for other in others),
        )
        operators = _operators(settings) if settings.model == "dim8" else None
        inputs = STANDARD_INPUTS if settings.model in ("sm", "dim8") else {}
        return cls(program, model, operators, settings.restriction, commands, inputs)

    def key(self) -> object:
        ignored = ufo.NOT_SOURCE(str(self.model), [file.name for file in self.model.iterdir()])
        sources = sorted(f for f in self.model.iterdir() if f.is_file() and f.name not in ignored)
        model = [[file_digest(file) for file in sources], self.operators, self.restriction]
        return [VERSION, version(self.program), model, self.commands]

    @contextmanager
    def workshop(self, log: Path) -> Iterator[Workshop]:
        log.write_text("")
        with tempfile.TemporaryDirectory(prefix="hepsift-") as name:
            (Path(name) / "ulimit").write_text(ULIMIT)
            (Path(name) / "ulimit").chmod(0o755)
            yield Workshop(self.program, Path(name), log)

    def tell(self, shop: Workshop, commands: Sequence[str]) -> None:
        """Run MadGraph on a copy of the model, so that it neither downloads nor alters one."""
        name = re.sub(r"\W", "_", self.model.name, flags=re.ASCII)
        if self.operators is None:
            shutil.copytree(
                self.model, shop.folder / name, ignore=ufo.NOT_SOURCE, copy_function=shutil.copyfile
            )
        else:
            name = "dim8"
            ufo.write(self.model, shop.folder / name, self.operators)
        restricted = f"{name}-{self.restriction}" if self.restriction else name
        start = [*OFFLINE, "set auto_convert_model T --no_save", f"import model ./{restricted}"]
        (shop.folder / "commands").write_text("\n".join([*start, *commands]) + "\n")
        shop.run([self.program, "commands"])

    def write(self, shop: Workshop, output: str) -> Path:
        """The folder of source code that MadGraph's `output` command makes."""
        self.tell(shop, [*self.commands, output])
        if "Output to directory" not in programs.said(shop.log):  # it exits 0 whatever happens
            raise shop.failure(f"MadGraph rejects `{'; '.join(self.commands)}`")
        return shop.folder / "code"

    def compiled(self, cache: Cache, cores: int) -> Path:
        """A MadEvent folder, in which a new energy or coefficient leaves little to compile."""
        key = [self.key(), str(self.program.resolve())]

        def build(target: Path) -> None:
            with self.workshop(cache.scratch("madgraph-code", key) / "madgraph.log") as shop:
                code = self.write(shop, "output madevent code -f -nojpeg")
                groups = (code / "SubProcesses" / "subproc.mg").read_text().split()
                for includes in ("run_card.inc", "param_card.inc"):
                    shop.compile(["make", "-s", includes], "code/Source")
                shop.compile(["make", "-s", f"-j{cores}"], "code/Source")
                for group in groups:
                    make = ["make", "-s", f"-j{cores}", "gensym", "madevent_forhel"]
                    shop.compile(make, f"code/SubProcesses/{group}")
                shutil.move(code, target)

        return cache.entry("madgraph-code", key, build) / "code"


def home(program: Path) -> Path:
    return program.resolve().parent.parent


def version(program: Path) -> str:
    file = home(program) / "VERSION"
    found = re.search(r"version\s*=\s*(\S+)", file.read_text()) if file.is_file() else None
    if found is None:
        raise InputError(f"{program} is not part of a MadGraph folder. {installation.CURE}")
    return found[1]


def _find_model(name: str, program: Path, folder: Path) -> Path:
    installed = home(program) / "models"
    places = [installed / name] if name == "sm" else [folder / name, installed / name]
    for place in places:
        if (place / "particles.py").is_file():
            return place.resolve()
    names = ["dim8", *(file.parent.name for file in installed.glob("*/particles.py"))]
    raise InputError(
        f"model {name!r} is not a UFO folder in {folder.absolute()} or {installed}. "
        f"{nearest(name, names)}"
    )


def _operators(settings: MadGraphSettings) -> tuple[str, ...]:
    """Only those that are used, since a vertex with no coupling still costs time."""
    points = (settings.parameters, *settings.reweight.values())
    named = {name.lower() for point in points for name in point}
    used = tuple(name for name in OPERATORS if name.lower() in named)
    if not used:
        raise InputError(
            f'the model "dim8" needs `coefficients` or `parameters` from: {", ".join(OPERATORS)}'
        )
    return used
