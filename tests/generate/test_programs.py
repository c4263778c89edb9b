import os
import signal
import subprocess
import sys
import time

import psutil
import pytest

from hepsift.generate import programs
from hepsift.runtime.errors import InputError

# Starts a child of its own, notes both process numbers, and waits.
FAMILY = """
import os, time
if child := os.fork():
    open("pids.partial", "w").write(f"{os.getpid()} {child}")
    os.rename("pids.partial", "pids")
time.sleep(60)
"""
RUNNER = f"""
import os, pathlib, signal, sys
from hepsift.generate import programs
signal.signal(signal.SIGINT, signal.default_int_handler)
here = pathlib.Path()
programs.run([sys.executable, "-c", {FAMILY!r}], folder=here, log=here / "log", environment={{}})
"""


def run(command, folder, **options):
    return programs.run(
        command, folder=folder, log=folder / "log", environment=os.environ, **options
    )


def eventually(condition):
    deadline = time.monotonic() + 30
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.02)
    return condition()


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_program_and_its_children_end_with_the_run(tmp_path, how):
    with subprocess.Popen([sys.executable, "-c", RUNNER], cwd=tmp_path) as runner:
        assert eventually((tmp_path / "pids").exists)
        family = [int(pid) for pid in (tmp_path / "pids").read_text().split()]
        assert not any(map(has_ended, family))
        runner.send_signal(how)
    assert eventually(lambda: all(map(has_ended, family)))


def test_arguments_reach_the_program_as_text(tmp_path):
    text = "$(touch made); `touch made`"
    assert run([sys.executable, "-c", "import sys; print(sys.argv[1])", text], tmp_path) == 0
    assert programs.said(tmp_path / "log") == text + "\n"
    assert not (tmp_path / "made").exists()


def test_a_program_that_stops_reading_gives_its_status(tmp_path):
    assert run([sys.executable, "-c", "exit(3)"], tmp_path, feed=[bytes(1 << 20)] * 4) == 3


def test_a_fault_in_the_feed_ends_the_program(tmp_path):
    def feed():
        yield b"x"
        raise InputError("no more")

    with pytest.raises(InputError, match="no more"):
        run([sys.executable, "-c", "import time; time.sleep(600)"], tmp_path, feed=feed())


def test_a_failure_quotes_the_complaint_and_names_the_log(tmp_path):
    (tmp_path / "log").write_text("fine\n\x1b[31mError: no such thing\x1b[0m\n")
    message = str(programs.failure("it failed", tmp_path / "log"))
    assert message == f'it failed. It said: "Error: no such thing". The log is {tmp_path}/log'
