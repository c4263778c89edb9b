"""A run's page."""

from collections.abc import Mapping
from html import escape
from pathlib import Path
from typing import Any

from hepsift.report.terminal import as_text
from hepsift.runtime.executor import Executor


def write_report(results: Mapping[str, Any], folder: Path, executor: Executor) -> None:
    page = f'<!doctype html><meta charset="utf-8"><pre>{escape(as_text(results))}</pre>'
    (folder / "report.html").write_text(page, encoding="utf-8")
