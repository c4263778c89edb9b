"""Ways to read results.json: its parts, who competes in each, and by which measures."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any, Literal

from hepsift.report import numbers
from hepsift.report.charts import GREY, INK, colour
from hepsift.report.elements import Name

Block = Mapping[str, Any]

CUT, LIKELIHOOD = "cut and count", "likelihood"
SIGMAS = ("2", "3", "5")
RATES = {
    "zh": "σ(Zh)",
    "zh_bb": "σ(Zh, h → bb)",
    "zh_ww": "σ(Zh, h → WW)",
    "zh_zz": "σ(Zh, h → ZZ)",
    "zh_hadronic": "σ(Zh, h → hadrons)",
    "vvh_bb": "σ(ννh, h → bb)",
    "vvh_ww": "σ(ννh, h → WW)",
    "vvh_hadronic": "σ(ννh, h → hadrons)",
}


def lookup(block: Any, *keys: str) -> Any:
    return reduce(lambda table, key: None if table is None else table.get(key), keys, block)


@dataclass(frozen=True)
class Contender:
    """A classifier, plain counting, or the best classifier of each channel."""

    key: str
    name: str
    colour: str
    block: Block
    method: str = ""

    @property
    def label(self) -> str:
        return f"{self.name}, {self.method}" if self.method else self.name

    @property
    def is_fit(self) -> bool:
        return self.method == LIKELIHOOD

    @property
    def methods(self) -> list["Contender"]:
        if "likelihood" not in self.block:
            return [self]
        fit = replace(self, block=self.block["likelihood"], method=LIKELIHOOD)
        return [replace(self, method=CUT), fit]


@dataclass(frozen=True)
class Measure:
    """A figure of a block. `path` leads to the key that has an `_error`, and `inner` goes on."""

    subject: str
    level: str
    form: Literal["region", "precision", "score", "scale"]
    path: tuple[str, ...]
    inner: tuple[str, ...] = ()
    power: int = 0

    @property
    def factor(self) -> float:
        """From results.json to the unit that is shown."""
        return 100 if self.form == "precision" else 10.0**-self.power

    def held_by(self, block: Block) -> bool:
        *way, last = *self.path, *self.inner
        return last in (lookup(block, *way) or {})

    def value(self, block: Block) -> Any:
        return lookup(block, *self.path, *self.inner)

    def error(self, block: Block) -> Any:
        return lookup(block, *self.path[:-1], f"{self.path[-1]}_error", *self.inner)

    def text(self, block: Block) -> str:
        """A region is in units of 10^`power`."""
        if not self.held_by(block):
            return numbers.ABSENT
        value, error = self.value(block), self.error(block)
        if self.form == "region":
            return numbers.region(value, error, self.power)
        if self.form == "scale":
            return numbers.scales(value)
        if self.form == "score":
            return numbers.measured(value, error)
        return numbers.NO_SENSITIVITY if value is None else numbers.percent(value, error)

    def cost(self, block: Block) -> float:
        """Less is better."""
        if (value := self.value(block)) is None or self.form == "scale":
            return math.inf
        if self.form == "region":
            return numbers.length(value) or math.inf
        return float(-value if self.form == "score" else value)


AUC = Measure("", "AUC", "score", ("auc",))
SEPARATION = Measure("", "Separation", "score", ("separation",))
PRECISION = Measure("", "Precision", "precision", ("precision",))


@dataclass(frozen=True)
class View:
    """A study, a point of its sweep, or a channel of either."""

    block: Block
    point: Block
    place: Name = ()
    channel: str = ""

    @property
    def kind(self) -> str:
        return str(self.point["kind"])

    def name(self, *words: str) -> Name:
        return (*self.place, *words)

    @property
    def channels(self) -> list["View"]:
        return [
            View(block, self.point, self.name(name), name)
            for name, block in self.block.get("channels", {}).items()
        ]

    @property
    def classifiers(self) -> list[Contender]:
        # A classifier keeps its colour from one channel to the next.
        blocks = [self.point, *self.point.get("channels", {}).values()]
        order = list(dict.fromkeys(name for b in blocks for name in b.get("classifiers", {})))
        return [
            Contender(name, name, colour(order.index(name)), block)
            for name, block in self.block.get("classifiers", {}).items()
        ]

    @property
    def contenders(self) -> list[Contender]:
        def apart(key: str, name: str, shade: str) -> list[Contender]:
            return [Contender(key, name, shade, self.block[key])] if key in self.block else []

        counting = apart("counting", "plain counting", GREY)
        return [*counting, *self.classifiers, *apart("best", "best by channel", INK)]

    @property
    def methods(self) -> list[Contender]:
        return [method for contender in self.contenders for method in contender.methods]

    @property
    def rows(self) -> list[str]:
        """The methods' names along an axis."""
        return [method.label if method.is_fit else method.name for method in self.methods]

    @property
    def most_precise(self) -> tuple[Measure, Contender | None]:
        measure = min(self.measures, key=lambda m: min(m.cost(each.block) for each in self.methods))
        if (best := self.best(measure)) is None:
            return measure, None
        # A method with only given inputs is the same for all, so the other methods decide.
        least = measure.cost(best.block)
        tied = [each for each in self.methods if math.isclose(measure.cost(each.block), least)]
        return measure, min(tied, key=lambda each: sum(m.cost(each.block) for m in self.measures))

    @property
    def pairs(self) -> dict[tuple[str, str], list[Contender]]:
        """For each pair of classes, the classifiers with their blocks for it."""
        pairs: dict[tuple[str, str], list[Contender]] = {}
        for each in self.classifiers:
            for pair in each.block.get("pairs", []):
                pairs.setdefault(tuple(pair["classes"]), []).append(replace(each, block=pair))
        return pairs

    def best(self, measure: Measure) -> Contender | None:
        # Counts from a device are of a few events, and would win by luck.
        whole = [m for c in self.contenders if "measured_from" not in c.block for m in c.methods]
        able = [method for method in whole if measure.cost(method.block) < math.inf]
        return min(able, key=lambda method: measure.cost(method.block), default=None)

    def keys(self, table: str) -> list[str]:
        """Every key that any contender has in this table."""
        return list(dict.fromkeys(key for m in self.methods for key in m.block.get(table, {})))

    def class_colour(self, name: str) -> str:
        classes = list(self.block.get("classes") or ["background", "signal"])
        return colour(classes.index(name)) if name in classes else GREY

    def unit(self, coefficient: str, power: int = 0) -> str:
        unit = numbers.typeset_unit(lookup(self.point, "units", coefficient) or "")
        return f"{numbers.times_ten(power).removeprefix('×')} {unit}".strip()

    def axis(self, coefficient: str, power: int = 0) -> str:
        unit = self.unit(coefficient, power)
        return f"{coefficient} [{unit}]" if unit else coefficient

    def heading(self, measure: Measure) -> str:
        if measure.form == "region":
            return f"{measure.level} reach in {self.axis(measure.subject, measure.power)}"
        return "Relative precision [%]" if measure.form == "precision" else measure.level

    def power(self, coefficient: str) -> int:
        """The power of ten in which a coefficient's regions read best."""
        unscaled = Measure(coefficient, "", "region", ("reach",), (coefficient, "2"))
        best = self.best(unscaled)
        regions = [unscaled.value(m.block) or [] for m in ([best] if best else self.methods)]
        return numbers.power_for(end for region in regions for ends in region for end in ends)

    def reach(self, coefficient: str, sigma: str = "2") -> Measure:
        inner = (coefficient, sigma)
        return Measure(
            coefficient, f"{sigma}σ", "region", ("reach",), inner, self.power(coefficient)
        )

    def exclusion(self, coefficient: str, sort: str = "expected") -> Measure:
        path = ("exclusion", coefficient, sort)
        return Measure(coefficient, sort, "region", path, (), self.power(coefficient))

    def scale(self, coefficient: str, sigma: str = "2") -> Measure:
        path = ("validity", coefficient, "scale_gev")
        return Measure(coefficient, f"{sigma}σ", "scale", path, (sigma,))

    @property
    def widths(self) -> list[Measure]:
        return [
            Measure("", f"Method {method}", "precision", ("width", method, "precision"))
            for method in self.keys("width")
        ]

    @property
    def measures(self) -> list[Measure]:
        """What the study set out to find."""
        if self.kind == "limits":
            return [self.reach(name, sigma) for name in self.keys("reach") for sigma in SIGMAS]
        if self.kind == "classification":
            return [AUC, SEPARATION]
        return self.widths or [PRECISION]

    def flags(self) -> Iterator[tuple[str, str]]:
        """Each flag here and in the channels, after whom it concerns."""
        for text in self.block.get("flags", []):
            yield self.channel, text
        for contender in self.contenders:
            of_cut = contender.block.get("flags", [])
            of_fit = lookup(contender.block, "likelihood", "flags") or []
            where = f" in {self.channel}" if self.channel else ""
            for text in dict.fromkeys([*of_cut, *of_fit]):
                method = "" if text in of_cut else f" ({LIKELIHOOD})"
                yield f"{contender.name}{method}{where}", text
        for channel in self.channels:
            yield from channel.flags()
