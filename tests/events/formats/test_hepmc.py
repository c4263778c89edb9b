import numpy as np
import pytest
from support.event_files import hepmc, hepmc2_event, hepmc3_event, same, saved

from hepsift.events.reading import describe, read
from hepsift.runtime.errors import InputError

EVENTS = {2: hepmc2_event, 3: hepmc3_event}
versions = pytest.mark.parametrize("version", [2, 3])


@versions
def test_photons_and_leptons_are_prompt_and_tracks_know_their_vertex(tmp_path, version):
    path = saved(tmp_path, hepmc(version, EVENTS[version](7), EVENTS[version](7)))
    info, event = describe(path), read(path)[1]
    assert (info.format, info.level, info.sqrt_s) == (f"hepmc{version}", "hadron", 240)
    assert event.particles.pdg.tolist() == [22, -211, -13, 22, 22]
    assert event.particles.vx.tolist() == [0, 0.3, 0.3, 0.3, 0.3]
    assert (event.photons.pt.tolist(), len(event.leptons)) == ([5], 0)
    assert (event.tracks.charge.tolist(), event.missing.pt) == ([-1, 1], 10)
    assert (event.number, event.event_number, event.weight) == (1, 7, 2)
    with pytest.raises(InputError, match=r"hadron-level hepmc\d file holds no 'jets'.*anti_kt"):
        read(path, fields=["jets"])


@versions
def test_units_are_converted_event_by_event(tmp_path, version):
    event = EVENTS[version]
    text = hepmc(version, event(units="MEV CM"), event().replace("U GEV MM\n", ""))
    events = read(saved(tmp_path, text))
    np.testing.assert_allclose(events.photons.E[:, 0], [0.005, 5])
    np.testing.assert_allclose(events.tracks.vy[:, 0], [4, 0.4])


@versions
def test_windows_line_ends_and_surrounding_text_change_nothing(tmp_path, version):
    text = hepmc(version, EVENTS[version](), EVENTS[version]())
    messy = f"Pythia says hello\n{text}and goodbye\n".replace("\n", "\r\n")
    assert same(read(saved(tmp_path, messy)), read(saved(tmp_path, text, "clean")))


def test_the_nominal_weight_is_chosen_by_name_in_each_joined_file(tmp_path):
    first = hepmc(2, hepmc2_event(weights=(9, 8, 2), names=("ME", "a b", "Weight"), seeds=(4, 5)))
    second = hepmc(3, hepmc3_event(weights="3 7"), prelude="W Default\\|a b\n")
    events = read(saved(tmp_path, first + second))
    assert (events.weight.tolist(), events.weights["a b"].tolist()) == ([2, 3], [8, 7])


def test_the_cross_section_is_the_last_events_for_the_nominal_weight(tmp_path):
    stated = ("5 1 -1 -1 6 1", "4 0.1 -1 -1 4.5 0.1")
    events = (hepmc3_event(weights="1 1", cross_section=each) for each in stated)
    path = saved(tmp_path, hepmc(3, *events, prelude="W ME Weight\n"))
    assert describe(path).cross_section_pb == 4.5


def test_the_content_outranks_the_marker(tmp_path):
    assert describe(saved(tmp_path, hepmc(2, hepmc3_event()))).format == "hepmc3"


def test_unshowered_events_are_at_parton_level(tmp_path):
    text = hepmc(3, "E 0 0 2\nP 1 0 5 3 4 0 5 0 1\nP 2 0 21 1 0 0 1 0 1\n")
    assert read(saved(tmp_path, text)).jets.btag.tolist() == [[True, False]]


@pytest.mark.parametrize(
    ("version", "old", "new", "message"),
    [
        (3, "P 9 8 22 1 0 0 1 0 1\n", "", "declares 10 particles and has 9"),
        (3, "3 10\n", "3 99999999\n", "between 0 and 1,000,000"),
        (3, "22 3 4", "22 3 x", "expected 9 numbers for a particle"),
        (3, "0.3 0.4", "0.3 y", "expected 4 numbers for a position"),
        (3, "W 2.0", "W 2.0 3.0", "expected a number for the weights"),
        (3, "W 2.0\n", "", "1 line of weights"),
        (3, "GEV", "TEV", "units must be"),
        (2, "P 9 22 1 0 0 1 0 1 0 0 0 0\n", "", "declares 10 particles and has 9"),
        (2, "0 0 3 1 2", "0 0 4 1 2", "declares 4 vertices and has 3"),
        (2, "22 3 4", "22 3 x", "12 numbers for a particle"),
        (2, '"Weight"', '"Other"', "names differ"),
    ],
)
def test_a_fault_is_an_error_that_gives_the_place(tmp_path, version, old, new, message):
    good = EVENTS[version]()
    with pytest.raises(InputError, match=rf"line \d+, event 2: .*{message}"):
        read(saved(tmp_path, hepmc(version, good, good.replace(old, new), good)))
