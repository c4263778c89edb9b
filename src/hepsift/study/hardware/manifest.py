"""A folder of exported circuits: what they are, and the files in which their results arrive."""

import json
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from hepsift.quantum.circuit import Circuit
from hepsift.runtime.errors import InputError, located
from hepsift.runtime.files import atomic
from hepsift.runtime.settings import Settings, validated

MANIFEST, COUNTS, JOBS, RUN = "manifest.json", "counts.json", "jobs.json", "run.json"


class Entry(Settings):
    """One event's circuit."""

    name: str
    part: Literal["tune", "test"]
    sample: str
    key: str  # the event's identity, in hexadecimal
    probabilities: list[float]  # of a surviving shot of each class, without noise


class Manifest(Settings):
    format_version: Literal[1] = 1
    classifier: str
    channel: str
    outcomes: dict[str, str]  # the bits of a surviving shot, and its class
    postselected: tuple[int, ...]
    label: tuple[int, ...]
    couplers: list[tuple[int, int]] | None
    circuits: list[Entry] = Field(min_length=1)

    @property
    def names(self) -> list[str]:
        return [entry.name for entry in self.circuits]

    @property
    def readout(self) -> Circuit:
        return Circuit([], self.postselected, self.label, len(self.outcomes))


def read_manifest(folder: Path) -> Manifest:
    document = read_json(folder / MANIFEST, "make the folder with `hepsift circuit --out`")
    with located(folder / MANIFEST):
        return validated(Manifest, document)


def read_json(path: Path, cure: str) -> Any:
    try:
        return json.loads(path.read_bytes())
    except (OSError, ValueError) as error:
        raise InputError(f"{path}: {getattr(error, 'strerror', error)}; {cure}") from None


def write_json(path: Path, value: object) -> None:
    with atomic(path) as scratch:
        scratch.write_text(json.dumps(value))
