import numpy as np
import pytest
from scipy.special import ndtr, softmax
from support.toy_channel import MU, process, toy_study, toy_yields

from hepsift.study.analysis.blocks import plain
from hepsift.study.analysis.classes import class_block
from hepsift.study.channel import Channel, Fold, Part
from hepsift.study.model import Model

MEANS = np.array([0.0, 1.0, 3.0])
PROCESSES = {
    "a": process((), 9, 0, 3000),
    "b": process((), 1, 1, 3000),
    "c": process(MU, 1, 3, 3000),
}


def three_classes(trained):
    """The ideal classifier for the `trained` ones of three Gaussian classes."""

    def part(seed):
        yields, x = toy_yields(PROCESSES, np.random.default_rng(seed))
        scores = np.zeros((len(x), 3))
        scores[:, trained] = softmax(-((x[:, None] - MEANS[list(trained)]) ** 2) / 2, axis=1)
        return Part(yields, x, np.eye(3)[yields.sample], {}, None, {"ideal": scores})

    fold = Fold({"ideal": Model(None, ("x",), trained, 3)}, {}, part(0), part(1), None)
    return Channel(toy_study(PROCESSES).whole_channels()[""], ("a", "b", "c"), (2,), [fold])


def test_each_pair_gets_the_auc_and_separation_of_its_distance():
    block = plain(class_block(three_classes((0, 1, 2)), "ideal", is_classification=True))
    for pair, distance in zip(block["pairs"], (1, 3, 2), strict=True):
        assert pair["auc"] == pytest.approx(ndtr(distance / 2**0.5), abs=3 * pair["auc_error"])
        best = 2 * ndtr(distance / 2) - 1
        assert pair["separation"] == pytest.approx(best, abs=3 * pair["separation_error"])
    assert block["auc"] == pytest.approx(np.mean([pair["auc"] for pair in block["pairs"]]))


def test_a_classification_leaves_out_classes_that_were_not_trained_on():
    block = plain(class_block(three_classes((0, 1)), "ideal", is_classification=True))
    assert [pair["classes"] for pair in block["pairs"]] == [["a", "b"]]


def test_a_search_sets_the_signal_against_the_real_mix_of_backgrounds():
    channel = three_classes((0, 2))
    block = plain(class_block(channel, "ideal", is_classification=False))
    assert [pair["classes"] for pair in block["pairs"]] == [["a", "c"], ["b", "c"]]
    assert block["auc"] == pytest.approx(np.dot([0.9, 0.1], [p["auc"] for p in block["pairs"]]))
