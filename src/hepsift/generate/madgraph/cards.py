"""Edits MadGraph's run card and parameter card.

MadGraph's own `set` command carries on after a name that it does not know, with the default value.
"""

import re
from collections.abc import Collection, Mapping

from hepsift.runtime.errors import InputError, nearest

RUN_ENTRY = re.compile(r"^([^#!\n]*?)=[ \t]*(\w+)[ \t]*(?:!.*)?$", re.M)
# A parameter that follows from others has a colon after its name, and does not match.
PARAMETER = re.compile(r"^((?:DECAY)?(?: +\d+)+ +)(\S+)( +# +(\w+)(?: +\(.*)? *)$", re.M | re.I)


def run_entries(card: str) -> dict[str, str]:
    return {name.lower(): value.strip() for value, name in RUN_ENTRY.findall(card)}


def with_run_entries(card: str, entries: Mapping[str, object], hidden: Collection[str]) -> str:
    """The run card with new values. `hidden` are the valid names that it does not show."""
    wanted = {name.lower(): value for name, value in entries.items()}
    known = {*run_entries(card), *hidden}
    for name in wanted:
        if name not in known:
            raise InputError(f"the run card has no entry {name!r}. {nearest(name, known)}")
    kept = RUN_ENTRY.sub(lambda line: "" if line[2].lower() in wanted else line[0], card)
    return kept + "".join(f"\n {value} = {name}" for name, value in wanted.items()) + "\n"


def parameter_names(card: str) -> list[str]:
    return [line[4] for line in PARAMETER.finditer(card)]


def with_parameters(card: str, values: Mapping[str, float]) -> str:
    """The parameter card with new values.

    >>> with_parameters("    6 1.730000e+02 # MT ", {"mt": 172.5})
    '    6 1.725000000000e+02 # MT '
    """
    known = parameter_names(card)
    for name in values:
        if name.lower() not in map(str.lower, known):
            raise InputError(
                f"the model has no free parameter {name!r} (a restriction removes those that it "
                f"sets to zero). {nearest(name, known)}"
            )
    # The Fortran reader cuts a value off after 20 characters.
    wanted = {name.lower(): f"{value:.12e}" for name, value in values.items()}
    return PARAMETER.sub(lambda m: m[1] + wanted.get(m[4].lower(), m[2]) + m[3], card)
