import awkward as ak
import pytest
import uproot
from support.event_files import same, saved, write_tree

from hepsift.events.formats import columnar, root
from hepsift.events.reading import describe, pieces, read
from hepsift.runtime.errors import InputError


def leaves(size="PT", **more):
    """Two objects in the first event and one in the second."""
    return {size: [[10.0, 30], [20.0]], "Eta": [[0.0, 1], [2.0]], "Phi": [[1.0, 2], [3.0]]} | more


JET = leaves(
    Mass=[[1.0, 3], [2.0]], BTag=[[2, 3], [1]], TauTag=[[0, 0], [1]], Charge=[[0, 0], [-1]]
)
TRACK = leaves(PID=[[211, 13], [11]], Charge=[[1, -1], [-1]], D0=[[0.5, 0.25], [0.0]])
DELPHES = {
    "Event": {"Weight": [[2.0], [-1.0]], "CrossSection": [[9.0], [7.5]], "Number": [[5], [6]]},
    "Weight": {"Weight": [[2.0, 3], [-1.0, -4]]},
    "Jet": JET,
    "GenJet": JET,
    "Electron": leaves(Charge=[[1, -1], [1]]),
    "MuonTight": leaves(Charge=[[-1, -1], [1]]),
    "MissingET": {"MET": [[4.0], [5.0]], "Phi": [[0.0], [1.0]]},
    "EFlowTrack": TRACK | {"X": [[1.0, 2], [3.0]]},
    "EFlowPhoton": leaves("ET"),
    "EFlowNeutralHadron": leaves("ET"),
}


def test_delphes_objects_tags_flow_and_weights(tmp_path):
    path = write_tree(tmp_path / "a", "Delphes", DELPHES)
    events, info = read(path), describe(path)
    assert (info.format, info.cross_section_pb, info.origins["muons"]) == (
        "delphes",
        7.5,
        "MuonTight",
    )
    assert (events.weight.tolist(), events.weights.Weight_1.tolist()) == ([2, -1], [3, -4])
    assert (events.jets.btag.tolist(), events.taus.pdg.tolist()) == (
        [[True, False], []],
        [[], [15]],
    )
    assert sorted(events.leptons.pdg[0].tolist()) == [-11, 11, 13, 13]
    assert events.particles.pdg[1].tolist() == [11, 22, 130]
    assert events.particles.d0[0].tolist() == [0.25, 0, 0, 0.5, 0, 0]
    assert events.tracks.vx.tolist() == [[2, 1], [3]]
    assert events.missing.pt.tolist() == pytest.approx([4, 5])
    assert ak.num(events.GenJet).tolist() == [2, 1]
    with pytest.raises(InputError, match=r"holds no 'photons'\. It has: particles, electrons"):
        read(path, fields=["photons"])


def test_fitted_tracks_get_the_same_sign_of_d0_and_no_false_vertex(tmp_path):
    fitted = DELPHES["EFlowTrack"] | {"ErrorD0Phi": [[0.1, 0.1], [0.1]]}
    events = read(write_tree(tmp_path / "a", "Delphes", DELPHES | {"EFlowTrack": fitted}))
    assert events.tracks.d0[0].tolist() == [-0.25, -0.5]
    assert ak.min(events.particles.d0) == -0.5
    assert "vx" not in events.tracks.fields


def test_a_choice_of_jets_is_left_to_the_user(tmp_path):
    path = write_tree(tmp_path / "a", "Delphes", {"CaloJet": JET, "PFJet": JET})
    with pytest.raises(InputError, match="could be CaloJet, PFJet"):
        read(path, fields=["jets"])
    assert read(path, fields=["PFJet"]).PFJet.tautag.tolist() == [[False, False], [True]]


def test_only_the_branches_in_use_are_read(tmp_path, monkeypatch):
    path, seen, basket = write_tree(tmp_path / "a", "Delphes", DELPHES), set(), root._basket
    monkeypatch.setattr(
        root, "_basket", lambda b, i: seen.add(b.name.split(".")[0]) or basket(b, i)
    )
    read(path, fields=["electrons"])
    assert seen == {"Electron", "Event", "Weight"}


@pytest.mark.parametrize("events", [1, 3, 5])
def test_batches_and_pieces_that_straddle_baskets_change_nothing(tmp_path, monkeypatch, events):
    path = write_tree(tmp_path / "a", "Delphes", DELPHES, baskets=4)
    fields = ["jets", "particles"]
    whole = read(path, fields=fields)
    monkeypatch.setattr(columnar, "BATCH_EVENTS", events)
    monkeypatch.setattr(columnar, "PIECE_EVENTS", events + 2)
    assert same(ak.concatenate([read(piece, fields=fields) for piece in pieces(path)]), whole)


def test_a_truncated_file_and_a_choice_of_trees_are_errors(tmp_path):
    content = write_tree(tmp_path / "a", "Delphes", DELPHES).read_bytes()
    for size in (10, 200, len(content) // 2, len(content) - 1):
        with pytest.raises(InputError, match="truncated"):
            read(saved(tmp_path, content[:size]))
    with uproot.recreate(tmp_path / "b") as file:
        file["signal"] = file["background"] = ak.Array({"x": [1.0]})
    with pytest.raises(InputError, match=r"several trees \(.*background"):
        read(tmp_path / "b")


def momenta(px, **more):
    return {f"momentum.{axis}": px for axis in "xyz"} | {"mass": px, "charge": px} | more


@pytest.mark.parametrize(("muons", "code"), [("Muon_objIdx", "PDG"), ("Muon#0", "type")])
def test_edm4hep_leptons_are_found_by_reference(tmp_path, muons, code):
    px = [[1.0, -3], [-5.0, 2]]
    flow = momenta(px, energy=[[2.0, 6], [9.0, 4]], **{code: [[22, 0], [0, 0]]})
    branches = {"ReconstructedParticles": flow, muons: {"index": [[1], [1, 0]]}}
    events = read(write_tree(tmp_path / "a", "events", branches))
    assert (events.muons.px.tolist(), events.muons.pdg.tolist()) == (
        [[-3], [-5, 2]],
        [[13], [13, -13]],
    )
    assert (events.particles.pdg[0].tolist(), events.weight.tolist()) == ([0, 22], [1, 1])
    with pytest.raises(InputError, match="event 2: a reference points outside"):
        read(write_tree(tmp_path / "b", "events", branches | {muons: {"index": [[1], [2]]}}))


def test_a_generators_record_alone_is_at_hadron_level(tmp_path):
    x = [[1.0, 2, 3, 4, 5]]
    record = {
        "PID": [[2212, 111, 22, 22, 12]],
        "Status": [[4, 2, 1, 1, 1]],
        "M1": [[-1, 0, 1, 0, 0]],
    }
    record |= {"Px": x, "Py": x, "Pz": x, "E": x}
    path = write_tree(tmp_path / "a", "Delphes", {"Particle": record})
    event = read(path)[0]
    assert (describe(path).level, event.particles.px.tolist()) == ("hadron", [4, 3])
    assert (event.photons.px.tolist(), event.missing.px) == ([4], 5)
