import os

import pytest

from kernel import IS_REALTIME


def pytest_collection_modifyitems(items):
    """These tests load probes, send invalid ioctls and install files, so only in the guest."""
    items.sort(key=lambda item: item.get_closest_marker("last") is not None)
    if "GUEST_OUT" not in os.environ:
        for item in items:
            if item.path.parent.name == "guest":
                item.add_marker(pytest.mark.skip(reason="needs the guest: use ./dev test guest"))


@pytest.fixture
def daemon(gpad):
    gpad.start("--interval", "300")
    assert gpad.get("/v1/snapshot")["sources"]["bpf"] == (
        {"state": "partial", "reason": "no kernel stacks outside fence waits, since a PREEMPT_RT "
                                       "kernel refuses BPF timers"}
        if IS_REALTIME else {"state": "ok", "reason": None})
    return gpad
