import struct

import awkward as ak
import numpy as np
import pytest
import uproot
from support.generators import fake_installation, job, madgraph, script

from hepsift.generate import delphes
from hepsift.generate.detector import Detector
from hepsift.runtime.errors import InputError
from hepsift.runtime.settings import validated

CARD = """
set ExecutionPath { Kept GenJets Tagging TreeWriter }
source parts/jets.tcl
# source absent.tcl
module FastJetFinder GenJets { }
module BTagging Tagging { set JetInputArray Kept/jets }
module TreeWriter TreeWriter {
  add Branch Delphes/allParticles Particle GenParticle
  add Branch GenJets/jets GenJet Jet
  add Branch Kept/jets Jet Jet
}
"""


@pytest.fixture
def home(tmp_path, monkeypatch):
    return fake_installation(tmp_path / "generators", monkeypatch)


def test_stdhep_blocks_match_their_literal_layout():
    rng = np.random.default_rng(1)
    counts = np.array([2, 1, 3])
    integers = [rng.integers(-99, 99, (6, width)) for width in (1, 1, 2, 2)]
    reals = [rng.normal(size=(6, width)) for width in (5, 4)]
    expected = b""
    for start, count in zip([0, 2, 3], counts, strict=True):
        expected += struct.pack(">3i4s2i", 101, 0, 4, b"2.00", 0, count)
        for table, kind in zip([*integers, *reals], "iiiidd", strict=True):
            values = table[start : start + count].ravel()
            expected += struct.pack(f">i{len(values)}{kind}", len(values), *values)
    assert delphes.stdhep(counts, integers, reals) == expected


def test_a_card_is_made_whole_and_loses_only_what_nobody_reads(tmp_path):
    (tmp_path / "parts").mkdir()
    (tmp_path / "parts/jets.tcl").write_text("module FastJetFinder Kept { set ParameterR 0.7 }")
    (tmp_path / "mine.tcl").write_text(CARD)
    text = delphes.card_text(Detector(card="mine.tcl"), tmp_path)
    assert "set ExecutionPath {Kept Tagging TreeWriter}" in text
    assert "ParameterR 0.7" in text
    assert text.count("add Branch") == 1


@pytest.mark.parametrize(
    ("text", "message"), [(CARD, r"cannot read .*jets\.tcl"), ("source mine.tcl", "sources itself")]
)
def test_a_card_that_cannot_be_made_whole_is_refused(tmp_path, text, message):
    (tmp_path / "mine.tcl").write_text(text)
    with pytest.raises(InputError, match=message):
        delphes.card_text(Detector(card="mine.tcl"), tmp_path)


@pytest.mark.parametrize(
    ("value", "message"),
    [("cmss", "Did you mean 'cms'"), ({"card": "cms", "program": "fast"}, "cepc and idea")],
)
def test_an_unknown_detector_is_refused(value, message):
    with pytest.raises(InputError, match=message):
        validated(Detector, value)


def test_delphes_is_the_default_only_where_it_is_installed(home):
    assert not Detector(card="cepc").uses_delphes
    assert Detector(card="cms").uses_delphes
    script(home / "bin/DelphesSTDHEP", "")
    assert Detector(card="cepc").uses_delphes
    assert not Detector(card="cepc", program="fast").uses_delphes


@pytest.mark.parametrize(
    ("ending", "message"),
    [
        ("print('*** Break *** segmentation violation'); sys.exit(129)", "crashed .*segmentation"),
        ("open('events.root', 'w').write('root')", "wrote no events"),
        ("shutil.copy(SHORT, 'events.root')", "stopped after 2 of 40 events"),
    ],
)
def test_a_bad_delphes_run_stops_with_its_log_and_stores_nothing(home, tmp_path, ending, message):
    with uproot.recreate(tmp_path / "short.root") as file:
        columns = {f"MissingET.{leaf}": ak.Array([[1.0]] * 3) for leaf in ("MET", "Phi")}
        file.mktree("Delphes", {name: column.type.content for name, column in columns.items()})
        file["Delphes"].extend(columns)
    start = f"import shutil, sys; SHORT = {str(tmp_path / 'short.root')!r}; sys.stdin.buffer.read()"
    script(home / "bin/DelphesSTDHEP", f"{start}\n{ending}")
    task = job(detector=Detector(card="cms"))
    with pytest.raises(InputError, match=message) as caught:
        madgraph().generate(task)
    (log,) = task.cache.root.rglob("delphes.log")
    assert str(caught.value).endswith(str(log))
    assert not list(task.cache.root.rglob("*.parquet"))


def test_a_missing_delphes_shows_before_madgraph_runs(home):
    with pytest.raises(InputError, match=r"needs DelphesSTDHEP.*install-generators"):
        madgraph().generate(job(detector=Detector(card="cms")))
    assert not (home / "calls").exists()
