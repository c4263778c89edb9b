"""From a classifier's table in the study to an estimator that is ready to fit."""

import inspect
from collections.abc import Mapping
from typing import Any, get_type_hints

from pydantic import ConfigDict, Field, create_model
from sklearn.base import clone

from hepsift.classifiers import KINDS, estimator_class
from hepsift.observables.values import Images, Sets, Value
from hepsift.runtime.errors import InputError, nearest
from hepsift.runtime.settings import validated
from hepsift.study.schema import Classifier
from hepsift.study.selection import flags_column

RESERVED = ("counting", "best")


def make_estimator(name: str, settings: Classifier, seed: int, handed: Mapping[str, Any]) -> Any:
    if name in RESERVED:
        raise InputError(f"the report uses the name {name!r} itself; choose another")
    if name in handed:
        estimator = clone(handed[name])
        _check_keys(settings.options, list(estimator.get_params()))
        estimator.set_params(**settings.options)
    elif settings.kind in KINDS:
        kind = estimator_class(settings.kind)
        estimator = kind(**_checked_options(kind, settings.options))
    elif settings.kind == "python":
        raise InputError(
            f"hand it over from Python: hepsift.run(..., classifiers={{{name!r}: ...}})"
        )
    else:
        raise InputError(f"unknown kind {settings.kind!r}. {nearest(settings.kind, KINDS)}")
    seeds = {
        key: seed
        for key, value in estimator.get_params().items()
        if key.rpartition("__")[2] == "random_state" and (name not in handed or value is None)
    }
    return estimator.set_params(**{k: v for k, v in seeds.items() if k not in settings.options})


def _check_keys(options: Mapping[str, Any], known: list[str]) -> None:
    for key in options:
        if key not in known:
            raise InputError(
                f"unknown key {key!r}. {nearest(key, [*known, *Classifier.model_fields])}"
            )


def _checked_options(kind: Any, options: Mapping[str, Any]) -> dict[str, Any]:
    """The options, checked against the signature of the estimator's class."""
    parameters, hints = inspect.signature(kind).parameters, get_type_hints(kind.__init__)
    _check_keys(options, list(parameters))
    # Under aliases, since a name such as `register` is taken on pydantic's models.
    fields: dict[str, Any] = {
        f"option_{name}": (
            hints.get(name, Any),
            Field(... if parameter.default is parameter.empty else None, alias=name),
        )
        for name, parameter in parameters.items()
    }
    config = ConfigDict(arbitrary_types_allowed=True, allow_inf_nan=False)
    checked = validated(create_model("Options", __config__=config, **fields), options)
    return {key: getattr(checked, f"option_{key}") for key in options}


def features_for(
    name: str, settings: Classifier, estimator: Any, examples: Mapping[str, Value]
) -> tuple[str, ...]:
    """The features that a classifier takes. `examples` has a value of each of the channel's."""
    if settings.kind == "cuts":
        return (flags_column(name),)
    for feature in settings.features or ():
        if feature not in examples:
            raise InputError(f"no feature {feature!r}. {nearest(feature, examples)}")
    shapes = getattr(estimator, "default_features", ("table",))
    able = [feature for feature, value in examples.items() if _shape(value) in shapes]
    if not (settings.features or able):
        raise InputError("no feature is of a sort that it takes; add one under [features]")
    return tuple(settings.features or able)


def _shape(value: Value) -> str:
    return "images" if isinstance(value, Images) else "sets" if isinstance(value, Sets) else "table"
