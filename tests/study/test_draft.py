import tomllib

import pytest
from support.event_files import lhe, lhe_event, random_lhco, random_lhe, saved

import hepsift
from hepsift.events.formats.banner import Banner
from hepsift.study.draft import draft


def banner(orders, ft0=1e-12, model="dim8", seed=1, weights=""):
    return f"""<MG5ProcCard>\nimport model {model}\ngenerate e+ e- > a a {orders}\n</MG5ProcCard>
<MGRunCard>\n {seed} = iseed\n</MGRunCard>
<slha>\nBLOCK DIM8\n 1 {ft0} # ft0\n 2 0.0 # ft1\nBLOCK MASS\n 23 91.2 # mz\n</slha>
<initrwgt><weightgroup name='mg_reweighting'>{weights}</weightgroup></initrwgt>\n"""


def drafted(folder, **files):
    paths = [saved(folder, content, name) for name, content in files.items()]
    (folder / "study").mkdir()
    path = saved(folder / "study", draft(paths, folder / "study"), "study.toml")
    return path, tomllib.loads(path.read_text())


@pytest.mark.parametrize(
    ("orders", "model", "part"),
    [
        ("NP=0", "dim8", "sm"),
        ("QED=2 NP<=1 NP^2==1", "dim8", "linear"),
        ("NP==1 SMHLOOP=0", "dim8", "quadratic"),
        ("NP<=1 NP^2==2", "dim8", "quadratic"),
        ("NP=1", "dim8", "full"),
        ("NP=2 NP^2==2", "SMEFTatNLO-LO", "linear"),
        ("NP=1 NP^2<=1", "dim8", None),
        ("NP=2", "dim8", None),
        ("NP=1, z > e+ e- NP=1", "dim8", None),
        ("", "dim8", None),
    ],
)
def test_coupling_orders_give_the_part_only_where_they_settle_it(orders, model, part):
    assert Banner(banner(orders, model=model)).part == part


def test_banners_give_a_study_of_limits_that_runs(tmp_path):
    path, study = drafted(
        tmp_path,
        sm=random_lhe(300, 1, header=banner("NP=0")),
        sm_more=random_lhe(300, 2, header=banner("NP=0", seed=2)),
        squared=random_lhe(300, 3, header=banner("NP==1", ft0=3e-13)),
    )
    assert study["samples"]["sm"]["files"] == ["../sm", "../sm_more"]
    signal = study["samples"]["squared"]
    assert (signal["role"], signal["part"]) == ("signal", "quadratic")
    assert (signal["coefficients"], study["coefficients"]["ft0"]["unit"]) == (
        {"ft0": 0.3},
        "TeV^-4",
    )
    assert (study["sqrt_s"], study["result"]["kind"]) == ("13000 GeV", "limits")
    hepsift.run(path, dry_run=True, settings={"classifiers.trees": None})


def test_reweighting_points_are_the_cards_values_with_their_changes(tmp_path):
    weights = """<weight id='up'>set param_card dim8 2 2e-12 # orig: 0</weight>
    <weight id='down'>set param_card dim8 1 0.0</weight>"""
    _, study = drafted(tmp_path, full=random_lhe(5, header=banner("NP=1", weights=weights)))
    assert study["samples"]["full"]["reweighting"] == {"up": {"ft0": 1, "ft1": 2}, "down": {}}
    other = (
        "<weight id='m'>set param_card mass 23 90</weight><weight id='p'>change process x</weight>"
    )
    assert Banner(banner("NP=1", weights=other)).reweighting == {}


def test_what_files_do_not_say_is_not_guessed(tmp_path):
    path, study = drafted(tmp_path, sm=random_lhco(200, 1), signal=random_lhco(200, 2))
    assert study["samples"] == {"sm": {"files": ["../sm"]}, "signal": {"files": ["../signal"]}}
    assert not {"sqrt_s", "luminosity"} & set(study)
    assert '# cross_section = "... fb"' in path.read_text()
    hepsift.run(path, dry_run=True, settings={"classifiers.trees": None})


def test_a_tables_bookkeeping_is_no_feature(tmp_path):
    tables = {
        name: "Event,m (GeV),x,flag,weight\n"
        + "".join(f"{i},{i},{-i},{flag},2\n" for i in range(9))
        for name, flag in (("a", 0), ("b", 1))
    }
    assert drafted(tmp_path, **tables)[1]["features"] == {"m_GeV": "column('m (GeV)')", "x": "x"}


def test_odd_file_names_stay_text(tmp_path):
    name = 'a"\n[b] \\ é'
    _, study = drafted(tmp_path, **{name: lhe(lhe_event())})
    assert [sample["files"] for sample in study["samples"].values()] == [[f"../{name}"]]
    assert study["selection"]["enough_photons"] == "count(photons) >= 2"


def test_a_card_that_is_not_plainly_in_gev_keeps_its_values(tmp_path):
    sm, squared = banner("NP=0", ft0=0), banner("NP==1", ft0=1.0)
    _, study = drafted(
        tmp_path, sm=random_lhe(9, 1, header=sm), new=random_lhe(9, 2, header=squared)
    )
    assert study["samples"]["new"]["coefficients"] == {"ft0": 1.0}
    assert "coefficients" not in study
