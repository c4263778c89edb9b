"""The likelihood's bins in one channel: chosen on each fold's tune part, filled from its test."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial, reduce
from operator import add

import numpy as np

from hepsift.inference.binning import Binning, bin_starts, choose_binning
from hepsift.inference.counting import effective_events
from hepsift.runtime.arrays import Array
from hepsift.study.analysis.blocks import Block, rounded
from hepsift.study.analysis.tally import Tally, counting_settings
from hepsift.study.analysis.unseen import unseen_flags, with_background
from hepsift.study.channel import Channel, Part
from hepsift.study.schema import Study


@dataclass(frozen=True)
class Binned:
    tally: Tally
    block: Block
    flags: list[str]


def _scores(channel: Channel, name: str, part: Part) -> tuple[Array, Array | None]:
    return channel.signal_score(part.scores[name]), part.interference.get(name)


def _place(channel: Channel, name: str, binning: Binning, part: Part) -> Array:
    return binning.place(*_scores(channel, name, part))


def bin_scores(
    study: Study, channel: Channel, names: Sequence[str], information: Callable[[Array], Array]
) -> Binned:
    """`names` has each fold's classifier; `information` is as for `choose_binning`."""
    settings = counting_settings(study)
    tested = sum(len(fold.test.yields.sample) for fold in channel.folds)
    by_shape: dict[tuple[int, int], list[Tally]] = {}
    binnings = []
    for fold, name in zip(channel.folds, names, strict=True):
        binning = choose_binning(
            *_scores(channel, name, fold.tune),
            fold.tune.yields,
            information,
            most=settings.bins,
            floor=settings.floor,
            larger=max(tested, 1) / max(len(fold.tune.yields.sample), 1),
        )
        tally = Tally.of(
            fold.test, fold.data, partial(_place, channel, name, binning), binning.size
        )
        by_shape.setdefault(binning.shape, []).append(tally)
        binnings.append({"interference_edges": binning.slices, "score_edges": binning.edges})

    tallies, flags = [], list[str]()
    for folds in by_shape.values():
        tally = reduce(add, folds)
        starts = bin_starts(tally.background)
        filled = tally.events.sum(axis=(0, 2)) + tally.data[:, 0] > 0
        lacking = np.flatnonzero(filled & (tally.background.min(axis=0) <= 0))
        if len(lacking) and len(filled) > 1:
            flags.append(
                f"Bins {', '.join(map(str, lacking))} of {len(filled)} have too little positive "
                "background in the test part, and are merged with their neighbours."
            )
        tallies.append(with_background(tally.merged(starts), flags))
    whole = reduce(Tally.followed_by, tallies)

    def cost(changed: Tally) -> Array:
        # The unchanged yields go first, since they fix where the information is taken.
        counts = np.concatenate([whole.yields[:1], changed.yields]).sum(axis=1)
        with np.errstate(divide="ignore"):
            inverse_significance: Array = information(counts)[1:].sum(axis=1) ** -0.5
        return inverse_significance

    flags += unseen_flags(whole, cost, "is in the purest bins")
    return Binned(whole, {"binnings": binnings, "bins": _table(whole)}, flags)


def _table(tally: Tally) -> Block:
    yields, squares = tally.yields[0], tally.squares[..., 0].sum(axis=0)
    backgrounds = zip(tally.samples, yields[..., 0], strict=True)
    signals = zip(tally.terms[1:], yields.sum(axis=0).T[1:], strict=True)
    return {
        "background": {sample: rounded(row) for sample, row in backgrounds if row.any()},
        "signal": [{"term": term, "yields": rounded(row)} for term, row in signals],
        "effective_events": rounded(effective_events(yields[..., 0].sum(axis=0), squares)),
        "observed": tally.data[:, 0] if tally.has_data else None,
    }
