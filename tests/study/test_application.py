import awkward as ak
import numpy as np
import pyarrow.parquet as pq
import pytest
from support import toy_process as toy

import hepsift
from hepsift.study.stored import open_run


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("applied")
    study = toy.study(
        toy.separate_samples(folder, 2000),
        selection={"cut": "x > 0.25"},
        features={"x": "x", "passed": "[x, x * x]"},
        classifiers={"a/b": {"kind": "tknn", "k": 20}, "c": {"kind": "cuts", "cuts": "x > 0.8"}},
    )
    hepsift.run(study, folder / "run", cache=folder / "cache")
    return folder / "run"


def test_every_event_gets_a_row_and_those_that_pass_get_scores(run, tmp_path):
    x, weight = np.array([0.1, 0.9, 0.2, 0.5]), np.array([1.0, -2.0, 3.0, 4.0])
    files = [tmp_path / "none.parquet", tmp_path / "new.parquet"]
    toy.write_events(files[0], x[:1])
    toy.write_events(files[1], x, weight)
    assert hepsift.apply(run, files, tmp_path / "scores.parquet") == (5, 2)
    table = pq.read_table(tmp_path / "scores.parquet").to_pydict()
    (model,) = open_run(run).models("a/b")
    scores = model.estimator.predict_proba([[0.9, 0.9, 0.81], [0.5, 0.5, 0.25]])[:, 1]
    assert table["file"] == [str(files[0]), *[str(files[1])] * 4]
    assert table["event"] == [0, 0, 1, 2, 3]
    assert table["weight"] == [1, *weight]
    assert table["passed"] == [False, False, True, False, True]
    assert table["x"] == [None, None, 0.9, None, 0.5]
    assert table["feature_passed"][4] == [0.5, 0.25]
    assert table["score_a/b"] == [None, None, scores[0], None, scores[1]]
    assert table["score_c"] == [None, None, 1, None, 0]


def test_an_input_is_never_overwritten(run, tmp_path):
    file = tmp_path / "new.parquet"
    toy.write_events(file, np.array([0.5]))
    with pytest.raises(hepsift.InputError, match="also an input"):
        hepsift.apply(run, file, file)
    assert ak.to_list(hepsift.read(file).x) == [0.5]


def test_a_folder_with_no_run_is_named(tmp_path):
    with pytest.raises(hepsift.InputError, match="holds no finished run"):
        hepsift.apply(tmp_path, "events.lhe", tmp_path / "out.parquet")
