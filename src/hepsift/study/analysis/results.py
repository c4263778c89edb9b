"""Every block of results.json that follows from the scores."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import combinations
from urllib.parse import quote

import numpy as np

from hepsift.inference.counting import relative_precision
from hepsift.runtime.errors import InputError, located
from hepsift.study.analysis import limits, rates
from hepsift.study.analysis.blocks import Block, differences, plain
from hepsift.study.analysis.classes import class_block
from hepsift.study.analysis.cuts import Cost, Counted, choose_cut, cut_and_count
from hepsift.study.analysis.settings import HiggsWidthSettings, LimitSettings
from hepsift.study.analysis.shapes import Binned, bin_scores
from hepsift.study.analysis.tally import Tally, counting_settings
from hepsift.study.channel import Channel
from hepsift.study.polynomial import STRENGTH
from hepsift.study.schema import Study

COUNTING, BEST = "counting", "best"


@dataclass(frozen=True)
class Selection:
    """What one classifier makes of one channel."""

    cuts: dict[str, Counted]  # by coefficient
    binned: Binned | None


def analyse(study: Study, channels: Mapping[str, Channel], folder: str = "workspaces") -> Block:
    """The blocks as plain JSON values, and under "workspaces" pyhf's files by path in `folder`.

    A study without channels has one named "", whose block is the top level.
    """
    blocks: dict[str, dict[str, Block]] = {}
    selections: dict[str, dict[str, Selection]] = {}
    for label, channel in channels.items():
        blocks[label], selections[label] = {}, {}
        if not study.is_classification:
            for name in (COUNTING, *channel.folds[0].models):
                with located(".".join(filter(None, [label, name]))):
                    selection = _select(study, channel, [name] * len(channel.folds))
                    selections[label][name] = selection
                    blocks[label][name] = _block(study, [selection], whole=not label)
        for name in channel.folds[0].models:
            classes = class_block(channel, name, is_classification=study.is_classification)
            blocks[label][name] = classes | blocks[label].get(name, {})
    flags: list[str] = []
    if "" not in channels:
        combines = not study.is_classification and _are_disjoint(study, channels, flags)
        blocks[""] = _combine(study, channels, selections) if combines else {}
    workspaces = dict(_take_workspaces(blocks, folder))
    result = {"kind": study.result.kind, "flags": flags, **_arranged(blocks.pop(""))}
    if blocks:
        result["channels"] = {label: _arranged(block) for label, block in blocks.items()}
    written: Block = plain(result)
    return written | {"workspaces": workspaces}


def costs(study: Study, channel: Channel) -> dict[str, Cost]:
    """What a threshold minimises, for each coefficient of the channel's signal."""
    terms = channel.folds[0].test.yields.terms
    if isinstance(study.result, LimitSettings):
        return {name: limits.cost_of(study.result, name) for term in terms for name in term}
    return {STRENGTH: relative_precision}


def _select(study: Study, channel: Channel, names: Sequence[str]) -> Selection:
    """`names` has each fold's classifier."""
    counts_all = names[0] == COUNTING
    cuts = {
        coefficient: cut_and_count(
            study, channel, [None if counts_all else name for name in names], coefficient, cost
        )
        for coefficient, cost in costs(study, channel).items()
    }
    if counts_all or not counting_settings(study).likelihood:
        return Selection(cuts, None)
    of_limits = partial(limits.information, channel.folds[0].test.yields.terms)
    information = of_limits if study.result.kind == "limits" else rates.information
    return Selection(cuts, bin_scores(study, channel, names, information))


def _block(study: Study, selections: Sequence[Selection], *, whole: bool) -> Block:
    """The results from one channel, or from the `whole` of the study's channels."""

    def rates_block(tallies: Sequence[Tally], binned: bool) -> Block:
        if whole and isinstance(study.result, HiggsWidthSettings):
            return rates.width_block(study, tallies, binned=binned)
        return rates.precision_block(study, tallies, binned=binned)

    names = dict.fromkeys(name for selection in selections for name in selection.cuts)
    cuts = {name: [s.cuts[name] for s in selections if name in s.cuts] for name in names}
    if study.result.kind == "limits":
        block = limits.counting_block(study, cuts)
    else:
        block = rates_block([counted.tally for counted in cuts[STRENGTH]], binned=False)
    if tallies := [selection.binned.tally for selection in selections if selection.binned]:
        if study.result.kind == "limits":
            block["likelihood"] = limits.likelihood_block(study, tallies)
        else:
            block["likelihood"] = rates_block(tallies, binned=True)
    if len(selections) == 1:
        own = selections[0]
        block["cuts"] = {name: counted.block for name, counted in own.cuts.items()}
        block["flags"] += dict.fromkeys(f for counted in own.cuts.values() for f in counted.flags)
        if own.binned:
            block["likelihood"] |= own.binned.block
            block["likelihood"]["flags"] += own.binned.flags
    return block


def _combine(
    study: Study,
    channels: Mapping[str, Channel],
    selections: Mapping[str, Mapping[str, Selection]],
) -> dict[str, Block]:
    """Each classifier that every channel has, and then each channel's best one."""
    tables = list(selections.values())
    shared = [name for name in tables[0] if all(name in table for table in tables)]
    blocks = {name: _block(study, [t[name] for t in tables], whole=True) for name in shared}
    if all(len(table) > 1 for table in tables) and (
        len(shared) < 2 or any(len(table) > 2 for table in tables)
    ):
        chosen = {label: _best_classifiers(study, channel) for label, channel in channels.items()}
        best = [_select(study, channels[label], names) for label, names in chosen.items()]
        blocks[BEST] = _block(study, best, whole=True) | {"chosen": chosen}
    return blocks


def _best_classifiers(study: Study, channel: Channel) -> list[str]:
    """In each fold, the one whose cuts do best on the tune part."""
    goals = costs(study, channel).items()
    best = []
    for fold in channel.folds:
        table = [[choose_cut(study, channel, fold, n, *g).cost for g in goals] for n in fold.models]
        best.append(list(fold.models)[np.argmin(np.log(table).sum(axis=1))])
    return best


def _are_disjoint(study: Study, channels: Mapping[str, Channel], flags: list[str]) -> bool:
    keys = {
        label: np.concatenate([p.keys for f in channel.folds for p in (f.test, f.data) if p])
        for label, channel in channels.items()
    }
    for first, second in combinations(keys, 2):
        if common := len(np.intersect1d(keys[first], keys[second])):
            problem = (
                f"channels {first!r} and {second!r} share {common} test events, so they cannot be "
                "combined; add a cut that keeps them apart"
            )
            if study.result.kind == "higgs_width":
                raise InputError(problem)
            flags.append(f"The {problem}.")
    return not flags


def _take_workspaces(
    blocks: Mapping[str, Mapping[str, Block]], folder: str
) -> Iterator[tuple[str, Block]]:
    """Move each pyhf model out of its block, and leave there the name of its file."""
    for label, table in blocks.items():
        for name, block in table.items():
            for coefficient, entry in block.get("likelihood", {}).get("workspaces", {}).items():
                words = filter(None, [label, name, coefficient])
                stem = "+".join(quote(word, safe="") for word in words)
                entry["file"] = f"{folder}/{stem}.json"
                yield entry["file"], entry.pop("model")


def _arranged(blocks: Mapping[str, Block]) -> Block:
    apart = {name: blocks[name] for name in (COUNTING, BEST) if name in blocks}
    classifiers = {name: block for name, block in blocks.items() if name not in apart}
    return {"classifiers": classifiers, **apart, "differences": differences(blocks)}
