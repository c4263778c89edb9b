"""The one exception that means "the input is at fault", and help in wording it."""

import difflib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """Bad input. The message names the file, the place, the cause and the cure."""


def nearest(name: str, valid: Iterable[str]) -> str:
    """A sentence that offers the valid names closest to a mistyped one.

    >>> nearest("photon", ["jets", "photons"])
    "Did you mean 'photons'?"
    """
    by_folded = {choice.casefold(): choice for choice in valid}
    close = difflib.get_close_matches(name.casefold(), by_folded)
    if close:
        return f"Did you mean {' or '.join(repr(by_folded[match]) for match in close)}?"
    if not by_folded:
        return "There are none to choose from."
    names = sorted(by_folded.values())
    return f"Choose from: {', '.join(names[:40])}{', ...' if len(names) > 40 else '.'}"


@contextmanager
def located(place: object) -> Iterator[None]:
    """Put `place`, if any, in front of the message of any InputError raised inside."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}" if place else str(error)) from None
