"""`hepsift circuit`: a finished run's circuits as text, in a folder, or on a device."""

import importlib
import sys
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np

from hepsift.classifiers.circuits import has_circuit
from hepsift.quantum.circuit import Circuit
from hepsift.quantum.counts import Counts
from hepsift.quantum.drawing import svg
from hepsift.quantum.error_rates import Noise
from hepsift.quantum.export import WRITERS
from hepsift.quantum.routing import read_coupling_map
from hepsift.quantum.samplers import run_on_aer, run_on_sampler
from hepsift.quantum.tianyan import Tianyan
from hepsift.runtime.arrays import Array
from hepsift.runtime.errors import InputError, located, nearest
from hepsift.runtime.files import digest
from hepsift.runtime.progress import track
from hepsift.study.hardware.device import Device
from hepsift.study.hardware.manifest import (
    COUNTS,
    JOBS,
    MANIFEST,
    RUN,
    Entry,
    Manifest,
    read_json,
    read_manifest,
    write_json,
)
from hepsift.study.hardware.settings import preset
from hepsift.study.model import Model
from hepsift.study.stored import open_run

SUFFIXES = {"qasm3": ".qasm", "qasm2": ".qasm", "qcis": ".qcis", "svg": ".svg"}
MOST_WRITTEN = 20_000_000  # gates in one folder
BATCH = 250  # circuits between one saving of the counts and the next


@dataclass(frozen=True)
class Export:
    """A stored classifier, the events that its run kept, and the device that they are for."""

    classifier: str
    channel: str
    classes: list[str]
    model: Model
    events: Mapping[str, Array]
    device: Device

    @classmethod
    def of(
        cls,
        run: Path,
        classifier: str,
        *,
        channel: str | None = None,
        point: int | None = None,
        coupling_map: Path | None = None,
    ) -> Self:
        stored = open_run(run, channel=channel, point=point)
        model = stored.models(classifier)[0]
        if not has_circuit(model.estimator):
            raise InputError(f"{classifier!r} has no circuit; only QSN, VQSN and VQC have one")
        hardware = stored.entry["hardware"]
        couplers = read_coupling_map(coupling_map) if coupling_map else hardware["couplers"]
        device = Device(Noise(**hardware["noise"]), couplers)
        classes = [stored.classes[place] for place in model.classes]
        return cls(
            classifier, stored.entry["name"], classes, model, stored.test_events(classifier), device
        )

    def only(self, rows: slice | Array) -> Self:
        return replace(self, events={key: column[rows] for key, column in self.events.items()})

    @cached_property
    def circuit(self) -> Circuit:
        with located(self.classifier):
            return self.device.circuit(self.model.estimator, self.events["inputs"])

    def text(self, format: str, event: int) -> str:
        if format not in SUFFIXES:
            raise InputError(f"there is no format {format!r}. {nearest(format, SUFFIXES)}")
        if format == "svg":
            return svg(self.circuit, event)
        return WRITERS[format](self.circuit.of_event(event))

    def manifest(self) -> Manifest:
        keys = [f"{key:016x}" for key in self.events["keys"].tolist()]
        joint = self.model.estimator.probabilities(self.events["inputs"])
        # The names carry a mark of the whole export, so that no other's counts can pass for these.
        shape = [(gate.name, gate.qubits) for gate in self.circuit.gates]
        mark = digest([keys, joint.astype(np.float16).tolist(), shape])[:8]
        columns = self.events["is_test"], self.events["samples"].tolist(), keys, joint.tolist()
        return Manifest(
            classifier=self.classifier,
            channel=self.channel,
            outcomes={self.circuit.outcome(k): name for k, name in enumerate(self.classes)},
            postselected=self.circuit.postselected,
            label=self.circuit.label,
            couplers=self.device.couplers,
            circuits=[
                Entry(
                    name=f"{mark}-{number:05}",
                    part="test" if is_test else "tune",
                    sample=sample,
                    key=key,
                    probabilities=chances,
                )
                for number, (is_test, sample, key, chances) in enumerate(zip(*columns, strict=True))
            ],
        )


def circuit_text(run: Path, classifier: str, format: str, *, event: int = 0, **choices: Any) -> str:
    """One test event's circuit. `choices` are `channel`, `point` and `coupling_map`."""
    export = Export.of(run, classifier, **choices)
    tests = np.flatnonzero(export.events["is_test"])
    if not 0 <= event < len(tests):
        raise InputError(
            f"{run} keeps {len(tests)} test events; choose --event 0 to {len(tests) - 1}"
        )
    return export.only(tests[event : event + 1]).text(format, 0)


