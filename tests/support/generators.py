"""Stand-ins for MadGraph and Delphes, and the marks of tests that need the real ones."""

import sys
from pathlib import Path

import pytest

from hepsift.generate import installation
from hepsift.generate.job import Job
from hepsift.generate.madgraph import MadGraphSettings
from hepsift.runtime.executor import Executor

INSTALLED = all(map(installation.find, ("mg5_aMC", "DelphesSTDHEP")))
REAL = [pytest.mark.generators, pytest.mark.skipif(not INSTALLED, reason="no MadGraph or Delphes")]

FAKE_MADGRAPH = """
import pathlib, shutil, sys
home = pathlib.Path(__file__).resolve().parent.parent
with open(home / "calls", "a") as calls:
    print("output", file=calls)
if "xx" in open(sys.argv[1]).read():
    sys.exit(print("InvalidCmd : No particle xx in model"))
shutil.copytree(home / "template", "code")
print("Output to directory code done.")
"""
FAKE_MADEVENT = """
import gzip, os, pathlib, re, sys
home = pathlib.Path(os.environ["HEPSIFT_GENERATORS"])
with open(home / "calls", "a") as calls:
    print("launch", file=calls)
card = dict(map(reversed, re.findall(r"(\\S+) = (\\w+)", open("Cards/run_card.dat").read())))
if float(card["pta"]) > 2000:
    sys.exit(print("Survey return zero cross section."))
count = int(card["nevents"]) // (100 if float(card["pta"]) == 0 else 1)
beam = float(card["ebeam1"])
text = "<LesHouchesEvents version='3.0'>\\n<init>\\n"
text += f"-13 13 {beam} {beam} 0 0 0 0 -4 1\\n1.0 0.01 2.0 1\\n</init>\\n"
for index in range(count):
    pz = (int(card["iseed"]) + index) % 1000
    px = (beam**2 - pz**2) ** 0.5
    text += f'''<event>
4 1 {-2.0 if index % 4 == 0 else 2.0} 3000 0.0078 0.1
 -13 -1 0 0 0 0 0 0 {beam} {beam} 0 0 1
 13 -1 0 0 0 0 0 0 {-beam} {beam} 0 0 -1
 22 1 1 2 0 0 {px} 0 {pz} {beam} 0 0 1
 22 1 1 2 0 0 {-px} 0 {-pz} {beam} 0 0 1
<rwgt>
<wgt id='pz'> {pz} </wgt>
</rwgt>
</event>
'''
os.makedirs("Events/run")
with gzip.open("Events/run/unweighted_events.lhe.gz", "wt") as file:
    file.write(text + "</LesHouchesEvents>\\n")
"""
FAKE_FILES = {
    "VERSION": "version = 3.5.7\n",
    "models/sm/particles.py": "",
    "template/SubProcesses/subproc.mg": "P1\n",
    "template/Cards/run_card.dat": " 10 = nevents ! events\n 0 = iseed\n 10.0 = pta ! pT\n",
    "template/Cards/param_card.dat": "".join(
        f"    {code} 1.0 # {name} \n" for code, name in enumerate(["aEWM1", "Gf", "MZ"])
    ),
    "template/bin/internal/banner.py": "class RunCardLO:\n"
    + "".join(f"  add_param('{name}')\n" for name in ("ebeam1", "ebeam2", "use_syst")),
    "cards/delphes_card_CMS.tcl": "set ExecutionPath { TreeWriter }\n",
}


def script(path: Path, code: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!{sys.executable} -S\n{code}")
    path.chmod(0o755)


def fake_installation(home: Path, monkeypatch) -> Path:
    """A MadGraph that makes two photons, a quarter of them with negative weight."""
    for name, text in FAKE_FILES.items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text(text)
    for folder in ("Source", "SubProcesses/P1"):
        (home / "template" / folder).mkdir()
        (home / "template" / folder / "log").touch()
    script(home / "bin/mg5_aMC", FAKE_MADGRAPH)
    script(home / "bin/make", "")
    script(home / "template/bin/generate_events", FAKE_MADEVENT)
    monkeypatch.setenv(installation.VARIABLE, str(home))
    monkeypatch.setenv("PATH", "")
    return home


def madgraph(process="mu+ mu- > a a", events=40, **settings) -> MadGraphSettings:
    return MadGraphSettings(program="madgraph", process=process, events=events, **settings)


def job(sqrt_s=3000.0, seed=1, workers=1, **options) -> Job:
    return Job(sqrt_s, seed, executor=Executor(workers), **options)
