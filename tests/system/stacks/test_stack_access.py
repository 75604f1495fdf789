"""Who gets stacks, and what a hitch says when it has none."""

import sys

import pytest

from harness import BUILD, PROGRAMS
from stack_planting import C_GAME_WAYS, as_user, plan, play, processes_of
from visitors import ALICE, BOB, needs_root, visit

CONTENT = ["stack", "place", "stack_ms", "stack_percent", "state", "system_call", "path",
           "descriptor", "waited_for", "other_stacks", "cpu_users"]
PLAN = plan(["cpu"], 400)
# As a container's or a service's filter does.
WITHOUT_PTRACE = [sys.executable, "-c", """
import ctypes, errno, os, sys
ALLOW, FAIL = 0x7fff0000, 0x50000
seccomp = ctypes.CDLL("libseccomp.so.2")
seccomp.seccomp_init.restype = ctypes.c_void_p
rules = ctypes.c_void_p(seccomp.seccomp_init(ALLOW))
for call in b"ptrace", b"process_vm_readv":
    number = seccomp.seccomp_syscall_resolve_name(call)
    assert seccomp.seccomp_rule_add(rules, FAIL | errno.EPERM, number, 0) == 0
assert seccomp.seccomp_load(rules) == 0
os.execv(sys.argv[1], sys.argv[1:])
"""]


def reason(hitch):
    """All else must work as it does with a stack."""
    assert hitch["frame_time_ms"] >= 400 and hitch["parts_ms"]["cpu"] > 0
    assert (hitch["stack"], hitch["place"]) == (None, None) and hitch["no_stack"]["message"]
    return hitch["no_stack"]["reason"]


def test_no_stacks_turns_it_off(daemon):
    hitch = play(daemon, "--no-stacks", PROGRAMS / "c-game", *PLAN).hitch("cpu")
    assert reason(hitch) == "off" and not any(hitch[key] for key in CONTENT)


@pytest.mark.once
@pytest.mark.parametrize("command", ["run", "record"])
def test_no_stacks_starts_no_sampler(daemon, spawn, scratch, command):
    spawn(BUILD / "gpactl", command, *["-o", scratch / "run"] * (command == "record"),
          "--no-stacks", PROGRAMS / "c-game", "20", "0", "20:pause_asleep",
          GPAD_SOCKET=daemon.socket)
    daemon.await_snapshot(lambda snapshot: any(
        (process["frames"] or {}).get("count") == 19 for process in snapshot["processes"]))
    assert sorted(processes_of(daemon).values()) == ["c-game", "gpactl"]


@pytest.mark.once
def test_a_program_in_a_debugger_says_so(daemon):
    played = play(daemon, "gdb", "-nx", "-batch", "-return-child-result", "-ex", "run", "--args",
                  PROGRAMS / "c-game", *PLAN, SHELL="/bin/sh")
    assert reason(played.hitch("cpu")) == "debugger"


@pytest.mark.once
def test_a_filter_that_forbids_ptrace(daemon):
    played = play(daemon, PROGRAMS / "c-game", *PLAN, gpactl=[*WITHOUT_PTRACE, BUILD / "gpactl"])
    assert reason(played.hitch("cpu")) in ("not_allowed", "seccomp")


@needs_root
@pytest.mark.once
def test_a_program_that_forbids_tracing(daemon, scratch):
    played = play(daemon, scratch / "c-game", *plan(["sleep", "forbid_tracing", "cpu"], 400),
                  gpactl=as_user(ALICE, scratch))
    assert played.hitch("sleep")["place"].startswith("limit_rate ")
    assert reason(played.hitch("cpu")) == "not_allowed"


@needs_root
def test_a_user_needs_no_privileges_and_others_see_nothing(gpad, scratch):
    daemon = gpad.start("--process-data", "everyone", "--listen", "127.0.0.1:0")
    played = play(daemon, scratch / "c-game", *plan(C_GAME_WAYS, 400),
                  gpactl=as_user(ALICE, scratch))
    assert played.wrong() == []
    path = f"/v1/hitches?all=1&pid={played.site('cpu')['tid']}"
    assert visit(daemon, path, uid=ALICE).json["hitches"] == daemon.get(path)["hitches"]
    for tcp in False, True:
        reply = visit(daemon, path, uid=BOB, tcp=tcp)
        assert len(reply.json["hitches"]) >= len(C_GAME_WAYS)
        for hitch in reply.json["hitches"]:
            assert hitch["no_stack"]["reason"] == "hidden"
            assert [key for key in CONTENT if hitch[key] is not None] == []
        assert "c-game.c" not in reply.text and "update_" not in reply.text
