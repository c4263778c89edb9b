"""Running circuits on China Telecom's Tianyan platform, through cqlib."""

import json
import os
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from hepsift.quantum.circuit import Circuit
from hepsift.quantum.counts import Counts
from hepsift.quantum.export import qcis
from hepsift.quantum.routing import Coupler
from hepsift.runtime.errors import InputError
from hepsift.runtime.files import atomic
from hepsift.runtime.optional import require

KEY_VARIABLE = "TIANYAN_LOGIN_KEY"
BATCH, MOST_SHOTS, MOST_MEASURED = 50, 100_000, 14  # the platform's limits on one request


class Tianyan:
    """A session on one machine. It waits `patience` seconds for each batch of results."""

    def __init__(self, machine: str, patience: float = 3600) -> None:
        cqlib = require("cqlib")
        if not os.environ.get(KEY_VARIABLE):
            raise InputError(f"set {KEY_VARIABLE} to the SDK key from your Tianyan account")
        self.patience = patience
        with _explained(f"logging in failed; check {KEY_VARIABLE} and your connection"):
            self.platform = cqlib.TianYanPlatform(os.environ[KEY_VARIABLE], machine_name=machine)

    def couplers(self) -> list[Coupler]:
        """Those that work today."""
        with _explained("the machine gave no coupling map; check its name, or give a map"):
            config = self.platform.download_config()
            dead = {*config["disabledQubits"].split(","), *config["disabledCouplers"].split(",")}
            return [
                (_number(a), _number(b))
                for coupler, (a, b) in config["overview"]["coupler_map"].items()
                if dead.isdisjoint((coupler, a, b))
            ]

    def run(
        self, circuits: Mapping[str, Circuit], shots: int, ledger: Path
    ) -> Iterator[dict[str, Counts]]:
        """Counts by name, batch by batch. A circuit whose job id is in `ledger` is only fetched."""
        if shots > MOST_SHOTS or any(len(c.measured) > MOST_MEASURED for c in circuits.values()):
            raise InputError(
                f"Tianyan takes at most {MOST_SHOTS:,} shots of at most {MOST_MEASURED} qubits"
            )
        jobs: dict[str, str] = json.loads(ledger.read_bytes()) if ledger.exists() else {}
        for names in _batches([name for name in circuits if name not in jobs]):
            with _explained("the circuits were not accepted; repeat the command to go on"):
                programs = [qcis(circuits[name]) for name in names]
                ids = self.platform.submit_experiment(programs, name="hepsift", num_shots=shots)
                jobs |= zip(names, map(str, ids), strict=True)
            with atomic(ledger) as scratch:
                scratch.write_text(json.dumps(jobs, indent=1))
        for names in _batches(list(circuits)):
            with _explained(
                "the results have not come; repeat the command to fetch them, or take a job that "
                f"has failed out of {ledger} to have it submitted again"
            ):
                ids = [jobs[name] for name in names]
                replies = self.platform.query_experiment(ids, max_wait_time=self.patience)
                rows = {str(reply["experimentTaskId"]): reply["resultStatus"] for reply in replies}
                batch = {name: _counts(rows[jobs[name]], circuits[name]) for name in names}
            yield batch


def _batches(names: list[str]) -> list[list[str]]:
    return [names[start : start + BATCH] for start in range(0, len(names), BATCH)]


def _number(qubit: str | int) -> int:
    return int(str(qubit).removeprefix("Q"))


def _counts(rows: list[list[Any]], circuit: Circuit) -> Counts:
    """From a row of qubit numbers, in the platform's own order, and then a row for each shot."""
    qubits = [_number(qubit) for qubit in rows[0]]
    if sorted(qubits) != sorted(circuit.measured) or len(rows) < 2:
        raise ValueError(f"{len(rows) - 1} shots of qubits {qubits}, not of {circuit.measured}")
    columns = [qubits.index(qubit) for qubit in reversed(circuit.measured)]
    shots = Counter(map(tuple, rows[1:]))
    return {"".join(str(int(shot[i])) for i in columns): count for shot, count in shots.items()}


@contextmanager
def _explained(meaning: str) -> Iterator[None]:
    """Failures of the platform or the connection, and replies of a form that we do not know."""
    refusal = require("cqlib.exceptions").CqlibError
    try:
        yield
    except (refusal, OSError, LookupError, TypeError, ValueError) as error:
        cause = str(error).replace(os.environ[KEY_VARIABLE], "<key>")
        raise InputError(f"Tianyan: {meaning} ({type(error).__name__}: {cause:.300})") from None
