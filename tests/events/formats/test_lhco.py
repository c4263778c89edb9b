import numpy as np
import pytest
from support.event_files import lhco_event, saved

from hepsift.events.reading import describe, read
from hepsift.runtime.errors import InputError

EVENT = lhco_event(
    17,
    (1, 0.5, 5.5, 20.0, 0.0, -1.0, 0.0),
    (2, 0.1, 1.0, 30.0, 0.11, 1.0, 4.0),
    (3, 0.2, 2.0, 25.0, 1.0, -3.0, 0.0),
    (4, 1.0, 3.0, 40.0, 5.0, 7.0, 2.0),
    (4, -1.0, 0.3, 60.0, 6.0, 9.0, 0.0),
    (6, 1.5, 4.0, 15.0, 0.0, 0.0, 0.0),
)
DELPHES = "   #  typ      eta      phi      pt    jmas   ntrk   btag  had/em   dum1   dum2\n"


def test_columns_mean_what_the_format_says(tmp_path):
    events = read(saved(tmp_path, f"# typ eta\n{EVENT}# typ eta\n{EVENT}"))
    assert (events.number.tolist(), events.event_number.tolist()) == ([0, 1], [17, 17])
    event = events[1]
    assert (event.leptons.pdg.tolist(), event.taus.charge.tolist()) == ([-13, 11], [-1])
    assert event.electrons.phi[0] == pytest.approx(5.5 - 2 * np.pi)
    assert event.jets.mass.tolist() == pytest.approx([6, 5])
    assert event.jets.btag.tolist() == [False, True]
    assert "btag" not in event.muons.fields
    assert (event.missing.pt, event.missing.pz) == (pytest.approx(15), 0)


def test_delphes_second_tag_bit_is_no_b_tag(tmp_path):
    jets = read(saved(tmp_path, DELPHES + EVENT)).jets
    assert (jets.btag.tolist(), jets.tag_bits.tolist()) == ([[False, False]], [[0, 2]])


def test_a_commented_banner_gives_the_cross_section(tmp_path):
    text = f"#<LesHouchesEvents>\n##  Integrated weight (pb)  : 47.8256\n{EVENT}"
    info = describe(saved(tmp_path, text))
    assert (info.format, info.cross_section_pb, info.weighted) == ("lhco", 47.8256, False)
    assert describe(saved(tmp_path, text + text.replace("47.", "7."))).cross_section_pb is None


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("30.0", "thirty", "line 10, event 2: expected 11 numbers"),
        ("30.0 ", "", "line 10, event 2: expected 11 numbers"),
        ("2 2 0.1", "2 9 0.1", "line 10, event 2: the type must be"),
        ("   0 17 0\n", "", "line 1, event 1: expected 1 line of type 6"),
    ],
)
def test_a_fault_is_an_error_that_gives_the_place(tmp_path, old, new, message):
    with pytest.raises(InputError, match=message):
        read(saved(tmp_path, EVENT + EVENT.replace(old, new) + EVENT))
