"""Runs tests/programs/stacks/fragile.c, and reads what it noticed of being sampled."""

import json

from harness import PROGRAMS, Daemon, drawn_in
from stack_planting import ENVIRONMENT, paired, plan, settled_hitches

CALLS = ["epoll_wait", "sigtimedwait", "semtimedop", "nanosleep", "poll", "select", "recv_timeout",
         "send_timeout", "recv_waitall", "write", "writev", "send", "sendmsg", "read_urandom",
         "read_zero", "getrandom", "signals"]


def faults_in(output: str) -> dict[str, int]:
    return {kind: count for kind, count in json.loads(output.splitlines()[-1])["faults"].items()
            if count}


def check_unharmed(daemon: Daemon, program: str, times: int, delay_ms: int) -> None:
    done = daemon.gpactl("run", PROGRAMS / program, *plan(times * CALLS, delay_ms, seed=1),
                         **ENVIRONMENT)
    assert (done.returncode, faults_in(done.stdout)) == (0, {}), done.stderr
    assert json.loads(done.stdout.splitlines()[-1])["stops"] >= times * len(CALLS)
    [pid] = drawn_in(done.stderr)
    played = paired(done.stdout, settled_hitches(daemon, pid))
    sampled = {truth["way"] for truth, hitch in played.pairs
               if hitch and "alternate" in [frame["function"] for frame in hitch["stack"] or []]}
    assert sampled == set(CALLS)
