"""Long steps announce themselves here; whoever owns the terminal decides what to show."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

Item = TypeVar("Item")
Display = Callable[[Iterable[Any], str, int | None], Iterable[Any]]

_display: ContextVar[Display | None] = ContextVar("display", default=None)


def track(items: Iterable[Item], label: str, total: int | None = None) -> Iterable[Item]:
    """The same items, counted on a progress bar if one is being shown."""
    display = _display.get()
    return items if display is None else display(items, label, total)


@contextmanager
def shown_by(display: Display) -> Iterator[None]:
    token = _display.set(display)
    try:
        yield
    finally:
        _display.reset(token)
