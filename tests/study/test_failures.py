"""However a run ends, the next one gives the same results, and the last results stay whole."""

import json
import signal

import pytest
from support import mishaps
from support import toy_process as toy

import hepsift
from hepsift.study import output


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    return toy.study(toy.separate_samples(tmp_path_factory.mktemp("samples"), 2000))


@pytest.fixture(scope="module")
def expected(study, tmp_path_factory):
    return toy.numbers(hepsift.run(study, cache=tmp_path_factory.mktemp("cache")))


@pytest.fixture
def out(tmp_path):
    """A folder that holds earlier results."""
    with output.replacing(tmp_path / "run") as draft:
        (draft / "results.json").write_text('{"title": "Earlier"}')
        (draft / "plots").mkdir()
        (draft / "plots" / "old.pdf").write_text("old")
    return tmp_path / "run"


def assert_earlier_results_are_whole(out):
    assert hepsift.load(out)["title"] == "Earlier"
    assert (out / "plots" / "old.pdf").read_text() == "old"


@pytest.mark.parametrize(
    "place",
    ["partial/.manifest", "partial/arrays.npz", "partial/seconds.npy", "draft/report.html"],
    ids=["selection", "training", "scoring", "report"],
)
def test_a_run_killed_in_any_stage_resumes(study, expected, out, tmp_path, place):
    cache = tmp_path / "cache"
    assert mishaps.exit_code(mishaps.killed_at, "open", place, study, out, cache) == -signal.SIGKILL
    assert_earlier_results_are_whole(out)
    finished = {p: p.stat().st_mtime_ns for p in cache.glob("*/*/.manifest.json")}
    assert toy.numbers(hepsift.run(study, cache=cache)) == expected
    assert all(path.stat().st_mtime_ns == stamp for path, stamp in finished.items())


def test_a_run_killed_while_its_files_move_in_is_completed(study, expected, out, tmp_path):
    arguments = ("os.rename", "ready/report.html", study, out, tmp_path / "cache")
    assert mishaps.exit_code(mishaps.killed_at, *arguments) == -signal.SIGKILL
    assert toy.numbers(hepsift.load(out)) == expected
    assert (out / "report.html").exists()
    assert not (out / "plots" / "old.pdf").exists()


@pytest.mark.parametrize("size", [1_000, 20_000])
def test_a_full_disk_is_a_clear_error(study, expected, out, tmp_path, size):
    assert mishaps.exit_code(mishaps.out_of_space, size, study, out, tmp_path / "cache") == 2
    assert_earlier_results_are_whole(out)
    assert toy.numbers(hepsift.run(study, cache=tmp_path / "cache")) == expected


def test_a_second_run_on_one_folder_is_refused(study, out):
    with output.replacing(out) as draft:
        (draft / "results.json").write_text('{"title": "First"}')
        with pytest.raises(hepsift.InputError, match="another run is writing"):
            hepsift.run(study, out)
    assert hepsift.load(out)["title"] == "First"


def test_bad_input_leaves_earlier_results_whole(study, out):
    with pytest.raises(hepsift.InputError, match="leaves no events"):
        hepsift.run(study, out, settings={"selection": {"none": "x > 2"}})
    assert_earlier_results_are_whole(out)


def test_files_that_no_run_wrote_are_never_touched(study, out, tmp_path):
    (out / "plots" / "mine.pdf").write_text("mine")
    with output.replacing(out) as draft:
        (draft / "results.json").write_text("{}")
    assert [path.name for path in (out / "plots").iterdir()] == ["mine.pdf"]
    (tmp_path / "results.json").write_text("[1]")
    with pytest.raises(hepsift.InputError, match="would be overwritten"):
        hepsift.run(study, tmp_path)
    assert json.loads((tmp_path / "results.json").read_text()) == [1]
