import io
import subprocess
import sys
import threading

import pytest

from hepsift.report import progress
from hepsift.runtime.progress import track


class Stream(io.StringIO):
    def __init__(self, *, is_terminal):
        super().__init__()
        self.is_terminal, self.written = is_terminal, threading.Event()

    def isatty(self):
        return self.is_terminal

    def write(self, text):
        super().write(text)
        self.written.set()


def test_a_log_gets_one_line_for_a_long_step_and_none_for_a_short_one(monkeypatch):
    monkeypatch.setattr(sys, "stderr", log := Stream(is_terminal=False))
    with progress.progress_bars():
        assert list(track(range(3), "Short", 3)) == [0, 1, 2]
        monkeypatch.setattr(progress, "LONG_SECONDS", 0.0)
        for _ in track(range(3), "Long", 3):
            assert log.written.wait(30)
    assert log.getvalue() == "Long ...\n"


def test_a_failed_step_leaves_no_timer_to_hold_up_the_exit(monkeypatch):
    monkeypatch.setattr(progress, "LONG_SECONDS", 1000.0)
    with pytest.raises(KeyError), progress.progress_bars():
        unfinished = iter(track(range(3), "Failing"))
        raise KeyError(next(unfinished))
    timers = [thread for thread in threading.enumerate() if isinstance(thread, threading.Timer)]
    assert all(timer.finished.is_set() for timer in timers)


def test_a_terminal_gets_nested_bars_with_their_labels_as_text(monkeypatch, capsys):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("COLUMNS", "120")
    monkeypatch.setattr(sys, "stderr", terminal := Stream(is_terminal=True))
    with progress.progress_bars():
        pairs = [(a, b) for a in track("xy", "Outer [/b]", 2) for b in track("z", "Inner")]
    assert pairs == [("x", "z"), ("y", "z")]
    assert any(
        "Outer [/b]" in frame and "Inner" in frame for frame in terminal.getvalue().split("\r")
    )
    assert not capsys.readouterr().out


def test_the_terminal_needs_no_heavy_library():
    code = "import sys, hepsift.report.terminal; print({'numpy', 'matplotlib'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
