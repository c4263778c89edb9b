"""Elements as HTML. Jinja escapes every value."""

from collections.abc import Mapping
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from hepsift.report.elements import Best, printable
from hepsift.report.summary import summary


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("hepsift.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: value if isinstance(value, Markup) else printable(str(value)),
    )
    environment.filters["sort_of"] = lambda item: type(item).__name__
    environment.tests["best"] = lambda cell: isinstance(cell, Best)
    return environment


def rendered(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(**values)


def for_notebook(results: Mapping[str, Any]) -> str:
    return rendered("notebook.html", title=results["title"], items=summary(results))
