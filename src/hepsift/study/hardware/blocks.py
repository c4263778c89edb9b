"""What a channel's quantum classifiers, and those on two features, add to results.json."""

from collections.abc import Callable
from functools import cache
from pathlib import Path

from hepsift.classifiers.circuits import has_circuit
from hepsift.quantum.routing import read_coupling_map
from hepsift.runtime.errors import InputError, located, nearest
from hepsift.study.analysis.blocks import Block
from hepsift.study.channel import Channel, Part
from hepsift.study.hardware.device import Device
from hepsift.study.hardware.forecast import Forecast
from hepsift.study.hardware.manifest import read_manifest
from hepsift.study.hardware.maps import decision_maps, is_planar
from hepsift.study.hardware.measured import measured
from hepsift.study.schema import Study


def device_of(study: Study, folder: Path) -> Device:
    """`folder` is the study file's."""
    path = study.hardware.coupling_map
    with located("hardware.coupling_map"):
        return Device(study.hardware.noise, read_coupling_map(folder / path) if path else None)


def check_hardware(study: Study, folder: Path) -> None:
    """Find what is wrong with the files under [hardware] before anything is trained."""
    device_of(study, folder)
    channels = study.whole_channels()
    for label, path in study.hardware.counts.items():
        with located(f"hardware.counts.{label}"):
            manifest = read_manifest(folder / path)
            known = channels[manifest.channel].classifiers if manifest.channel in channels else {}
            if (name := manifest.classifier) not in known:
                raise InputError(
                    f"the circuits are of {name!r}, which this study lacks. {nearest(name, known)}"
                )
            if f"{name} on {label}" in known:
                raise InputError(f"a classifier is named '{name} on {label}'; rename one")


def hardware_blocks(
    study: Study, channel_name: str, channel: Channel, training: Callable[[], Part], folder: Path
) -> dict[str, Block]:
    """Additions to `classifiers`. `training` gives the first fold's training part."""
    device, training = device_of(study, folder), cache(training)
    blocks: dict[str, Block] = {}
    for name, model in channel.folds[0].models.items():
        block = blocks[name] = {}
        with located(f"classifiers.{name}"):
            if has_circuit(model.estimator):
                block["hardware"] = Forecast(study, channel, name, device).block()
            is_learnt = channel.settings.classifiers[name].kind != "cuts"
            if is_learnt and is_planar(model, channel.folds[0].test):
                noisy = device if block.get("hardware", {}).get("noise") else None
                block["maps"] = decision_maps(model, training(), study.hardware.shots, noisy)
    for label, path in study.hardware.counts.items():
        with located(f"hardware.counts.{label}"):
            manifest = read_manifest(folder / path)
            if manifest.channel != channel_name:
                continue
            name = manifest.classifier
            if "hardware" not in blocks[name]:
                raise InputError(f"the circuits are of {name!r}, which is no longer quantum")
            block, comparison = measured(study, channel, manifest, folder / path)
        blocks[name]["hardware"].setdefault("measured", []).append({"label": label} | comparison)
        kind = channel.settings.classifiers[name].kind
        blocks[f"{name} on {label}"] = block | {"kind": kind, "measured_from": name}
    return blocks
