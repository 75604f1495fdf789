import json
import sys
from pathlib import Path

import pytest

from harness import BUILD, PROGRAMS
from machine import Machine, put
from xvfb import xvfb


@pytest.fixture(scope="session")
def display():
    with xvfb() as name:
        yield name


@pytest.fixture
def machine(scratch):
    return Machine(scratch / "root")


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


class Nvml:
    """Steers the stand-in library; see tests/programs/fake-nvml.c."""

    def __init__(self, directory):
        self.directory = directory
        self.set(calls=b"", gpu_load=55, memory_load=12, encoder_load=7, decoder_load=0, clock=2505,
                 max_clock=3105, memory_clock=11201, max_memory_clock=11301, power_mw=215500,
                 limit_mw=320000, energy_mj=987654321, fan=41, temperature=63, reasons=1,
                 memory="16000 300 4000")

    def set(self, **files):
        put(self.directory, files)

    def environment(self, build="nvml"):
        return {"LD_LIBRARY_PATH": PROGRAMS / build, "FAKE_NVML": self.directory}

    def calls(self):
        """Each is the function, the thread and the time."""
        return [line.split() for line in (self.directory / "calls").read_text().splitlines()]


@pytest.fixture
def nvml(scratch):
    return Nvml(scratch / "nvml")
