"""Runs other programs: without a shell, into a log, and never for longer than this process."""

import os
import re
import signal
import subprocess
import sys
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from hepsift.runtime.errors import InputError

# Leads the program's process group, and ends it once this process is gone, however it went.
GUARD = "import os; os.read(0, 1); os.killpg(0, 9)"
COMPLAINT = re.compile(
    r"^.*(error|exception|invalidcmd|critical|\*\*\* break).*(\n.*){0,2}", re.I | re.M
)
BOILERPLATE = re.compile(
    r"^(write debug file|If you need help|command not executed|Please report|quit$).*\n", re.M
)
COLOURS = re.compile(r"\x1b\[[\d;]*m")


def run(
    command: Sequence[str | Path],
    *,
    folder: Path,
    log: Path,
    environment: Mapping[str, str],
    feed: Iterable[bytes] = (),
) -> int:
    """The exit status of `command`, which reads `feed` and adds all that it says to `log`."""
    guard_command = [sys.executable, "-I", "-S", "-c", GUARD]
    with (
        log.open("ab") as output,
        subprocess.Popen(guard_command, stdin=subprocess.PIPE, process_group=0) as guard,
    ):
        try:
            program = subprocess.Popen(
                command,
                cwd=folder,
                env=environment,
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=output,
                process_group=guard.pid,
            )
        except OSError as error:
            raise InputError(f"{command[0]} cannot be started: {error.strerror}") from None
        assert program.stdin is not None
        try:
            with suppress(BrokenPipeError):  # its output will show that it stopped early
                program.stdin.writelines(feed)
                program.stdin.close()
            return program.wait()
        finally:
            os.killpg(guard.pid, signal.SIGKILL)
            program.wait()
            with suppress(BrokenPipeError):
                program.stdin.close()


def said(log: Path) -> str:
    return COLOURS.sub("", log.read_text(errors="replace"))


def failure(what: str, log: Path) -> InputError:
    """An error that says what went wrong, with the program's first complaint and its log."""
    complaint = COMPLAINT.search(BOILERPLATE.sub("", said(log)))
    quote = f' It said: "{" ".join(complaint[0].split())[:400]}".' if complaint else ""
    return InputError(f"{what}.{quote} The log is {log}")
