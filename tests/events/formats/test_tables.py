import gzip

import awkward as ak
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import uproot
from support.event_files import saved, write_tree

from hepsift.events.reading import describe, read
from hepsift.runtime.errors import InputError

CLEAN = "px,pt,m (GeV),Weight\n1.5,2,30.25,0.5\n-2.5,3,1e3,-1.5\n0.25,4,7.75,2.5\n"
COLUMNS = {"px": [1.5, -2.5, 0.25], "pt": [2, 3, 4], "m (GeV)": [30.25, 1e3, 7.75]}
WEIGHTS = [0.5, -1.5, 2.5]


def assert_is_the_table(path):
    events = read(path)
    assert {name: events[name].tolist() for name in COLUMNS} == COLUMNS
    assert (events.weight.tolist(), describe(path).level) == (WEIGHTS, "table")


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.rstrip(),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ", "),
        CLEAN.replace("\n", "\n\n,,,\n  \n"),
        CLEAN.replace("\n", ",\n"),
        "Four muons, 2012\n\n" + CLEAN,
        "Four muons,2012,,\n,,,\n" + CLEAN,
        "sep=;\n" + CLEAN.replace(",", ";"),
        "# made by a script\n# " + CLEAN.replace("0.5\n", "0.5\n# a remark\n"),
        CLEAN.replace("m (GeV)", '"m (GeV)"').replace(",", "   ").replace("\n", "\n "),
        "\n".join('"' + line.replace(",", '","') + '"' for line in CLEAN.splitlines()),
        CLEAN.replace("\n0.25", "\n" + CLEAN.split("\n")[0] + "\n0.25"),
        gzip.compress(CLEAN.encode(), mtime=0),
    ],
)
def test_tables_as_people_save_them_read_the_same(tmp_path, text):
    assert_is_the_table(saved(tmp_path, text))


def test_parquet_trees_and_ntuples_are_tables_too(tmp_path):
    columns = COLUMNS | {"Weight": WEIGHTS}
    pq.write_table(pa.table(columns), tmp_path / "a", row_group_size=2)
    with uproot.recreate(tmp_path / "b") as file:
        file.mkrntuple("folder/features", ak.Array(columns))
    for path in (tmp_path / "a", tmp_path / "b", write_tree(tmp_path / "c", "t", columns)):
        assert_is_the_table(path)
        assert read(path, fields=[]).fields == ["number", "weight"]


def test_text_flags_and_gaps_are_kept(tmp_path):
    events = read(saved(tmp_path, ",x,label,ok,number\n0,1,sig,True,7\n1,,b\xe9,False,9\n"))
    np.testing.assert_equal(ak.to_numpy(events.x), [1, np.nan])
    assert (events.label.tolist(), events.ok.tolist()) == (["sig", "b\xe9"], [True, False])
    assert (events.number.tolist(), events.event_number.tolist()) == ([0, 1], [7, 9])


def test_another_weight_is_named_but_not_applied(tmp_path):
    path = saved(tmp_path, "x,pileup_weight\n1,0.5\n")
    assert (read(path).weight[0], read(path).weights.pileup_weight[0]) == (1, 0.5)
    assert "to use 'pileup_weight', rename it" in describe(path).weight_source


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("1e3", "heavy"), r"line 3: 'heavy' in column 'm \(GeV\)' is not a number"),
        ("title\n\n" + CLEAN.replace("1.5,2", "one,2"), "line 4: 'one' in column 'px'"),
        (CLEAN.replace("\n1.5", "\nGeV,GeV,GeV,pb\n1.5"), "line 2: 'GeV' in column 'px'"),
        (CLEAN + "Total,9,1038,1.5\n", "line 5: 'Total'"),
        (CLEAN[:-9], "line 4: it has 3 cells under 4"),
        (CLEAN.replace("-1.5", ""), "event 2: its weight is missing"),
        (CLEAN.replace("pt", "px"), "two columns are called 'px'"),
        (CLEAN.partition("\n")[2], "no line of 4 column names"),
        ("a\tb\n1,234\t5\n", "decimals or thousands"),
        ("x,weight\n1,2 pb\n", "'weight' holds text"),
        ("a;b\n1 200,5;2\n", "line 2: '1 200,5' in column 'a'"),
        (CLEAN.replace("\n", "\r"), "end in CR alone"),
        (CLEAN.encode("utf-16"), "UTF-16"),
        ("Dear reader,\nnothing here.\n", "no format that hepsift reads"),
    ],
)
def test_a_doubtful_table_gets_a_message_that_names_the_cause(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(saved(tmp_path, text))


JETS = {"pt": [[20.0, 50], []], "eta": [[0.0, 1], []], "phi": [[0.0, 1], []]}
MUONS = {"pt": [[], [9.0]], "eta": [[], [0.0]], "phi": [[], [1.0]], "charge": [[], [-1]]}
NANO = {
    "Jet": JETS | {"mass": [[2.0, 5], []], "btagDeepB": [[0.25, 0.75], []]},
    "Muon": MUONS,
    "MET_pt": [5.0, 6],
    "MET_phi": [0.0, np.pi / 2],
    "genWeight": [2.0, -2],
    "LHEScaleWeight": [[1.5, 0.5], [1.25, 1]],
    "event": [11, 12],
}


def test_lists_named_as_in_nanoaod_make_collections(tmp_path):
    nested = ak.Array({k: ak.zip(v) if isinstance(v, dict) else v for k, v in NANO.items()})
    ak.to_parquet(nested, tmp_path / "a")
    with uproot.recreate(tmp_path / "b") as file:
        file.mkrntuple("Events", nested)
    for path in (tmp_path / "a", tmp_path / "b", write_tree(tmp_path / "c", "Events", NANO, "_")):
        events = read(path)
        assert events.jets.btagDeepB.tolist() == [[0.75, 0.25], []]
        assert events.jets.mass[0].tolist() == pytest.approx([5, 2])
        assert (events.muons.pdg.tolist(), events.event_number.tolist()) == ([[], [13]], [11, 12])
        assert events.missing.py.tolist() == pytest.approx([0, 6])
        assert events.weights.LHEScaleWeight_0.tolist() == [3, -2.5]
        with pytest.raises(InputError, match="holds no 'leptons'"):
            read(path, fields=["leptons"])
