"""The base of every table of settings, and its errors in plain words."""

from collections.abc import Mapping
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from hepsift.runtime.errors import InputError, nearest

Table = TypeVar("Table", bound=BaseModel)


class Settings(BaseModel):
    """Unknown keys are errors, and the docstring under a field becomes its reference entry."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, use_attribute_docstrings=True, allow_inf_nan=False
    )

    @model_validator(mode="before")
    @classmethod
    def _knows_every_key(cls, table: Any) -> Any:
        if isinstance(table, Mapping) and cls.model_config["extra"] == "forbid":
            known = [field.alias or name for name, field in cls.model_fields.items()]
            for key in table:
                if key not in known:
                    raise InputError(f"unknown key {key!r}. {nearest(str(key), known)}")
        return table


def validated(kind: type[Table], table: Mapping[str, Any]) -> Table:
    """The table as checked settings, or an InputError that names each key at fault."""
    try:
        return kind.model_validate(table)
    except ValidationError as error:
        by_place: dict[str, list[str]] = {}
        for fault in error.errors():
            by_place.setdefault(_place(table, fault), []).append(_cause(fault))
        lines = [place + "; ".join(dict.fromkeys(causes)) for place, causes in by_place.items()]
        raise InputError("\n".join(lines[:10])) from None


def _place(table: Any, fault: Mapping[str, Any]) -> str:
    """The dotted key, without the names that pydantic gives to the branches of a union."""
    keys = []
    for key in fault["loc"][: -1 if fault["type"] == "missing" else None]:
        if key in (table if isinstance(table, Mapping) else ()):
            keys.append(key)
            table = table[key]
    return f"{'.'.join(keys)}: " if keys else ""


def _cause(fault: Mapping[str, Any]) -> str:
    context = fault.get("ctx", {})
    match fault["type"]:
        case "value_error":
            return str(context["error"])
        case "missing" if isinstance(fault["loc"][-1], str):
            return f"`{fault['loc'][-1]}` is missing"
        case "union_tag_not_found":
            return f"{context['discriminator']} is missing".replace("'", "`")
        case "union_tag_invalid":
            choices = context["expected_tags"].split("'")[1::2]
            return f"{context['tag']!r} is not known. {nearest(context['tag'], choices)}"
        case "literal_error" if isinstance(fault["input"], str):
            choices = context["expected"].split("'")[1::2]
            return f"{fault['input']!r} is not known. {nearest(fault['input'], choices)}"
        case "model_type" | "dict_type" | "model_attributes_type":
            return "should be a table"
    return f"{fault['msg'].removeprefix('Input ')}, not {fault['input']!r:.60}"
