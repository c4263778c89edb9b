"""A quantum classifier's cost, and its result against shots and against noise."""

from collections.abc import Mapping

import numpy as np

from hepsift.classifiers.circuits import circuit_of
from hepsift.quantum.circuit import MOST_GATES, Circuit
from hepsift.quantum.drawing import svg
from hepsift.quantum.error_rates import PRESETS
from hepsift.quantum.noise import effort
from hepsift.quantum.routing import routed
from hepsift.quantum.simplify import simplified
from hepsift.runtime.arrays import Array
from hepsift.runtime.errors import InputError
from hepsift.runtime.progress import track
from hepsift.study.analysis.blocks import Block
from hepsift.study.analysis.variants import result_with
from hepsift.study.channel import Channel
from hepsift.study.hardware.device import (
    Device,
    disagreement,
    exact_probabilities,
    sampled,
    scores_of,
)
from hepsift.study.hardware.subsets import MOST_FORECAST, thinned
from hepsift.study.schema import Study

SUCCESSES = 100  # the paper's c', at which a classifier with exact scores is costed
# What a study that says nothing of noise may spend: about a second each.
USUAL_GATES, USUAL_EFFORT = 5000, 5e8
MOST_SHOWN = 400  # gates


class Forecast:
    def __init__(self, study: Study, channel: Channel, name: str, device: Device) -> None:
        self.study, self.channel, self.name, self.device = study, thinned(channel), name, device
        self.is_thinned = self.channel is not channel
        self.parts = [(f, part) for f in self.channel.folds for part in (f.tune, f.test)]
        self.estimators = [fold.models[name].estimator for fold, _ in self.parts]
        self.inputs = [part.inputs(fold.models[name]) for fold, part in self.parts]
        self.exact = list(map(exact_probabilities, self.estimators, self.inputs))

    def block(self) -> Block:
        settings, noise = self.study.hardware, self.device.noise
        preset = next((name for name, rates in PRESETS.items() if rates == noise), "custom")
        block: Block = {
            "noise_model": {"name": preset, **noise.model_dump()},
            "exact": self._result(self.exact),
            "shots": [self._row(self.exact, shots) for shots in settings.shots_scan],
            "noise": [],
            "notes": [],
        }
        if self.is_thinned:
            block["notes"].append(
                f"The forecast, with its exact row, uses {MOST_FORECAST:,} events of each sample."
            )
        is_asked_for = "noise" in settings.model_fields_set
        estimator, event = self.estimators[0], np.concatenate(self.inputs)[:1]
        try:
            built = circuit_of(
                estimator, event, most_gates=MOST_GATES if is_asked_for else USUAL_GATES
            )
        except InputError as error:
            block["notes"].append(f"No gate counts or noise: {error}.")
            return block
        stages = {"built": built, "simplified": simplified(built)}
        if self.device.couplers is not None:
            stages["routed"] = routed(stages["simplified"], self.device.couplers)
        circuit = list(stages.values())[-1]
        block["circuit"] = {stage: each.cost() for stage, each in stages.items()}
        block["cc"] = self._complexity(circuit)
        if len(circuit.gates) <= MOST_SHOWN:
            block["drawing"] = svg(circuit)
        work = effort(circuit, sum(map(len, self.inputs))) * len(settings.noise_scan)
        if work == np.inf:
            block["notes"].append(
                'Too many qubits are entangled to simulate noise; use register = "compact".'
            )
        elif work > USUAL_EFFORT and not is_asked_for:
            block["notes"].append("Noise is slow to simulate here; set hardware.noise to have it.")
        elif noise != PRESETS["none"]:
            block["noise"] = self._noise_rows()
        return block

    def _noise_rows(self) -> list[Block]:
        scales, shots = self.study.hardware.noise_scan, self.study.hardware.shots
        pairs = list(zip(self.estimators, self.inputs, strict=True))
        noisy = [
            self.device.probabilities(estimator, X, scales)
            for estimator, X in track(pairs, f"Simulating noise on {self.name}", len(pairs))
        ]
        return [
            {"scale": scale} | self._row([joint[place] for joint in noisy], shots)
            for place, scale in enumerate(scales)
        ]

    def _row(self, joints: list[Array], shots: int) -> Block:
        each = zip(self.estimators, self.inputs, joints, strict=True)
        counts = [sampled(estimator, X, joint, shots) for estimator, X, joint in each]
        tests = (np.concatenate(arrays[1::2]) for arrays in (self.exact, counts))
        return {"shots": shots} | self._result(counts) | disagreement(*tests)

    def _result(self, counts: list[Array]) -> Block:
        by_part = {id(part): each for (_, part), each in zip(self.parts, counts, strict=True)}
        return headline(
            result_with(
                self.study,
                self.channel,
                self.name,
                scores=lambda fold, part: scores_of(fold.models[self.name], by_part[id(part)]),
            )
        )

    def _complexity(self, circuit: Circuit) -> Block:
        """The paper's cc: gates times shots, beside the terms in a classical computer's sums."""
        estimator, test = self.estimators[0], self.channel.folds[0].test
        # Most events of an experiment are background, so its success rate sets the cost.
        weights = np.abs(test.yields.weights[:, 0])
        rate = float(weights @ self.exact[1].sum(axis=1) / weights.sum())
        successes = getattr(estimator, "successes", None) or SUCCESSES
        shots = getattr(estimator, "shots", None) or successes / max(rate, 1e-300)
        return {
            "shots": shots,
            "success_rate": rate,
            "quantum": circuit.cost()["total"] * shots,
            "tknn": estimator.n_events_ * estimator.n_features_in_,
            "direct": circuit.classes * 4 ** estimator.encoder().qubits,
        }


def headline(block: Mapping[str, object]) -> Block:
    figures = ("auc", "reach", "precision")
    return {key: value for key, value in block.items() if key.removesuffix("_error") in figures}
