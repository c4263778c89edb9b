import numpy as np

import hepsift
from hepsift.examples import HOME


def test_the_toy_example_draws_fig_6():
    settings = {"hardware": {"shots_scan": [], "noise_scan": [1]}}
    result = hepsift.run(HOME / "toy-four-class/study.toml", out=None, settings=settings, workers=1)
    qsn, vqsn, knn = (result["classifiers"][name] for name in ("qsn", "vqsn", "knn"))
    assert vqsn["training_events"] == 32
    assert vqsn["summary"]["fidelity"] > 0.99
    exact, shots, noisy = vqsn["maps"]["panels"]
    assert np.mean(np.equal(exact["classes"], qsn["maps"]["panels"][0]["classes"])) > 0.95
    assert 0.03 < shots["mistag"] < noisy["mistag"] < 0.25
    # For K classes and n surviving shots the divergence is near (K - 1) / 2n; half survive.
    assert 0.8 < shots["kl"] / (3 / 1000) < 1.3
    assert noisy["kl"] > 3 * shots["kl"]
    maps = knn["maps"]
    rows, columns = (
        np.abs(np.subtract.outer(maps["points"][axis], maps[axis])).argmin(axis=1) for axis in "yx"
    )
    under_points = np.array(maps["panels"][0]["classes"])[rows, columns]
    assert np.mean(under_points == maps["points"]["class"]) > 0.8
