"""The expression language: a checked subset of Python's syntax, evaluated on columns.

>>> import awkward as ak
>>> jets = [[dict(px=30.0, py=40.0, pz=0.0, E=50.0)], []]
>>> scope = Language({"lead": "jets[0]"}).bind(ak.Array({"jets": jets}))
>>> scope.cut("lead.pt > 20").tolist()
[True, False]
>>> scope.feature("fill(lead.pt, 0)").tolist()
[50.0, 0.0]
"""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import awkward as ak
import numpy as np

from hepsift.observables import functions, operators
from hepsift.observables.calling import describe, signature
from hepsift.observables.columns import Column, Objects, per_event, runs
from hepsift.observables.interchange import from_user, to_user
from hepsift.observables.syntax import MAX_DEPTH, Node, parse, shortened, too_deep
from hepsift.observables.values import Sets, Value
from hepsift.runtime.arrays import Array
from hepsift.runtime.errors import InputError, located, nearest

Definition = str | Callable[[ak.Array], Any]
Result = Column | Objects | Sets

BUILT_IN = {"pi": np.pi, "GeV": 1.0, "TeV": 1000.0}
NO_SQRT_S = "the collision energy is not known. Set sqrt_s in the study."


class UnusableValues(InputError):
    """A feature has no value in `count` of some `events`."""

    def __init__(self, text: str, fault: str, count: int, events: int) -> None:
        super().__init__(text, fault, count, events)
        self.text, self.fault, self.count, self.events = text, fault, count, events

    def __str__(self) -> str:
        return (
            f"{shortened(self.text)} {self.fault} in {self.count} of {self.events} events. "
            "Cut them in the selection, or give them a value with fill(..., 0)."
        )


@dataclass(frozen=True)
class Language:
    """The names that expressions may use beside the events' own fields."""

    definitions: Mapping[str, Definition] = field(default_factory=dict)
    constants: Mapping[str, float] = field(default_factory=dict)

    def check(self, text: str, fields: Collection[str] | None = None) -> None:
        """Raise what can be known without events; given their `fields`, unknown names too."""
        for node in self._reached([text]):
            if node.kind == "call":
                with located(f"in {shortened(node.text)}"):
                    self._check_call(node)
            elif (name := self._field_of(node)) is not None:
                if fields is not None and name not in fields:
                    raise self._unknown(name, fields)
                if node.text == "sqrt_s" and fields is None:
                    raise InputError(NO_SQRT_S)

    def fields(self, texts: Iterable[str]) -> set[str] | None:
        """The events' top-level fields that `texts` use; None if a Python function may use any."""
        nodes = self._reached(texts)
        if any(n.kind == "name" and callable(self.definitions.get(n.value)) for n in nodes):
            return None
        return {name for node in nodes if (name := self._field_of(node)) is not None}

    def bind(self, events: ak.Array) -> "Scope":
        return Scope(self, len(events), lambda: events)

    def _field_of(self, node: Node) -> str | None:
        known = (self.definitions, self.constants, BUILT_IN)
        free = node.kind == "name" and not any(node.value in names for names in known)
        return str(node.value) if free or node.kind == "field" else None

    def _unknown(self, name: str, fields: Iterable[str]) -> InputError:
        if name == "sqrt_s":
            return InputError(NO_SQRT_S)
        valid = {*fields, *self.definitions, *self.constants} - {name}
        own = " (in its own definition it means their field, and is otherwise a cycle)"
        return InputError(
            f"the events have no {name!r}{own * (name in self.definitions)}. {nearest(name, valid)}"
        )

    def _reached(self, texts: Iterable[str]) -> list[Node]:
        """Every node of `texts` and of the definitions that they lead to."""
        nodes: list[Node] = []
        depths: dict[str, int] = {}

        def visit(tree: Node, path: tuple[str, ...]) -> int:
            below = 0
            for node in tree.walk():
                nodes.append(node)
                name = node.value
                if node.kind == "name" and isinstance(text := self.definitions.get(name), str):
                    if name in path:
                        cycle = " -> ".join([*path[path.index(name) :], name])
                        raise InputError(f"the definitions form a cycle: {cycle}.")
                    if len(path) > MAX_DEPTH:
                        raise too_deep()
                    if name not in depths:
                        with located(f"definition {name!r}"):
                            inner = parse(text, name)
                        depths[name] = visit(inner, (*path, name))
                    below = max(below, depths[name])
            if tree.depth + below > MAX_DEPTH:
                raise too_deep()
            return tree.depth + below

        for text in texts:
            visit(parse(text), ())
        return nodes

    def _check_call(self, node: Node) -> None:
        wanted = signature(functions.find(node.value))
        for word in node.keywords:
            if word not in wanted.parameters:
                raise InputError(
                    f"there is no keyword {word!r}. {nearest(word, wanted.parameters)}"
                )
        args, keywords = self._arguments(node, list(node.children))
        try:
            wanted.bind(*args, **keywords)
        except TypeError as error:
            names = ", ".join(wanted.parameters)
            cure = f"It takes {node.value}({names}), and options by name."
            raise InputError(NO_SQRT_S if "sqrt_s" in str(error) else f"{error}. {cure}") from None

    def _arguments(self, node: Node, values: list[Any]) -> tuple[list[Any], dict[str, Any]]:
        """A call's positional and keyword arguments; the study supplies sqrt_s."""
        split = len(values) - len(node.keywords)
        wanted = signature(functions.find(node.value)).parameters
        supplied = {name: value for name, value in self.constants.items() if name == "sqrt_s"}
        keywords = supplied if "sqrt_s" in wanted else {}
        return values[:split], keywords | dict(zip(node.keywords, values[split:], strict=True))


