import sys
from dataclasses import replace

import awkward as ak
import numpy as np
import pytest

from hepsift.events import reading
from hepsift.generate import pythia, pythia_run
from hepsift.generate.detector import Detector
from hepsift.generate.job import Job
from hepsift.generate.pythia import PythiaSettings
from hepsift.generate.pythia_processes import parse
from hepsift.observables.expression import Language
from hepsift.runtime.cache import Cache
from hepsift.runtime.errors import InputError
from hepsift.runtime.executor import Executor

NO_SHOWERS = ("PartonLevel:ISR = off", "PartonLevel:FSR = off", "HadronLevel:all = off")


@pytest.fixture
def job(tmp_path):
    return Job(sqrt_s=240.0, seed=1, cache=Cache(tmp_path), executor=Executor(workers=1))


def generate(job, process="Z(vv)h(bb)", events=50, isr=False, **more):
    settings = PythiaSettings(program="pythia", process=process, events=events, isr=isr, **more)
    return settings.generate(job)


def sample(job, *args, **more):
    (path,) = generate(job, *args, **more)
    return reading.read(path), reading.describe(path)


def test_stored_events_are_pythias_visible_final_state():
    lines = PythiaSettings(program="pythia", process="Zh", events=1).lines(240.0)
    batches = pythia_run.batches(pythia_run.start(lines, seed=5), 40)
    events, _ = pythia_run.observe((batch["prt"] for batch in batches), Job(240.0, 0), 5, None)
    twin = pythia_run.start(lines, seed=5)
    for event in events.to_list():
        assert twin.next()
        visible = [p for p in twin.event if p.isFinal() and p.isVisible()]
        visible.sort(key=lambda p: -p.pT())
        ours = [(p["pdg"], p["charge"], p["E"], p["vz"]) for p in event["particles"]]
        assert sorted(ours) == sorted((p.id(), p.charge(), p.e(), p.zProd()) for p in visible)
        prompt = [
            p.id()
            for p in visible
            if p.idAbs() in (11, 13)
            and not any(q.isHadron() and p.isAncestor(q.index()) for q in twin.event)
        ]
        assert [lepton["pdg"] for lepton in event["leptons"]] == prompt


@pytest.mark.parametrize(
    ("process", "femtobarns"),
    [
        ("Zh", 238),
        ("Z(vv)h(bb)", 238 * 0.2 * 0.577),
        ("Z(vv)h(ZZ)", 238 * 0.2 * 0.0262),
        ("Z(vv)h(W(lv)W(qq))", 238 * 0.2 * 0.216 * 2 * 0.216 * 0.676),
        ("Z(not vv)h(not bb)", 238 * 0.8 * 0.423),
        ("Z(jj)Z(bb)", 1120 * 2 * 0.547 * 0.152),
        ("vvh", 7.3),
    ],
)
def test_the_cross_section_includes_the_forced_decays(job, process, femtobarns):
    _, info = sample(job, process, events=1500, settings=NO_SHOWERS)
    assert info.cross_section_pb * 1e3 == pytest.approx(femtobarns, rel=0.06)


def test_forcing_one_z_leaves_those_from_the_higgs_free(job):
    events, _ = sample(job, "Z(vv)h(ZZ)", events=400, settings=NO_SHOWERS)
    assert ak.max(ak.num(events.particles)) == 4
    assert ak.mean(ak.num(events.particles)) == pytest.approx(4 * 0.8, abs=0.2)


def test_unlike_decays_come_one_of_each(job):
    events, _ = sample(job, "Z(jj)Z(bb)", settings=NO_SHOWERS)
    assert set(ak.sum(abs(events.particles.pdg) == 5, axis=1)) == {2}


def test_light_quarks_share_the_higgs_equally(job):
    events, _ = sample(job, "Z(vv)h(light)", events=900, settings=NO_SHOWERS)
    shares = np.bincount(abs(events.particles.pdg[:, 0]).to_numpy())[1:] / 900
    np.testing.assert_allclose(shares, [1 / 3] * 3, atol=0.06)


def test_a_focus_spends_events_in_its_window_and_keeps_every_rate(job):
    def rates(**more):
        events, info = sample(job, "qq", events=4000, isr=True, settings=NO_SHOWERS, **more)
        quarks = events.particles[abs(events.particles.pdg) < 6]
        inside = ((quarks[:, 0] + quarks[:, 1]).mass < 85).to_numpy()
        picobarns = events.weight.to_numpy() * info.cross_section_pb / ak.sum(events.weight)
        return inside.mean(), [picobarns[inside].sum(), picobarns[~inside].sum()]

    plain_share, plain = rates()
    share, focused = rates(focus={"visible_mass": (0, 85), "others": 0.1})
    assert share > 4 * plain_share
    assert focused[0] == pytest.approx(plain[0], rel=0.2)
    assert focused[1] == pytest.approx(plain[1], rel=0.05)


