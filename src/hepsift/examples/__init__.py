"""The papers' studies, as study files. Each is a folder here."""

import filecmp
import shutil
import tomllib
from pathlib import Path

from hepsift.runtime.errors import InputError, nearest

HOME = Path(__file__).parent


def titles() -> dict[str, str]:
    return {
        study.parent.name: tomllib.loads(study.read_text(encoding="utf-8"))["title"]
        for study in sorted(HOME.glob("*/study.toml"))
    }


def write_example(name: str, folder: Path) -> Path:
    """Copy an example and its samples into `folder`, and return its study file."""
    if name not in titles():
        raise InputError(f"there is no example {name!r}. {nearest(name, titles())}")
    copies = {file: folder / file.name for file in (HOME / name).iterdir() if file.is_file()}
    for file, copy in copies.items():
        if copy.exists() and not filecmp.cmp(file, copy, shallow=False):
            raise InputError(f"{copy} exists and differs from the example's; choose another folder")
    folder.mkdir(parents=True, exist_ok=True)
    for file, copy in copies.items():
        shutil.copyfile(file, copy)
    return folder / "study.toml"
