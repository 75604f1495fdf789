"""The fixtures that the system tests and the guest tests share."""

import subprocess
import tempfile
from pathlib import Path

import pytest

from harness import Daemon, environment


@pytest.fixture
def scratch():
    """Unlike tmp_path, it is short enough to hold a socket."""
    with tempfile.TemporaryDirectory(prefix="gpad-") as directory:
        yield Path(directory)


@pytest.fixture
def gpad(scratch):
    """A daemon that the test starts."""
    daemon = Daemon(scratch)
    yield daemon
    try:
        daemon.check_replies()
    finally:
        daemon.stop()


@pytest.fixture
def daemon(gpad):
    return gpad.start()


@pytest.fixture
def spawn():
    """Starts programs that are killed when the test ends."""
    programs = []

    def start(*command, stdin=subprocess.PIPE, pass_fds=(), **changes):
        programs.append(subprocess.Popen(command, env=environment(**changes), text=True,
                                         stdin=stdin, stdout=subprocess.PIPE, pass_fds=pass_fds))
        return programs[-1]

    yield start
    for program in programs:
        with program:
            program.kill()
