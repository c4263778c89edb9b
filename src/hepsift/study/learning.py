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


def learn_fold(
    population: Population, learners: list[Learner], cells: Cells, workspace: Workspace
) -> tuple[Fold, dict[str, dict[str, Any]]]:
    """The scored fold, and what each classifier has to say about itself."""
    training = population.draw(cells.train, cells.train, training=True)
    held_out = [population.draw(cells.tune, cells.tune), population.draw(cells.test, cells.counted)]
    parts = [(population.part(drawn), drawn.rows) for drawn in held_out]
    observed = population.observed(cells)
    fold = Fold({}, {}, parts[0][0], parts[1][0], observed and observed[0])
    parts += [observed] if observed else []
    del held_out
    accounts = {}
    for learner in learners:
        name, label = learner.name, f"Scoring with {learner.name}"
        with located(f"classifiers.{name}"):
            weights = balanced_classes(population, training, learner.settings.train_on)
            trained = learner.fit(training, weights, workspace)
            fold.models[name], seconds = trained.model, 0.0
            for part, rows in parts:
                scores = score(trained, rows, label, workspace)
                part.scores[name], part.details[name] = scores.probabilities, scores.details
                seconds += scores.seconds
            if learner.settings.interference:
                second = learner.fit(training, _interference(population, training), workspace)
                fold.interference_models[name] = second.model
                for part, rows in parts:
                    scores = score(second, rows, label, workspace)
                    part.interference[name] = interference_score(scores.probabilities)
        estimator = trained.model.estimator
        accounts[name] = {
            "kind": learner.settings.kind,
            "settings": learner.settings.options,
            "features": [] if learner.settings.kind == "cuts" else list(learner.features),
            "training_events": trained.events,
            "scored_events": sum(len(rows) for _, rows in parts),
            "seconds": trained.seconds | {"score": seconds},
            "summary": estimator.summary()
            if trained.folder and hasattr(estimator, "summary")
            else {},
        }
    return fold, accounts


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
