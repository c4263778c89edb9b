"""Fox-Wolfram moments beside NumPy, and expressions beside the same code in Awkward."""

import os
from collections.abc import Callable, Iterator
from unittest.mock import patch

import awkward as ak
import numpy as np
from numpy.polynomial.legendre import legvander
from threadpoolctl import threadpool_limits

from benchmarks.collisions import SQRT_S, hadrons, whole_records
from benchmarks.harness import Comparison, best_time
from hepsift.events import record
from hepsift.observables.expression import Language
from hepsift.observables.fox_wolfram import fox_wolfram
from hepsift.runtime.threads import core_count

CUT = "count(good) >= 2 and good[0].pt > 50"
FEATURES = (
    "[by_energy(good)[0].E, (good[0] + good[1]).mass, delta_r(good[0], good[1]), sum(good.pt)]"
)


def on_threads(threads: int, work: Callable[[], object]) -> float:
    with patch.dict(os.environ, OMP_NUM_THREADS=str(threads)), threadpool_limits(threads):
        return best_time(work)


def with_legvander(particles: ak.Array) -> np.ndarray:
    """Each pair once, which is the faster way to use it."""
    offsets, columns = record.to_columns(particles)
    p = np.column_stack([columns[axis] for axis in ("px", "py", "pz")])
    units, shares = p / np.linalg.norm(p, axis=1, keepdims=True), columns["E"] / SQRT_S
    moments = []
    for unit, share in zip(*(np.split(x, offsets[1:-1]) for x in (units, shares)), strict=True):
        upper = ~np.tri(len(share), dtype=bool)
        weights = np.outer(share, share)[upper]
        moments.append(2 * weights @ legvander((unit @ unit.T)[upper], 50) + share @ share)
    return np.array(moments)


def moments_beside_numpy(task: str, particles: ak.Array) -> Comparison:
    def ours() -> np.ndarray:
        return fox_wolfram(particles, lmax=50, sqrt_s=SQRT_S)

    np.testing.assert_allclose(ours(), with_legvander(particles), rtol=0, atol=1e-10)
    theirs = on_threads(1, lambda: with_legvander(particles))
    return Comparison(
        f"Fox-Wolfram moments to l = 50, {task}", on_threads(1, ours), "NumPy legvander", theirs, 30
    )


def with_expressions(events: ak.Array) -> np.ndarray:
    scope = Language({"good": "jets[jets.pt > 20 and abs(jets.eta) < 2.5]"}).bind(events)
    return np.asarray(scope.select(scope.cut(CUT)).feature(FEATURES))


def with_awkward(events: ak.Array) -> np.ndarray:
    good = events.jets[(events.jets.pt > 20) & (abs(events.jets.eta) < 2.5)]
    good = good[ak.num(good) >= 2]
    good = good[good[:, 0].pt > 50]
    a, b = good[:, 0], good[:, 1]
    features = [ak.max(good.E, axis=1), (a + b).mass, a.deltaR(b), ak.sum(good.pt, axis=1)]
    return np.column_stack([ak.to_numpy(feature) for feature in features])


def expressions_beside_awkward(size: int, chunks: int) -> Comparison:
    rng = np.random.default_rng(0)
    counts = rng.poisson(4, size)
    p = rng.normal(size=(3, counts.sum())) * [[40], [40], [100]]
    events = ak.Array({"jets": record.collection(counts, *p, np.sqrt((p * p).sum(axis=0) + 25))})
    np.testing.assert_allclose(with_expressions(events), with_awkward(events), rtol=1e-9)
    ours, theirs = (
        on_threads(1, lambda work=work: [len(work(events)) for _ in range(chunks)])
        for work in (with_expressions, with_awkward)
    )
    task = f"A selection and four features, {chunks} chunks of {size:,} events"
    return Comparison(task, ours, "Awkward and vector", theirs, 2)


def run() -> Iterator[Comparison]:
    for process in ("Z h", "W(qq) W(qq)"):
        particles = hadrons(whole_records(process, 5000)).particles
        yield moments_beside_numpy(f"5,000 {process} events", particles)
    crowded = ak.unflatten(ak.flatten(particles)[:4000], [2000] * 2)
    yield moments_beside_numpy("2 events of 2,000 particles", crowded)
    if (cores := core_count()) > 1:
        many = ak.concatenate([particles] * 10)
        one, every = (on_threads(n, lambda: fox_wolfram(many, sqrt_s=SQRT_S)) for n in (1, cores))
        task = f"Fox-Wolfram moments, 50,000 events on {cores} threads"
        yield Comparison(task, every, "hepsift on one thread", one, 0.8 * cores)
    yield expressions_beside_awkward(1000, 20)
    yield expressions_beside_awkward(250_000, 4)
