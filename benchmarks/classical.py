"""t-KNN beside SciPy, scikit-learn and faiss, and tree scoring beside scikit-learn."""

from collections.abc import Iterator
from functools import partial

import faiss
import numpy as np
from scipy.spatial import cKDTree
from sklearn.neighbors import KNeighborsClassifier

from benchmarks.harness import Comparison, best_time
from hepsift.classifiers.neighbours import TKNN
from hepsift.classifiers.trees import BoostedTrees
from hepsift.runtime.threads import thread_count


def events(size, features, seed):
    random = np.random.default_rng(seed)
    y = np.arange(size) % 2
    return random.normal(size=(size, features)) * (1 + 0.3 * y[:, None]) + 0.5 * y[:, None], y


def neighbours(features, k, queries, target):
    X, y = events(2**18, features, seed=0)
    new, _ = events(queries, features, seed=1)
    model = TKNN(k).fit(X, y)
    ours = model.predict_proba(new)[:, 1]
    points, scaled = ((rows - model.mean_) / model.scale_ for rows in (X, new))
    tree, index = cKDTree(points), faiss.IndexFlatL2(features)
    index.add(points)
    brute = KNeighborsClassifier(k, algorithm="brute").fit(points, y)
    peers = {
        "SciPy cKDTree": lambda: y[tree.query(scaled, k, workers=thread_count())[1]].mean(axis=1),
        "scikit-learn": lambda: brute.predict_proba(scaled)[:, 1],
        "faiss (float32)": lambda: y[index.search(scaled, k)[1]].mean(axis=1),
    }

    def checked(peer):
        assert np.isclose(peer(), ours).mean() > 0.98  # faiss rounds a few last places away

    times = {name: best_time(partial(checked, peer), repeats=1) for name, peer in peers.items()}
    fastest = min(times, key=times.get)
    return Comparison(
        f"t-KNN scores, k = {k}, 2^18 x {features}, {queries:,} events",
        best_time(lambda: model.predict_proba(new)),
        fastest,
        best_time(peers[fastest], repeats=2),
        target,
    )


def trees():
    X, y = events(250_000, 6, seed=0)
    X = (X.argsort(axis=0).argsort(axis=0) // 1000).astype(float)  # 250 values: both bin alike
    X, new, y = X[::5], np.delete(X, np.s_[::5], axis=0), y[::5]
    model = BoostedTrees().fit(X, y)
    booster = model._boost(X, y, np.ones(len(X)), model.leaves)
    np.testing.assert_allclose(model.predict_proba(new), booster.predict_proba(new), atol=1e-12)
    return Comparison(
        "Boosted-tree scores, 200,000 events",
        best_time(lambda: model.predict_proba(new)),
        "scikit-learn",
        best_time(lambda: booster.predict_proba(new)),
        2,
    )


def run() -> Iterator[Comparison]:
    yield neighbours(features=6, k=1000, queries=3000, target=10)
    yield neighbours(features=6, k=10, queries=3000, target=2)
    yield neighbours(features=13, k=1000, queries=1000, target=2)
    yield neighbours(features=13, k=10, queries=1000, target=2)
    yield trees()
