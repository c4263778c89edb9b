import bz2
import gzip
import lzma
import tracemalloc
from unittest.mock import patch

import awkward as ak
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.event_files import lhe, lhe_event, many_events, random_lhe, same, saved

from hepsift.events.formats import delimited, hepmc, lhco, text
from hepsift.events.formats import lhe as lhe_format
from hepsift.events.reading import iterate, pieces, read
from hepsift.events.summary import inspect
from hepsift.runtime.errors import InputError

READERS = {"lhe": lhe_format, "lhco": lhco, "hepmc2": hepmc, "hepmc3": hepmc, "csv": delimited}
OPENINGS = {"lhe": "<event>", "lhco": "   0 ", "hepmc2": "E ", "hepmc3": "E "}


@pytest.fixture(scope="module", params=READERS)
def sample(request, tmp_path_factory):
    path = saved(tmp_path_factory.mktemp("sample"), many_events(request.param, 8))
    return READERS[request.param], path, read(path)


@settings(max_examples=6)
@given(block=st.integers(40, 2000), piece=st.integers(100, 2500), chunk=st.integers(3, 200))
def test_blocks_pieces_and_chunks_never_change_the_events(sample, block, piece, chunk):
    module, path, whole = sample
    with patch.object(text, "BLOCK_BYTES", block), patch.object(module, "PIECE_BYTES", piece):
        chunks = [each for part in pieces(path) for each in iterate(part, chunk_size=chunk)]
    assert max(map(len, chunks)) <= chunk
    assert ak.concatenate(chunks).tolist() == whole.tolist()


@pytest.mark.parametrize("kind", OPENINGS)
def test_a_file_cut_at_any_byte_inside_an_event_is_never_read_short(tmp_path, kind):
    content, opening = many_events(kind, 2), "\n" + OPENINGS[kind]
    fields = ["missing"]
    whole = read(saved(tmp_path, content), fields=fields)
    between_events = content.rindex(opening) + 1
    for size in range(content.index(opening) + 2, len(content)):
        try:
            events = read(saved(tmp_path, content[:size]), fields=fields)
        except InputError:
            continue
        # LHCO has no closing line, so it can be cut between events, or in a last dummy column.
        complete = 1 if kind == "lhco" and between_events - 3 <= size <= between_events else 2
        assert events.tolist() == whole[:complete].tolist()


@pytest.mark.parametrize("kind", READERS)
def test_random_damage_gives_events_or_an_input_error(tmp_path, kind):
    random, content = np.random.default_rng(5), many_events(kind, 3).encode()
    scraps = [b"", b"\n", b"<", b">", b"#", b"-", b" ", b"9999", b"nan", b"e999", b"\0", b"\xff"]
    refused = 0
    for _ in range(60):
        start, length = random.integers(len(content)), random.choice([0, 1, 3, 40])
        damaged = content[:start] + scraps[random.integers(len(scraps))] + content[start + length :]
        try:
            inspect(saved(tmp_path, damaged))
        except InputError:
            refused += 1
    assert refused > 10


@pytest.mark.parametrize("compress", [gzip.compress, bz2.compress, lzma.compress])
def test_compressed_files_read_the_same_and_their_truncation_shows(tmp_path, compress):
    content = random_lhe(30).encode()
    packed = compress(content)
    assert same(read(saved(tmp_path, packed + packed)), read(saved(tmp_path, content + content)))
    for size in (12, len(packed) // 2, len(packed) - 1):
        with pytest.raises(InputError, match=r"line \d+: the compressed stream is truncated"):
            read(saved(tmp_path, packed[:size]))


def test_a_fault_in_a_later_piece_has_its_place_in_the_whole_file(tmp_path, monkeypatch):
    monkeypatch.setattr(text, "BLOCK_BYTES", 1000)
    monkeypatch.setattr(lhe_format, "PIECE_BYTES", 1000)
    content = lhe(*[lhe_event()] * 19, lhe_event("heavy"))
    line = content[: content.index("heavy")].count("\n") + 1
    last = pieces(saved(tmp_path, content))[-1]
    assert last.index > 1
    with pytest.raises(InputError, match=f"line {line}, event 20: "):
        read(last)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (lambda: "", "empty"),
        (lambda: gzip.compress(b"\n"), "empty"),
        (lambda: lhe(), "no events"),
        (lambda: bytes(range(256)), "no format that hepsift reads"),
        (lambda: lhe(lhe_event(extra="#" + "x" * (5 << 20))), "line 17 is longer than the limit"),
        (lambda: lhe(lhe_event(), "<event>" + "\n" * (9 << 20)), "no event ends in the next 6 MB"),
    ],
)
def test_what_cannot_be_read_is_refused(tmp_path, monkeypatch, content, message):
    monkeypatch.setattr(text, "MAX_EVENT_BYTES", 6 << 20)
    with pytest.raises(InputError, match=f"events: .*{message}"):
        read(saved(tmp_path, content()))


def test_paths_and_fields_that_are_not_there_are_named(tmp_path):
    path = saved(tmp_path, random_lhe(2))
    assert read(path, fields={"jets", "weights"}).fields == ["jets", "number", "weight", "weights"]
    for field, message in {
        "photon": "Did you mean 'photons'",
        "tracks": "parton-level lhe file holds no 'tracks'",
        "weights.upp": "Did you mean 'up'",
    }.items():
        with pytest.raises(InputError, match=message):
            read(path, fields=[field])
    for absent in (tmp_path / "nothing", tmp_path):
        with pytest.raises(InputError, match="cannot be read"):
            read(absent)


@pytest.mark.parametrize("kind", ["lhe", "lhco", "hepmc3"])
def test_memory_does_not_grow_with_the_file(tmp_path, monkeypatch, kind):
    monkeypatch.setattr(text, "BLOCK_BYTES", 1 << 19)
    content = many_events(kind, 50)
    start = content.index("\n" + OPENINGS[kind]) + 1
    stop = len(content) if kind == "lhco" else content.rindex("\n", 0, -1) + 1
    peaks = []
    for size in (1, 2 << 20, 20 << 20):
        body = content[start:stop] * (size // len(content) + 1)
        path = saved(tmp_path, content[:start] + body + content[stop:])
        tracemalloc.start()
        assert sum(map(len, iterate(path, fields=["missing"]))) >= 50
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.2 * peaks[1]
