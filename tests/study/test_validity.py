import pytest

import hepsift
from hepsift.examples import HOME
from hepsift.study.schema import Coefficient
from hepsift.study.validity import scales

ONE_CUT = {"classifiers": dict.fromkeys(["qsn", "vqsn", "tknn", "trees"])}


@pytest.mark.parametrize(
    ("coefficient", "end", "scale"),
    [
        ({"unit": "TeV^-4"}, 1 / 16, 2000),
        ({"unit": "TeV^-4", "prefactor": 1 / 16}, 1 / 16, 1000),
        ({"unit": "GeV^-4"}, 1e-12, 1000),
        ({"unit": "1/TeV^2"}, 0.25, 2000),
        ({"unit": "/TeV"}, 0.5, 2000),
        ({"unit": "fb"}, 0.5, None),
    ],
)
def test_the_scale_follows_the_unit_and_the_prefactor(coefficient, end, scale):
    assert scales([[None, end]], Coefficient(**coefficient)) == [None, pytest.approx(scale)]


def run(**changes):
    return hepsift.run(HOME / "triphoton/study.toml", settings=ONE_CUT | changes, workers=1)


def test_clipping_above_every_event_changes_nothing_and_below_them_loses_the_limit():
    validity = {"energy": "hardest[2].E", "clip_at": ["2 TeV", "700 GeV", "1 GeV"]}
    block = run(validity=validity)["classifiers"]["cuts"]
    (low, high), *_ = block["reach"]["fT0"]["2"]
    assert block["validity"]["fT0"]["scale_gev"]["2"] == pytest.approx(
        [1000 * (-low) ** -0.25, 1000 * high**-0.25]
    )
    nothing, some, everything = block["validity"]["fT0"]["clipped"]
    assert nothing["reach"]["2"] == [[None, None]]
    assert some["reach"]["2"][-1][1] > 1.2 * high
    assert everything["reach"] == block["reach"]["fT0"]
    assert [step["valid"] for step in (nothing, some, everything)] == [False, True, False]


def test_default_energies_rise_to_hold_the_whole_signal():
    block = run(validity={"energy": "hardest[2].E"})["classifiers"]["cuts"]
    energies = [step["energy_gev"] for step in block["validity"]["fT0"]["clipped"]]
    assert energies == sorted(set(energies))
    assert len(energies) > 4
    assert energies[-1] == 1000  # the softest of three photons has at most a third of 3 TeV
