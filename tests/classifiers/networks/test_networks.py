from dataclasses import replace

import numpy as np
import pytest
import torch
from sklearn.base import clone
from sklearn.metrics import roc_auc_score
from support.network_inputs import blobs, spots, two_parents

from hepsift.classifiers import storage
from hepsift.classifiers.networks.attention import AttentionNetwork
from hepsift.classifiers.networks.dense import DenseNetwork
from hepsift.classifiers.networks.groups import assign, gather
from hepsift.classifiers.networks.layers import padded, run_sums
from hepsift.classifiers.networks.particle_flow import ParticleFlowNetwork
from hepsift.classifiers.networks.resnet import ImageBranch, ImageNetwork
from hepsift.classifiers.networks.splits import BINS, HEAVIEST, Splits
from hepsift.observables.values import Sets
from hepsift.runtime.errors import InputError

CASES = {
    "dense": (DenseNetwork(epochs=3), blobs),
    "resnet": (ImageNetwork(width=4, blocks=(1, 1), epochs=2, learning_rate=0.01), spots),
    "particle_flow": (ParticleFlowNetwork(width=32, epochs=8, learning_rate=0.01), two_parents),
    "attention": (AttentionNetwork(width=16, layers=1, groups=5, epochs=2), two_parents),
}
SETS = ("particle_flow", "attention")


@pytest.fixture(scope="module")
def fitted():
    def fit(model, make):
        value, labels = make(2000)
        return clone(model).fit({"input": value}, labels)

    return {kind: fit(*case) for kind, case in CASES.items()}


@pytest.mark.parametrize("kind", CASES)
def test_it_learns(fitted, kind):
    value, labels = CASES[kind][1](500, seed=1)
    assert roc_auc_score(labels, fitted[kind].predict_proba({"input": value})[:, 1]) > 0.9


@pytest.mark.parametrize("kind", CASES)
def test_a_stored_network_gives_the_same_scores(fitted, kind, tmp_path):
    X = {"input": CASES[kind][1](20, seed=1)[0]}
    storage.save(fitted[kind], tmp_path)
    loaded = storage.load(tmp_path)
    assert np.array_equal(loaded.predict_proba(X), fitted[kind].predict_proba(X))
    assert loaded.summary() == fitted[kind].summary()


@pytest.mark.parametrize("kind", CASES)
def test_a_score_does_not_depend_on_the_other_events(fitted, kind):
    value, _ = CASES[kind][1](600, seed=1)
    together = fitted[kind].predict_proba({"input": value})
    for events in (np.array([599]), np.arange(3, 40), np.arange(0)):
        alone = fitted[kind].predict_proba({"input": value[events]})
        np.testing.assert_allclose(alone, together[events], atol=1e-5)


@pytest.mark.parametrize("kind", SETS)
def test_the_order_of_particles_does_not_matter(fitted, kind):
    sets, _ = two_parents(50, seed=1)
    backwards = np.repeat(sets.offsets[:-1] + sets.offsets[1:] - 1, sets.counts)
    turned = replace(sets, values=sets.values[backwards - np.arange(len(sets.values))])
    scores = (fitted[kind].predict_proba({"input": each}) for each in (sets, turned))
    np.testing.assert_allclose(*scores, atol=1e-4)


@pytest.mark.parametrize("kind", SETS)
def test_events_with_no_one_or_very_many_particles_train_and_score(kind):
    sets, _ = two_parents(300)
    sets.values[1:4] = [-7, 1, 0, 0]  # collinear, and next to no energy
    odd = replace(sets, offsets=np.array([0, 0, 1, 4, 4, 2004, 2010, 2020, 2030]))
    odd = odd[np.arange(8)]
    model = clone(CASES[kind][0]).set_params(epochs=1).fit({"input": odd}, np.arange(8) % 2)
    assert np.isfinite(model.predict_proba({"input": odd})).all()
    assert np.isfinite(model.predict_proba({"input": odd[np.array([0])]})).all()


@pytest.mark.parametrize("kind", ["resnet", *SETS])
def test_a_vector_beside_the_main_input_is_used(kind):
    model, make = CASES[kind]
    table, labels = blobs(1200)
    X = {"input": make(2400)[0][2 * np.arange(1200)], "vector": table}  # the input is of one class
    scores = clone(model).set_params(epochs=2).fit(X, labels).predict_proba(X)
    assert roc_auc_score(labels, scores[:, 1]) > 0.9


def test_dense_modules_have_the_papers_layers():
    table, labels = blobs(40)
    model = DenseNetwork(epochs=1).fit({"jets": table, "moments": table[:, :2]}, labels)
    shapes = [array.shape for name, array in model.parameters_.items() if "weight" in name]
    module = [(128, 16), (128, 128), (128, 128), (16, 128)]
    assert shapes == [(16, 3), *module, (16, 2), *module, (128, 32), (2, 128)]


