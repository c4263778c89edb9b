"""From the counts that a device returned to the same result block as any classifier's."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from hepsift.quantum.counts import survivors
from hepsift.runtime.arrays import Array
from hepsift.runtime.errors import InputError, located
from hepsift.study.analysis.blocks import Block
from hepsift.study.analysis.results import analyse
from hepsift.study.channel import Channel, Fold, Part
from hepsift.study.hardware.device import disagreement, exact_probabilities, scores_of
from hepsift.study.hardware.forecast import headline
from hepsift.study.hardware.manifest import COUNTS, Manifest, read_json
from hepsift.study.hardware.subsets import subset
from hepsift.study.schema import Study

CHANGED = (
    "the circuits were exported from another study, seed or training than this one; "
    "run the study as it was, or export and run them again"
)


def measured(
    study: Study, channel: Channel, manifest: Manifest, folder: Path
) -> tuple[Block, Block]:
    """The classifier's block from the counts, and how they compare with its exact scores."""
    name, fold = manifest.classifier, channel.folds[0]
    model = fold.models[name]
    expected = np.array([entry.probabilities for entry in manifest.circuits])
    table = read_json(folder / COUNTS, "run the circuits, and write their counts there")
    with located(folder / COUNTS):
        counts, shots = survivors(manifest.readout, manifest.names, table, expected)
    parts, rows = {}, {}
    for label, part, scale in (("tune", fold.tune, 1), ("test", fold.test, len(channel.folds))):
        events, rows[label] = _places(manifest, label, part)
        parts[label] = subset(part, events, scale)
        now = exact_probabilities(model.estimator, parts[label].inputs(model))
        if now.shape != expected[rows[label]].shape or not np.allclose(
            now, expected[rows[label]], atol=1e-6
        ):
            raise InputError(CHANGED)

    def block_of(outcomes: Array) -> Block:
        tune, test = (
            replace(part, scores={name: scores_of(model, outcomes[rows[label]])})
            for label, part in parts.items()
        )
        alone = replace(channel, folds=[Fold({name: model}, {}, tune, test, None)])
        block: Block = analyse(study, {"": alone})["classifiers"][name]
        block.get("likelihood", {})["workspaces"] = {}
        return block

    comparison = {"events": len(counts), "shots": float(shots.mean())}
    comparison |= disagreement(expected, counts)
    block, tested = block_of(counts), sum(len(each.test.keys) for each in channel.folds)
    if len(rows["test"]) < tested:
        block.setdefault("flags", []).append(
            f"It rests on the {len(rows['test']):,} of {tested:,} test events that were measured, "
            "so compare it with the exact scores of the same events."
        )
    return block, comparison | {"exact": headline(block_of(expected))}


def _places(manifest: Manifest, label: str, part: Part) -> tuple[Array, Array]:
    """A part's events that have a circuit, rising, and the place of each in the manifest."""
    keys = np.array([int(entry.key, 16) for entry in manifest.circuits], np.uint64)
    samples = np.array([entry.sample for entry in manifest.circuits])
    in_part = np.array([entry.part == label for entry in manifest.circuits])
    found = []
    for sample, name in enumerate(part.yields.samples):
        # A file that two samples share gives both the same keys.
        ours = np.flatnonzero(part.yields.sample == sample)
        theirs = np.flatnonzero(in_part & (samples == name))
        _, here, there = np.intersect1d(part.keys[ours], keys[theirs], return_indices=True)
        found.append(np.stack([ours[here], theirs[there]]))
    events, rows = np.concatenate(found, axis=1)
    if len(events) != in_part.sum():
        raise InputError(CHANGED)
    return np.sort(events), rows[np.argsort(events)]
