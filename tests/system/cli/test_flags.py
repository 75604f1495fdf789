"""An option either has an effect or gives a warning that names it; none is ignored in silence."""

import json
import re

import pytest

from harness import BUILD, SOURCE, run
from machine import put
from run_files import presentmon, recording, saved

CAPTURE = SOURCE / "tests/fixtures/release-0.1.0/scene.frame"


@pytest.mark.parametrize("command, option", [
    ("gpastat --list-columns", "--json"), ("gpastat --list-metrics", "--csv"),
    ("gpactl run -q | true", "--force"),
    ("gpactl export -f mangohud RECORDING", "--force"),
    ("gpactl export -f presentmon LOG", "--series displayed"),
    ("gpactl report RECORDING", "--tree"), ("gpactl report LOG", "--all"),
    ("gpactl report RECORDING", "--group-by region"),
    ("gpactl report --hitches RECORDING", "--all"), ("gpactl report --json RECORDING", "--stacks"),
    ("gpactl report CAPTURE", "--series presented"),
    ("gpactl report --json CAPTURE", "--tree"),
    ("gpactl report --json CAPTURE", "--group-by program")])
def test_an_option_without_effect_only_gives_a_warning(scratch, command, option):
    """The option goes in place of a bar, or else at the end."""
    files = {"RECORDING": saved(scratch / "run", recording([10])), "CAPTURE": CAPTURE,
             "LOG": saved(scratch / "log", presentmon([10]))}

    def run_with(added):
        before, _, after = command.partition("|")
        program, *words = f"{before} {added} {after}".split()
        return run(BUILD / program, *(files.get(word, word) for word in words),
                   GPAD_SOCKET=scratch / "none")
    plain, done = run_with(""), run_with(option)
    assert (plain.returncode, done.returncode, done.stdout) == (0, 0, plain.stdout)
    assert re.search(f"{option.split()[0]}'? has no effect", done.stderr)
    assert "no effect" not in plain.stderr


@pytest.mark.parametrize("second, status, message", [
    ("2147483646", 2, "record takes one pid"), ("2147483647", 1, "there is no process")])
def test_only_two_different_pids_are_refused(scratch, second, status, message):
    done = run(BUILD / "gpactl", "record", "-o", scratch / "out", "2147483647", "--pid", second,
               GPAD_SOCKET=scratch / "none")
    assert done.returncode == status and message in done.stderr


@pytest.fixture
def daemon(gpad, machine):
    gpus = [machine.add_gpu(), machine.add_gpu()]
    for name, capacity in ("BAT0", 20), ("BAT1", 80):
        put(machine.root / "sys/class/power_supply" / name,
            {"type": "Battery", "capacity": capacity})
    for pid, gpu in (9, gpus[1]), (10, gpus[0]):
        machine.add_process(pid, b"game", 0)
        machine.set_client(pid, 3, gpu, pid, {"resident-vram": "1 MiB"})
    return gpad.start("--root", machine.root)


def test_gpastat_warns_of_what_it_does_not_show(daemon):
    for words, heading, warnings in [
            ("-o gpu", "GPU%", ["'gpu' means the column GPU% of processes; for the GPU itself"]),
            ("-o +gpu", "IDX GPU", ["GPU% of processes, which is one of the usual ones"]),
            ("-o pid,gpu", "PID GPU%", []), ("-o +uid", "IDX GPU", []),
            ("-o gpu%,gpu,pid", "GPU% PID", ["'gpu' has no effect: the column GPU% of processes"]),
            ("-o id,busy --pid 1 --user 0", "GPU BUSY%", ["--pid has no", "--user has no"]),
            ("--show host --group-by pod --gpu 0", "HOST", ["--group-by has no", "--gpu has no"])]:
        done = run(BUILD / "gpastat", *words.split(), GPAD_SOCKET=daemon.socket)
        assert done.returncode == 0 and " ".join(done.stdout.split()).startswith(heading), words
        assert len(done.stderr.splitlines()) == len(warnings), done.stderr
        assert all(warning in done.stderr for warning in warnings), done.stderr


def test_added_columns_outlast_a_later_list(daemon):
    assert daemon.gpastat("-o", "+uid", "-o", "pid,name").split()[:3] == ["UID", "PID", "NAME"]


def test_json_is_sorted_by_the_columns_of_every_table(daemon):
    def sorted_by(column):
        return json.loads(daemon.gpastat("--json", "--sort", column))
    for column, names in ("+capacity", ["BAT0", "BAT1"]), ("-capacity", ["BAT1", "BAT0"]):
        assert [battery["name"] for battery in sorted_by(column)["host"]["batteries"]] == names
    processes = sorted_by("device")["processes"]
    assert [process["pid"] for process in processes] == [10, 9] and "gpu_ids" not in processes[0]
