"""Channels of Gaussian toy events, whose right answers are known in closed form."""

from types import SimpleNamespace

import numpy as np
from scipy.special import expit

from hepsift.inference.yields import GROUPS, Yields
from hepsift.study.channel import Channel, Fold, Part
from hepsift.study.model import Model
from hepsift.study.schema import Study

MU, LINEAR, QUADRATIC = ("mu",), ("f",), ("f", "f")


def process(term, total, mean, events=20_000, **settings):
    """`total` expected events in `term`, with x normal about `mean`."""
    return SimpleNamespace(term=term, total=total, mean=mean, events=events, settings=settings)


def toy_yields(processes, rng, share=1.0):
    """The yields of a part that stands for `share` of the luminosity, and each event's x."""
    terms = tuple(dict.fromkeys([(), *(p.term for p in processes.values())]))
    sizes = [int(p.events * share) for p in processes.values()]
    sample = np.repeat(np.arange(len(sizes)), sizes)
    typical = np.array(
        [[(t == p.term) * p.total / p.events for t in terms] for p in processes.values()]
    )
    group = rng.integers(GROUPS, size=len(sample))
    counts = np.array(
        [np.bincount(group[sample == i], minlength=GROUPS) for i in range(len(sizes))]
    )
    rescale = np.vstack([np.ones(len(sizes)), sizes / (sizes - counts.T)])
    x = rng.normal(np.array([p.mean for p in processes.values()])[sample])
    return Yields(terms, tuple(processes), typical[sample], sample, group, rescale, typical), x


def _part(yields, x, rng, classifiers, variations):
    signal = yields.weights[:, -1] * (yields.weights[:, 0] == 0)
    noisy = {name: expit(x + blur * rng.normal(size=len(x))) for name, blur in classifiers.items()}
    return Part(
        yields=yields,
        keys=rng.integers(2**63, size=len(x)).astype(np.uint64),
        class_weights=np.column_stack([yields.weights[:, 0], signal]),
        variations={name: factors(x) for name, factors in variations.items()},
        feature=None,
        scores={name: np.column_stack([1 - p, p]) for name, p in noisy.items()},
    )


def toy_study(processes, classifiers=("sharp",), thresholds=(), **result):
    samples = {
        name: {"files": "none", "role": "signal" if p.term else "background", **p.settings}
        for name, p in processes.items()
    }
    table = {name: {"kind": "qsn", "threshold": dict(thresholds).get(name)} for name in classifiers}
    settings = {"samples": samples, "classifiers": table, "result": {"kind": "limits", **result}}
    return Study.model_validate({"luminosity": "1 /ab", **settings})


def toy_channel(study, processes, *, seed=0, folds=1, data=None, variations=None):
    """The classifier "sharp" sees x, and any other sees it blurred. `data` is observed x."""
    rng = np.random.default_rng(seed)
    blurs = {name: float(name != "sharp") for name in study.classifiers}
    models = {name: Model(None, ("x",), (0, 1), 2) for name in blurs}
    made = []
    for fold in range(folds):
        tune, test = (
            _part(*toy_yields(processes, rng, share), rng, blurs, variations or {})
            for share in (1, 1 / folds)
        )
        seen = None
        if data is not None:
            x = data[fold::folds]
            ones = {"data": process((), len(x), 0, events=len(x))}
            seen = _part(toy_yields(ones, rng)[0], x, rng, blurs, {})
        made.append(Fold(models, {}, tune, test, seen))
    return Channel(study.whole_channels()[""], ("background", "signal"), (1,), made)
