"""From the weights that files store to cross sections."""

from dataclasses import dataclass

import numpy as np

from hepsift.runtime.arrays import Array
from hepsift.runtime.errors import InputError
from hepsift.study.schema import Sample
from hepsift.study.sources import Source

# Files whose cross sections differ by more are different processes, not estimates of one.
DISAGREEMENT = 1.25
TYPICAL_EVENTS = 10_000


@dataclass(frozen=True)
class Normalisation:
    """Events have the cross section `sum(weights) / (sum(counts) + dropped)`, in pb."""

    weights: Array  # (events, columns), the nominal weight first
    counts: Array  # (events,)
    dropped: float  # the counts of the events that a generator's filter did not store
    source: str | None  # where the cross section came from; None if the sample has none
    relative_error: float = 0.0  # of the cross section, where the files state one
    generated: int = 0
    cross_section: float = 1.0

    @property
    def total(self) -> float:
        return float(self.counts.sum() + self.dropped)

    @property
    def typical(self) -> Array:
        """The weights of a few events; if the filter kept none, of an average one."""
        if len(self.weights):
            return self.weights[:TYPICAL_EVENTS].copy()
        return np.full((1, self.weights.shape[1]), self.cross_section * self.total / self.generated)


def normalise(sample: Sample, sources: list[Source], weights: list[Array]) -> Normalisation:
    """`weights` has each file's (events, columns). With no cross section, they add up to 1."""
    generated = np.array(
        [s.info.generated_events or len(w) for s, w in zip(sources, weights, strict=True)]
    )
    if not generated.sum():
        raise InputError("its files hold no events")
    cross_section, error, source = _stated(sample, sources, generated)
    factor = sample.k_factor * sample.branching_ratio
    if sample.is_interference and not all(source.info.weighted for source in sources):
        raise InputError(
            "its files have no weights, so the signs of the interference are lost. Use a format "
            'that keeps weights (LHE, HepMC, Delphes ROOT), or scan points with part = "full".'
        )

    # Files may follow different conventions, so each is rescaled to count its effective events.
    pooled = _per_effective_event(np.concatenate([w[:, 0] for w in weights]), 1.0)
    scales = [_per_effective_event(w[:, 0], pooled) for w in weights]
    scaled = np.concatenate([w * scale for w, scale in zip(weights, scales, strict=True)])
    counts = scaled[:, 0].copy()
    if sample.is_interference and abs(counts.sum()) < np.abs(counts).sum() / 2:
        own = [
            _own_scale(file, w[:, 0], n, cross_section)
            for file, w, n in zip(sources, weights, generated, strict=True)
        ]
        if all(own):
            in_pb = np.concatenate([w * scale for w, scale in zip(weights, own, strict=True)])
            dropped = float(generated.sum() - len(in_pb))
            return Normalisation(in_pb * factor, np.ones(len(in_pb)), dropped, "its weights")
        if abs(counts.sum()) <= 5 * np.linalg.norm(counts):
            raise InputError(
                "its weights add up to zero within their noise, and they are not in pb, so "
                "nothing fixes their scale. Store weights that average to the cross section."
            )
    dropped = sum(
        scale * (file.info.generated_sum_weights - w[:, 0].sum())
        for file, w, scale in zip(sources, weights, scales, strict=True)
        if file.info.generated_sum_weights is not None
    )
    if not sample.is_interference and counts.sum() + dropped <= 0:
        raise InputError("its weights do not add up to a positive number; is it a linear `part`?")
    scaled *= cross_section * factor
    relative_error = abs(error / cross_section) if cross_section else 0.0
    return Normalisation(
        scaled,
        counts,
        float(dropped),
        source,
        relative_error,
        int(generated.sum()),
        cross_section * factor,
    )


def _per_effective_event(weights: Array, default: float) -> float:
    squares = np.square(weights).sum()
    return float(np.abs(weights).sum() / squares) if squares else default


def _own_scale(file: Source, weights: Array, generated: int, cross_section: float) -> float:
    """The factor that makes the weights average to the cross section in pb; 0 if none does."""
    noise = 5 * np.linalg.norm(weights) / generated
    mean = (file.info.generated_sum_weights or weights.sum()) / generated
    conventions = {"average": 1.0, "sum": float(generated)}
    fitting = [
        name
        for name, scale in conventions.items()
        if abs(mean * scale - cross_section) <= noise * scale
    ]
    if file.info.weight_convention in fitting:
        return conventions[file.info.weight_convention]
    # A sum that is lost in its noise would fit any unit at all.
    return conventions[fitting[0]] if len(fitting) == 1 and abs(mean) > noise else 0.0


def _stated(
    sample: Sample, sources: list[Source], events: Array
) -> tuple[float, float, str | None]:
    """The cross section, its error, and where it came from."""
    stating = [place for place, s in enumerate(sources) if s.info.cross_section_pb is not None]
    if sample.cross_section is not None:
        value, error, source = sample.cross_section, 0.0, "the study"
    elif stating:
        values = np.array([sources[place].info.cross_section_pb for place in stating])
        if (
            sample.files
            and not sample.is_interference
            and values.max() > DISAGREEMENT * values.min() > 0
        ):
            low, high = (sources[stating[place]] for place in (values.argmin(), values.argmax()))
            raise InputError(
                f"{low.path.name} states {values.min():g} pb and {high.path.name} "
                f"{values.max():g} pb, too far apart to be one process. Give each process its "
                "own sample, or state the `cross_section`."
            )
        errors = np.array([sources[place].info.cross_section_error_pb or 0 for place in stating])
        shares = events[stating] / events[stating].sum()
        value, error = float(shares @ values), float(np.linalg.norm(shares * errors))
        source = sources[stating[0]].info.cross_section_source
    else:
        return 1.0, 0.0, None
    if value <= 0 and not sample.is_interference:
        raise InputError(
            f"its cross section is {value:g} pb, and only a linear or cross part can have one "
            "that is not positive. Correct `part` or `cross_section`."
        )
    return value, error, source
