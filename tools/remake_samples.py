"""Makes the small examples' samples again with MadGraph: other events of the same processes.

python tools/remake_samples.py triphoton src/hepsift/examples/triphoton
"""

import argparse
import math
from dataclasses import replace
from pathlib import Path

import awkward as ak
import numpy as np

from hepsift.events import reading
from hepsift.events.formats import native
from hepsift.generate.detector import Detector
from hepsift.generate.job import Job
from hepsift.generate.madgraph import MadGraphSettings
from hepsift.study.eft_samples import with_orders

# For each example: what its samples share, and then each one's part and number of events.
EXAMPLES = {
    "triphoton": {
        "process": "mu+ mu- > a a a",
        "run_card": {"pta": 150, "etaa": 2.5, "draa": 0.4},
        "coefficient": "fT0",
        "detector": None,
        "fields": {"photons"},
        "samples": {
            "sm": ("sm", 40_000),
            "t0_linear": ("linear", 10_000),
            "t0_quadratic": ("quadratic", 40_000),
        },
    },
    "gqgc-muon": {
        "process": "mu+ mu- > j j vl vl~",
        "run_card": {"ptj": 20, "etaj": 5, "drjj": 0.4},
        "coefficient": "invM0_4",
        "detector": Detector(card="muon-collider"),
        "fields": {"jets", "missing"},
        "samples": {"sm": ("sm", 100_000), "gt0": ("quadratic", 20_000)},
    },
}


def remake(example: dict, folder: Path, share: float) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for seed, (name, (part, events)) in enumerate(example["samples"].items(), 1):
        settings = MadGraphSettings(
            program="madgraph",
            model="dim8",
            process=with_orders(example["process"], part),
            parameters={example["coefficient"]: 1},
            run_card=example["run_card"],
            events=math.ceil(events * share),
        )
        files = settings.generate(Job(3000.0, seed, detector=example["detector"]))
        joined = ak.concatenate([reading.read(file, fields=example["fields"]) for file in files])
        joined["number"] = np.arange(len(joined))
        info = reading.describe(files[0])
        info = replace(info, cross_section_error_pb=info.cross_section_error_pb / len(files) ** 0.5)
        native.write(
            folder / f"{name}.parquet", [joined], info, fields=example["fields"], float32=True
        )
        print(f"{name}: {len(joined)} events, {1000 * info.cross_section_pb:.4g} fb")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("example", choices=EXAMPLES)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--share", type=float, default=1.0, help="of the usual number of events")
    arguments = parser.parse_args()
    remake(EXAMPLES[arguments.example], arguments.folder, arguments.share)
