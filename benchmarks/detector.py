"""The fast detector beside Delphes. Run as a module, it prints how well the two agree."""

import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import awkward as ak
import numpy as np

from benchmarks.collisions import SQRT_S, hadrons, whole_records
from benchmarks.harness import Comparison
from benchmarks.observables import on_threads
from hepsift.generate import delphes, delphes_cards, installation
from hepsift.generate.detector import DELPHES, DELPHES_CARDS, Detector
from hepsift.generate.fast_detector import simulate
from hepsift.observables.expression import Language

LANGUAGE = Language({"z": "muons[:2]"}, {"sqrt_s": SQRT_S})
# The process, its events, the selection, and the quantities to compare by their peaks and widths.
SAMPLES = [
    ("Z(vv) h", 5000, "True", ["visible_mass(particles)", "recoil_mass(particles)"]),
    ("Z(mumu) h", 1500, "count(muons) >= 2", ["recoil_mass(z)"]),
]
COUNTS = ["count(particles)", "count(tracks)", "count(photons)", "count(leptons)"]


def trimmed(card: str) -> str:
    """The card as hepsift runs it, without the jets and branches that nothing reads."""
    return delphes.card_text(Detector(card=card, program="delphes"), Path())


def shipped(card: str) -> str:
    return delphes_cards._installed(DELPHES_CARDS[card]).read_text()


def through_delphes(records: list[ak.Array], card_text: str) -> tuple[ak.Array, float]:
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        events = delphes.simulate(records, card_text, 1, Path(folder) / "log")
        return events, time.perf_counter() - start


def run() -> Iterator[Comparison]:
    if installation.find(DELPHES) is None:
        return
    for card, count, forms in (("cepc", 2000, (shipped, trimmed)), ("idea", 500, (shipped,))):
        records = whole_records("Z h", count)
        ours = partial(simulate, hadrons(records), card)
        found = ak.count(ours().particles.E)
        for form in forms:
            reference, seconds = through_delphes(records, form(card))
            _, start_up = through_delphes([records[0][:1]], form(card))
            assert abs(found / ak.count(reference.particles.E) - 1) < 0.02
            task = f"The {card.upper()} detector on {count:,} Zh events"
            peer = f"Delphes, {form.__name__} card, less start-up"
            yield Comparison(task, on_threads(1, ours), peer, seconds - start_up, 100)


def core(values: np.ndarray) -> np.ndarray:
    """The values in the shortest interval that holds half of them."""
    ordered = np.sort(values[np.isfinite(values)])
    size = len(ordered) // 2
    start = np.argmin(ordered[size:] - ordered[: len(ordered) - size])
    return ordered[start : start + size + 1]


def peak(values: np.ndarray) -> float:
    """The maximum after smoothing with a Gaussian as wide as the core's own."""
    middle, values = core(values), values[np.isfinite(values)]
    place, sigma = middle.mean(), np.ptp(middle) / 1.349
    for _ in range(30):
        place = np.average(values, weights=np.exp(-0.5 * ((values - place) / sigma) ** 2))
    return place


STATISTICS = {"peak": peak, "width": lambda values: np.ptp(core(values)), "mean": np.mean}


def agreement() -> Iterator[str]:
    yield "| Card | Process | Quantity | Fast | Delphes | Difference, % |"
    yield "|---|---|---|--:|--:|--:|"
    rng = np.random.default_rng(0)
    for process, count, selection, masses in SAMPLES:
        records = whole_records(process, count)
        rows = [(text, kind) for text in masses for kind in ("peak", "width")]
        rows += [(text, "mean") for text in COUNTS]
        for card in ("cepc", "idea"):
            both = simulate(hadrons(records), card), through_delphes(records, trimmed(card))[0]
            scopes = [LANGUAGE.bind(events) for events in both]
            for text, kind in rows:
                values = [scope.feature(text) for scope in scopes]
                for each, scope in zip(values, scopes, strict=True) if kind != "mean" else ():
                    each[~scope.cut(selection)] = np.nan
                draws = [np.arange(count), *rng.integers(count, size=(200, count))]
                ours, theirs = np.array([[STATISTICS[kind](v[d]) for d in draws] for v in values])
                change = 100 * (ours / theirs - 1)
                yield (
                    f"| {card.upper()} | {process} | `{text}`, {kind} | {ours[0]:.5g} | "
                    f"{theirs[0]:.5g} | {change[0]:+.2f} ± {change[1:].std():.2f} |"
                )


if __name__ == "__main__":
    for line in agreement():
        print(line, flush=True)
