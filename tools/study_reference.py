"""Prints docs/study-file.md, from the schema and the classifiers' signatures."""

import inspect
import json
from collections.abc import Iterator
from typing import Any, Literal, get_args, get_origin

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from hepsift.classifiers import KINDS, estimator_class
from hepsift.study.schema import Study

PREAMBLE = """\
# The study file

<!-- Written by `make docs` from the schema. -->

A study is a [TOML](https://toml.io) file in UTF-8, of at most 1 MB. Paths start at its folder.
Quantities carry their unit, and expressions are in [the expression language](expressions.md).
`hepsift run --set KEY=VALUE` changes a setting for one run.

A `[sweep]` table runs the study at several points, up to 1,000, and gives one table. Each of its
keys is a setting, dotted to any depth, with a list that has a value for each point:

```toml
[sweep]
luminosity = ["1 /ab", "10 /ab"]
classifiers.tknn.k = [100, 1000]
```
"""


def tables_in(annotation: Any, key: str) -> Iterator[tuple[str, type[BaseModel]]]:
    if get_origin(annotation) is None and inspect.isclass(annotation):
        if issubclass(annotation, BaseModel):
            yield key, annotation
    else:
        for inner in get_args(annotation):
            yield from tables_in(inner, f"{key}.NAME" if get_origin(annotation) is dict else key)


def choices(annotation: Any) -> list[Any]:
    if get_origin(annotation) is Literal:
        return list(get_args(annotation))
    inner = () if get_origin(annotation) is dict else get_args(annotation)
    return [choice for each in inner for choice in choices(each)]


def shown(value: Any) -> str:
    is_blank = value is None or value in ({}, [], (), "") or isinstance(value, BaseModel)
    return "" if is_blank else f"`{json.dumps(value)}`"


def row(name: str, field: FieldInfo) -> str:
    default = (
        "required" if field.is_required() else shown(field.get_default(call_default_factory=True))
    )
    meaning = " ".join((field.description or "").split()).replace("|", r"\|")
    if len(allowed := choices(field.annotation)) > 1:
        meaning += f" One of {', '.join(map(shown, allowed))}."
    return f"| `{field.alias or name}` | {default} | {meaning} |"


def sections(key: str, model: type[BaseModel], done: set[type]) -> Iterator[str]:
    done.add(model)
    fields = dict(model.model_fields)
    tags = [name for name in fields if len(choices(fields[name].annotation)) == 1]
    heading = f"`[{key}]`" if key else "Top level"
    for name in tags:
        heading += f" with `{name} = {json.dumps(choices(fields.pop(name).annotation)[0])}`"
    rows = [row(name, field) for name, field in fields.items()]
    table = ["", "| Key | Default | Meaning |", "|---|---|---|", *rows] if rows else []
    yield "\n".join([f"## {heading}", "", inspect.getdoc(model) or "", *table, ""])
    for name, field in fields.items():
        for inner_key, inner in tables_in(field.annotation, f"{key}.{name}".lstrip(".")):
            if inner not in done:
                yield from sections(inner_key, inner, done)


def kinds() -> str:
    lines = [
        "## Kinds of classifier",
        "",
        "The settings are explained with the [quantum classifiers](quantum-classifiers.md), the",
        "[classical ones](classical-classifiers.md) and the [networks](networks.md).",
        "",
        "| `kind` | Class | Settings, with their defaults |",
        "|---|---|---|",
    ]
    for kind in KINDS:
        estimator = estimator_class(kind)
        settings = [
            f"`{name}`" if p.default in (None, p.empty) else f"`{name} = {json.dumps(p.default)}`"
            for name, p in inspect.signature(estimator).parameters.items()
            if name != "random_state"
        ]
        lines.append(f"| `{kind}` | `{estimator.__name__}` | {', '.join(settings)} |")
    return "\n".join(lines)


if __name__ == "__main__":
    print(PREAMBLE, *sections("", Study, set()), kinds(), sep="\n")
