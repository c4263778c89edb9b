"""Trains a channel's classifiers on each fold, and scores the events that they have not seen."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from hepsift.runtime.arrays import Array
from hepsift.runtime.errors import InputError, located
from hepsift.study.channel import Fold
from hepsift.study.model import Model, interference_score
from hepsift.study.population import Drawn, Population
from hepsift.study.schema import Classifier
from hepsift.study.scoring import score
from hepsift.study.split import Cells
from hepsift.study.training import Trained, TrainingSet, train
from hepsift.study.workspace import Workspace


@dataclass(frozen=True)
class Learner:
    name: str
    settings: Classifier
    estimator: Any
    features: tuple[str, ...]

    def fit(self, drawn: Drawn, class_weights: Array, workspace: Workspace) -> Trained:
        events = TrainingSet.of(drawn.rows, drawn.keys, class_weights, self.settings.max_events)
        untrained = Model(self.estimator, self.features, (), class_weights.shape[1])
        return train(untrained, events, self.settings.pca, f"Training {self.name}", workspace)

    def account(self, trained: Trained, scored: int, seconds: float) -> dict[str, Any]:
        estimator = trained.model.estimator
        has_summary = trained.model.storable and hasattr(estimator, "summary")
        return {
            "kind": self.settings.kind,
            "settings": self.settings.options,
            "features": [] if self.settings.kind == "cuts" else list(self.features),
            "training_events": trained.events,
            "scored_events": scored,
            "seconds": trained.seconds | {"score": seconds},
            "summary": estimator.summary() if has_summary else {},
        }


def learn_fold(
    population: Population, learners: list[Learner], cells: Cells, workspace: Workspace
) -> tuple[Fold, dict[str, dict[str, Any]]]:
    """The scored fold, and what each classifier has to say about itself."""
    # Training comes first, so that its events and the held-out ones are not in memory together.
    first, second = _train_all(population, learners, cells, workspace)
    parts = [
        population.held_out(cells.tune, cells.tune),
        population.held_out(cells.test, cells.counted),
    ]
    observed = population.observed(cells)
    parts += [observed] if observed else []
    accounts = {}
    for learner in learners:
        name, label, seconds = learner.name, f"Scoring with {learner.name}", 0.0
        with located(f"classifiers.{name}"):
            for part, rows in parts:
                scores = score(first[name], rows, label, workspace)
                part.scores[name], part.details[name] = scores.probabilities, scores.details
                seconds += scores.seconds
                if name in second:
                    scores = score(second[name], rows, label, workspace)
                    part.interference[name] = interference_score(scores.probabilities)
        accounts[name] = learner.account(first[name], sum(len(rows) for _, rows in parts), seconds)
    models, interference_models = (
        {k: v.model for k, v in each.items()} for each in (first, second)
    )
    data = observed[0] if observed else None
    return Fold(models, interference_models, parts[0][0], parts[1][0], data), accounts


def _train_all(
    population: Population, learners: list[Learner], cells: Cells, workspace: Workspace
) -> tuple[dict[str, Trained], dict[str, Trained]]:
    """Each classifier, and for those that ask for it, a second one on the interference."""
    events = population.draw(cells.train, cells.train, training=True)
    first, second = {}, {}
    for learner in learners:
        with located(f"classifiers.{learner.name}"):
            weights = balanced_classes(population, events, learner.settings.train_on)
            first[learner.name] = learner.fit(events, weights, workspace)
            if learner.settings.interference:
                weights = _interference(population, events)
                second[learner.name] = learner.fit(events, weights, workspace)
    return first, second


def balanced_classes(population: Population, drawn: Drawn, train_on: list[str] | None) -> Array:
    """(events, classes): each class that is to be trained on has a total weight of 1."""
    classes = population.classes
    weights = population.class_weights(drawn, train_on)
    totals = weights.sum(axis=0)
    expected = sum(
        np.abs(classes.weights(name, sample.typical, train_on)).sum(axis=0)
        for name, sample in population.samples.items()
    )
    for name, total, is_expected in zip(
        classes.names, totals, np.asarray(expected) > 0, strict=True
    ):
        if is_expected and total <= 0:
            raise InputError(
                f"the class {name!r} has no training events with positive weight after the "
                "selection; loosen the cuts or give it more events"
            )
    if np.count_nonzero(totals) < 2:
        raise InputError("`train_on` leaves one class to learn; a linear part is no class")
    balanced: Array = weights / np.where(totals, totals, 1)
    return balanced


def _interference(population: Population, drawn: Drawn) -> Array:
    """(events, 3): the SM, and positive and negative interference, which together weigh as much."""
    terms, weights = population.classes.polynomial.terms, population.term_weights(drawn)
    linear = weights[:, [len(term) == 1 for term in terms]]
    sizes = np.abs(linear).sum(axis=0)
    if not sizes.any():
        raise InputError("`interference` needs a linear term, and no selected event has one")
    net = linear @ (1 / np.where(sizes, sizes, 1))
    net /= np.abs(net).sum()
    return np.column_stack([weights[:, 0] / weights[:, 0].sum(), net.clip(0), (-net).clip(0)])
