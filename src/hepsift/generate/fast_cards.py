"""The fast detector's parameters, in GeV, mm and tesla. docs/detector.md gives their sources."""

from typing import NamedTuple


class Tracker(NamedTuple):
    radius: float  # the calorimeters start here
    half_length: float
    field: float
    min_pt: float
    max_eta: float
    keeps_loopers: bool  # tracks that curl up and leave by the beam pipe
    barrel: tuple[float, float]  # sigma(pT) / pT = a (+) b pT, for |eta| <= 1
    forward: tuple[float, float]
    impact: tuple[float, float]  # sigma(d0) = a (+) b / (p sin^1.5 theta)


class Calorimeter(NamedTuple):
    eta_cells: int
    phi_cells: int
    resolution: tuple[float, float, float]  # sigma(E) = a E (+) b sqrt(E) (+) c
    min_energy: float
    min_significance: float


class Card(NamedTuple):
    tracker: Tracker
    electromagnetic: Calorimeter
    hadronic: Calorimeter
    dual_readout: bool  # one set of cells, each read as hadronic if any hadron reaches it
    isolation: tuple[float, float, float] | None  # for photons, electrons and muons
    max_eta: float = 3.0
    vertex_resolution: float = 0.005
    identified_above: float = 2.0
    identification: float = 0.99


CARDS = {
    "cepc": Card(
        Tracker(
            radius=1810.0,
            half_length=2350.0,
            field=3.5,
            min_pt=0.1,
            max_eta=3.0,
            keeps_loopers=False,
            barrel=(1e-3, 1e-5),
            forward=(1e-2, 1e-4),
            impact=(0.005, 0.010),
        ),
        Calorimeter(300, 360, (0.005, 0.20, 0.0), min_energy=0.5, min_significance=1.0),
        Calorimeter(150, 360, (0.01, 0.60, 0.0), min_energy=1.0, min_significance=1.0),
        dual_readout=False,
        isolation=(0.12, 0.12, 0.25),
    ),
    "idea": Card(
        Tracker(
            radius=2250.0,
            half_length=2500.0,
            field=2.0,
            min_pt=0.1,
            max_eta=2.56,
            keeps_loopers=True,
            barrel=(6e-4, 3.5e-5),
            forward=(1.5e-3, 1e-4),
            impact=(0.003, 0.015),
        ),
        Calorimeter(300, 314, (0.005, 0.03, 0.002), min_energy=0.0, min_significance=2.0),
        Calorimeter(300, 314, (0.01, 0.30, 0.05), min_energy=0.0, min_significance=2.5),
        dual_readout=True,
        isolation=None,
    ),
}
