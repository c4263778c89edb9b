"""A first study file, from what event files hold. What they do not state is left to fill in."""

import json
import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from hepsift.events.formats.banner import Banner, Parameter
from hepsift.events.reading import FileInfo, describe, header
from hepsift.study.draft_features import Line, cuts_and_features

# Some models hold these blocks in GeV^-4 and some in TeV^-4, and no card says which.
DIMENSION_8_BLOCKS = ("dim8", "anoinputs")
LARGEST_IN_GEV = 1e-8
PER_TEV4 = 1e12

_SUFFIXES = re.compile(r"(?i)(\.(gz|xz|bz2|lhef?|lhco|hepmc\d?|root|parquet|[ct]sv|txt|dat))+$")


@dataclass
class Drafted:
    """Files that hold one sample."""

    paths: list[Path]
    info: FileInfo
    banner: Banner

    @property
    def points(self) -> dict[str, dict[Parameter, float]]:
        """The coefficients of the events (under "") and of each weight, if it is an EFT sample."""
        if self.banner.part in (None, "sm"):
            return {}
        points = {"": self.banner.coefficients}
        points |= {k: v for k, v in self.banner.reweighting.items() if k in self.info.weight_names}
        points = {name: {k: v for k, v in point.items() if v} for name, point in points.items()}
        return points if any(points.values()) else {}

    @property
    def role(self) -> str | None:
        banner = self.banner
        if self.points:
            return "signal"
        switched_off = banner.part == "full" and banner.coefficients
        if banner.is_standard_model or banner.part == "sm" or switched_off:
            return "background"
        return None


def draft(paths: list[Path], folder: Path) -> str:
    """The text of a study file that will lie in `folder`."""
    samples = _samples(paths)
    roles = {sample.role for sample in samples.values()}
    holds_sm = "background" in roles or any(
        sample.banner.part == "full" and not point
        for sample in samples.values()
        for name, point in sample.points.items()
        if name
    )
    limits = holds_sm and "signal" in roles and None not in roles
    tables: dict[str, list[Line]] = {"": list(_heading(samples, limits))}
    rescaled = _in_gev(samples) if limits else []
    for name in rescaled:
        tables[f"coefficients.{_key(name)}"] = [
            ("unit", "TeV^-4", "the banner's GeV^-4, times 1e12")
        ]
    reactions = {sample.banner.reaction for sample in samples.values() if sample.points}
    for name, sample in samples.items():
        tables[f"samples.{_key(name)}"] = list(_sample(sample, folder, limits, reactions, rescaled))
    tables |= cuts_and_features([sample.paths[0] for sample in samples.values()])
    tables["classifiers.qsn"] = [("kind", "qsn", "")]
    tables["classifiers.trees"] = [("kind", "trees", 'others are "vqsn", "tknn" and more')]
    advice = 'for "limits", give the luminosity, and each sample a role and a cross section'
    tables["result"] = [("kind", "limits", "") if limits else ("kind", "classification", advice)]
    opening = (
        "# Drafted by hepsift init. Read it through: what the files do not say is commented out."
    )
    return "\n\n".join([opening, *(_table(*table) for table in tables.items() if table[1])]) + "\n"


def _samples(paths: list[Path]) -> dict[str, Drafted]:
    """Runs of MadGraph with the same cards are one sample. Any other file is its own."""
    groups: dict[object, Drafted] = {}
    for path in {path.resolve(): path for path in paths}.values():
        info, banner = describe(path), Banner(header(path))
        key = (banner.settings, info.weight_names) if banner.processes else path
        groups.setdefault(key, Drafted([], info, banner)).paths.append(path)
    stems = [_SUFFIXES.sub("", sample.paths[0].name) for sample in groups.values()]
    samples: dict[str, Drafted] = {}
    for stem, sample in zip(stems, groups.values(), strict=True):
        if stems.count(stem) > 1:  # MadGraph calls every file unweighted_events
            stem = f"{sample.paths[0].absolute().parent.name}_{stem}".removesuffix(
                "_unweighted_events"
            )
        name = "_".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[_=])-", "m", stem))) or "sample"
        while name in samples:
            name += "_2"
        samples[name] = sample
    return samples


