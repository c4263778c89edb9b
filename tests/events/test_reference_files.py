"""Files as their programs really write them, against answers established by other means."""

import json

import awkward as ak
import numpy as np
import pytest

from hepsift.events.reading import describe, read
from hepsift.events.summary import inspect

# What the reference calls the objects that it counts, and the fields that hold them.
FIELDS = {
    **{name: f"{name}s" for name in ("photon", "electron", "muon", "tau", "jet")},
    **{
        name + suffix: f"{name.lower()}s"
        for name in ("Photon", "Electron", "Muon", "Jet")
        for suffix in ("", "_objIdx", "#0")
    },
    **{name: name for name in ("EFlowTrack", "EFlowPhoton", "EFlowNeutralHadron", "GenJet")},
    "ReconstructedParticles": "particles",
}


@pytest.fixture(scope="module")
def manifest(shared):
    entries = json.loads((shared / "public-files/manifest.json").read_text())
    return {shared / "public-files" / entry["file"]: entry for entry in entries}


def test_every_file_gives_its_events_weights_and_cross_section(manifest):
    for path, entry in manifest.items():
        found = inspect(path)
        weights = entry.get("sum_weights_named_Weight", entry["sum_weights"]) or entry["n_events"]
        stated = None if entry.get("cross_section_is_placeholder") else entry["cross_section_pb"]
        assert found["events"] == entry["n_events"], path
        assert found["sum_weights"] == pytest.approx(weights, rel=1e-9, abs=0), path
        assert found["negative_weights"] == (entry["n_negative"] or 0), path
        assert found["cross_section_pb"] == (stated and pytest.approx(stated, rel=1e-9)), path
        assert len(found["weight_names"]) >= max(entry.get("n_rwgt", [0])), path


def test_every_file_gives_its_final_state(manifest, monkeypatch):
    monkeypatch.setattr("hepsift.events.species.is_visible", lambda pdg: np.ones(len(pdg), bool))
    for path, entry in manifest.items():
        if entry["n_final"] is not None:
            energy = ak.flatten(read(path, fields=["particles"]).particles.E)
            assert len(energy) == entry["n_final"], path
            assert ak.sum(energy) == pytest.approx(entry["sum_final_energy_gev"], rel=1e-9), path


def test_every_file_gives_its_objects(manifest):
    for path, entry in manifest.items():
        counts = {FIELDS[name]: n for name, n in entry.get("counts", {}).items() if name in FIELDS}
        if counts:
            events = read(path, fields=counts)
            assert {name: ak.sum(ak.num(events[name])) for name in counts} == counts, path
        if "sum_pt_gev" in entry:
            events = read(path)
            total = sum(ak.sum(events[name].pt) for name in (*counts, "missing"))
            assert total == pytest.approx(entry["sum_pt_gev"]), path


@pytest.mark.parametrize("name", ["ttbar_CMS", "zh_vvbb_CEPC", "zh_vvbb_IDEA", "jjvv_sm_MuC"])
def test_root_and_lhco_agree_to_the_printed_precision(shared, name):
    fields = ["photons", "electrons", "muons", "taus", "jets", "missing"]
    paths = (shared / "samples/chain" / f"{name}.{kind}" for kind in ("root", "lhco.gz"))
    exact, printed = (read(path, fields=fields) for path in paths)
    steps = {"pt": 0.01, "eta": 0.001, "phi": 0.001, "mass": 0.01, "charge": 0.1, "btag": 0.1}
    for field in fields:
        sides = [
            ak.unflatten(e[field], np.ones(len(e), int)) if field == "missing" else e[field]
            for e in (exact, printed)
        ]
        assert ak.num(sides[0]).tolist() == ak.num(sides[1]).tolist()
        # Objects whose printed pT is equal may come in either order, so all pairs are tried.
        ours, theirs = ak.unzip(ak.cartesian(sides, nested=True))
        worst = 0
        for key in ("pt", "eta", "phi", "mass", *{"charge", "btag"} & set(theirs.fields)):
            gap = 1.0 * getattr(ours, key) - getattr(theirs, key)
            gap = (gap + np.pi) % (2 * np.pi) - np.pi if key == "phi" else gap
            worst = np.maximum(worst, abs(gap) / steps[key])
        assert ak.all(ak.min(worst, axis=2) <= 0.51), field


def test_missing_momentum_means_the_same_at_each_stage(shared):
    folder = shared / "samples/chain"
    names = ("zh_vvbb.lhe.gz", "zh_vvbb.hepmc.gz", "zh_vvbb_CEPC.root")
    parton, *later = (read(folder / name, fields=["missing"]).missing for name in names)
    for missing in later:
        assert np.median(ak.to_numpy((missing - parton).pt / parton.pt)) < 0.15
    stated = [describe(folder / name).cross_section_pb for name in names]
    assert stated == pytest.approx([stated[0]] * 3, rel=1e-4)


def test_edm4hep_missing_momentum_balances_the_particles(shared):
    events = read(shared / "public-files/edm4hep_spring2021.root")
    np.testing.assert_allclose(events.missing.px, -ak.sum(events.particles.px, axis=1), atol=0.01)
