"""Finds a Delphes card and makes one self-contained text of it, without work that nobody reads."""

import re
from pathlib import Path

from hepsift.generate import installation
from hepsift.generate.detector import DELPHES, DELPHES_CARDS, Detector
from hepsift.runtime.errors import InputError

COMMENT = re.compile(r"^[ \t]*#.*\n", re.M)
SOURCE = re.compile(r"^[ \t]*source[ \t]+(\S+).*", re.M)
EXECUTION_PATH = re.compile(r"(?<=set ExecutionPath \{)[^}]*")
MODULE = re.compile(r"^[ \t]*module\s+(\w+)\s+(\w+)", re.M)
# Writing these takes most of Delphes's time, and the event record has no place for them.
UNREAD_BRANCH = re.compile(
    r"^[ \t]*add Branch\s+\S+\s+(Particle|Tower|Gen\w+|FatJet|ScalarHT|\w+Durham\w+)\s.*\n", re.M
)
DEEPEST_SOURCE = 20


def card_text(detector: Detector, folder: Path) -> str:
    """The card that `detector` names. A path is relative to `folder`."""
    if detector.card not in DELPHES_CARDS:
        return _pruned(_inlined(folder / detector.card, (folder / detector.card).parent))
    path = _installed(DELPHES_CARDS[detector.card])
    if detector.card == "muon-collider":
        return _pruned(_with_plain_jets(path.read_text()))
    return _pruned(_inlined(path, path.parent))


def _installed(name: str) -> Path:
    home = installation.require(DELPHES).resolve().parent
    places = [home / "cards", home.parent / "cards", home.parent / "share/Delphes/cards"]
    for place in places:
        if (place / name).is_file():
            return place / name
    raise InputError(f"Delphes in {home} has no cards/{name}; give the card's path instead")


def _inlined(path: Path, top: Path, depth: int = 0) -> str:
    """Delphes looks for every sourced file beside the first card."""
    if depth > DEEPEST_SOURCE:
        raise InputError(f"the Delphes card {path} sources itself; remove that line")
    try:
        text = path.read_text(errors="replace")
    except OSError as error:
        raise InputError(f"cannot read the Delphes card {path}: {error.strerror}") from None
    return SOURCE.sub(lambda line: _inlined(top / line[1].strip('"'), top, depth + 1), text)


def _with_plain_jets(card: str) -> str:
    """The muon-collider card without its Valencia jets, whose files conda's package lacks.

    Its kT jets become the jets, and are made from what the isolated photons and leptons leave.
    """
    card = SOURCE.sub("", card).replace("/KTjets KTjet ", "/KTjets Jet ")
    card = re.sub(r".*add Branch \S*VLC.*\n", "", card)
    card = re.sub(
        r"(FastJetFinderKt \{[^}]*InputArray )EFlowMerger", r"\1UniqueObjectFinder", card, count=1
    )
    listed = " ".join(EXECUTION_PATH.findall(card)).split()
    return _without(card, set(listed) - {name for _, name in MODULE.findall(card)})


def _pruned(card: str) -> str:
    card = UNREAD_BRANCH.sub("", COMMENT.sub("", card))
    unused = {
        name
        for kind, name in MODULE.findall(card)
        if kind == "FastJetFinder" and not re.search(rf"\b{name}/", card)
    }
    return _without(card, unused)


def _without(card: str, modules: set[str]) -> str:
    """The card with these modules taken off its execution path."""
    return EXECUTION_PATH.sub(
        lambda path: " ".join(name for name in path[0].split() if name not in modules), card
    )
