"""Cut-and-count in one channel: each fold's threshold from its tune part, then the test yields."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial, reduce
from operator import add

import numpy as np

from hepsift.inference.counting import Count, Cut, best_cut, effective_events, trial_thresholds
from hepsift.runtime.arrays import Array
from hepsift.study.analysis.blocks import Block, Measured
from hepsift.study.analysis.tally import UNSEEN, Tally, counting_settings
from hepsift.study.analysis.unseen import unseen_flags, with_background
from hepsift.study.channel import Channel, Fold, Part
from hepsift.study.schema import Study

Cost = Callable[[Count], Array]


@dataclass(frozen=True)
class Counted:
    """What passes one classifier's cut."""

    tally: Tally
    count: Count  # over the replicas
    block: Block
    flags: list[str]


def _place(channel: Channel, name: str | None, thresholds: Array, part: Part) -> Array:
    """How many of the thresholds each event passes. Plain counting passes them all."""
    if name is None:
        return np.full(len(part.yields.sample), len(thresholds))
    return np.searchsorted(thresholds, channel.signal_score(part.scores[name]))


def _pick(count: Count, index: tuple[int | slice, ...]) -> Count:
    return Count(*(column[index] for column in vars(count).values()))


def choose_cut(
    study: Study, channel: Channel, fold: Fold, name: str, coefficient: str, cost: Cost
) -> Cut:
    scores = channel.signal_score(fold.tune.scores[name])
    thresholds = trial_thresholds(scores, fold.tune.yields.weights[:, 0] != 0)
    place = partial(_place, channel, name, thresholds[1:])
    tally = Tally.of(fold.tune, None, place, len(thresholds)).cumulative()
    count = _pick(tally.count(study, coefficient), (0,))
    squares = tally.squares[..., 0].sum(axis=0)
    return best_cut(thresholds, count, squares, cost, counting_settings(study).floor)


def cut_and_count(
    study: Study, channel: Channel, names: Sequence[str | None], coefficient: str, cost: Cost
) -> Counted:
    """`names` has each fold's classifier, or None for plain counting."""
    thresholds, tuned, tallies = [], [], []
    for fold, name in zip(channel.folds, names, strict=True):
        threshold = -np.inf if name is None else channel.fixed_threshold(name)
        if threshold is None:
            assert name is not None
            tuned.append(choose_cut(study, channel, fold, name, coefficient, cost))
            threshold = tuned[-1].threshold
        thresholds.append(threshold)
        place = partial(_place, channel, name, np.array([threshold]))
        tallies.append(Tally.of(fold.test, fold.data, place, 2))
    both = reduce(add, tallies)
    passed, flags = both.last_bin(), list[str]()
    tally = with_background(passed, flags)

    def count_of(tally: Tally) -> Count:
        count = _pick(tally.count(study, coefficient), (slice(None), 0))
        np.maximum(count.background, 1e-6 * count.background[0], out=count.background)
        return count

    count = count_of(tally)
    effective = float(effective_events(passed.background[0], passed.squares[..., 0].sum(axis=0))[0])
    if 0 < effective < counting_settings(study).floor:
        flags.append(
            f"The background rests on {effective:.1f} effective test events, under the floor; "
            "simulate more of it."
        )
    if tally is passed:
        flags += unseen_flags(tally, lambda changed: cost(count_of(changed)), "passes the cut")
    block = {
        "threshold": np.median(thresholds),
        "fold_thresholds": np.array(thresholds),
        "tuned": bool(tuned),
        "background": Measured(count.background),
        "background_uncertainty": count.uncertainty[0],
        "linear": Measured(count.linear),
        "quadratic": Measured(count.quadratic),
        "observed": passed.data[0, 0] if passed.has_data else None,
        "effective_events": effective,
        "samples": _survivors(both),
        "floor": _floor(tuned, passed, flags),
    }
    return Counted(tally, count, block, flags)


def _survivors(both: Tally) -> Block:
    rows = {}
    for i, sample in enumerate(both.samples):
        term = 0 if both.typical[i, 0] else int(np.argmax(np.abs(both.typical[i])))
        failing, passing = both.yields[:, i, :, term].T
        with np.errstate(divide="ignore", invalid="ignore"):
            efficiency = passing / (failing + passing)
        events = both.events[i, 1, 0]
        rows[sample] = {
            "events": events,
            "term": both.terms[term],
            "yield": Measured(passing),
            "efficiency": Measured(efficiency),
            "upper_bound": None if events else UNSEEN * abs(both.typical[i, term]),
        }
    return rows


def _floor(cuts: Sequence[Cut], passed: Tally, flags: list[str]) -> Block | None:
    """What more events promise, where the floor holds back the cut in most folds."""
    held = [(cut.more_events, cut.gain) for cut in cuts if cut.more_events and cut.gain]
    if 2 * len(held) <= len(cuts):
        return None
    factor, gain = np.median(held, axis=0)
    noisiest = np.argmax(passed.squares[:, 0, 0] + passed.typical[:, 0] ** 2)
    if gain >= 0.01:
        flags.append(
            f"The floor on effective events sets the cut. {factor:.1f} times the background "
            f"events, of {passed.samples[noisiest]} above all, could gain up to {gain:.0%}."
        )
    return {"more_events": factor, "gain": gain, "sample": passed.samples[noisiest]}
