"""A study from end to end: samples, events, selection, features, scores, yields, result."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from hepsift.observables.values import Value
from hepsift.runtime.errors import InputError, located, nearest
from hepsift.study import split
from hepsift.study.analysis.checks import check_result
from hepsift.study.analysis.results import analyse
from hepsift.study.channel import Channel, Part
from hepsift.study.columns import Columns
from hepsift.study.distributions import distributions
from hepsift.study.estimators import features_for, make_estimator
from hepsift.study.hardware.blocks import check_hardware, hardware_blocks
from hepsift.study.learning import Learner, learn_fold
from hepsift.study.loading import merged
from hepsift.study.polynomial import STRENGTH, Polynomial, build_polynomial, plain_polynomial
from hepsift.study.population import Classes, Population
from hepsift.study.schema import Channel as ChannelSettings
from hepsift.study.schema import Sample, Study
from hepsift.study.selected import SelectedSample
from hepsift.study.selection import Recipe, select
from hepsift.study.sources import Source, mixed_levels, sources_of
from hepsift.study.validity import add_validity
from hepsift.study.workspace import Workspace


@dataclass(frozen=True)
class Plan:
    """A channel whose expressions and classifiers are checked, before any event is read."""

    name: str
    settings: ChannelSettings
    samples: dict[str, Sample]
    recipe: Recipe
    estimators: dict[str, Any]

    @property
    def place(self) -> str:
        return self.name and f"channels.{self.name}"

    @property
    def simulated(self) -> dict[str, Sample]:
        return {name: sample for name, sample in self.samples.items() if sample.role != "data"}

    def learners(self, examples: Mapping[str, Value]) -> list[Learner]:
        learners = []
        for name, settings in self.settings.classifiers.items():
            with located(f"classifiers.{name}"):
                features = features_for(name, settings, self.estimators[name], examples)
            learners.append(Learner(name, settings, self.estimators[name], features))
        return learners


def plan(study: Study, workspace: Workspace) -> list[Plan]:
    check_result(study)
    check_hardware(study, workspace.folder)
    plans = []
    for name, settings in study.whole_channels().items():
        recipe = Recipe.of(study, settings, workspace.observables)
        plans.append(Plan(name, settings, study.samples_in(settings), recipe, {}))
        with located(plans[-1].place):
            for classifier, table in settings.classifiers.items():
                with located(f"classifiers.{classifier}"):
                    estimator = make_estimator(classifier, table, study.seed, workspace.estimators)
                plans[-1].estimators[classifier] = estimator
            recipe.check()
            samples = plans[-1].simulated
            classes = Classes(samples, _polynomial(study, samples, None))
            for classifier, table in settings.classifiers.items():
                with located(f"classifiers.{classifier}.train_on"):
                    classes.chosen(table.train_on)
    known = {c for s in study.samples.values() for p in s.points for c in p} | {STRENGTH}
    for name in study.coefficients.keys() - known:
        raise InputError(f"coefficients: no sample has {name!r}. {nearest(name, known)}")
    return plans


def prepare(
    study: Study, workspace: Workspace
) -> tuple[Study, list[Plan], dict[str, list[Source]]]:
    """Check the study, then find or generate its samples. One that comes out empty is left out."""
    plans = plan(study, workspace)
    own_tables = ChannelSettings(definitions=study.definitions, features=study.features)
    language = Recipe.of(study, own_tables, workspace.observables).language
    sources = sources_of(study, language, workspace)
    if not all(sources.values()):
        study = study.without({name for name, files in sources.items() if not files})
        plans = plan(study, workspace)
    return study, plans, {name: sources[name] for name in study.samples}


def run_point(
    study: Study, workspace: Workspace, pyhf_folder: str
) -> tuple[dict[str, Any], dict[str, Channel]]:
    """The results of one point of a sweep, or of a study that has none, and its channels."""
    study, plans, sources = prepare(study, workspace)
    channels, blocks = {}, {}
    for each in plans:
        with located(each.place):
            channels[each.name], blocks[each.name] = _run_channel(study, each, sources, workspace)
    inputs = {
        name: [
            {"file": str(file.path), "format": file.info.format, "xxh3": file.digest}
            for file in files
        ]
        for name, files in sources.items()
    }
    described = {
        "sqrt_s_gev": study.sqrt_s,
        "luminosity_per_pb": study.luminosity,
        "seed": study.seed,
        "split": study.split.model_dump(),
        "units": {name: coefficient.unit for name, coefficient in study.coefficients.items()},
        "inputs": inputs,
        **blocks.get("", {"channels": blocks}),
    }
    results = analyse(study, channels, pyhf_folder)
    add_validity(study, channels, results)
    results["flags"] += mixed_levels(sources)
    return merged(results, described), channels


def _run_channel(
    study: Study, plan: Plan, sources: Mapping[str, list[Source]], workspace: Workspace
) -> tuple[Channel, dict[str, Any]]:
    population = _population(study, plan, sources, workspace)
    rows = next(sample.rows for sample in population.samples.values() if len(sample.rows))
    learners = plan.learners(
        {name: rows.feature(name, np.arange(1)) for name in plan.recipe.features}
    )
    learnt = [learn_fold(population, learners, c, workspace) for c in split.folds(study.split)]
    classes = population.classes
    channel = Channel(plan.settings, classes.names, classes.signal, [fold for fold, _ in learnt])
    first_fold, accounts = learnt[0]

    def training() -> Part:
        cells = split.folds(study.split)[0].train
        return population.part(population.draw(cells, cells, training=True))

    accounts = merged(
        accounts, hardware_blocks(study, plan.name, channel, training, workspace.folder)
    )
    block = {
        "classes": list(classes.names),
        "selection": plan.recipe.cuts,
        "cutflow": {n: s.cutflow for n, s in (population.samples | population.data).items()},
        "features": {name: {"expression": text} for name, text in plan.recipe.features.items()},
        "classifiers": accounts,
    }
    shapes = distributions(first_fold.test, plan.recipe.features, classes.names)
    return channel, merged(block, shapes)


def _population(
    study: Study, plan: Plan, sources: Mapping[str, list[Source]], workspace: Workspace
) -> Population:
    tables = select_channel(study, plan, sources, workspace)
    cuts, selected = list(plan.recipe.cuts), {}
    for name, sample in plan.samples.items():
        with located(f"samples.{name}"):
            selected[name] = SelectedSample.of(sample, sources[name], tables[name], cuts, study)
    simulated = {name: selected.pop(name) for name in plan.simulated}
    measured = {name: (s.cross_sections, s.variances) for name, s in simulated.items()}
    classes = Classes(plan.simulated, _polynomial(study, plan.simulated, measured))
    _check_survivors(simulated, classes)
    return Population(simulated, selected, classes, study.luminosity or 1.0)


def select_channel(
    study: Study, plan: Plan, sources: Mapping[str, list[Source]], workspace: Workspace
) -> dict[str, list[list[Columns]]]:
    _check_cross_sections(study, plan, sources)
    weight_names = {name: sample.weight_names for name, sample in plan.samples.items()}
    return select(sources, weight_names, plan.recipe, workspace)


def _check_cross_sections(study: Study, plan: Plan, sources: Mapping[str, list[Source]]) -> None:
    """A classification can do without them, but for the mix of samples within a class."""
    classes = Classes(plan.simulated, plain_polynomial(plan.simulated))
    for name, sample in plan.simulated.items():
        peers = [s for n, s in plan.simulated.items() if classes.own(n) == classes.own(name)]
        is_mixed = (
            max(sum(not s.test_only for s in peers), sum(not s.train_only for s in peers)) > 1
        )
        stated = (file.info.cross_section_pb for file in sources[name])
        is_needed = not study.is_classification or is_mixed
        if is_needed and all(value is None for value in [sample.cross_section, *stated]):
            first = sources[name][0]
            raise InputError(
                f"samples.{name}: {first.path} has no cross section "
                f"({first.info.cross_section_source}). "
                'Give the sample one, like cross_section = "1.709 fb".'
            )


def _polynomial(study: Study, samples: Mapping[str, Sample], measured: Any) -> Polynomial:
    if study.is_classification:
        return plain_polynomial(samples)
    return build_polynomial(samples, measured)


def _check_survivors(samples: Mapping[str, SelectedSample], classes: Classes) -> None:
    for place, label in enumerate(classes.names):
        members = [
            sample.cutflow["steps"]
            for name, sample in samples.items()
            if classes.weights(name, sample.typical)[:, place].any()
        ]
        for steps in zip(*members, strict=True):
            if not any(step["events"] for step in steps):
                raise InputError(
                    f"selection.{steps[0]['cut']}: this cut leaves no events of the class "
                    f"{label!r}. Loosen it (energies are in GeV), or give the class more events."
                )
