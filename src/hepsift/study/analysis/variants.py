"""A result again, with other scores or weights: for shots, noise, or a clipped EFT."""

from collections.abc import Callable
from dataclasses import replace

from hepsift.inference.counting import relative_precision
from hepsift.runtime.arrays import Array
from hepsift.study.analysis.blocks import Block, Measured, plain
from hepsift.study.analysis.classes import class_block
from hepsift.study.analysis.cuts import cut_and_count
from hepsift.study.analysis.limits import reach_of
from hepsift.study.analysis.results import costs
from hepsift.study.channel import Channel, Fold, Part
from hepsift.study.schema import Study

Change = Callable[[Fold, Part], Array]


def result_with(
    study: Study,
    channel: Channel,
    classifier: str | None,
    *,
    scores: Change | None = None,
    weights: Change | None = None,
    retune: bool = True,
) -> Block:
    """A classifier's `auc` and its cut-and-count `reach` or `precision`, as in results.json.

    `scores` gives a part's (events, classes) probabilities, and `weights` its (events, terms)
    yields. Unless `retune`, only the test parts change, so the thresholds stay. A `classifier` of
    None is plain counting.
    """

    def changed(fold: Fold, part: Part) -> Part:
        if scores and classifier:
            part = replace(part, scores={classifier: scores(fold, part)})
        if weights:
            part = replace(part, yields=replace(part.yields, weights=weights(fold, part)))
        return part

    folds = [
        replace(
            f, tune=changed(f, f.tune) if retune else f.tune, test=changed(f, f.test), data=None
        )
        for f in channel.folds
    ]
    channel = replace(channel, folds=folds)
    block: Block = {}
    if classifier:
        classes = class_block(channel, classifier, is_classification=study.is_classification)
        block = {key: classes[key] for key in ("auc", "separation") if key in classes}
    if not study.is_classification:
        cuts = {
            coefficient: cut_and_count(study, channel, [classifier] * len(folds), coefficient, cost)
            for coefficient, cost in costs(study, channel).items()
        }
        block["cuts"] = {name: counted.block for name, counted in cuts.items()}
        if study.result.kind == "limits":
            block["reach"] = Measured({name: reach_of(c.count) for name, c in cuts.items()})
        else:
            block["precision"] = Measured(relative_precision(*(c.count for c in cuts.values())))
    written: Block = plain(block)
    return written
