"""One run of MadEvent, kept as Les Houches files that can be showered side by side."""

import math
import re
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from isal import igzip

from hepsift.generate import programs
from hepsift.generate.madgraph import cards
from hepsift.generate.madgraph.process import Process, Workshop
from hepsift.runtime.cache import Cache
from hepsift.runtime.errors import InputError

STAGE = "madgraph-events"
# Events in a file. Starting Pythia and Delphes costs seconds, and so do these many events.
LIGHT_EVENTS, HEAVY_EVENTS = 25_000, 2500
# A line of a particle that is not a lepton or a photon.
HEAVY_PARTICLE = re.compile(rb"^ *-?(?!(?:1[1-46]|22) )\d+ +-?1(?: +\S+){11} *$", re.M)
LEAST_SHARE = 0.1  # of the events asked for; fewer mean that the integration has failed
NO_CROSS_SECTION = re.compile(r"zero cross section|ZeroResult|Zero result|no events passed cuts")
BAD_VALUE = re.compile(r".*is not valid\. +Preserving previous value.*")


class NoCrossSection(InputError):
    """The process does not happen, which is no fault in an interference."""


@dataclass(frozen=True)
class Launch:
    process: Process
    run_card: Mapping[str, object]
    parameters: Mapping[str, float]
    events: int
    seed: int

    def key(self) -> object:
        tables = [sorted(table.items()) for table in (self.run_card, self.parameters)]
        return [self.process.key(), tables, self.events, self.seed]

    def files(self, cache: Cache, cores: int = 1, *, may_vanish: bool = False) -> list[Path]:
        """The events, from the cache or from a run on this many cores."""

        def build(target: Path) -> None:
            try:
                code = self.process.compiled(cache, cores)
                with self.process.workshop(cache.scratch(STAGE, key) / "madevent.log") as shop:
                    shutil.copytree(code, shop.folder / "code", symlinks=True)
                    self._write_cards(shop.folder / "code", cores)
                    _split(self._run(shop), target)
            except InputError as error:
                vanishes = isinstance(error, NoCrossSection) or "NoDiagramException" in str(error)
                if not (vanishes and may_vanish):
                    raise InputError(str(error)) from None

        key = self.key()
        return sorted(cache.entry(STAGE, key, build).glob("*.lhe.gz"))

    def _write_cards(self, code: Path, cores: int) -> None:
        run_card, param_card = code / "Cards/run_card.dat", code / "Cards/param_card.dat"
        if cards.run_entries(run_card.read_text()).get("ickkw", "0") != "0":
            raise InputError(
                "these processes differ in their number of jets, so their sum needs jet merging, "
                "which is not supported. Keep one multiplicity, or give merged events as `files`."
            )
        definitions = (code / "bin/internal/banner.py").read_text()
        leading_order = definitions.partition("class RunCardLO")[2].partition("\nclass ")[0]
        hidden = re.findall(r"""add_param\(\s*["'](\w+)""", leading_order.lower())
        entries = {**self.run_card, "nevents": self.events, "iseed": self.seed}
        run_card.write_text(cards.with_run_entries(run_card.read_text(), entries, hidden))
        param_card.write_text(cards.with_parameters(param_card.read_text(), self.parameters))
        with (code / "Cards/me5_configuration.txt").open("a") as options:
            options.write(f"\nrun_mode = 2\nnb_core = {cores}\n")
            options.write("automatic_html_opening = False\nnotification_center = False\n")

    def _run(self, shop: Workshop) -> bytes:
        shop.run([shop.folder / "code/bin/generate_events", "run", "-f"], "code")
        said = programs.said(shop.log)
        if refused := BAD_VALUE.search(said):
            raise InputError(f"run_card: {refused[0]} The log is {shop.log}")
        output = shop.folder / "code/Events/run/unweighted_events.lhe.gz"
        if not output.is_file():
            with shop.log.open("a") as log:
                log.writelines(map(programs.said, shop.folder.glob("code/*debug.log")))
            if NO_CROSS_SECTION.search(programs.said(shop.log)):
                raise NoCrossSection(
                    "the cross section is zero. Check that the energy is above the threshold, "
                    f"that the cuts leave room, and that no coupling is zero. The log is {shop.log}"
                )
            raise shop.failure("MadGraph made no events")
        text: bytes = igzip.decompress(output.read_bytes())
        if (count := text.count(b"<event>")) < LEAST_SHARE * self.events:
            raise shop.failure(
                f"MadGraph made only {count} of {self.events} events. Cut away any soft or "
                "collinear divergence, or try run_card.hard_survey = 1"
            )
        return text


def _split(text: bytes, folder: Path) -> None:
    """Whole Les Houches files of equal size; an even number, so that two cores finish together."""
    header, *events = text.rpartition(b"</LesHouchesEvents>")[0].split(b"<event>")
    size = HEAVY_EVENTS if HEAVY_PARTICLE.search(b"".join(events[:1000])) else LIGHT_EVENTS
    count = 1 if len(events) < size // 4 else 2 * math.ceil(len(events) / size / 2)
    for index in range(count):
        share = b"<event>".join([header, *events[index::count]]) + b"</LesHouchesEvents>\n"
        (folder / f"{index:03}.lhe.gz").write_bytes(igzip.compress(share, mtime=0))
