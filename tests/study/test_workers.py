import pytest
from support import mishaps
from support import toy_process as toy

import hepsift
from hepsift.study import workspace


@pytest.fixture
def study(tmp_path):
    return toy.study(
        toy.separate_samples(tmp_path), features={"y": "own"}, selection={"c": "x > 0.1"}
    )


@pytest.fixture
def expected(study):
    return toy.numbers(hepsift.run(study, observables={"own": lambda e: e.x}, workers=1))


def test_a_dead_local_worker_is_a_clear_error_and_a_rerun_agrees(
    study, expected, tmp_path, monkeypatch
):
    monkeypatch.setattr(workspace, "BRIEF_SECONDS", 0)
    options = {
        "observables": {"own": mishaps.dies_once(tmp_path / "died")},
        "cache": tmp_path / "c",
    }
    with pytest.raises(hepsift.InputError, match="a worker died"):
        hepsift.run(study, workers=2, **options)
    assert toy.numbers(hepsift.run(study, workers=2, **options)) == expected


def test_a_dask_cluster_agrees_with_a_local_run_though_a_worker_dies(study, expected, tmp_path):
    from distributed import LocalCluster

    from hepsift.runtime.executor import connect

    options = {
        "observables": {"own": mishaps.dies_once(tmp_path / "died")},
        "cache": tmp_path / "c",
    }
    shape = {"n_workers": 2, "threads_per_worker": 1, "local_directory": str(tmp_path)}
    with (
        LocalCluster(host="127.0.0.1", dashboard_address="127.0.0.1:0", **shape) as cluster,
        connect(cluster.scheduler_address) as client,
    ):
        assert toy.numbers(hepsift.run(study, client=client, **options)) == expected
    assert (tmp_path / "died").exists()