@dataclass(eq=False)
class Scope:
    """A chunk of events, and whatever has been computed from it so far."""

    language: Language
    size: int
    load: Callable[[], ak.Array]
    parent: "Scope | None" = None
    chosen: Array | None = None  # this scope's events among the parent's
    known: dict[str, Result] = field(default_factory=dict)

    def __len__(self) -> int:
        return self.size

    @property
    def events(self) -> ak.Array:
        return self.load()

    def select(self, mask: Array) -> "Scope":
        """The events where `mask` is true. Nothing is copied until it is used."""
        chosen = np.arange(self.size)[mask]
        return Scope(self.language, len(chosen), lambda: self.load()[chosen], self, chosen)

    def cut(self, text: str) -> Array:
        """Which events pass. One that lacks an object that the answer depends on does not."""
        value = self._evaluate(text)
        if not isinstance(value, Column) or value.lists is not None or value.data.ndim == 2:
            raise InputError(
                f"{shortened(text)} is {describe(value)}, but a cut is true or false for each "
                "event. Use any(...), all(...), count(...) >= 1, or one member, as in jets[0].pt."
            )
        with located(f"in {shortened(text)}"):
            passed = value.truths if value.absent is None else value.truths & ~value.absent
        return np.broadcast_to(passed, self.size).copy()

    def feature(self, text: str) -> Value:
        """A finite number or vector for each event, a particle set, or an image."""
        value = self._evaluate(text)
        if isinstance(value, Sets):
            if not np.isfinite(value.values).all():
                raise InputError(f"{shortened(text)} has NaN or infinite values. Check the events.")
            return value
        with located(f"in {shortened(text)}"):
            column = operators.components(value)
            data = np.broadcast_to(column.numbers, (self.size, *column.data.shape[1:])).copy()
        for flags, fault in (
            (column.absent, "needs an object that is missing"),
            (per_event(~np.isfinite(data), None), "is NaN or infinite"),
        ):
            if flags is not None and flags.any():
                raise UnusableValues(text, fault, int(flags.sum()), self.size)
        return data

    def value(self, text: str) -> Any:
        """Any expression as a NumPy or an Awkward array, with None for a missing object."""
        return to_user(self._evaluate(text))

    def _evaluate(self, text: str) -> Result:
        self.language.check(text, self._root.load().fields)
        with np.errstate(all="ignore"):
            return self._value(parse(text), {})

    @property
    def _root(self) -> "Scope":
        return self if self.parent is None else self.parent._root

    def _recall(self, text: str) -> Result | None:
        if text not in self.known and self.parent is not None and self.chosen is not None:
            inherited = self.parent._recall(text)
            if inherited is not None:
                self.known[text] = _of_events(inherited, self.chosen)
        return self.known.get(text)

    def _value(self, node: Node, recent: dict[Node, Result]) -> Result:
        if node.kind == "constant":
            return Column(np.asarray(node.value))
        if (value := recent.get(node)) is not None or (
            value := self._recall(node.text)
        ) is not None:
            return value
        if (name := self.language._field_of(node)) is not None:
            if self.parent is not None:
                self._root._value(node, {})
                return self._value(node, recent)
            with located(f"field {name!r}"):
                value = from_user(self.load()[name])
            if name == "missing" and isinstance(value, Objects):
                value = replace(value, source=partial(_transverse, value))
        elif node.kind == "name":
            with located(f"definition {node.value!r}"):
                value = self._named(node.value)
        else:
            operands = [self._value(child, recent) for child in node.children]
            try:
                value = self._apply(node, operands)
            except InputError as error:
                raise InputError(f"in {shortened(node.text)}: {error}") from None
        if isinstance(value, Objects) and value.lists is not None and not value.lists.name:
            value = replace(value, lists=replace(value.lists, name=node.text))
        # Plain arithmetic is cheaper to repeat than to keep.
        if node.kind != "operator" or isinstance(value, Objects):
            self.known[node.text] = value
        elif node.depth > 3:
            recent[node] = value
        return value

    def _named(self, name: str) -> Result:
        definition = self.language.definitions.get(name)
        if definition is None:
            return Column(np.asarray({**BUILT_IN, **self.language.constants}[name], np.float64))
        if isinstance(definition, str):
            return self._value(parse(definition, name), {})
        returned = definition(self.events)
        value = returned if isinstance(returned, Sets) else from_user(returned)
        if not (isinstance(value, Column) and value.data.ndim == 0) and len(returned) != self.size:
            raise InputError(f"the function gave {len(returned)} values for {self.size} events.")
        return value

    def _apply(self, node: Node, operands: list[Any]) -> Result:
        match node.kind:
            case "call":
                args, keywords = self.language._arguments(node, operands)
                result: Result = functions.find(node.value)(*args, **keywords)
                return result
            case "operator":
                return operators.OPERATORS[node.value](*operands)
            case "index":
                return operators.index(node.value, *operands)
            case "slice":
                return operators.part(node.value, *operands)
            case "list":
                return operators.stack(self.size, *operands)
        if not isinstance(owner := operands[0], Objects):
            raise InputError(
                f"{shortened(node.children[0].text)} is {describe(owner)}, which has no attributes."
            )
        return owner.column(node.value)


def _transverse(missing: Objects, name: str) -> Array:
    if name in ("pz", "E"):
        raise InputError(
            "missing is transverse: it has pt, phi, px and py, but no energy, pz, eta or mass. "
            "Use missing.pt or mt(a, missing), or at a lepton collider recoil(particles)."
        )
    return missing[name]


def _of_events(value: Result, events: Array) -> Result:
    if isinstance(value, Sets):
        return value[events]

    absent = None if value.absent is None else value.absent[events]
    if value.lists is not None:
        lists = value.lists
        return value.take(*runs(lists.offsets[events], lists.counts[events], lists.name), absent)
    constant = isinstance(value, Column) and value.data.ndim == 0
    return value if constant else value.take(events, None, absent)
