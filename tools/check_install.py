"""Installs hepsift as users do, outside the checkout, and runs its examples there.

    python tools/check_install.py [--source wheel|git] [PYTHON...]

Each interpreter gets a clean environment. It runs the examples with no extra, then adds the extras
one by one: what needs an extra must name it before, and work after.
"""

import argparse
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

CHECKOUT = Path(__file__).absolute().parent.parent
FEW_EVENTS = """
sqrt_s = "240 GeV"
samples.ww.generator = { program = "pythia", process = "W(qq)W(qq)", events = 400 }
samples.zz.generator = { program = "pythia", process = "Z(qq)Z(qq)", events = 400 }
features.moments = "fox_wolfram(particles, lmax=10)"
classifiers.one.kind = "trees"
result.kind = "classification"
"""
ON_A_CLUSTER = """
import hepsift
from hepsift.runtime.optional import require
with require("distributed").Client(n_workers=1, host="127.0.0.1", dashboard_address=None) as client:
    hepsift.run("generated.toml", client=client, cache="cluster-cache")
"""
NEEDS = {
    "pythia": ["-m", "hepsift", "run", "generated.toml"],
    "nn": ["-m", "hepsift", "run", "generated.toml", "--set", "classifiers.one.kind=dense"],
    "cluster": ["-c", ON_A_CLUSTER],
    "quantum": [
        "-m",
        "hepsift",
        "circuit",
        "toy-four-class/run",
        "vqsn",
        "--events",
        "3",
        "--on",
        "aer",
        "--out",
        "aer",
    ],
    "tianyan": ["-c", "from hepsift.runtime.optional import require; require('cqlib')"],
}


def check(python: str, source: str, folder: Path) -> None:
    subprocess.run([python, "-m", "venv", folder / "env"], check=True)
    environment = os.environ | {"HEPSIFT_CACHE": str(folder / "cache")}

    def call(*arguments: str, fails_with: str | None = None) -> None:
        command = [folder / "env" / "bin" / "python", *arguments]
        done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
        if bool(done.returncode) != bool(fails_with) or (fails_with or "") not in done.stderr:
            sys.exit(f"{python}: {' '.join(arguments)}\n{done.stdout}{done.stderr}")

    def install(extras: str) -> None:
        # Only PyTorch is pinned, so that this meets the releases that a user would get.
        pin = ["torch==2.13.0"] if "nn" in extras else []
        call("-m", "pip", "install", f"hepsift{extras} @ {source}", *pin)

    install("")
    for name in ("triphoton", "gqgc-muon", "toy-four-class"):
        call("-m", "hepsift", "example", name)
        call("-m", "hepsift", "run", f"{name}/study.toml", "--out", f"{name}/run")
        print(f"{python}: {name} runs with no extra", flush=True)
    (folder / "generated.toml").write_text(FEW_EVENTS)
    for extra, arguments in NEEDS.items():
        call(*arguments, fails_with=f"[{extra}]")
        install(f"[{extra}]")
        call(*arguments)
        print(f"{python}: the extra {extra} is asked for, and then works", flush=True)
    for name in ("ee-two-jet", "ee-four-jet", "higgs-width"):
        call("-m", "hepsift", "example", name)
        call("-m", "hepsift", "run", f"{name}/study.toml", "--dry-run")
        print(f"{python}: {name} passes its dry run", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--source", choices=["wheel", "git"], default="wheel")
    parser.add_argument("pythons", nargs="*", default=[sys.executable])
    options = parser.parse_args()
    with TemporaryDirectory() as scratch:
        source = f"git+file://localhost{CHECKOUT.as_posix()}"
        if options.source == "wheel":
            build = [sys.executable, "-m", "build", "--wheel", "--outdir", scratch, CHECKOUT]
            subprocess.run(build, check=True, capture_output=True)
            source = next(Path(scratch).glob("*.whl")).as_uri()
        for number, python in enumerate(options.pythons):
            check(python, source, Path(scratch) / str(number))


if __name__ == "__main__":
    main()
