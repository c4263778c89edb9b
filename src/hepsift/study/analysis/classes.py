"""How well each classifier tells the classes apart on the test part."""

from collections.abc import Callable
from itertools import combinations

import numpy as np

from hepsift.inference.performance import Ranking
from hepsift.runtime.arrays import Array
from hepsift.runtime.errors import InputError
from hepsift.study.analysis.blocks import Block, Measured, rounded
from hepsift.study.channel import Channel, Part

# A part's scores, and its weights as the negative and as the positive class.
Contest = Callable[[Part], tuple[Array, Array, Array]]

HISTOGRAM_BINS = 40


def class_block(channel: Channel, name: str, *, is_classification: bool) -> Block:
    pairs: list[Block] = []
    for negative, positive in combinations(range(len(channel.classes)), 2):
        contest = _pair(channel, name, negative, positive, is_classification)
        if contest and (block := _performance(channel, contest)):
            pairs.append(
                {"classes": [channel.classes[negative], channel.classes[positive]]} | block
            )
    overall: Block = {}
    if len(channel.classes) > 2 and not is_classification:
        overall = _performance(channel, _signal_against_background(channel, name))
    elif len(pairs) == 1:
        overall = {key: pairs[0][key] for key in ("auc", "separation", "roc")}
    elif pairs:
        for key in ("auc", "separation"):
            overall[key] = Measured(np.mean([pair[key].replicas for pair in pairs], axis=0))
    if is_classification and not pairs:
        raise InputError("fewer than two classes have events in both the tune and the test part")
    return overall | {"pairs": pairs} | _distributions(channel, name, is_classification)


def _pair(
    channel: Channel, name: str, negative: int, positive: int, is_classification: bool
) -> Contest | None:
    """A class that it did not train on counts only as a signal, or background, in a search."""
    both_trained = {negative, positive} <= set(channel.folds[0].models[name].classes)
    one_is_signal = (negative in channel.signal_classes) != (positive in channel.signal_classes)
    if not both_trained and (is_classification or not one_is_signal):
        return None

    def contest(part: Part) -> tuple[Array, Array, Array]:
        scores = part.scores[name]
        if len(channel.classes) == 2:
            score = scores[:, positive]
        elif both_trained:
            either = scores[:, negative] + scores[:, positive]
            score = np.full(len(scores), 0.5)
            np.divide(scores[:, positive], either, out=score, where=either > 0)
        else:
            score = channel.signal_score(scores)
        return score, part.class_weights[:, negative], part.class_weights[:, positive]

    return contest


def _signal_against_background(channel: Channel, name: str) -> Contest:
    """The background in its real mix, against equal shares of the signal classes."""

    def contest(part: Part) -> tuple[Array, Array, Array]:
        signal = part.class_weights[:, channel.signal_classes]
        totals = signal.sum(axis=0)
        shares = signal @ (1 / np.where(totals > 0, totals, np.inf))
        return channel.signal_score(part.scores[name]), part.yields.weights[:, 0], shares

    return contest


def _performance(channel: Channel, contest: Contest) -> Block:
    """The mean over the folds, whose scores come from different models. Empty if a class is."""
    aucs, separations, tested = [], [], []
    for fold in channel.folds:
        tune, test = contest(fold.tune), contest(fold.test)
        if min(weights.sum() for weights in (*tune[1:], *test[1:])) <= 0:
            return {}
        ranking = Ranking.of(*test)
        aucs.append(ranking.auc(fold.test.yields))
        separations.append(ranking.separation(Ranking.of(*tune).best_threshold(), fold.test.yields))
        tested.append(test)
    if len(tested) > 1:
        ranking = Ranking.of(*np.concatenate(tested, axis=1))
    false, true = rounded(ranking.curve())
    return {
        "auc": Measured(np.mean(aucs, axis=0)),
        "separation": Measured(np.mean(separations, axis=0)),
        "roc": {"false_positive_rate": false, "true_positive_rate": true},
    }


def _distributions(channel: Channel, name: str, is_classification: bool) -> Block:
    tests = [fold.test for fold in channel.folds]
    weights = np.concatenate([part.class_weights for part in tests])
    scores = np.concatenate([part.scores[name] for part in tests])
    if not is_classification:
        shown = {"signal": channel.signal_score(scores)}
    else:
        columns = range(len(channel.classes)) if len(channel.classes) > 2 else [1]
        shown = {channel.classes[column]: scores[:, column] for column in columns}
    if name in tests[0].interference:
        shown["interference"] = np.concatenate([part.interference[name] for part in tests])
    return {"scores": {key: _histogram(channel, values, weights) for key, values in shown.items()}}


def _histogram(channel: Channel, values: Array, weights: Array) -> Block:
    edges = np.histogram_bin_edges(values, HISTOGRAM_BINS)
    bins = np.searchsorted(edges[1:-1], values, side="right")
    shares, errors = {}, {}
    for name, column in zip(channel.classes, weights.T, strict=True):
        if (total := column.sum()) > 0:
            shares[name] = rounded(np.bincount(bins, column, HISTOGRAM_BINS) / total)
            errors[name] = rounded(np.sqrt(np.bincount(bins, column**2, HISTOGRAM_BINS)) / total)
    return {"edges": edges, "shares": shares, "shares_error": errors}
