import numpy as np
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.linear_model import RidgeClassifier
from sklearn.neighbors import KNeighborsClassifier
from support import toy_process as toy

import hepsift
from hepsift.study import split
from hepsift.study.schema import Split
from hepsift.study.training import subsample


class Spy(ClassifierMixin, BaseEstimator):
    """Notes what it is shown."""

    fits, scored = [], []

    def fit(self, X, y, sample_weight):
        Spy.fits.append((X[:, 0].copy(), y, sample_weight))
        return self

    def predict_proba(self, X):
        Spy.scored.append((len(Spy.fits) - 1, X[:, 0].copy()))
        return np.column_stack([1 - X[:, 0], X[:, 0]])


@pytest.fixture
def spy():
    Spy.fits.clear()
    Spy.scored.clear()
    return {"spy": Spy()}


def sample(folder, name, low, events, pb, role):
    x = low + 0.3 * np.random.default_rng(events).uniform(size=events)
    file = toy.write_events(folder / f"{name}.parquet", x, cross_section_pb=pb)
    return {"files": str(folder / file), "role": role}


@pytest.fixture
def mixed(tmp_path):
    return {
        "common": sample(tmp_path, "common", 0.0, 1000, 3.0, "background"),
        "rare": sample(tmp_path, "rare", 0.3, 5000, 1.0, "background"),
        "new": sample(tmp_path, "new", 0.6, 2000, 1e-3, "signal"),
    }


@pytest.mark.parametrize("cap", [{}, {"max_events": 800}])
def test_classes_weigh_the_same_and_keep_their_mix_of_processes(mixed, spy, cap):
    hepsift.run(toy.study(mixed, classifiers={"spy": cap}), classifiers=spy)
    ((x, y, weights),) = Spy.fits
    assert weights[y == 0].sum() == pytest.approx(weights[y == 1].sum())
    assert weights[x < 0.3].sum() / weights[y == 0].sum() == pytest.approx(0.75, abs=0.05)
    assert len(x) == pytest.approx(cap.get("max_events", 3200), rel=0.05)


@pytest.mark.parametrize("folds", [1, 4])
def test_no_event_is_scored_by_a_model_that_it_trained(mixed, spy, folds):
    result = hepsift.run(toy.study(mixed, split={"folds": folds}), classifiers=spy)
    assert len(Spy.fits) == folds
    for fit, scored in Spy.scored:
        assert not np.isin(scored, Spy.fits[fit][0]).any()
    tested = result["counting"]["cuts"]["mu"]["samples"]["rare"]["events"]
    assert tested == (pytest.approx(2000, rel=0.05) if folds == 1 else 5000)


def test_the_parts_of_a_fold_never_overlap():
    for cells in split.folds(Split(folds=5)):
        assert sorted(cells.train + cells.tune + cells.test) == list(range(10))


def test_train_on_leaves_other_samples_out(mixed, spy):
    hepsift.run(toy.study(mixed, classifiers={"spy": {"train_on": "rare"}}), classifiers=spy)
    assert Spy.fits[0][0].min() > 0.3


def test_the_signal_class_is_the_quadratic_part_alone(tmp_path, spy):
    hepsift.run(toy.study(toy.separate_samples(tmp_path)), classifiers=spy)
    ((x, y, weights),) = Spy.fits
    mean = np.average(toy.GRID, weights=toy.DENSITIES["quadratic"](toy.GRID))
    assert weights.min() > 0
    assert x[y == 1].mean() == pytest.approx(mean, abs=0.02)


def test_subsampling_is_unbiased_for_uneven_and_negative_weights():
    rng = np.random.default_rng(0)
    weights = rng.lognormal(0, 2, 2000) * np.where(np.arange(2000) % 10, 1, -1)
    halves = []
    for _ in range(200):
        places, kept = subsample(weights, rng.uniform(size=2000), 300)
        halves.append(kept[places < 1000].sum())
    assert len(places) == 300
    assert np.mean(halves) == pytest.approx(weights[:1000].sum(), rel=0.01)


def test_any_estimator_and_observable_can_be_handed_over(tmp_path):
    study = toy.study(toy.separate_samples(tmp_path), features={"y": "twice"})
    theirs = {"no_weights": KNeighborsClassifier(100), "no_probabilities": RidgeClassifier()}
    result = hepsift.run(study, classifiers=theirs, observables={"twice": lambda e: 2 * e.x})
    aucs = {name: block["auc"] for name, block in result["classifiers"].items()}
    assert aucs["no_probabilities"] == pytest.approx(aucs["x"])
    assert aucs["no_weights"] > aucs["x"]  # the best score does not rise with x throughout
    flat = hepsift.run(study, observables={"twice": lambda e: 0 * e.x})
    assert flat["classifiers"]["x"]["auc"] == pytest.approx(0.5)


def test_pca_finds_the_direction_that_features_share(tmp_path):
    features = {"a": "x", "b": "1000 - 50 * x", "constant": "0 * x + 7"}
    classifiers = {
        "x": {"kind": "observable", "features": "a"},
        "pca": {"kind": "observable", "pca": 1},
    }
    study = toy.study(toy.separate_samples(tmp_path), features=features, classifiers=classifiers)
    blocks = hepsift.run(study)["classifiers"]
    assert blocks["pca"]["auc"] == pytest.approx(blocks["x"]["auc"], abs=1e-6)
