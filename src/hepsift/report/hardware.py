from collections.abc import Iterator

from hepsift.report.elements import Item
from hepsift.report.views import View


def hardware(view: View) -> Iterator[Item]:
    yield from ()


maps = hardware
