import pytest
from support.generators import fake_installation, script

from hepsift.generate import doctor, installation
from hepsift.generate.installer import install
from hepsift.runtime.errors import InputError

MANAGER = """
import pathlib, sys
if "search" in sys.argv:
    sys.exit(print('{"mg5amcnlo": [{"url": "file:///madgraph.conda"}]}'))
folder = pathlib.Path(sys.argv[sys.argv.index("--prefix") + 1]) / "bin"
folder.mkdir(parents=True, exist_ok=True)
(folder / ("mg5_aMC" if "file:///madgraph.conda" in sys.argv else "DelphesSTDHEP")).touch(0o755)
"""


@pytest.fixture
def tools(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path / "tools"))
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    monkeypatch.delenv(installation.VARIABLE, raising=False)
    return tmp_path / "tools"


def test_what_is_installed_by_default_is_found_with_no_setting(tools):
    script(tools / "mamba", MANAGER)
    assert installation.find("mg5_aMC") is None
    assert install() / "bin/mg5_aMC" == installation.find("mg5_aMC")


@pytest.mark.parametrize(
    ("code", "message"),
    [
        (None, "needs one of micromamba"),
        ("print('error: no route'); raise SystemExit(1)", "no route.*generators.log"),
        ("", "has no MadGraph"),
        ("""print('"url": "x"')""", "has no mg5_aMC"),
    ],
)
def test_a_failed_installation_says_why(tools, code, message):
    if code is not None:
        script(tools / "micromamba", code)
    with pytest.raises(InputError, match=message):
        install()


def test_a_folder_with_other_files_is_left_alone(tools, tmp_path):
    script(tools / "micromamba", MANAGER)
    with pytest.raises(InputError, match="holds something else"):
        install(tmp_path)


def test_the_doctor_tells_missing_from_broken_from_working(tmp_path, monkeypatch):
    home = fake_installation(tmp_path, monkeypatch)
    script(home / "bin/mg5_aMC", "print('--logging')")
    script(home / "bin/DelphesSTDHEP", "print('libCore.so: cannot open'); raise SystemExit(127)")
    monkeypatch.setattr(doctor, "EXTRAS", {"xxhash": "here", "no_such_module": "gone"})
    found = {check.name.split()[0]: check for check in doctor.checks()}
    assert [check.works for check in found.values()] == [True, False, True, False, False]
    assert ".[gone]" in found["no_such_module"].cure
    assert found["MadGraph"].detail.startswith("3.5.7")
    assert "libCore.so" in found["Delphes"].detail
