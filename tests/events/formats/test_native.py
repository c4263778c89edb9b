from dataclasses import replace

import awkward as ak
import numpy as np
import pyarrow.parquet as pq
import pytest
from support.event_files import many_events, random_lhe, same, saved, write_tree

from hepsift.events.formats import native
from hepsift.events.reading import describe, pieces, read
from hepsift.events.summary import convert
from hepsift.runtime.errors import InputError


@pytest.mark.parametrize("kind", ["lhe", "lhco", "hepmc3", "csv"])
def test_conversion_keeps_events_weights_and_cross_section(tmp_path, kind):
    source, target = saved(tmp_path, many_events(kind, 20)), tmp_path / "out"
    convert(source, target)
    assert same(read(target), read(source))
    assert describe(target) == replace(describe(source), format="hepsift")


def test_conversion_keeps_text_and_the_attributes_of_one_flavour(tmp_path):
    lepton = {name: [[1.0], []] for name in ("pt", "eta", "phi", "charge")}
    tree = write_tree(
        tmp_path / "t", "t", {"Electron": lepton | {"id": [[4], []]}, "Muon": lepton}, "_"
    )
    for source in (tree, saved(tmp_path, "leptons,muons,had/em,label\n2,1,0.5,a\n")):
        convert(source, tmp_path / "out")
        assert same(read(tmp_path / "out"), read(source))


def test_bytes_do_not_depend_on_chunks_and_selections_are_not_stored(tmp_path, monkeypatch):
    monkeypatch.setattr(native, "GROUP_OBJECTS", 40)
    source = saved(tmp_path, random_lhe(40))
    events, info = read(source), describe(source)
    native.write(tmp_path / "a", [events], info)
    native.write(tmp_path / "b", [events[:0], events[:7], events[7:]], lambda: info, level="parton")
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()
    assert not any(name.startswith("photons") for name in pq.read_schema(tmp_path / "a").names)
    parts = pieces(tmp_path / "a")
    assert len(parts) > 1
    assert same(ak.concatenate([read(piece) for piece in parts]), events)


def test_single_precision_keeps_masses_and_weights(tmp_path):
    source = saved(tmp_path, many_events("lhco", 50))
    convert(source, tmp_path / "out", fields=["jets"], float32=True)
    events = read(tmp_path / "out")
    assert events.fields == ["jets", "number", "weight"]
    np.testing.assert_allclose(ak.flatten(events.jets.mass), 0.5, rtol=1e-6)
    np.testing.assert_allclose(*(ak.flatten(e.jets.E) for e in (events, read(source))), rtol=1e-6)


def test_a_file_with_no_events_keeps_its_fields(tmp_path):
    source = saved(tmp_path, random_lhe(2))
    native.write(tmp_path / "a", [read(source)[:0]], describe(source))
    assert same(read(tmp_path / "a"), read(source)[:0])


def test_damage_and_later_versions_are_refused(tmp_path, monkeypatch):
    convert(saved(tmp_path, random_lhe(200)), tmp_path / "a")
    content = (tmp_path / "a").read_bytes()
    for damaged in (content[:-1], content[:2000] + b"\0" * 8 + content[2008:]):
        with pytest.raises(InputError, match="damaged or truncated"):
            read(saved(tmp_path, damaged))
    monkeypatch.setattr(native, "FORMAT_VERSION", 0)
    with pytest.raises(InputError, match="format version 1"):
        read(tmp_path / "a")
