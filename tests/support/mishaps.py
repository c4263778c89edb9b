"""Runs that go wrong, each in a process of its own."""

import multiprocessing
import os
import resource
import signal
import sys
from pathlib import Path

import hepsift

CONTEXT = multiprocessing.get_context("forkserver")
CONTEXT.set_forkserver_preload(["hepsift.api", "hepsift.report.page", "hepsift.classifiers.simple"])


def exit_code(target, *args):
    process = CONTEXT.Process(target=target, args=args)
    process.start()
    process.join(120)
    return process.exitcode


def killed_at(event, place, study, out, cache):
    """Die with no chance to clean up, on opening or renaming a path that contains `place`."""

    def watch(name, args):
        if name == event and place in str(args[0]):
            os.kill(os.getpid(), signal.SIGKILL)

    sys.addaudithook(watch)
    hepsift.run(study, out, cache=cache, workers=1)


def out_of_space(size, study, out, cache):
    """No file may grow past `size`, which fails writes as a full disk does."""
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))
    try:
        hepsift.run(study, out, cache=cache, workers=1)
    except hepsift.InputError as error:
        sys.exit(2 if "run again" in str(error) else 1)


def dies_once(marker):
    """An observable that kills the first worker to compute it."""
    driver = os.getpid()

    def observable(events):
        if os.getpid() != driver and not Path(marker).exists():
            Path(marker).touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return events.x

    return observable
