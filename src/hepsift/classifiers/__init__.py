"""Classifiers, by the `kind` that a study gives them."""

from typing import Any

from hepsift.runtime.optional import require

KINDS = {
    "qsn": "qsn.QSN",
    "vqsn": "vqsn.VQSN",
    "vqc": "vqc.VQC",
    "qsvm": "qsvm.QSVM",
    "knn": "neighbours.KNN",
    "tknn": "neighbours.TKNN",
    "distance_vote": "distance_vote.DistanceVote",
    "trees": "trees.BoostedTrees",
    "cuts": "simple.Cuts",
    "observable": "simple.Observable",
    "dense": "networks.dense.DenseNetwork",
    "resnet": "networks.resnet.ImageNetwork",
    "particle_flow": "networks.particle_flow.ParticleFlowNetwork",
    "attention": "networks.attention.AttentionNetwork",
}


def estimator_class(kind: str) -> Any:
    module, _, name = KINDS[kind].rpartition(".")
    return getattr(require(f"{__name__}.{module}"), name)