def test_the_default_convolutions_are_resnet_50s():
    defaults = ImageNetwork()
    with torch.device("meta"):
        branch = ImageBranch({"layout": [50, 50]}, defaults.width, defaults.blocks)
    # ResNet-50 has 25,557,032: less its 1000-class layer, and two of three input colours.
    expected = 25_557_032 - 2049 * 1000 - 2 * 64 * 7 * 7
    assert sum(parameter.numel() for parameter in branch.convolutions.parameters()) == expected
    assert branch.layers[0].in_features == 2048 * 2 * 2


def test_run_sums_and_their_gradients_are_the_literal_ones():
    random = np.random.default_rng(0)
    counts, shares = np.array([3, 0, 4]), random.random(7)
    rows, all_counts = map(torch.tensor, padded(random.normal(size=(7, 2)), counts))
    rows.requires_grad_()
    weights = torch.tensor(padded(shares, counts)[0])
    ours = torch.stack(run_sums(rows, weights, all_counts))
    runs = [slice(0, 3), slice(3, 3), slice(3, 7)]
    plain = torch.stack([rows[run].sum(0) for run in runs])
    literal = torch.stack([plain, torch.stack([weights[run] @ rows[run] for run in runs])])
    torch.testing.assert_close(ours, literal)
    gradients = (torch.autograd.grad(sums.sin().sum(), rows) for sums in (ours, literal))
    torch.testing.assert_close(*gradients)


def test_groups_are_the_literal_ones():
    sets, _ = two_parents(30)
    energy, axes = np.exp(sets.values[:, 0]), sets.values.T[[1, 2, 3, 3]].copy()
    group = assign(energy, *axes[:3], sets.offsets, 6)
    for event in range(len(sets)):
        rows = slice(*sets.offsets[event : event + 2])
        unit, hardness = sets.values[rows, 1:].astype(float), energy[rows] ** 2
        apart, seeds = ((unit[:, None] - unit) ** 2).sum(-1), [hardness.argmax()]
        while len(seeds) < min(6, len(unit)):
            seeds.append((hardness * apart[seeds].min(0)).argmax())
        assert (group[rows] - 6 * event).tolist() == apart[seeds].argmin(0).tolist()
    order, sizes, sums, (share, _) = gather(group, energy, axes, 180)
    assert np.array_equal(order, np.argsort(group, kind="stable"))
    assert np.array_equal(sizes, np.bincount(group, minlength=180))
    np.testing.assert_allclose(sums[:, 0], np.bincount(group, energy * axes[0], 180), atol=1e-4)
    np.testing.assert_allclose(share, (energy / np.bincount(group, energy)[group])[order], 1e-5)


def test_every_division_falls_in_the_cell_of_its_two_masses():
    momenta = np.random.default_rng(0).normal(scale=0.1, size=(4, 3))
    energy = np.linalg.norm(momenta, axis=1)
    splits = Splits(groups=4, width=8, pair_features=4)
    cells = splits._cells(torch.tensor(np.column_stack([momenta, energy, energy])[None]).float())
    assert len({tuple(side) for side in splits.sides.tolist()}) == 8
    for side, cell in zip(splits.sides.numpy(), cells[0], strict=True):
        squares = [(s @ energy) ** 2 - np.square(s @ momenta).sum() for s in (side, 1 - side)]
        bins = np.sort(np.sqrt(np.abs(squares)) * BINS / HEAVIEST).astype(int).clip(max=BINS - 1)
        assert torch.tril_indices(BINS, BINS)[:, cell].tolist() == bins[::-1].tolist()


@pytest.mark.parametrize(
    ("model", "make", "words"),
    [
        (DenseNetwork(), two_parents, "'input' is a particle set, which needs kind"),
        (ParticleFlowNetwork(), spots, "'input' is an image"),
        (AttentionNetwork(groups=30), two_parents, "set splits = false"),
        (AttentionNetwork(width=10), two_parents, "multiple of 4"),
        (AttentionNetwork(recipe="paper"), two_parents, "choose from default"),
        (DenseNetwork(layers=()), blobs, "layers"),
        (DenseNetwork(epochs=0), blobs, "epochs"),
        (DenseNetwork(device="abacus"), blobs, "no device 'abacus'"),
    ],
)
def test_settings_that_cannot_work_are_named(model, make, words):
    value, labels = make(20)
    with pytest.raises(InputError, match=words):
        model.fit({"input": value}, labels)


def test_inputs_unlike_those_of_training_are_refused(fitted):
    sets, _ = two_parents(5)
    with pytest.raises(InputError, match="'input', which is not given"):
        fitted["attention"].predict_proba({"other": sets})
    swapped = Sets(sets.values, sets.offsets, sets.columns[::-1])
    with pytest.raises(InputError, match="knows 'input' as"):
        fitted["attention"].predict_proba({"input": swapped})
    sets.values[3, 0] = np.nan
    with pytest.raises(InputError, match="NaN"):
        fitted["attention"].predict_proba({"input": sets})
