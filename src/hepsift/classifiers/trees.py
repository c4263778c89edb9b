"""Gradient-boosted trees: grown by scikit-learn, then kept and scored as plain arrays."""

from typing import Any

import numpy as np
from scipy.special import softmax
from sklearn.ensemble import HistGradientBoostingClassifier

from hepsift.classifiers.voting import VotingClassifier, require_at_least
from hepsift.runtime.arrays import Array
from hepsift.runtime.jit import kernel
from hepsift.runtime.threads import in_threads

BLOCK = 256  # events that go through the trees together
BINS = 255
ENOUGH_TO_HOLD_OUT = 200  # events of each class


@kernel()
def _add_trees(X: Array, splits: Array, thresholds: Array, values: Array, totals: Array) -> None:
    """Add each event's leaf values to `totals`, which is (class, event).

    Each split is put to a whole block of events, parents first, which needs no branches.
    """
    columns, places = np.empty((X.shape[1], BLOCK)), np.empty(BLOCK, np.uint64)
    for start in range(0, len(X), BLOCK):
        size = min(BLOCK, len(X) - start)
        for i in range(size):
            for feature in range(X.shape[1]):
                columns[feature, i] = X[start + i, feature]
        for tree in range(len(splits)):
            for i in range(size):
                places[i] = 0
            for node in range(splits.shape[1]):
                left, right = splits[tree, node, 1], splits[tree, node, 2]
                if left:
                    feature, threshold = splits[tree, node, 0], thresholds[tree, node]
                    for i in range(size):
                        child = left if columns[feature, i] <= threshold else right
                        places[i] = child if places[i] == np.uint64(node) else places[i]
            row = tree % len(totals)
            for i in range(size):
                totals[row, np.uint64(start + i)] += values[tree, places[i]]


def _bin_edges(values: Array, weights: Array) -> Array:
    """Upper ends of bins of about equal weight, midway between values. Spare ones are infinite."""
    distinct, which = np.unique(values, return_inverse=True)
    last = np.arange(len(distinct) - 1)
    if len(distinct) > BINS:
        total = np.cumsum(np.bincount(which, weights))
        marks = np.searchsorted(total, total[-1] * np.arange(1, BINS) / BINS)
        last = np.unique(marks.clip(max=last[-1]))
    edges = np.full(BINS, np.inf)
    edges[: len(last)] = distinct[last] / 2 + distinct[last + 1] / 2
    return edges


class BoostedTrees(VotingClassifier):
    """Histogram gradient boosting, the yardstick for any classifier on a table.

    Where every class has 200 events, a tenth are held out and boosting stops once it no longer
    helps on them. Negative weights are first spread over their neighbourhood: each weight becomes
    its size times the local mean sign, as learnt by trees, which keeps the distribution.

    Parameters
    ----------
    trees : the most rounds of boosting.
    leaves : the most leaves in a tree.
    learning_rate : the share of each tree's correction that is applied.
    min_leaf_events : the fewest training events in a leaf.
    regularisation : the L2 penalty on leaf values, in events of mean weight.
    random_state : the seed that picks the held-out events.
    """

    def __init__(
        self,
        trees: int = 300,
        leaves: int = 31,
        learning_rate: float = 0.1,
        min_leaf_events: int = 20,
        regularisation: float = 1.0,
        random_state: int | None = 0,
    ) -> None:
        self.trees = trees
        self.leaves = leaves
        self.learning_rate = learning_rate
        self.min_leaf_events = min_leaf_events
        self.regularisation = regularisation
        self.random_state = random_state

    def _boost(self, X: Array, labels: Array, weights: Array, leaves: int) -> Any:
        rarest = np.unique_counts(labels).counts.min()
        return HistGradientBoostingClassifier(
            max_iter=self.trees,
            max_leaf_nodes=leaves,
            learning_rate=self.learning_rate,
            min_samples_leaf=int(min(self.min_leaf_events, max(1, len(X) // 10))),
            l2_regularization=self.regularisation,
            early_stopping=bool(rarest >= ENOUGH_TO_HOLD_OUT),
            random_state=self.random_state,
        ).fit(X, labels, sample_weight=None if np.ptp(weights) == 0 else weights)

    def _without_signs(self, X: Array, weights: Array) -> Array:
        """Weights that are never negative, and describe the same distribution as one class's."""
        positive, sizes = weights > 0, np.abs(weights)
        mean_sign = np.ones(len(X))
        if min(positive.sum(), (~positive).sum()) >= ENOUGH_TO_HOLD_OUT:
            shares = self._boost(X, positive, sizes, leaves=4).predict_proba(X)
            mean_sign = np.maximum(shares[:, 1] - shares[:, 0], 1e-6)
        smooth: Array = sizes * mean_sign * weights.sum() / (sizes @ mean_sign)
        return smooth

    def _learn(self, X: Array, labels: Array, weights: Array) -> None:
        require_at_least(1, trees=self.trees, min_leaf_events=self.min_leaf_events)
        require_at_least(2, leaves=self.leaves)
        require_at_least(1e-6, learning_rate=self.learning_rate)
        require_at_least(0, regularisation=self.regularisation)
        # scikit-learn's own weighted binning takes longer than the boosting, so it gets bins.
        edges = np.array([_bin_edges(column, np.abs(weights)) for column in X.T])
        X = np.column_stack([np.searchsorted(*pair) for pair in zip(edges, X.T, strict=True)])
        for label in np.unique(labels[weights < 0]):
            members = labels == label
            weights[members] = self._without_signs(X[members], weights[members])
        self._keep(self._boost(X, labels, weights, self.leaves), edges)

    def _keep(self, booster: Any, edges: Array) -> None:
        trees = [tree.nodes for stage in booster._predictors for tree in stage]
        nodes = np.zeros((len(trees), max(map(len, trees))), trees[0].dtype)
        for row, tree in zip(nodes, trees, strict=True):
            row[: len(tree)] = tree
        splits = [nodes[name].astype(np.uint64) for name in ("feature_idx", "left", "right")]
        self.splits_ = np.stack(splits, axis=-1)
        self.thresholds_ = edges[nodes["feature_idx"], nodes["num_threshold"].astype(int)]
        self.values_ = nodes["value"].copy()
        self.baseline_ = booster._baseline_prediction.ravel()
        self.learnt_classes_ = booster.classes_
        self.losses_ = {
            "training loss": (-booster.train_score_).tolist(),
            "validation loss": (-booster.validation_score_).tolist(),
        }

    def _votes(self, X: Array) -> Array:
        X = np.require(X, requirements="W")  # a read-only array would cost a second compilation
        learnt = len(self.learnt_classes_)
        logits = np.zeros((len(X), learnt))

        def work(start: int, stop: int) -> None:
            totals = np.repeat(self.baseline_[:, None], stop - start, axis=1)
            _add_trees(X[start:stop], self.splits_, self.thresholds_, self.values_, totals)
            # Two classes share one logit, the second's.
            logits[start:stop, learnt - len(totals) :] = totals.T

        in_threads(work, len(X), grain=4 * BLOCK)
        votes = np.zeros((len(X), len(self.classes_)))
        votes[:, self.learnt_classes_] = softmax(logits, axis=1)
        return votes

    def summary(self) -> dict[str, Any]:
        curves = {"training_curve": self.losses_} if self.losses_["training loss"] else {}
        return {"trees": len(self.splits_), **curves}
