"""From a study file to checked settings, one set for each point of its sweep."""

import json
import tomllib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hepsift.runtime.errors import InputError, located
from hepsift.runtime.settings import validated
from hepsift.study.eft_samples import expand
from hepsift.study.schema import Study

Document = dict[str, Any]

MAX_BYTES = 1 << 20
MAX_POINTS = 1000


@dataclass(frozen=True)
class Point:
    swept: dict[str, Any]  # by dotted key; empty without a sweep
    study: Study

    @property
    def label(self) -> str:
        return ", ".join(f"{key} = {value}" for key, value in self.swept.items())


def read_document(path: Path) -> Document:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError("it is over 1 MB, too large for a study file")
        return parse(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError("it is not UTF-8 text; save it as UTF-8") from None


def parse(text: str) -> Document:
    try:
        return tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"not valid TOML: {error}") from None


def parse_settings(lines: Iterable[str]) -> Document:
    """Settings from the command line, where a value that is not TOML is taken as a string.

    >>> parse_settings(["seed=2", "luminosity=5 /ab", "split.folds=5"])
    {'seed': 2, 'luminosity': '5 /ab', 'split': {'folds': 5}}
    """
    settings: Document = {}
    for line in lines:
        key, _, value = line.partition("=")
        with located(f"--set {line}"):
            if not value:
                raise InputError("write it as KEY=VALUE")
            try:
                settings = merged(settings, parse(line))
            except InputError:
                settings = merged(settings, parse(f"{key}={json.dumps(value)}"))
    return settings


def merged(base: Mapping[str, Any], changes: Mapping[str, Any]) -> Document:
    """`base` with `changes` laid over it, table by table."""
    result = dict(base)
    for key, value in changes.items():
        are_tables = isinstance(value, Mapping) and isinstance(result.get(key), Mapping)
        result[key] = merged(result[key], value) if are_tables else value
    return result


def changed(document: Mapping[str, Any], changes: Mapping[str, Any]) -> Document:
    """The study with other settings, whose top-level keys may be dotted. None removes a key."""

    def pruned(table: Mapping[str, Any]) -> Document:
        kept = {key: value for key, value in table.items() if value is not None}
        return {key: pruned(v) if isinstance(v, Mapping) else v for key, v in kept.items()}

    for key, value in changes.items():
        document = merged(document, _nested(key.split("."), value))
    return pruned(document)


def _nested(keys: Sequence[str], value: Any) -> Document:
    return {keys[0]: _nested(keys[1:], value) if keys[1:] else value}


def points_of(document: Document) -> list[Point]:
    base = {key: value for key, value in document.items() if key != "sweep"}
    lists = dict(_leaves(document.get("sweep", {}), ()))
    lengths = {len(values) for values in lists.values()}
    if len(lengths) > 1 or not lengths <= set(range(1, MAX_POINTS + 1)):
        raise InputError(f"sweep: its lists must all have one length, from 1 to {MAX_POINTS}")
    points = []
    for values in zip(*lists.values(), strict=True) if lists else [()]:
        settings = base
        for keys, value in zip(lists, values, strict=True):
            settings = merged(settings, _nested(keys, value))
        swept = dict(zip(map(".".join, lists), values, strict=True))
        points.append(Point(swept, expand(validated(Study, _with_generator_defaults(settings)))))
    return points


def _with_generator_defaults(document: Document) -> Document:
    defaults: Document = {
        k: document[k] for k in ("generator", "detector", "filter") if k in document
    }
    samples = document.get("samples")
    whole = {
        name: merged(defaults, sample)
        for name, sample in (samples.items() if isinstance(samples, Mapping) else ())
        if isinstance(sample, Mapping) and "generator" in sample
    }
    return merged(document, {"samples": whole}) if whole else document


def _leaves(value: Any, keys: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], list[Any]]]:
    if isinstance(value, Mapping):
        for key, inner in value.items():
            yield from _leaves(inner, (*keys, key))
    elif isinstance(value, list) and keys:
        yield keys, value
    else:
        raise InputError(f"{'.'.join(('sweep', *keys))}: give a list, with a value for each point")
