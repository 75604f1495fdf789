import os
import shutil
import signal
import subprocess

import pytest

from harness import BUILD, PROGRAMS, environment, run

GPACTL = BUILD / "gpactl"


def test_input_output_and_status_pass_through(daemon):
    done = subprocess.run([GPACTL, "run", "--", "sh", "-c", 'cat; echo "$1" >&2; exit 7', "sh",
                           "--help"], input="in", capture_output=True, text=True,
                          env=environment(GPAD_SOCKET=daemon.socket))
    assert (done.returncode, done.stdout, done.stderr) == (7, "in", "--help\n")


def test_signals_reach_the_program(daemon, spawn):
    program = spawn(GPACTL, "run", "sh", "-c", "echo; exec sleep 60", GPAD_SOCKET=daemon.socket)
    program.stdout.readline()
    program.terminate()
    assert program.wait() == -signal.SIGTERM


@pytest.mark.once
def test_the_shim_goes_before_other_preloads_and_only_once(daemon):
    other = PROGRAMS / "libfake-egl.so"
    _, output = daemon.run_program(GPACTL, "run", "printenv", "LD_PRELOAD", LD_PRELOAD=other)
    assert output == f"{BUILD / 'libgpa-shim.so'}:{other}\n"


@pytest.mark.parametrize("arguments, status, cause", [
    (["run", "--", "/no/such"], 127, "cannot run /no/such: No such file"),
    (["run", "--", "/dev/null"], 126, "Permission denied"),
    (["run"], 2, "run needs a program"),
    (["run", "--bad", "true"], 2, "unknown option '--bad'"),
    (["walk"], 2, "unknown command 'walk'"),
    ([], 2, "no command"),
])
def test_failures_name_the_cause(daemon, arguments, status, cause):
    done = run(GPACTL, *arguments, GPAD_SOCKET=daemon.socket)
    assert done.returncode == status and cause in done.stderr


def test_the_program_runs_although_the_named_daemon_is_absent(scratch):
    done = run(GPACTL, "run", "echo", "ran", GPAD_SOCKET=scratch / "none")
    assert (done.returncode, done.stdout) == (0, "ran\n")
    assert "no daemon at GPAD_SOCKET" in done.stderr


def test_the_program_runs_although_the_daemon_is_stopped(daemon):
    daemon.pause()
    assert float(daemon.run_program(PROGRAMS / "swap-loop", "100")[1]) > 0


def test_a_directory_with_a_space_and_a_relative_socket(daemon, scratch):
    home = scratch / "my programs"
    home.mkdir()
    for name in "gpactl", "libgpa-shim.so":
        shutil.copy(BUILD / name, home)
    program = subprocess.Popen(
        [home / "gpactl", "run", "sh", "-c", 'cd / && exec "$0" 5', PROGRAMS / "swap-loop"],
        cwd=scratch, env=environment(GPAD_SOCKET=os.path.relpath(daemon.socket, scratch)))
    assert program.wait() == 0
    assert daemon.await_exit(program.pid)["frames"]["count"] == 5
