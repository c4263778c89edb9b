"""A sample's files: found or generated, then described."""

import glob
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from hepsift.events.reading import FileInfo, Piece, describe, pieces
from hepsift.generate.job import Job
from hepsift.generate.madgraph import MadGraphSettings
from hepsift.observables.expression import Language
from hepsift.runtime.errors import InputError, located, nearest
from hepsift.runtime.files import digest, file_digest
from hepsift.study.schema import Study
from hepsift.study.workspace import Workspace

BRIEF_BYTES = 500 << 20


@dataclass(frozen=True)
class Source:
    path: Path
    digest: str
    info: FileInfo
    pieces: list[Piece]


def sources_of(study: Study, language: Language, workspace: Workspace) -> dict[str, list[Source]]:
    """Each sample's files. Those on disk come first, so that a typo costs no generation."""
    found, by_madgraph = {}, {}
    for name, sample in study.samples.items():
        with located(place := f"samples.{name}"):
            if sample.files:
                paths = [path for pattern in sample.files for path in _matches(pattern, workspace)]
                found[name] = open_sources(paths, workspace)
                _check(found[name], study.sqrt_s)
            elif isinstance(sample.generator, MadGraphSettings):
                by_madgraph[place] = sample.generator, _job(name, study, language, workspace)
    if by_madgraph:
        from hepsift.generate.madgraph.sample import launch_all

        launch_all(by_madgraph)
    for name, sample in study.samples.items():
        if sample.generator:
            with located(f"samples.{name}"):
                paths = sample.generator.generate(_job(name, study, language, workspace))
                found[name] = open_sources(paths, workspace)
    return {name: found[name] for name in study.samples}


def open_sources(paths: list[Path], workspace: Workspace) -> list[Source]:
    brief = sum(path.stat().st_size for path in paths if path.exists()) < BRIEF_BYTES
    return workspace.executor.map(_open, paths, label="Opening files", brief=brief)


def _open(path: Path) -> Source:
    info = describe(path)
    return Source(path, file_digest(path), info, pieces(path))


def _matches(pattern: str, workspace: Workspace) -> list[Path]:
    written = Path(pattern).expanduser()
    path = workspace.folder / written
    if path.exists():
        return [path]
    if names := glob.glob(str(written), root_dir=workspace.folder, recursive=True):  # noqa: PTH207
        return [workspace.folder / name for name in sorted(names)]
    beside = [file.name for file in path.parent.glob("*")]
    raise InputError(f"no file matches {str(path)!r}. {nearest(path.name, beside)}")


def _job(name: str, study: Study, language: Language, workspace: Workspace) -> Job:
    sample = study.samples[name]
    if study.sqrt_s is None:
        raise InputError('a generator needs the study\'s `sqrt_s`; write it like "240 GeV"')
    return Job(
        sqrt_s=study.sqrt_s,
        seed=int(digest([study.seed, name])[:7], 16),
        cache=workspace.cache,
        executor=workspace.executor,
        folder=workspace.folder,
        detector=sample.detector,
        filter=sample.filter,
        language=language,
        trial=workspace.trial,
    )


def _check(sources: list[Source], sqrt_s: float | None) -> None:
    seen: dict[str, Source] = {}
    for source in sources:
        if (first := seen.setdefault(source.digest, source)) is not source:
            raise InputError(
                f"{first.path} and {source.path} hold the same events, which would count twice. "
                "List one of them, or generate the other with a new seed."
            )
        stated = source.info.sqrt_s
        if sqrt_s and stated and abs(stated / sqrt_s - 1) > 0.02:
            raise InputError(
                f"{source.path} has beams at sqrt_s = {stated:g} GeV, but the study says "
                f"{sqrt_s:g} GeV. Correct `sqrt_s`, or leave it out."
            )


def mixed_levels(sources: Mapping[str, list[Source]]) -> list[str]:
    """A flag if the samples are not all at parton, at hadron or at detector level."""
    first = {file.info.level: name for name in reversed(list(sources)) for file in sources[name]}
    if len(first) < 2:
        return []
    examples = " and ".join(f"{name} at {level} level" for level, name in sorted(first.items()))
    return [
        f"The samples differ in their simulation: {examples}. Efficiencies are not comparable, "
        "and a classifier can learn the difference, which makes the result look too good."
    ]
