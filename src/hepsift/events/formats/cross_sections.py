"""Which of the cross sections that files state can be believed."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from hepsift.events.info import FileInfo


@dataclass(frozen=True)
class Stated:
    value: float  # pb
    error: float = math.nan
    events: int = 1

    @property
    def is_placeholder(self) -> bool:
        """Powheg writes -1, Sherpa 1, and Delphes leaves unset memory, -1.588e-23."""
        if abs(self.value) == 1:
            return not 0 < self.error < 1
        return not 1e-20 < abs(self.value) < math.inf


def with_cross_section(info: FileInfo, runs: Sequence[Stated | None], source: str) -> FileInfo:
    """`info` with the cross section of the runs joined in a file, which estimate one number."""
    stated = [run for run in runs if run is not None]
    if not stated:
        return info
    if filler := next((run for run in stated if run.is_placeholder), None):
        return replace(info, cross_section_source=f"{filler.value:g} in {source} is a placeholder")
    events = [max(run.events, 1) for run in stated]
    shares = [(count / sum(events), run) for count, run in zip(events, stated, strict=True)]
    mean = sum(share * run.value for share, run in shares)
    error = math.hypot(*(share * run.error for share, run in shares))
    if len(stated) < len(runs) or any(_disagrees(run, mean, error) for run in stated):
        values = ", ".join("none" if run is None else f"{run.value:g} pb" for run in runs[:6])
        return replace(info, cross_section_source=f"the files joined in it disagree: {values}")
    return replace(
        info,
        cross_section_pb=mean,
        cross_section_error_pb=error if error > 0 else None,
        cross_section_source=source + f", averaged over {len(runs)} joined files" * (len(runs) > 1),
    )


def _disagrees(run: Stated, mean: float, error: float) -> bool:
    gap = abs(run.value - mean)
    return gap > 0.1 * abs(mean) and not gap < 5 * math.hypot(run.error, error)