def write_circuits(
    run: Path,
    classifier: str,
    format: str,
    out: Path,
    *,
    events: int = 1500,
    on: Any = None,
    shots: int = 1000,
    noise: str | None = None,
    **choices: Any,
) -> int:
    """Write the circuits of at most `events` events and their manifest, and say how many.

    With `on`, also run them: on "aer", "tianyan:MACHINE", a Qiskit sampler, or the one that
    "MODULE:FUNCTION" returns. Calling again goes on from where an interrupted call stopped.
    """
    if out.resolve().is_relative_to(run.resolve()):
        raise InputError(
            f"{out} is inside {run}, which the next run replaces; choose another --out"
        )
    if noise is not None and on != "aer":
        raise InputError("--noise is for --on aer")
    if min(events, shots) < 1:
        raise InputError("--events and --shots must be at least 1")
    export = Export.of(run, classifier, **choices).only(slice(events))
    earlier = read_manifest(out) if (out / MANIFEST).exists() else None
    if earlier is None and out.exists() and (out.is_file() or any(out.iterdir())):
        raise InputError(f"{out} exists and holds something else; choose another --out")
    device = replace(export.device, noise=preset(noise) or export.device.noise)
    platform = Tianyan(on[8:]) if isinstance(on, str) and on.startswith("tianyan:") else None
    if platform and device.couplers is None:
        # Jobs under way were routed on the map of their day.
        device = replace(device, couplers=(earlier and earlier.couplers) or platform.couplers())
    sampler = None if platform or on in (None, "aer") else _sampler(on)
    export = replace(export, device=device)
    manifest = _write(export, format, out, earlier)
    if on is None:
        return len(manifest.circuits)

    conditions = {"on": on if isinstance(on, str) else type(on).__name__, "shots": shots}
    counts = _counts_so_far(
        out, conditions | ({"noise": dict(device.noise)} if on == "aer" else {})
    )
    waiting = {
        name: export.circuit.of_event(event)
        for event, name in enumerate(manifest.names)
        if name not in counts
    }
    if platform:
        batches = platform.run(waiting, shots, out / JOBS)
    elif sampler:
        batches = _in_batches(waiting, lambda batch, _: run_on_sampler(batch, shots, sampler))
    else:
        batches = _in_batches(
            waiting, lambda batch, seed: run_on_aer(batch, shots, device.noise, seed)
        )
    for batch in track(batches, "Running circuits"):
        counts |= batch
        write_json(out / COUNTS, counts)
    return len(manifest.circuits)


def _write(export: Export, format: str, out: Path, earlier: Manifest | None) -> Manifest:
    gates = len(export.only(slice(1)).circuit.gates)
    if gates * len(export.events["keys"]) > MOST_WRITTEN:
        raise InputError(
            f"each circuit has {gates:,} gates, so a folder holds at most "
            f"--events {MOST_WRITTEN // gates}"
        )
    manifest = export.manifest()
    if earlier and earlier.names != manifest.names:
        raise InputError(f"{out} holds other circuits; remove it, or choose another --out")
    export.text(format, 0)  # whatever it refuses, it refuses before a file is written
    write_json(out / MANIFEST, manifest.model_dump())
    for event, name in enumerate(track(manifest.names, "Writing circuits", len(manifest.names))):
        (out / f"{name}{SUFFIXES[format]}").write_text(export.text(format, event))
    return manifest


def _counts_so_far(out: Path, conditions: dict[str, Any]) -> dict[str, Counts]:
    """Counts from different devices, or with different shots, must not end up in one file."""
    if (out / COUNTS).exists() or (out / JOBS).exists():
        before = read_json(out / RUN, "the counts there are your own, so choose another --out")
        if before != conditions:
            raise InputError(f"{out} was run with {before}; keep to that, or choose another --out")
    write_json(out / RUN, conditions)
    return read_json(out / COUNTS, "remove it") if (out / COUNTS).exists() else {}


def _in_batches(
    circuits: Mapping[str, Circuit], run: Callable[[list[Circuit], int], list[Counts]]
) -> Iterator[dict[str, Counts]]:
    names = list(circuits)
    for start in range(0, len(names), BATCH):
        batch = names[start : start + BATCH]
        counts = run([circuits[name] for name in batch], int(digest(batch[0]), 16))
        yield dict(zip(batch, counts, strict=True))


def _sampler(on: Any) -> Any:
    sampler = on
    if isinstance(on, str):
        module, _, function = on.partition(":")
        if not (module and function):
            raise InputError(f"--on {on}: write aer, tianyan:MACHINE or MODULE:FUNCTION")
        sys.path.append(str(Path.cwd()))
        try:
            make = getattr(importlib.import_module(module), function)
        except (ImportError, AttributeError) as error:
            raise InputError(
                f"--on {on}: {error}; name a function that returns a sampler"
            ) from None
        finally:
            sys.path.pop()
        sampler = make()
    if not hasattr(sampler, "run"):
        raise InputError(f"--on {on}: {type(sampler).__name__} is no Qiskit sampler")
    return sampler
