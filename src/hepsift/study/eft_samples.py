"""A MadGraph sample that lists Wilson coefficients, turned into the samples that it stands for."""

import re
from collections.abc import Iterator, Mapping
from itertools import combinations

from hepsift.generate.madgraph import MadGraphSettings
from hepsift.runtime.errors import InputError, located
from hepsift.study.schema import Classifier, Sample, Study

ORDERS = {"sm": "{0}=0", "linear": "{0}<=1 {0}^2==1", "quadratic": "{0}==1", "full": "{0}<=1"}
FORCED_DECAY = re.compile(r"\s*\d+:(\d+:)?(onMode|onIf|offIf|onPosIf|onNegIf|oneChannel)", re.I)


def expand(study: Study) -> Study:
    """The same study, in which every sample is of one part or names its weights."""
    made: dict[str, dict[str, Sample]] = {}
    for name, sample in study.samples.items():
        with located(f"samples.{name}"):
            made[name] = dict(_samples(name, sample, study))
    samples = {name: sample for group in made.values() for name, sample in group.items()}
    if len(samples) < sum(map(len, made.values())):
        raise InputError("a sample has the name of a part of another, such as x.sm; rename it")

    def renamed(names: list[str] | None, role: str | None = None) -> list[str] | None:
        return names and [
            new
            for old in names
            for new in made.get(old, [old])
            if role is None or new == old or samples[new].role == role
        ]

    def retrained(tables: Mapping[str, Classifier]) -> dict[str, Classifier]:
        # Naming a signal must not leave its SM part as the only background to train on.
        return {
            name: table.model_copy(update={"train_on": renamed(table.train_on, "signal")})
            for name, table in tables.items()
        }

    channels = {
        name: channel.model_copy(
            update={
                "samples": renamed(channel.samples),
                "signal": renamed(channel.signal, "signal"),
                "classifiers": retrained(channel.classifiers),
            }
        )
        for name, channel in study.channels.items()
    }
    return study.model_copy(
        update={
            "samples": samples,
            "channels": channels,
            "classifiers": retrained(study.classifiers),
        }
    )


def with_orders(process: str, part: str, order: str = "NP") -> str:
    """The process with the coupling orders of one part.

    >>> with_orders("p p > w+ w- j @1", "quadratic")
    'p p > w+ w- j NP==1 @1'
    """
    if re.search(rf"\b{order}\b", process):
        raise InputError(f"hepsift sets the order {order} of each part; take it out of `process`")
    particles, at, number = process.partition("@")
    return f"{particles.strip()} {ORDERS[part].format(order)} {at}{number}".strip()


def _samples(name: str, sample: Sample, study: Study) -> Iterator[tuple[str, Sample]]:
    generator = sample.generator
    if isinstance(generator, MadGraphSettings):
        _check_forced_decays(sample, generator)
    if not isinstance(generator, MadGraphSettings) or not generator.coefficients:
        yield name, sample
        return
    if sample.role != "signal":
        raise InputError('a generator with `coefficients` needs role = "signal"')
    if sample.is_eft or sample.cross_section is not None:
        raise InputError(
            "the generator's `coefficients` fix each part and its cross section; remove the "
            "sample's own `coefficients`, `part`, `reweighting` and `cross_section`"
        )
    if twice := {*map(str.lower, generator.parameters)} & {*map(str.lower, generator.coefficients)}:
        raise InputError(f"{min(twice)} is in `coefficients`, so take it out of `parameters`")
    _check_sm_counts_once(name, sample, generator, study)
    sample = sample.model_copy(update={"process": sample.process or name})
    if isinstance(generator.coefficients, dict):
        yield name, _reweighted(sample, generator, generator.coefficients)
        return
    if "sm" in generator.parts:
        made = _at(generator, "sm", {})
        changes = {"generator": made, "role": "background", "class_name": None}
        yield f"{name}.sm", sample.model_copy(update=changes)
    names = list(dict.fromkeys(generator.coefficients))
    for part in ("linear", "quadratic"):
        pairs = combinations(names, 2) if part == "quadratic" and generator.cross_terms else ()
        for active in [*zip(names), *pairs] if part in generator.parts else ():
            point = dict.fromkeys(active, 1.0)
            changes = {
                "generator": _at(generator, part, point),
                "part": part,
                "coefficients": point,
            }
            yield f"{name}.{'+'.join(active)}.{part}", sample.model_copy(update=changes)


def _check_forced_decays(sample: Sample, generator: MadGraphSettings) -> None:
    is_allowed_for = "branching_ratio" in sample.model_fields_set or sample.cross_section
    for line in generator.pythia if not is_allowed_for else ():
        if FORCED_DECAY.match(line):
            raise InputError(
                f"{line!r} forces a decay, which MadGraph's cross section knows nothing of. Give "
                "the sample its `branching_ratio`, or put the decay in `process`."
            )


def _check_sm_counts_once(
    name: str, sample: Sample, generator: MadGraphSettings, study: Study
) -> None:
    is_list = isinstance(generator.coefficients, list)
    if is_list and "sm" not in generator.parts:
        return
    for other, its in study.samples.items():
        if its.role != "background":
            continue
        is_named_alike = its.process == (sample.process or name)
        theirs = its.generator if isinstance(its.generator, MadGraphSettings) else None
        may_be_alike = theirs is None or _particles(theirs) == _particles(generator)
        is_undecided = may_be_alike and sample.process is None and not is_named_alike
        if is_list and (is_named_alike or is_undecided):
            raise InputError(
                f'if {other} is its SM part already, leave "sm" out of `parts`. If not, give the '
                "two samples a different `process`."
            )
        if is_undecided:
            raise InputError(
                f"its weights include the SM, so {other} could count twice. Give the two samples "
                "the same `process` if that is its SM part, and otherwise a different one."
            )


def _particles(generator: MadGraphSettings) -> list[str]:
    """The processes without their coupling orders or spacing."""
    return sorted(re.sub(r"\w+(\^2)?[<=>]?=\d+|\s", "", text).lower() for text in generator.process)


def _reweighted(sample: Sample, generator: MadGraphSettings, values: Mapping[str, float]) -> Sample:
    if not all(values.values()):
        raise InputError("give each coefficient a value near its expected limit, not zero")
    if "parts" in generator.model_fields_set:
        raise InputError("`parts` is for a list of `coefficients`; a table gives every part")
    points: dict[str, dict[str, float]] = {"sm": {}}
    for name, value in values.items():
        points |= {f"{name}_plus": {name: value}, f"{name}_minus": {name: -value}}
    for first, second in combinations(values, 2) if generator.cross_terms else ():
        points[f"{first}_{second}"] = {first: values[first], second: values[second]}
    weights = {name: dict.fromkeys(values, 0.0) | point for name, point in points.items()}
    made = _at(generator, "full", values)
    made = made.model_copy(update={"reweight": generator.reweight | weights})
    return sample.model_copy(update={"generator": made, "reweighting": points})


def _at(generator: MadGraphSettings, part: str, point: Mapping[str, float]) -> MadGraphSettings:
    values = dict.fromkeys(generator.coefficients, 0.0) | dict(point)
    return generator.model_copy(
        update={
            "process": [with_orders(text, part, generator.order) for text in generator.process],
            "parameters": generator.parameters | values,
            "coefficients": [],
        }
    )
