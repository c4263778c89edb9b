"""A dry run: every file, expression and classifier, tried on a few events."""

from typing import Any

import numpy as np

from hepsift.runtime.errors import located
from hepsift.study.columns import Columns, joined
from hepsift.study.learning import Learner
from hepsift.study.model import Model
from hepsift.study.pipeline import prepare, select_channel
from hepsift.study.schema import Study
from hepsift.study.selected import Rows
from hepsift.study.selection import CUTS_PASSED
from hepsift.study.workspace import Workspace


def try_point(study: Study, workspace: Workspace) -> dict[str, dict[str, dict[str, Any]]]:
    """For each channel and sample, how many events were tried and how many passed each cut."""
    study, plans, sources = prepare(study, workspace)
    counts = {}
    for each in plans:
        with located(each.place):
            by_file = select_channel(study, each, sources, workspace)
            tables = {name: [t for file in files for t in file] for name, files in by_file.items()}
            counts[each.name] = {
                n: _surviving(t, list(each.recipe.cuts)) for n, t in tables.items()
            }
            cut_count = len(each.recipe.cuts)
            for table in (table for some in tables.values() for table in some):
                if np.any(table.array(CUTS_PASSED) == cut_count):
                    rows = Rows([(table, np.arange(1))])
                    examples = {name: rows.feature(name) for name in each.recipe.features}
                    for learner in each.learners(examples):
                        _try_inputs(learner, rows)
                    break
    return counts


def _surviving(tables: list[Columns], cuts: list[str]) -> dict[str, Any]:
    passed = joined(tables, CUTS_PASSED)
    return {
        "tried": len(passed),
        "passed": {c: int(np.sum(passed > i)) for i, c in enumerate(cuts)},
    }


def _try_inputs(learner: Learner, rows: Rows) -> None:
    with located(f"classifiers.{learner.name}"):
        model = Model(learner.estimator, learner.features, (), 0)
        model.inputs({name: rows.feature(name) for name in learner.features})