def test_more_events_make_only_the_new_chunks(job, monkeypatch):
    monkeypatch.setattr(pythia, "CHUNK_EVENTS", 20)
    first = generate(job, events=40)
    made = [path.stat().st_mtime_ns for path in first]
    more = generate(job, events=50)
    assert [path.stat().st_mtime_ns for path in more[:2]] == made
    events = ak.concatenate([reading.read(path) for path in more])
    assert events.number.tolist() == list(range(50))
    assert len(set(events.particles.E[:, 0])) == 50


def test_the_seed_alone_fixes_the_bytes(job, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHIA8DATA", str(tmp_path))  # as another Pythia's environment leaves it
    jobs = (job, replace(job, cache=Cache(tmp_path / "other")), replace(job, seed=2))
    first, again, other = (generate(each)[0].read_bytes() for each in jobs)
    assert first == again != other


def test_a_filter_drops_events_and_keeps_the_normalisation(job):
    whole, whole_info = sample(job)

    def filtered(least, **unused):
        language = Language({"many": f"count(particles) >= {least}", **unused})
        return generate(replace(job, filter="many", language=language))[0]

    path = filtered(55)
    info = reading.describe(path)
    assert (
        reading.read(path).number.tolist() == whole.number[ak.num(whole.particles) >= 55].tolist()
    )
    assert (info.generated_events, info.generated_sum_weights) == (50, 50)
    assert info.cross_section_pb == whole_info.cross_section_pb
    assert filtered(55, other="1") == path
    assert len(reading.read(filtered(1000))) == 0


def test_the_fast_detector_follows_the_shower(job):
    _, info = sample(replace(job, detector=Detector(card="cepc", program="fast")))
    assert info.level == "detector"
    assert info.cross_section_pb == sample(job)[1].cross_section_pb


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("PartonLevel:FRS = off", "'PartonLevel:FRS = off'.*Did you mean 'PartonLevel:FSR'"),
        ("PartonLevel:FSR = onn", "on or off"),
        ("StringZ:aLund = 77", "'StringZ:aLund = 77'.*not allowed"),
        ("25:m0 = 0.125TeV", "number, with no unit"),
        ("987:m0 = 1", "no such particle"),
        ("PartonLevel:FSR", "name = value"),
        ("HiggsSM:ffbar2HZ = off", "no process switched on"),
        ("Beams:eCM = 250", "sqrt_s is 240"),
        ("PartonLevel:all = off", "no particles"),
    ],
)
def test_a_setting_that_cannot_work_stops_the_run(job, line, words):
    with pytest.raises(InputError, match=words):
        generate(job, events=2, settings=[line])


@pytest.mark.parametrize("line", ["Random:seed = 3", "Beams:LHEF = events.lhe"])
def test_settings_that_would_repeat_events_are_refused(job, line):
    with pytest.raises(ValueError, match="same events"):
        generate(job, settings=[line])


def test_a_missing_extra_gives_the_install_command(job, monkeypatch):
    monkeypatch.setitem(sys.modules, "pythia8mc", None)
    with pytest.raises(InputError, match=r"pip install .*\[pythia\]"):
        generate(job)


@pytest.mark.parametrize(
    ("name", "same"),
    [
        ("h(bb) Z(vv)", "Z(vv)h(bb)"),
        ("qq", "Z/gamma(jj|bb)"),
        ("Z(not qq|vv|tautau)h", "Z(ee|mumu)h"),
        ("W(lv)W(lv)", "W(ev|muv)W(not qq|tauv)"),
    ],
)
def test_names_for_one_process_agree(name, same):
    assert parse(name) == parse(same)


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("W(ll)W", "W does not decay to ll"),
        ("Z(lv)h", "Z does not decay to lv"),
        ("Zh(tt)", "'tt' is no boson or decay"),
        ("Z(vv h", r"a \) after them"),
        ("hh", "not among the named processes"),
        ("Z(not qq|vv|ll|tautau)h", "no decay of Z is left"),
        ("Zh" + "(h" * 999, "that long"),
        ("", "no boson"),
    ],
)
def test_a_name_that_means_nothing_is_explained(name, words):
    with pytest.raises(InputError, match=words):
        parse(name)
