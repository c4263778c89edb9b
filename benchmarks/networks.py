"""The particle-flow network on WW against ZZ, beside E1 and beside the usual padded one."""

import time
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch
from sklearn.metrics import roc_curve
from torch import nn

from benchmarks.harness import Comparison
from hepsift.classifiers.networks.particle_flow import ParticleFlowNetwork
from hepsift.classifiers.networks.resnet import ImageNetwork
from hepsift.events import reading
from hepsift.generate.job import Job
from hepsift.generate.pythia import PythiaSettings
from hepsift.observables.expression import Language
from hepsift.observables.values import Sets, concatenate
from hepsift.runtime.cache import Cache
from hepsift.runtime.executor import Executor

EVENTS = 10_000  # of each class
FEATURES = {
    "flow": 'particle_set(particles, ee_kt(particles, 4), 4, rotation="jets")',
    "sky": "image(particles)",
}


def features() -> dict[str, Sets]:
    scopes = []
    with TemporaryDirectory() as folder:
        for seed, process in enumerate(("W(jj)W(jj)", "Z(jj)Z(jj)")):
            settings = PythiaSettings(program="pythia", process=process, events=EVENTS, isr=False)
            (path,) = settings.generate(Job(240.0, seed, Cache(Path(folder)), Executor(workers=1)))
            scopes.append(Language().bind(reading.read(path)))
    return {name: concatenate([s.feature(text) for s in scopes]) for name, text in FEATURES.items()}


def separation(labels, scores) -> float:
    false, true, _ = roc_curve(labels, scores)
    return float((true - false).max())


def trained(model, value: Sets, labels, train, test) -> tuple[float, float]:
    X = {"input": value[train]}
    start = time.perf_counter()
    model.fit(X, labels[train])
    seconds = time.perf_counter() - start
    return seconds, separation(labels[test], model.predict_proba({"input": value[test]})[:, 1])


def padded_flow(sets: Sets, labels, train, test, epochs: int) -> tuple[float, float]:
    """The same layers, batches and precision on events padded to one length, with a mask."""
    start = time.perf_counter()
    mask = torch.tensor(np.arange(sets.counts.max()) < sets.counts[:, None])
    rows, energy = torch.zeros(*mask.shape, len(sets.columns)), torch.zeros(mask.shape)
    rows[mask] = torch.tensor((sets.values - sets.values.mean(0)) / sets.values.std(0))
    energy[mask] = torch.tensor(np.exp(sets.values[:, 0]))
    weights, y = torch.stack([mask.float(), energy], 1), torch.tensor(labels)
    torch.manual_seed(0)

    def layers(*widths):
        return [m for a, b in pairwise(widths) for m in (nn.Linear(a, b), nn.ReLU())]

    each = nn.Sequential(*layers(len(sets.columns), 64, 64, 64))
    whole = nn.Sequential(nn.BatchNorm1d(128), *layers(128, 128, 128, 64), nn.Linear(64, 2))

    def logits(batch):
        with torch.autocast("cpu", enabled=torch.cpu._is_avx512_bf16_supported()):
            return whole((weights[batch] @ each(rows[batch])).flatten(1).float()).float()

    optimiser = torch.optim.AdamW([*each.parameters(), *whole.parameters()])
    batches = torch.tensor(train).split(128) * epochs
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 3e-3, len(batches))
    for batch in batches:
        optimiser.zero_grad()
        nn.functional.cross_entropy(logits(batch), y[batch]).backward()
        optimiser.step()
        schedule.step()
    seconds = time.perf_counter() - start
    whole.eval()
    with torch.no_grad():
        return seconds, separation(labels[test], logits(test).softmax(1)[:, 1])


def run() -> Iterator[Comparison]:
    values, labels = features(), np.repeat([0, 1], EVENTS)
    test, train = np.split(np.random.default_rng(0).permutation(2 * EVENTS), [2000])

    def flow(events, epochs):
        model = ParticleFlowNetwork(epochs=epochs, device="cpu")
        return trained(model, values["flow"], labels, events, test)

    flow(train[:500], 1)  # PyTorch's first optimiser takes a second to import
    ours, our_separation = flow(train, 3)
    theirs, their_separation = padded_flow(values["flow"], labels, train, test, 3)
    assert our_separation > their_separation - 0.03
    task = f"Particle-flow network, 3 epochs on {len(train):,} events"
    yield Comparison(task, ours, "PyTorch on padded events", theirs, 2)

    few = train[:6000]
    ours, our_separation = flow(few, 1)
    model = ImageNetwork(epochs=1, device="cpu")
    theirs, their_separation = trained(model, values["sky"], labels, few, test)
    assert our_separation > their_separation
    task = f"WW against ZZ, an epoch on {len(few):,} events: separation {our_separation:.2f}"
    yield Comparison(task, ours, f"E1 (ResNet-50): {their_separation:.2f}", theirs, 50)
