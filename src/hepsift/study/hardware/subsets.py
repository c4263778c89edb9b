"""The held-out events that a run keeps for a device, and a part cut down to some of them."""

from dataclasses import replace

import numpy as np

from hepsift.runtime.arrays import Array, scramble, uniform
from hepsift.runtime.errors import InputError
from hepsift.study.channel import Channel, Part

MOST_KEPT = 100_000
MOST_FORECAST = 50_000  # of each sample in each part


def queued_events(channel: Channel, name: str) -> dict[str, Array]:
    """Events of the first fold, in an order whose every beginning is a fair subset.

    Half are background, samples otherwise share alike, and a third are of the tune part.
    """
    fold = channel.folds[0]
    columns: dict[str, list[Array]] = {key: [] for key in ("inputs", "keys", "is_test", "samples")}
    turns = []
    for part, pace in ((fold.test, 1), (fold.tune, 2)):
        is_background = part.yields.typical[:, 0] != 0
        for sample, label in enumerate(part.yields.samples):
            members = np.flatnonzero(part.yields.sample == sample)
            chosen = np.argsort(scramble(part.keys[members], salt=3))[:MOST_KEPT]
            if not len(chosen):
                continue
            events, rivals = (
                members[np.sort(chosen)],
                np.sum(is_background == is_background[sample]),
            )
            turns.append(np.argsort(chosen) * pace * rivals)
            columns["inputs"].append(part.inputs(fold.models[name], events))
            columns["keys"].append(part.keys[events])
            columns["is_test"].append(np.full(len(events), part is fold.test))
            columns["samples"].append(np.full(len(events), label))
    order = np.argsort(np.concatenate(turns), kind="stable")[:MOST_KEPT]
    return {key: np.concatenate(arrays)[order] for key, arrays in columns.items()}


def thinned(channel: Channel) -> Channel:
    """The channel with its larger samples cut down to a random subset; itself if it has none."""

    def thin(part: Part) -> Part:
        sizes = np.bincount(part.yields.sample)
        if sizes.max(initial=0) <= MOST_FORECAST:
            return part
        is_kept = uniform(part.keys, salt=3) * sizes[part.yields.sample] < MOST_FORECAST
        return subset(part, np.flatnonzero(is_kept))

    folds = [replace(fold, tune=thin(fold.tune), test=thin(fold.test)) for fold in channel.folds]
    is_same = all(
        a.tune is b.tune and a.test is b.test for a, b in zip(folds, channel.folds, strict=True)
    )
    return channel if is_same else replace(channel, folds=folds)


def subset(part: Part, events: Array, scale: float = 1) -> Part:
    """These events alone, each weighted up to stand for the rest of its sample, times `scale`."""
    yields = part.yields
    ones = replace(
        yields, weights=np.ones((len(part.keys), 1)), rescale=np.ones_like(yields.rescale)
    )
    is_kept = np.bincount(events, minlength=len(part.keys))
    left, kept = np.moveaxis(ones.binned(is_kept, 2)[..., 0], -1, 0)
    for sample in np.flatnonzero((kept[0] == 0) & (left[0] > 0)):
        raise InputError(
            f"the circuits leave out the sample {yields.samples[sample]!r}; export more --events"
        )
    factors = np.where(kept > 0, (left + kept) / np.maximum(kept, 1), 1)
    each = scale * factors[0, yields.sample[events], None]
    return Part(
        yields=replace(
            yields,
            weights=yields.weights[events] * each,
            sample=yields.sample[events],
            group=yields.group[events],
            rescale=yields.rescale * factors / factors[0],
            typical=yields.typical * scale * factors[0, :, None],
        ),
        keys=part.keys[events],
        class_weights=part.class_weights[events] * each,
        variations={name: both[events] for name, both in part.variations.items()},
        feature=lambda name, rows=None: part.feature(
            name, events if rows is None else events[rows]
        ),
    )
