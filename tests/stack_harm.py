"""Runs tests/programs/stacks/fragile.c, and reads what it noticed of being sampled."""

import json
from typing import Any

from harness import PROGRAMS, Daemon, drawn_in
from stack_planting import ENVIRONMENT, own_frame, paired, plan, settled_hitches

CALLS = ["epoll_wait", "sigtimedwait", "semtimedop", "nanosleep", "poll", "select", "recv_timeout",
         "send_timeout", "recv_waitall", "write", "writev", "send", "sendmsg", "read_urandom",
         "read_zero", "getrandom", "signals"]


def faults_in(output: str) -> dict[str, int]:
    return {kind: count for kind, count in json.loads(output.splitlines()[-1])["faults"].items()
            if count}


def was_stopped(hitch: Any) -> bool:
    """Only a stop gives the stack of a thread that is computing."""
    return bool(hitch) and any(
        (own_frame(entry.get("stack")) or {}).get("function") == "alternate"
        for entry in [hitch, *(hitch.get("other_stacks") or [])])


def check_unharmed(daemon: Daemon, program: str, times: int, delay_ms: int) -> None:
    done = daemon.gpactl("run", PROGRAMS / program, *plan(times * CALLS, delay_ms, seed=1),
                         **ENVIRONMENT)
    assert (done.returncode, faults_in(done.stdout)) == (0, {}), done.stderr
    [pid] = drawn_in(done.stderr)
    pairs = paired(done.stdout, settled_hitches(daemon, pid)).pairs
    assert len(pairs) == times * len(CALLS)
    spared = [truth["way"] for truth, hitch in pairs if not was_stopped(hitch)]
    assert len(spared) < len(pairs) / 2, f"it was hardly sampled, and never in {spared}"
