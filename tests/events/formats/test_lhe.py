import awkward as ak
import numpy as np
import pytest
from support.event_files import PARTICLES, lhe, lhe_event, rwgt, same, saved

from hepsift.events.reading import describe, read
from hepsift.runtime.errors import InputError

CLEAN = lhe(lhe_event(), lhe_event(-0.5))


def test_the_final_state_and_header_are_read(tmp_path):
    path = saved(tmp_path, CLEAN)
    events, info = read(path), describe(path)
    assert events.photons.pt.tolist() == [[10, 5]] * 2
    assert events.particles.pdg[0].tolist() == [-11, 22, 5, 22]
    assert (events.weight.tolist(), events.number.tolist()) == ([1.5, -0.5], [0, 1])
    assert (events.missing.px[0], events.missing.py[0]) == (-1, -24)
    assert (info.cross_section_pb, info.sqrt_s, info.weight_convention) == (2.5, 13000, "average")


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\n\n").replace(" 0 ", "\t0\t"),
        CLEAN.replace("1.5", "0.15D+01"),
        CLEAN.replace("<event>", "  <event npLO=' -1 '\n trials='3'>"),
        CLEAN.replace("</event>\n", "#pdf 1 2 <x\n<mgrwt>\n1 2 3\n</mgrwt>\n7 8\n</event>"),
        CLEAN.replace("\n 22 1", "\n# a remark\n 22 1"),
        CLEAN.replace("<event>", "<eventgroup>\n<event>").replace(
            "</event>", "</event></eventgroup>"
        ),
        CLEAN.replace("</init>", f"</init>\n<!--\n{lhe_event()}-->"),
        CLEAN.replace("<header>", f"<header><!-- a -- b \x1b[1m <![CDATA[ <b> {lhe_event()}"),
        CLEAN + "Random number generator exit values: 1 2\n",
    ],
)
def test_other_writers_habits_change_nothing(tmp_path, text):
    assert same(read(saved(tmp_path, text)), read(saved(tmp_path, CLEAN, "clean")))


@pytest.mark.parametrize(
    ("processes", "expected"),
    [
        ("2\n1.5 0.1 1 1\n2.0 0.1 1 2", 3.5),
        ("1\n-0.25 0.01 1 1", -0.25),
        ("1\n1.0 0.01 1 1", 1.0),
        ("1\n-1.0 -1.0 1 1", None),
        ("2\n1 1 1 1\n1 1 1 2", None),
        ("1\n0 0 0 1", None),
        ("8", None),
        ('1\n-1 -1 1 1\n<xsecinfo neve="2" totxsec="7.5"/>', 7.5),
    ],
)
def test_processes_add_and_placeholders_are_absent(tmp_path, processes, expected):
    path = saved(tmp_path, lhe(lhe_event(), init=f"11 -11 120 120 0 0 0 0 3 {processes}"))
    assert describe(path).cross_section_pb == expected


def test_joined_files_are_read_whole_and_their_cross_sections_averaged(tmp_path):
    path = saved(tmp_path, CLEAN + lhe(lhe_event()).replace("2.5 0.01", "2.53 0.01"))
    assert read(path).number.tolist() == [0, 1, 2]
    assert describe(path).cross_section_pb == pytest.approx(2.51)


def test_joined_files_of_different_processes_have_no_cross_section(tmp_path):
    info = describe(saved(tmp_path, CLEAN + CLEAN.replace("2.5 0.01", "40 0.01")))
    assert info.cross_section_pb is None
    assert "disagree: 2.5 pb, 40 pb" in info.cross_section_source


def test_weights_go_by_name_and_positional_ones_stand_apart(tmp_path):
    first = lhe_event(extra=rwgt(**{"mu R=2": 3, "b": -4}) + "<weights> 7\n8 </weights>\n")
    second = lhe_event(extra='<rwgt><wgt id="b">6</wgt><wgt id = "mu R=2">5</wgt></rwgt>')
    path = saved(tmp_path, lhe(first, second))
    weights = read(path).weights
    assert (weights["mu R=2"].tolist(), weights.b.tolist()) == ([3, 5], [-4, 6])
    np.testing.assert_equal(ak.to_numpy(weights.position_1), [8, np.nan])
    assert read(path, fields=["weights.b"]).weights.fields == ["b"]
    with pytest.raises(InputError, match="event 2: its weight 'position_1' is missing"):
        read(path, fields=["weights.position_1"])


def test_positional_weights_take_the_headers_names(tmp_path):
    header = '<initrwgt><weight id="up">a</weight><weight id="down"/></initrwgt>'
    path = saved(tmp_path, lhe(lhe_event(extra="<weights>2 3</weights>"), header=header))
    assert read(path).weights.tolist() == [{"up": 2, "down": 3}]


def test_a_new_particle_is_visible_if_its_model_charges_it(tmp_path):
    event = lhe_event(particles=[(-9000005, 1, 3, 4, 0, 9), (9000006, 1, 1, 0, 0, 9)])
    events = read(saved(tmp_path, lhe(event, header="BLOCK QNUMBERS 9000005 # x\n  1 3 # 3Q\n")))
    assert (events.particles.charge.tolist(), events.missing.pt.tolist()) == ([[-1]], [1])


GOOD = lhe_event(extra=rwgt(a=1, b=2))
COUNT = f" {len(PARTICLES)} 1 "


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (COUNT, " 8 1 ", "fewer particles"),
        (COUNT, " 999 1 ", "fewer particles"),
        (COUNT, " 6 1 ", "more particles"),
        (COUNT, " 2000000000 1 ", "between 0 and 1,000,000"),
        (" 6 8 ", " 6 abc ", "expected 13 numbers.*6 abc 0"),
        (" 6 8 ", " 6 8 8 ", "expected 13 numbers"),
        (" 6 8 ", " 6 NaN ", "momentum is not a finite"),
        (" 22 1", " 22.5 1", "not an integer"),
        ("1.5", "nan", "weight is not a finite"),
        ("> 2 <", "> two <", "a number for a weight"),
        ("<wgt id='b'> 2 </wgt>", "", "only some of the 2 named weights"),
        ("</event>", "", "not closed"),
    ],
)
def test_a_fault_is_an_error_that_gives_the_place(tmp_path, old, new, message):
    path = saved(tmp_path, lhe(GOOD, GOOD.replace(old, new, 1), GOOD))
    with pytest.raises(InputError, match=rf"events: line (2\d|3[01234]), event 2: .*{message}"):
        read(path)
