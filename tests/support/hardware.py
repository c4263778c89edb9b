"""A small search for a signal, with a quantum classifier."""

import numpy as np

import hepsift


def search_study(folder):
    random, samples = np.random.default_rng(0), {}
    for role, mean, size in (("background", 0, "100 fb"), ("signal", 1.5, "3 fb")):
        path = folder / f"{role}.csv"
        np.savetxt(
            path, random.normal(mean, 1, (3000, 3)), "%.5f", ",", header="a,b,c", comments=""
        )
        samples[role] = {"files": str(path), "role": role, "cross_section": size}
    return {
        "luminosity": "10 /fb",
        "samples": samples,
        "features": {name: name for name in "abc"},
        "classifiers": {"qsn": {"kind": "qsn"}, "knn": {"kind": "knn"}},
        "hardware": {"shots_scan": [], "noise_scan": []},
        "result": {"kind": "limits", "likelihood": False},
    }


def run(study, **settings):
    return hepsift.run(study, out=None, settings=settings, workers=1)


def upper_end(block, key="reach"):
    return block[key]["mu"]["2"][-1][-1]
