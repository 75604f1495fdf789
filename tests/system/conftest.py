import json
import sys
from pathlib import Path

import pytest

from harness import BUILD, PROGRAMS
from xvfb import xvfb


@pytest.fixture(scope="session")
def display():
    with xvfb() as name:
        yield name


class Puppet:
    """A process under the shim that evaluates what the test tells it to; see puppet.py."""

    def __init__(self, process):
        self.process, self.pid = process, process.pid

    def __call__(self, expression):
        print(expression, file=self.process.stdin, flush=True)
        return json.loads(self.process.stdout.readline())

    def finish(self):
        self.process.stdin.close()
        assert self.process.wait() == 0


@pytest.fixture
def puppet(gpad, spawn):
    def start(*behind_shim, **changes):
        preload = ":".join(map(str, [BUILD / "libgpa-shim.so", *behind_shim]))
        changes = {"GPAD_SOCKET": gpad.socket, **changes}
        return Puppet(spawn(sys.executable, Path(__file__).with_name("puppet.py"),
                            LD_PRELOAD=preload, FAKE_EGL=PROGRAMS / "libfake-egl.so", **changes))
    return start
