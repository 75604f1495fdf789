"""The sampler's connection to the daemon: who may use it, and what happens when either ends."""

import os
import signal
import socket
import struct
import time

import pytest

import raw_shim
from harness import BUILD, PROGRAMS, TIMEOUT_S, wait_for
from stack_planting import ENVIRONMENT, await_named, plan, processes_of

CONTROL_MAGIC, STACKS_MAGIC, SAMPLE_PID = 0x43415047, 0x31535047, 4
NOTICE = struct.Struct("=IIQQ40x")
PROCESS, RING, HITCH = 1, 2, 3
REPORT_SIZE, DEBUGGER = 1104, 5
SLEEPS = [PROGRAMS / "c-game", "1000000", "150", *(f"{n}:sleep" for n in range(20, 5000, 20))]


def await_hitch(daemon, pid, test):
    return wait_for(lambda: [hitch for hitch in daemon.get(f"/v1/hitches?pid={pid}")["hitches"]
                             if test(hitch)], "such a hitch")[0]


def is_placed(hitch):
    return (hitch["place"] or "").startswith("limit_rate (c-game.c:")


def reason_of(hitch):
    return (hitch["no_stack"] or {}).get("reason")


def raw_sampler(daemon):
    peer = raw_shim.open_shim(daemon)
    peer.send(struct.pack("=IIIIQ", CONTROL_MAGIC, 1, SAMPLE_PID, 0, os.getpid()))
    return peer


def report(hitch):
    """It has no frames, and says that a debugger was attached."""
    return struct.pack("=IIQ4I", STACKS_MAGIC, DEBUGGER, hitch, 0, 0, 0, 1).ljust(REPORT_SIZE + 1,
                                                                                  b"\0")


def asked_hitch(peer):
    kinds = []
    while HITCH not in kinds:
        data, fds, _, _ = socket.recv_fds(peer, 256, 1)
        _, kind, _, hitch = NOTICE.unpack(data)
        kinds.append(kind)
        for fd in fds:
            os.close(fd)
    assert kinds[:2] == [PROCESS, RING]
    return hitch


@pytest.fixture
def preloaded(daemon, spawn):
    return spawn(*SLEEPS, GPAD_SOCKET=daemon.socket, LD_PRELOAD=BUILD / "libgpa-shim.so")


def test_stacks_go_on_after_a_restart_of_the_daemon(daemon, spawn):
    spawn(BUILD / "gpactl", "run", *SLEEPS, GPAD_SOCKET=daemon.socket, **ENVIRONMENT)
    pid = await_named(daemon, "c-game")
    await_hitch(daemon, pid, is_placed)
    daemon.stop()
    daemon.start()
    since_us = time.monotonic_ns() // 1000
    await_hitch(daemon, pid, lambda hitch: is_placed(hitch) and
                hitch["end_monotonic_us"] > since_us)


def test_a_launcher_may_exit_before_its_game_has_drawn(daemon):
    done = daemon.gpactl("run", "sh", "-c", '(sleep 0.5; exec "$@") >/dev/null 2>&1 &', "launcher",
                         *SLEEPS, **ENVIRONMENT)
    assert done.returncode == 0
    pid = await_named(daemon, "c-game")
    await_hitch(daemon, pid, is_placed)
    os.kill(pid, signal.SIGKILL)
    wait_for(lambda: not processes_of(daemon), "the sampler to end with its run")


def test_a_run_inside_a_recording_has_its_stacks_in_it(daemon, scratch):
    path = scratch / "run.gpad"
    daemon.gpactl("record", "-o", path, "--", BUILD / "gpactl", "run", "-q", PROGRAMS / "c-game",
                  *plan(["sleep"], 300), **ENVIRONMENT)
    assert "from limit_rate (c-game.c:" in daemon.gpactl("report", "--hitches", path).stdout


def test_a_recording_samples_a_program_whose_shim_was_preloaded_by_hand(daemon, spawn, scratch,
                                                                        preloaded):
    assert reason_of(await_hitch(daemon, preloaded.pid, bool)) == "off"
    path = scratch / "run.gpad"
    gpactl = spawn(BUILD / "gpactl", "record", "-o", path, str(preloaded.pid),
                   GPAD_SOCKET=daemon.socket, **ENVIRONMENT)
    await_hitch(daemon, preloaded.pid, is_placed)
    gpactl.terminate()
    assert gpactl.wait(TIMEOUT_S) == 0
    assert "from limit_rate (c-game.c:" in daemon.gpactl("report", "--hitches", path).stdout


def test_only_the_sampler_that_was_asked_can_answer(daemon, preloaded):
    with raw_sampler(daemon) as asked:
        hitch = asked_hitch(asked)
        pending = await_hitch(daemon, preloaded.pid, lambda it: reason_of(it) == "pending")
        assert not pending["context"]["settled"]

        def reason():
            return reason_of(daemon.hitches(preloaded.pid)[pending["frame"]])

        with raw_sampler(daemon) as other:
            other.send(report(hitch))
            # The daemon reads in order, and hangs up on this.
            other.send(b"junk")
            assert other.recv(256) == b""
        assert reason() == "pending"
        asked.send(report(hitch))
        wait_for(lambda: reason() == "debugger", "the answer")
        await_hitch(daemon, preloaded.pid, lambda it: reason_of(it) == "pending")
    assert await_hitch(daemon, preloaded.pid,
                       lambda it: reason_of(it) == "dropped")["frame"] > pending["frame"]


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can become another user")
def test_another_users_sampler_is_given_no_ring(daemon, preloaded):
    daemon.await_frames(preloaded.pid, 5)
    daemon.socket.parent.chmod(0o755)
    os.seteuid(65534)
    try:
        stranger = raw_sampler(daemon)
    finally:
        os.seteuid(0)
    with stranger, raw_sampler(daemon) as owner:
        asked_hitch(owner)
        stranger.setblocking(False)
        with pytest.raises(BlockingIOError):
            stranger.recv(256)
