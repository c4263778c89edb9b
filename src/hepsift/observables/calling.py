"""One decorator makes a function callable from expressions and from Python, arguments checked."""

import inspect
from collections.abc import Callable
from dataclasses import replace
from functools import cache, wraps
from typing import Annotated, Any, get_args

import numpy as np
from pydantic import ConfigDict, Field, TypeAdapter, ValidationError

from hepsift.observables.columns import Column, Objects, either
from hepsift.observables.interchange import from_user, to_user
from hepsift.observables.values import Sets
from hepsift.runtime.errors import InputError, located

Positive = Annotated[float, Field(gt=0)]
NotNegative = Annotated[float, Field(ge=0)]

signature = cache(inspect.signature)


def describe(value: object) -> str:
    if isinstance(value, Objects):
        return "a single object" if value.lists is None else "a collection"
    if isinstance(value, Column):
        if value.lists is not None:
            return "a list for each event"
        return ("a constant", "a value for each event", "a vector for each event")[value.data.ndim]
    return "a particle set or an image"


def as_column(value: object) -> Column:
    if not isinstance(value, Column):
        cure = " Take an attribute, such as .pt." if isinstance(value, Objects) else ""
        raise InputError(f"this is {describe(value)}, where numbers are needed.{cure}")
    return value


def as_objects(value: object) -> Objects:
    if not isinstance(value, Objects):
        raise InputError(
            f"this is {describe(value)}, where objects are needed, such as jets or jets[0]."
        )
    return value


@cache
def _adapter(hint: Any) -> TypeAdapter[Any]:
    return TypeAdapter(hint, config=ConfigDict(allow_inf_nan=False))


def _checked(hint: Any, value: Any) -> Any:
    kinds = [kind for kind in (Column, Objects) if kind in (hint, *get_args(hint))]
    if value is None and type(None) in get_args(hint):
        return None
    if kinds:
        if not isinstance(value, Column | Objects | Sets):
            value = from_user(value)
        if isinstance(value, tuple(kinds)):
            return value
        return as_column(value) if Column in kinds else as_objects(value)
    if isinstance(value, Column) and value.data.ndim == 0:
        value = value.data.item()
    elif isinstance(value, Column | Objects | Sets):
        raise InputError(f"this is {describe(value)}, where a constant is needed.")
    try:
        return _adapter(hint).validate_python(value)
    except ValidationError as error:
        raise InputError(f"{error.errors()[0]['msg'].lower()}, not {value!r}.") from None


def observable(function: Callable[..., Any], *, fills: bool = False) -> Callable[..., Any]:
    """Parameters typed Column or Objects take events' data, and the others take constants.

    Given Awkward or NumPy arrays the function returns the like. Its result is missing in every
    event in which an argument is, unless it `fills` the gaps itself.
    """

    @wraps(function)
    def call(*args: Any, **keywords: Any) -> Any:
        internal = any(isinstance(v, Column | Objects) for v in (*args, *keywords.values()))
        bound = signature(function).bind(*args, **keywords)
        for name, value in bound.arguments.items():
            parameter = bound.signature.parameters[name]
            with located(f"argument {name!r}"):
                if parameter.kind is parameter.VAR_POSITIONAL:
                    bound.arguments[name] = [_checked(parameter.annotation, v) for v in value]
                else:
                    bound.arguments[name] = _checked(parameter.annotation, value)
        with np.errstate(all="ignore"):
            result = function(*bound.args, **bound.kwargs)
        operands = [*bound.args, *bound.kwargs.values()]
        absent = either(v.absent for v in operands if isinstance(v, Column | Objects))
        if absent is not None and not fills and absent.any():
            if isinstance(result, Sets):
                raise InputError(f"{absent.sum()} events lack an object that this needs.")
            result = replace(result, absent=either([absent, result.absent]))
        return result if internal else to_user(result)

    return call


def filling(function: Callable[..., Any]) -> Callable[..., Any]:
    return observable(function, fills=True)
