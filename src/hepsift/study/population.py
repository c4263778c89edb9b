"""A channel's samples together: their classes, and the parts of the split as tables of yields."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hepsift.inference.yields import GROUPS, Yields
from hepsift.runtime.arrays import Array
from hepsift.runtime.errors import InputError, located, nearest
from hepsift.study import split
from hepsift.study.channel import Part
from hepsift.study.polynomial import Polynomial
from hepsift.study.schema import Sample
from hepsift.study.selected import Rows, SelectedSample


@dataclass(frozen=True)
class Classes:
    """What classifiers tell apart, and which class each sample's weights go to."""

    samples: Mapping[str, Sample]
    polynomial: Polynomial

    def own(self, name: str) -> str:
        sample = self.samples[name]
        return sample.class_name or sample.role or name

    def of_constant_term(self, name: str) -> str:
        """A reweighted signal sample can also hold the SM."""
        is_signal = self.polynomial.coefficients and self.samples[name].role == "signal"
        return "background" if is_signal else self.own(name)

    @cached_property
    def names(self) -> tuple[str, ...]:
        """Background classes first."""
        polynomial = self.polynomial
        constant = [n for n in self.samples if polynomial.to_terms[n][:, 0].any()]
        signal = [self.own(n) for n in self.samples if polynomial.to_signal[n].any()]
        constant.sort(key=lambda name: self.samples[name].role == "signal")
        background = [self.of_constant_term(name) for name in constant]
        if mixed := set(background) & set(signal):
            raise InputError(f"the class {min(mixed)!r} holds both signal and background")
        names = tuple(dict.fromkeys(background + signal))
        if len(names) < 2:
            raise InputError("the samples make up one class; give them two, with `class`")
        return names

    @cached_property
    def signal(self) -> tuple[int, ...]:
        """With no roles, the last class stands for the signal."""
        named = {self.own(n) for n, sample in self.samples.items() if sample.role == "signal"}
        places = tuple(place for place, name in enumerate(self.names) if name in named)
        return places or (len(self.names) - 1,)

    def chosen(self, train_on: list[str] | None) -> tuple[set[str], set[str], Array]:
        """The samples that give the constant term, those that give signal, and its coefficients."""
        wanted, polynomial = set(train_on or ()), self.polynomial
        for name in wanted - (known := {*self.samples, *self.names, *polynomial.coefficients}):
            raise InputError(f"no sample, class or coefficient {name!r}. {nearest(name, known)}")
        constant = {
            name
            for name in self.samples
            if wanted & {name, self.of_constant_term(name)}
            and polynomial.to_terms[name][:, 0].any()
        }
        signal = {
            name
            for name, sample in self.samples.items()
            if wanted & {name, self.own(name)} and sample.role == "signal"
        }
        named = np.array([name in wanted for name in polynomial.coefficients], dtype=bool)
        everything = set(self.samples)
        return constant or everything, signal or everything, named if named.any() else ~named

    def weights(self, name: str, slots: Array, train_on: list[str] | None = None) -> Array:
        """(events, classes), from the weights in a sample's slots."""
        constant, signal, coefficients = self.chosen(train_on)
        to_constant, to_signal = (
            self.polynomial.to_terms[name][:, 0],
            self.polynomial.to_signal[name],
        )
        weights = np.zeros((len(slots), len(self.names)))
        if name in constant and to_constant.any():
            weights[:, self.names.index(self.of_constant_term(name))] = slots @ to_constant
        if name in signal and to_signal.any():
            each = slots @ to_signal
            # Of an interference, only the prevailing sign can stand as a class.
            each[(each < 0) & self.polynomial.linear_only] = 0
            weights[:, self.names.index(self.own(name))] = each @ coefficients
        return weights


@dataclass(frozen=True)
class Drawn:
    """The selected events of some cells, with weights in pb that stand for the whole samples."""

    rows: Rows
    weights: dict[str, Array]  # by sample: (events, slots)
    keys: Array
    denominators: Array  # (replicas, samples)


