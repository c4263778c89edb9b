import os
from pathlib import Path

import pytest
from support import toy_process as toy

import hepsift


@pytest.fixture
def study(tmp_path):
    classifiers = {"tknn": {"kind": "tknn", "k": 50}}
    return toy.study(toy.separate_samples(tmp_path), classifiers=classifiers)


def entries():
    root = Path(os.environ["HEPSIFT_CACHE"])
    return {path: path.stat().st_mtime_ns for path in root.glob("*/*/.manifest.json")}


def stages_rerun(study, **settings):
    before = entries()
    hepsift.run(study, settings=settings)
    return {path.parts[-3] for path, _ in entries().items() - before.items()}


def test_a_change_reruns_only_the_stages_that_depend_on_it(study):
    assert stages_rerun(study) == {"selection", "models", "scores"}
    assert stages_rerun(study) == set()
    assert stages_rerun(study, luminosity="3 /ab", title="New") == set()
    assert stages_rerun(study, features={"x": "1 * x"}) == {"selection"}
    assert stages_rerun(study, classifiers={"tknn": {"k": 20}}) == {"models", "scores"}
    assert stages_rerun(study, seed=2) == {"models", "scores"}


def test_a_file_that_changed_under_its_old_name_is_read_again(study, tmp_path):
    first = hepsift.run(study)
    stamp = (tmp_path / "sm.parquet").stat()
    toy.generate(tmp_path / "sm.parquet", toy.DENSITIES["quadratic"])
    os.utime(tmp_path / "sm.parquet", ns=(stamp.st_atime_ns, stamp.st_mtime_ns))
    assert first["classifiers"]["tknn"]["auc"] > 0.8
    assert hepsift.run(study)["classifiers"]["tknn"]["auc"] == pytest.approx(0.5, abs=0.04)


@pytest.mark.parametrize("stage", ["selection", "models", "scores"])
@pytest.mark.parametrize("damage", ["flip", "cut", "delete"])
def test_a_damaged_cache_file_is_made_again(study, stage, damage):
    expected = toy.numbers(hepsift.run(study))
    files = Path(os.environ["HEPSIFT_CACHE"]).glob(f"{stage}/*/*")
    file = max(files, key=lambda path: path.stat().st_size)
    content = file.read_bytes()
    file.unlink()
    if damage != "delete":
        file.write_bytes(content[:-400] + (bytes(400) if damage == "flip" else b""))
    assert toy.numbers(hepsift.run(study)) == expected
    assert file.exists()


def test_chunk_size_never_changes_a_number(study, tmp_path):
    study["selection"] = {"cut": "x > 0.1"}
    whole = hepsift.run(study, cache=tmp_path / "a")
    assert toy.numbers(hepsift.run(study, cache=tmp_path / "b", chunk_size=333)) == toy.numbers(
        whole
    )
