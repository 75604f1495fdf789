"""What all tests of the stack sampler share."""

import os
import platform
import signal
from contextlib import suppress

import pytest

from stack_planting import processes_of


@pytest.fixture(autouse=True)
def sampler(gpad):
    """A test that fails leaves nothing running, though not all that it started is its child."""
    if platform.machine() != "x86_64":
        pytest.skip("stacks are sampled on x86-64 only")
    yield
    for pid in processes_of(gpad):
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