@dataclass(frozen=True)
class Population:
    samples: dict[str, SelectedSample]  # the simulated ones
    data: dict[str, SelectedSample]
    classes: Classes
    luminosity: float

    def draw(self, cells: list[int], counted: list[int], *, training: bool = False) -> Drawn:
        """The events in `cells`, normalised as if those in `counted` were the whole sample."""
        runs, weights, keys, denominators = [], {}, [], []
        for name, sample in self.samples.items():
            every = list(range(len(sample.counts)))
            is_set_aside = sample.settings.train_only
            places = sample.places((every if training else []) if is_set_aside else cells)
            if training and sample.settings.test_only:
                places, is_set_aside = places[:0], True
            with located(f"samples.{name}"):
                denominators.append(sample.denominators(every if is_set_aside else counted))
            runs += sample.rows.subset(places).runs
            weights[name] = sample.weights[places] / denominators[-1][0]
            keys.append(sample.keys[places])
        return Drawn(Rows(runs), weights, np.concatenate(keys), np.column_stack(denominators))

    def class_weights(self, drawn: Drawn, train_on: list[str] | None = None) -> Array:
        each = [self.classes.weights(name, w, train_on) for name, w in drawn.weights.items()]
        return np.concatenate(each)

    def term_weights(self, drawn: Drawn) -> Array:
        to_terms = self.classes.polynomial.to_terms
        return np.concatenate([w @ to_terms[name] for name, w in drawn.weights.items()])

    def part(self, drawn: Drawn) -> Part:
        polynomial = self.classes.polynomial
        sizes = [len(weights) for weights in drawn.weights.values()]
        typical = [
            _typical(sample.typical @ polynomial.to_terms[name])
            for name, sample in self.samples.items()
        ]
        yields = Yields(
            terms=polynomial.terms,
            samples=tuple(self.samples),
            weights=self.term_weights(drawn) * self.luminosity,
            sample=np.repeat(np.arange(len(sizes), dtype=np.int16), sizes),
            group=split.group_of(drawn.keys),
            rescale=drawn.denominators[0] / drawn.denominators,
            typical=np.array(typical) * self.luminosity / drawn.denominators[0][:, None],
        )
        class_weights, variations = self.class_weights(drawn), self._variations(drawn)
        return Part(yields, drawn.keys, class_weights, variations, drawn.rows.feature)

    def held_out(self, cells: list[int], counted: list[int]) -> tuple[Part, Rows]:
        drawn = self.draw(cells, counted)
        return self.part(drawn), drawn.rows

    def observed(self, cells: split.Cells) -> tuple[Part, Rows] | None:
        """The data events that a fold scores. No data trains, so the folds share all of it."""
        if not self.data:
            return None
        runs, keys = [], []
        for sample in self.data.values():
            every = list(range(len(sample.counts)))
            places = sample.places(every if cells.test == cells.counted else cells.test)
            runs += sample.rows.subset(places).runs
            keys.append(sample.keys[places])
        rows, joined = Rows(runs), np.concatenate(keys)
        yields = Yields(
            terms=((),),
            samples=tuple(self.data),
            weights=np.ones((len(joined), 1)),
            sample=np.repeat(np.arange(len(keys)), [len(each) for each in keys]),
            group=split.group_of(joined),
            rescale=np.ones((1 + GROUPS, len(keys))),
            typical=np.ones((len(keys), 1)),
        )
        no_class = np.zeros((len(joined), len(self.classes.names)))
        return Part(yields, joined, no_class, {}, rows.feature), rows

    def _variations(self, drawn: Drawn) -> dict[str, Array]:
        factors: dict[str, Array] = {}
        start = 0
        for name, weights in drawn.weights.items():
            settings, nominal = self.samples[name].settings, weights[:, :1]
            for variation, pair in settings.variations.items():
                varied = weights[:, [1 + settings.weight_names.index(each) for each in pair]]
                into = factors.setdefault(variation, np.ones((len(drawn.keys), 2)))
                np.divide(
                    varied, nominal, out=into[start : start + len(varied)], where=nominal != 0
                )
            start += len(weights)
        return factors


def _typical(weights: Array) -> Array:
    """For each term, the size of the weight that carries most of its sum, with the sum's sign."""
    sizes = np.abs(weights).sum(axis=0)
    signs = np.where(weights.sum(axis=0) < 0, -1, 1)
    typical: Array = signs * np.square(weights).sum(axis=0) / np.where(sizes, sizes, 1)
    return typical
