"""Decision maps: the class that a classifier gives each point in the plane of its two features."""

import numpy as np

from hepsift.classifiers.circuits import has_circuit
from hepsift.runtime.arrays import Array
from hepsift.study.analysis.blocks import Block, rounded
from hepsift.study.channel import Part
from hepsift.study.hardware.device import Device, disagreement, sampled, scores_of
from hepsift.study.model import Model

STEPS, MOST_POINTS = 48, 256


def is_planar(model: Model, part: Part) -> bool:
    values = (part.feature(name, np.arange(1)) for name in model.features)
    return len(model.features) == 2 and all(getattr(value, "ndim", 0) == 1 for value in values)


def decision_maps(model: Model, training: Part, shots: int, device: Device | None) -> Block:
    """Over the range of some training events. Without a `device` there is no noisy panel."""
    classed = np.flatnonzero(training.class_weights[:, model.classes].any(axis=1))
    shown = np.sort(classed[np.argsort(training.keys[classed])[:MOST_POINTS]])
    points = [np.asarray(training.feature(name, shown)) for name in model.features]
    # The centres of the cells, so that a plot of them covers the range exactly.
    x, y = (p.min() + np.ptp(p) * (np.arange(STEPS) + 0.5) / STEPS for p in points)
    values = dict(zip(model.features, (a.ravel() for a in np.meshgrid(x, y)), strict=True))

    def panel(label: str, scores: Array) -> Block:
        return {"label": label, "classes": scores.argmax(axis=1).reshape(STEPS, STEPS).tolist()}

    estimator = model.estimator
    if has_circuit(estimator):
        X = model.inputs(values)
        exact = estimator.probabilities(X)
        panels, joints = [panel("exact", scores_of(model, exact))], {f"{shots:,} shots": exact}
        if device is not None:
            joints[f"{shots:,} shots with noise"] = device.probabilities(estimator, X, [1])[0]
        for label, joint in joints.items():
            counts = sampled(estimator, X, joint, shots)
            panels.append(panel(label, scores_of(model, counts)) | disagreement(exact, counts))
    else:
        panels = [panel("exact", model.predict(values)[0])]
    return {
        "features": list(model.features),
        "x": x.tolist(),
        "y": y.tolist(),
        "points": {
            "x": rounded(points[0]).tolist(),
            "y": rounded(points[1]).tolist(),
            "class": np.abs(training.class_weights[shown]).argmax(axis=1).tolist(),
        },
        "panels": panels,
    }