def _heading(samples: Mapping[str, Drafted], limits: bool) -> Iterator[Line]:
    reactions = {sample.banner.reaction for sample in samples.values()}
    yield "title", reactions.pop() or "Study" if len(reactions) == 1 else "Study", ""
    energies = sorted({s.info.sqrt_s for s in samples.values() if s.info.sqrt_s})
    if energies and energies[-1] < 1.01 * energies[0]:
        yield "sqrt_s", f"{energies[0]:.6g} GeV", "from the beams"
    elif energies:
        yield (
            "# sqrt_s",
            "... GeV",
            f"the beams DIFFER: {', '.join(f'{e:g}' for e in energies)} GeV",
        )
    else:
        yield "# sqrt_s", "... GeV", "the files state no beams"
    if limits:
        yield "luminosity", "1 /ab", "YOUR CHOICE: no file can say it, and the limits depend on it"
    else:
        yield "# luminosity", "... /fb", ""
    yield "seed", 1, ""


def _in_gev(samples: Mapping[str, Drafted]) -> list[str]:
    """The dimension-8 coefficients, if their values are plainly in GeV^-4."""
    values = [
        (sample.banner.parameters[key][0], value)
        for sample in samples.values()
        for point in sample.points.values()
        for key, value in point.items()
        if key[0] in DIMENSION_8_BLOCKS
    ]
    is_plain = all(abs(value) <= LARGEST_IN_GEV for _, value in values)
    return list(dict(values)) if is_plain else []


def _sample(
    sample: Drafted, folder: Path, limits: bool, reactions: set[str], rescaled: list[str]
) -> Iterator[Line]:
    info, banner = sample.info, sample.banner
    paths = [
        os.path.relpath(path.parent.resolve() / path.name, folder.resolve())
        for path in sample.paths
    ]
    yield "files", [Path(path).as_posix() for path in paths], f"{info.format}, {info.level} level"
    # In a classification a role would merge samples into one class.
    mark = "" if limits else "# "
    if sample.role:
        yield f"{mark}role", sample.role, f"model {banner.model}: {'; '.join(banner.processes)}"
    else:
        yield "# role", "...", '"signal" or "background"'
    if info.cross_section_pb is None:
        yield "# cross_section", "... fb", f"needed for yields: {info.cross_section_source}"
    else:
        source = f"used as it is, from {info.cross_section_source}"
        yield "# cross_section", f"{info.cross_section_pb:.6g} pb", source
    if sample.role and banner.reaction in reactions:
        yield (
            f"{mark}process",
            banner.reaction,
            "samples of one process are parts of one polynomial",
        )
    points = {name: _values(banner, point, rescaled) for name, point in sample.points.items()}
    if points:
        yield f"{mark}part", banner.part, ""
        yield f"{mark}coefficients", points.pop(""), "from the parameter card"
    elif banner.has_new_physics_orders and not sample.role:
        yield "# part", "...", '"linear", "quadratic" or "full": the coupling orders do not say'
        yield (
            "# coefficients",
            _values(banner, banner.coefficients, rescaled),
            "from the parameter card",
        )
    for name, values in points.items():
        yield f"{mark}reweighting.{_key(name)}", values, ""


def _values(
    banner: Banner, point: Mapping[Parameter, float], rescaled: list[str]
) -> dict[str, float]:
    named = {banner.parameters[key][0]: value for key, value in point.items() if value}
    return {name: float(f"{v * PER_TEV4 ** (name in rescaled):.12g}") for name, v in named.items()}


def _table(name: str, lines: list[Line]) -> str:
    written = [f"[{name}]"] if name else []
    for key, value, comment in lines:
        line = f"{key} = {_value(value)}"
        note = "".join(c if c.isprintable() else " " for c in comment)
        written.append(f"{line:32} # {note}" if note else line)
    return "\n".join(written)


def _key(name: str) -> str:
    return name if re.fullmatch(r"[\w-]+", name, re.ASCII) else _value(name)


def _value(value: object) -> str:
    if isinstance(value, dict):
        pairs = ", ".join(f"{_key(key)} = {inner!r}" for key, inner in value.items())
        return f"{{ {pairs} }}" if pairs else "{}"
    return json.dumps(value, ensure_ascii=False).replace("\x7f", r"\u007f")
