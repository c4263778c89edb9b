"""A process with one observable, x in (0, 1), whose every yield is known exactly.

Its amplitude is sm(x) + f new(x), and its cross section is in fb.
"""

import numpy as np

from hepsift.events.formats import native
from hepsift.events.info import FileInfo
from hepsift.events.record import assemble

GRID = (np.arange(20_000) + 0.5) / 20_000


def sm(x):
    return 3 * (1.2 - x)


def new(x):
    return 3 * x - 0.9


DENSITIES = {
    "sm": lambda x: sm(x) ** 2,
    "linear": lambda x: 2 * sm(x) * new(x),
    "quadratic": lambda x: new(x) ** 2,
}


def full(f):
    return lambda x: (sm(x) + f * new(x)) ** 2


def integral(density, above=0.0):
    return float(np.mean(density(GRID) * (above < GRID)))


def write_events(path, x, weight=None, weights=None, **info):
    events = assemble({"x": x}, number=np.arange(len(x)), weight=weight, weights=weights)
    native.write(path, [events], FileInfo(level="table", **info))
    return path.name


def generate(path, density, events=4000, seed=0, scale=1.0, reweighted=None, **info):
    """Unweighted events whose weights, signs kept, average to the cross section in pb."""
    size = np.abs(density(GRID))
    x = np.random.default_rng([seed, *path.name.encode()]).choice(GRID, events, p=size / size.sum())
    weight = np.sign(density(x)) * size.mean() * 1e-3 * scale
    named = {name: weight * other(x) / density(x) for name, other in (reweighted or {}).items()}
    info = {"cross_section_pb": integral(density) * 1e-3} | info
    return write_events(path, x, weight, named, **info)


def signal(file, part, f=1.0, **more):
    return {"files": [file], "role": "signal", "part": part, "coefficients": {"f": f}, **more}


def separate_samples(folder, events=4000):
    files = {
        name: str(folder / generate(folder / f"{name}.parquet", density, events))
        for name, density in DENSITIES.items()
    }
    return {
        "sm": {"files": [files["sm"]], "role": "background"},
        "linear": signal(files["linear"], "linear"),
        "quadratic": signal(files["quadratic"], "quadratic"),
    }


def study(samples, **tables):
    return {
        "luminosity": "100 /fb",
        "samples": samples,
        "features": {"x": "x"},
        "classifiers": {"x": {"kind": "observable"}},
        "result": {"kind": "limits", "likelihood": False},
    } | tables


def numbers(result):
    """A result without what may differ between two runs of one study."""
    if isinstance(result, list):
        return [numbers(each) for each in result]
    if not hasattr(result, "items"):
        return result
    return {k: numbers(v) for k, v in result.items() if k not in ("seconds", "versions")}
