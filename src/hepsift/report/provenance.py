"""What was run."""

import json
from collections.abc import Iterator

from hepsift.report import numbers
from hepsift.report.classifiers import described
from hepsift.report.elements import Item, Listing, Table, section, table
from hepsift.report.selection import folded_if_long
from hepsift.report.views import Block, View

KINDS = {
    "limits": "Limits",
    "classification": "Classification",
    "cross_section": "Precision of a rate",
    "higgs_width": "Precision of the Higgs width",
}


def conditions(point: Block) -> list[str]:
    """The collider and the seed."""
    said = []
    if energy := point.get("sqrt_s_gev"):
        size, unit = (1e3, "TeV") if energy >= 1e3 else (1, "GeV")
        said.append(f"√s = {numbers.number(energy / size, 5)} {unit}")
    if luminosity := point.get("luminosity_per_pb"):
        size, unit = (
            (1e6, "ab") if luminosity >= 1e6 else (1e3, "fb") if luminosity >= 1e3 else (1, "pb")
        )
        said.append(f"{numbers.number(luminosity / size, 5)} {unit}⁻¹")
    if split := point.get("split"):
        train, tune, folds = split["train"], split["tune"], split["folds"]
        shares = f"{train:.0%} train, {tune:.0%} tune, {1 - train - tune:.0%} test"
        said.append(shares if folds == 1 else f"cross-fitted in {folds} folds")
    return [*said, f"seed {point['seed']}"] if "seed" in point else said


def provenance(results: Block, view: View) -> Iterator[Item]:
    """`view` is the study, or the first point of its sweep."""
    definitions = results.get("study", {}).get("definitions", {})
    for tables in (_classifiers(view), _expressions(view, definitions), _inputs(view)):
        yield from folded_if_long(tables)
    versions = results.get("versions", {})
    took = f"The study took {numbers.duration(results['seconds'])}." if "seconds" in results else ""
    row = list(versions.values())
    yield from table(("versions",), "Versions", took, list(versions), [row], holds="words")
    if "study" in results:
        yield from section(
            "The study's settings", [Listing(list(_toml(results["study"], ())))], folded=True
        )


def _classifiers(view: View) -> Iterator[Table]:
    rows = [
        [
            channel.channel,
            each.name,
            each.block["kind"],
            described(each.block.get("settings", {})),
            ", ".join(each.block.get("features", [])),
            described(each.block.get("summary", {})),
        ]
        for channel in (view, *view.channels)
        for each in channel.classifiers
        if "kind" in each.block
    ]
    columns = ["Channel", "Classifier", "Kind", "Settings", "Features", "As trained"]
    return table(view.name("settings"), "Classifiers", "", columns, rows, keys=2, holds="words")


def _expressions(view: View, definitions: Block) -> Iterator[Table]:
    rows = [["", "definition", name, text] for name, text in definitions.items()]
    for each in (view, *view.channels):
        cuts, features = each.block.get("selection", {}), each.block.get("features", {})
        rows += [[each.channel, "cut", name, text] for name, text in cuts.items()]
        rows += [[each.channel, "feature", name, f["expression"]] for name, f in features.items()]
    columns = ["Channel", "", "Name", "Expression"]
    return table(
        view.name("expressions"), "Cuts and features", "", columns, rows, keys=3, holds="words"
    )


def _inputs(view: View) -> Iterator[Table]:
    flows = {n: f for v in (view, *view.channels) for n, f in v.block.get("cutflow", {}).items()}
    rows = [
        [
            sample,
            file["file"],
            file["format"],
            file["xxh3"][:12],
            flows.get(sample, {}).get("cross_section_source") or "",
        ]
        for sample, files in view.block.get("inputs", {}).items()
        for file in files
    ]
    columns = ["Sample", "File", "Format", "XXH3", "Cross section from"]
    caption = "results.json has the whole digest of each file."
    return table(view.name("inputs"), "Input files", caption, columns, rows, keys=2, holds="words")


def _toml(settings: Block, path: tuple[str, ...]) -> Iterator[str]:
    plain = {key: value for key, value in settings.items() if not isinstance(value, dict)}
    if path and (plain or not settings):
        yield from ("", f"[{'.'.join(map(_key, path))}]")
    for key, value in plain.items():
        yield f"{_key(key)} = {_value(value)}"
    for key, value in settings.items():
        if key not in plain:
            yield from _toml(value, (*path, key))


def _key(key: str) -> str:
    return key if key.isascii() and key.replace("-", "_").isidentifier() else _value(key)


def _value(value: object) -> str:
    if isinstance(value, dict):
        return f"{{ {', '.join(f'{_key(k)} = {_value(v)}' for k, v in value.items())} }}"
    if isinstance(value, list):
        return f"[{', '.join(map(_value, value))}]"
    return json.dumps(value, ensure_ascii=False)
