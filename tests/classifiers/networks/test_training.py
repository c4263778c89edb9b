from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy.special import expit
from sklearn.base import clone
from sklearn.utils.estimator_checks import parametrize_with_checks
from support.network_inputs import blobs, spots

from hepsift.classifiers.networks.dense import DenseNetwork
from hepsift.classifiers.networks.resnet import ImageNetwork
from hepsift.classifiers.networks.training import Events, History
from hepsift.runtime.errors import InputError
from hepsift.runtime.progress import shown_by

SMALL = DenseNetwork(layers=(16, 16), epochs=6, learning_rate=0.02)
GRID = np.linspace(-1.5, 1.5, 31)[:, None]


@parametrize_with_checks(
    [DenseNetwork(layers=(8,), epochs=2, learning_rate=0.1)],
    expected_failed_checks=lambda _: {
        "check_sample_weight_equivalence_on_dense_data": "events are drawn at random"
    },
)
def test_it_is_a_scikit_learn_classifier(estimator, check):
    check(estimator)


def test_three_named_classes():
    X, labels = blobs(900, classes=3)
    names = np.array(["bb", "gg", "qq"])[labels]
    assert clone(SMALL).fit(X, names).score(X, names) > 0.8


def test_the_seed_alone_fixes_the_result():
    X, y = blobs(300)
    state = torch.get_rng_state()
    first, again, other = (
        clone(SMALL).set_params(epochs=1, random_state=seed).fit(X, y).predict_proba(X)
        for seed in (1, 1, 2)
    )
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)
    assert torch.equal(torch.get_rng_state(), state)


@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
def test_very_uneven_weights_give_the_weighted_probability(precision):
    X, y = np.random.default_rng(0).uniform(-5, 5, (10_000, 1)), np.arange(10_000) % 2
    weights = np.exp(-((X[:, 0] - (2 * y - 1)) ** 2) / 2)
    scores = clone(SMALL).set_params(precision=precision).fit(X, y, weights).predict_proba(GRID)
    assert np.abs(scores[:, 1] - expit(2 * GRID[:, 0])).mean() < 0.03


def test_negative_weights_are_subtracted_from_their_class():
    # The signal is a bump at +1 once the one at -1 has cancelled.
    X = np.random.default_rng(1).normal(np.repeat([-1, 1, -1, -1], 4000))[:, None]
    y, weights = np.repeat([[0, 1, 1, 1], [1, 1, 1, -1]], 4000, axis=1)
    scores = clone(SMALL).fit(X, y, weights).predict_proba(GRID)
    assert np.abs(scores[:, 1] - expit(2 * GRID[:, 0])).mean() < 0.06


@pytest.mark.parametrize(("sign", "words"), [(-1, "no distribution"), (0, "one class")])
def test_a_class_without_positive_weight_is_refused(sign, words):
    X, y = blobs(20)
    with pytest.raises(InputError, match=words):
        clone(SMALL).fit(X, y, np.where(y, sign, 1))


def test_an_epoch_has_each_event_as_often_as_its_weight_says():
    events = Events({}, [], np.zeros(4), np.array([1.0, 9.0, -2.0, 5.0]), np.array([0, 2, 3]))
    random = np.random.default_rng(0)
    assert np.bincount(events.drawn(8, random)).tolist() == [1, 0, 2, 5]
    assert sorted(replace(events, weights=np.ones(4)).drawn(3, random)) == [0, 2, 3]


def test_training_on_noise_stops_early_and_keeps_the_best_epoch():
    X, y = np.random.default_rng(0).normal(size=(400, 30)), np.arange(400) % 2
    model = DenseNetwork(layers=(64,), epochs=200, learning_rate=0.02).fit(X, y)
    summary = model.summary()
    losses = summary["training_curve"]["validation loss"]
    assert summary["epochs"] < 30
    assert summary["kept_epoch"] == np.argmin(losses) + 1 < summary["epochs"]
    assert summary["training_curve"]["training loss"][-1] < 0.35  # later epochs learnt by heart
    assert np.abs(model.predict_proba(X) - 0.5).mean() < 0.25


def test_a_stall_leaves_time_to_cool_down():
    history = History(40, 100, [1.0] * 8, [3, 2, 1, 2, 2, 2, 2, 2])
    history.stop_if_stalled(patience=5)
    assert (history.cool_from, history.last_epoch) == (8, 12)


def test_the_papers_recipe_runs_every_epoch_on_every_event():
    X, y = blobs(400)
    summary = DenseNetwork(recipe="paper", layers=(4,)).fit(X, y).summary()
    assert summary["epochs"] == summary["kept_epoch"] == 300
    assert list(summary["training_curve"]) == ["training loss"]


def test_divergence_is_an_error():
    with pytest.raises(InputError, match="lower learning_rate"):
        DenseNetwork(learning_rate=1e20).fit(*blobs(100))


def test_an_interrupted_training_resumes_to_the_same_network(tmp_path):
    images, y = spots(200)
    X, model = {"image": images}, ImageNetwork(width=2, blocks=(1,), epochs=3)
    epochs = []

    def display(items, label, total):
        epochs.append(int(label.split()[1]))
        if epochs == [1, 2]:
            raise KeyboardInterrupt
        return items

    with shown_by(display):
        with pytest.raises(KeyboardInterrupt):
            clone(model).fit(X, y, checkpoint=tmp_path)
        clone(model).set_params(epochs=1).fit(X, y, checkpoint=tmp_path)  # another's is left alone
        resumed = clone(model).fit(X, y, checkpoint=tmp_path)
    assert epochs == [1, 2, 1, 2, 3]
    assert np.array_equal(resumed.predict_proba(X), model.fit(X, y).predict_proba(X))
    assert not list(tmp_path.iterdir())
