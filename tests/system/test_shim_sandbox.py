"""The shim under seccomp filters that kill a program for a system call."""

import shutil
import signal

import pytest

from harness import PROGRAMS

SHIMS_CALLS = ["getrusage", "socket", "pread64"]


def drawn(daemon):
    return {process["pid"]: process["frames"]["all_windows_count"]
            for process in daemon.fresh_snapshot()["processes"] if process["frames"]}


@pytest.mark.once
def test_the_filter_of_these_tests_kills(puppet):
    program = puppet()
    program("forbid(['getrusage'])")
    print("libc.getrusage(0, None)", file=program.process.stdin, flush=True)
    assert program.process.wait() == -signal.SIGSYS


@pytest.mark.parametrize("more", ["None", "forbid(['openat'], error=13)"],
                         ids=["plain", "proc-hidden"])
def test_a_program_that_sandboxes_itself_draws_on_unseen(daemon, puppet, more):
    program = puppet()
    program("get_proc('glClear')")
    program(f"forbid({SHIMS_CALLS})")
    program(more)
    assert program("swap(5, before_ms=6)") == 5
    program("swap_in_threads(1, 3)")
    assert (program("counter('fake_swaps')"), drawn(daemon)) == (8, {})


def test_a_child_that_sandboxes_itself_is_left_alone_and_its_parent_is_not(daemon, puppet):
    program = puppet()
    program("swap(3)")
    _, status = program(f"swap_in_child(4, lambda: forbid({SHIMS_CALLS}))")
    program("swap(2)")
    daemon.await_frames(program.pid, 5)
    assert (status, drawn(daemon)) == (0, {program.pid: 5})


def test_an_inherited_filter_such_as_a_containers_hides_nothing(daemon, puppet):
    program = puppet()
    program("forbid(['acct'])")
    pid = program(f"subprocess.Popen(['{PROGRAMS}/swap-loop', '7'], "
                  "stdout=subprocess.DEVNULL).pid")
    assert daemon.await_exit(pid)["frames"]["count"] == 7


def test_a_programs_own_filter_is_noticed_beside_an_inherited_one(daemon, puppet):
    program = puppet()
    program("forbid(['acct'])")
    line = f"library() and forbid({SHIMS_CALLS}) or swap(4)"
    assert program(f"subprocess.check_output([sys.executable, *sys.argv], input={line!r}, "
                   "text=True)") == "4\n"


def test_wines_filter_is_no_sandbox(daemon, puppet, scratch):
    shutil.copy(PROGRAMS / "libfake-egl.so", scratch / "ntdll.so")
    program = puppet()
    program(f"library('{scratch}/ntdll.so') and forbid(['acct'])")
    program("swap(3)")
    assert daemon.await_frames(program.pid, 3)["frames"]["source"] == "shim"


def test_a_first_swap_with_no_descriptor_left_is_not_taken_for_a_sandbox(daemon, puppet):
    program = puppet()
    program("counter('fake_swaps')")
    assert program("without_descriptors(swap)") == 1
    program("swap(2)")
    program.finish()
    assert daemon.await_exit(program.pid)["frames"]["count"] == 3
