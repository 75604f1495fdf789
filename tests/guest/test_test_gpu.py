"""The test GPU does what other tests take as their truth. No daemon runs here."""

import re
import time
from pathlib import Path

import pytest

from gpu_modules import nvidia_ioctl, uvm_ioctl

MS = 1_000_000

pytestmark = pytest.mark.oldest_and_newest


def engine_ns(client):
    text = "".join(path.read_text() for path in Path(f"/proc/{client.pid}/fdinfo").iterdir())
    return {ring: int(ns) for ring, ns in re.findall(r"drm-engine-(\w+):\t(\d+) ns", text)}


def took_ms(times):
    return (times["end_ns"] - times["start_ns"]) / MS


def test_jobs_wait_for_what_they_should_and_fdinfo_has_their_time(test_gpu, gpu_client):
    client, rival = gpu_client(), gpu_client()
    assert took_ms(client.run(us=10_000, repeats=4)) >= 50
    assert took_ms(client.run(fence_us=50_000)) >= 50
    assert took_ms(client.run(evict_us=50_000)) >= 50
    first = client.run(ring="copy", us=60_000, wait=0)
    assert client.run(after=1)["end_ns"] >= first["start_ns"] + 60 * MS
    first = rival.run(ring="firmware", us=50_000, wait=0)
    client.run(ring="firmware", us=70_000)
    assert time.monotonic_ns() >= first["start_ns"] + 120 * MS
    assert engine_ns(client) == {"gfx": 50 * MS, "copy": 60 * MS, "firmware": 70 * MS}


@pytest.mark.parametrize("ring", ["gfx", "firmware"])
def test_a_reset_ends_only_the_hung_job(modules, gpu_client, ring):
    modules("test_gpu", timeout_ms=500)
    client = gpu_client()
    assert client.run(ring=ring, hang=1)["end_ns"] == 0
    hung = client.run(ring=ring, hang=1, wait=0)
    assert client.run(ring=ring, us=1000, repeats=3)["end_ns"] > hung["start_ns"] + 450 * MS
    # The module can be unloaded although a client was killed with jobs in its queues.
    client.run(ring=ring, us=50_000, repeats=5, evict_us=1000, wait=0)


def test_flips_complete_at_vblanks(modules, gpu_client):
    modules("test_gpu", refresh_hz=50)
    client = gpu_client()
    flips = [flip for atomic in (0, 1)
             for flip in client.run(count=0, flips=5, atomic=atomic)["flips"]]
    for (sequence, time_ns), (later, later_ns) in zip(flips, flips[1:]):
        assert later_ns - time_ns == (later - sequence) * 20 * MS > 0


def test_nvidias_nodes_stall_as_asked_and_have_no_btf(nvidia):
    with open("/dev/nvidiactl") as control, open("/dev/nvidia0") as gpu, \
            open("/dev/nvidia-uvm") as uvm:
        start_ns = time.monotonic_ns()
        nvidia_ioctl(control, sleep_us=50_000)
        nvidia_ioctl(gpu, sleep_us=50_000, wrapped=True)
        uvm_ioctl(uvm, 51, sleep_us=50_000)
        assert time.monotonic_ns() - start_ns >= 150 * MS
    assert not list(Path("/sys/kernel/btf").glob("nvidia*"))
