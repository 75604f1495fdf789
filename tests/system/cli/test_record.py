"""gpactl record and export, on running programs."""

import csv
import itertools
import json
import os
import signal
import subprocess
import sys

import pytest

from harness import BUILD, PROGRAMS, environment, wait_for
from run_files import gpactl, mangohud, recording, report, saved

SCENE = [PROGRAMS / "scene", "--api", "egl", "--pace", "4"]


@pytest.fixture
def recorded(daemon, display, scratch):
    """A run behind a launcher, and the program's own frame times."""
    done = daemon.gpactl("record", "-o", scratch / "run", "--", "sh", "-c", '"$@"; exit 7', "sh",
                         *SCENE, "--frames", "120", "40:sleep:150", "120:spin:250", DISPLAY=display)
    assert done.returncode == 7 and "recorded 120 frames" in done.stderr
    ends = [frame["end_ms"] for frame in json.loads(done.stdout)["frames"]]
    return scratch / "run", [b - a for a, b in zip(ends, ends[1:])]


@pytest.fixture
def start_recorder(gpad, spawn, scratch):
    def start(*options):
        recorder = spawn(BUILD / "gpactl", "record", "-q", "-o", scratch / "run",
                         *map(str, options), GPAD_SOCKET=gpad.socket)
        wait_for(lambda: (scratch / "run").exists() and (scratch / "run").read_text(), "its start")
        return recorder
    return start


def await_recorded(path, count):
    wait_for(lambda: path.read_text().count("\nframe ") >= count, "the frames")


@pytest.mark.wide
@pytest.mark.alone
def test_a_recording_has_the_programs_own_times_and_its_hitches(recorded):
    path, own_ms = recorded
    result = report(path)
    assert (result["complete"], result["notes"], result["process"]["name"]) == (True, [], "scene")
    assert result["process"]["renderer"].startswith("llvmpipe")
    assert (result["frames"]["count"], result["frames"]["sample_count"]) == (120, 119)
    assert result["frames"]["fps"] == pytest.approx(119000 / sum(own_ms), rel=0.01)
    causes = {hitch["frame"]: hitch["cause"] for hitch in result["hitches"]["worst"]}
    assert causes[40] == "sleep" and causes[120] in ("cpu", "cpu_wait")
    assert result["cpu"]["process_percent"]["max"] > 0 < result["cpu"]["busy_percent"]["mean"]


@pytest.mark.wide
@pytest.mark.alone
def test_each_export_holds_the_same_run(recorded, scratch):
    path, _ = recorded
    figures = {key: value for key, value in report(path)["frames"].items() if key != "count"}
    rows = {}
    for name, preamble in ("presentmon", 0), ("mangohud", 2):
        assert gpactl("export", "--format", name, "-o", scratch / name, path).returncode == 0
        again = report(scratch / name)
        assert again["format"] == name and again["frames"] == again["frames"] | figures
        rows[name] = list(csv.DictReader((scratch / name).read_text().splitlines()[preamble:]))

    for before, row in itertools.pairwise(rows["presentmon"]):
        ms = {key: float(cell) for key, cell in row.items() if "Ms" in key and cell != "NA"}
        assert ms["MsBetweenAppStart"] == pytest.approx(ms["MsCPUBusy"] + ms["MsCPUWait"])
        assert ms["MsBetweenPresents"] == pytest.approx(
            ms["TimeInMs"] - float(before["TimeInMs"]), abs=0.003)
        assert (row["Application"], row["PresentRuntime"], len(row)) == ("scene", "Other", 28)
    last = rows["mangohud"][-1]
    assert float(last["fps"]) * float(last["frametime"]) == pytest.approx(1000, rel=1e-4)
    assert float(last["elapsed"]) / 1e6 == pytest.approx(figures["frame_time_ms"] * 119, rel=1e-3)
    assert max(float(row["process_rss"]) for row in rows["mangohud"]) > 0.01

    assert gpactl("export", "-o", scratch / "trace.json", path).returncode == 0
    events = json.loads((scratch / "trace.json").read_text())["traceEvents"]
    frames = [event for event in events if event["name"] == "frame"]
    assert [frame["args"]["frame"] for frame in frames] == list(range(2, 121))
    assert all(0 <= b["ts"] - a["ts"] - a["dur"] <= 1 for a, b in itertools.pairwise(frames))
    [hitch] = [e for e in events if e.get("cat") == "hitch" and e["args"]["frame"] == 40]
    assert hitch["name"] == "sleep" and abs(hitch["ts"] - frames[38]["ts"]) <= 1
    counters = [event for event in events if event["ph"] == "C"]
    assert {"frame_time_ms", "clears", "cpu_percent", "host.cpu.busy_percent"} <= {
        counter["name"] for counter in counters}
    assert all(isinstance(value, int | float) for c in counters for value in c["args"].values())


def test_an_export_keeps_text_as_text_and_loses_no_file(scratch):
    source = saved(scratch / "run", recording([10], name='=1+1,"x"'))
    [row] = csv.DictReader(gpactl("export", "-f", "presentmon", source).stdout.splitlines())
    assert row["Application"] == "'=1+1,\"x\""
    old = saved(scratch / "old", mangohud([10]))
    for arguments, message in [
            (["-o", source, source], "is the file that is being read"),
            (["-o", old, saved(scratch / "junk", "junk")], "is not a gpad recording"),
            (["-o", "/dev/full", source], "No space left")]:
        done = gpactl("export", "-f", "mangohud", *arguments)
        assert done.returncode == 1 and message in done.stderr
    assert (old.read_text(), report(source)["complete"]) == (mangohud([10]), True)
    assert sorted(path.name for path in scratch.iterdir()) == ["junk", "old", "run"]


@pytest.mark.parametrize("ending", ["exit", signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_running_process_is_recorded_from_now_until_the_end(daemon, puppet, start_recorder,
                                                              scratch, ending):
    program = puppet()
    program("swap(30)")
    recorder = start_recorder("--pid", program.pid)
    program("swap(6000)" if ending == "exit" else "swap(50)")
    if ending == "exit":
        program.finish()
    else:
        await_recorded(scratch / "run", 50)
        recorder.send_signal(ending)
    assert recorder.wait() == (-ending if ending == signal.SIGKILL else 0)
    result = report(scratch / "run")
    assert result["complete"] == (ending != signal.SIGKILL)
    numbers = [int(line.split(",")[2]) for line in (scratch / "run").read_text().splitlines()
               if line.startswith("frame ")]
    assert numbers == [frame["frame"] for frame in daemon.frames(program.pid)][30:]


def test_a_recorded_hitch_has_every_key_that_the_api_gives(daemon, puppet, scratch):
    program = puppet()
    program("swap(20, before_ms=2) + swap(inside_ms=300)")
    program.finish()
    daemon.await_exit(program.pid)
    daemon.gpactl("record", "-o", scratch / "run", "--last", "60s", "--pid", str(program.pid))
    [recorded] = [hitch for hitch in report(scratch / "run", "--hitches")["hitches"]
                  if hitch["frame"] == 21]
    [served] = [hitch for hitch in daemon.get(f"/v1/hitches?all=1&pid={program.pid}")["hitches"]
                if hitch["frame"] == 21]
    assert (list(recorded), list(recorded["context"])) == (list(served), list(served["context"]))
    assert recorded["parts_ms"] == served["parts_ms"]


def test_rows_hold_what_the_objects_do(daemon, puppet):
    program = puppet()
    program("[library().glDrawArrays(4, 0, 9) + swap(inside_ms=3) for _ in range(3)]")
    daemon.await_frames(program.pid, 3)
    page = daemon.get(f"/v1/processes/{program.pid}/frames?rows=1")
    for row, frame in zip(page["frames"], daemon.frames(program.pid, counters=True), strict=True):
        frame |= frame.pop("counters") | {"override_bits": None, "missed_vblanks": None}
        for name in "frame_time", "swap_time":
            ms = frame.pop(f"{name}_ms")
            frame[f"{name}_us"] = ms and pytest.approx(1000 * ms, abs=1.1)
        assert dict(itertools.zip_longest(page["columns"], row)) == frame
        assert frame["vertices"] == 9


@pytest.mark.wide
@pytest.mark.alone
def test_the_past_is_saved_after_the_program_has_gone(daemon, puppet, scratch):
    program = puppet()
    program("swap(20, before_ms=2) + swap(inside_ms=300) + swap(9, before_ms=2)")
    program.finish()
    daemon.await_exit(program.pid)
    for span, path in ("1m", scratch / "all"), ("100ms", scratch / "none"):
        daemon.fresh_snapshot()
        done = daemon.gpactl("record", "-o", path, "--last", span, "--pid", str(program.pid))
        assert done.returncode == 0
    result = report(scratch / "all")
    assert (result["frames"]["count"], result["hitches"]["worst"][0]["cause"]) == (30, "present")
    assert result["cpu"]["busy_percent"] and result["cpu"]["process_rss_bytes"]
    assert "has no frames" in done.stderr and report(path)["frames"]["fps"] is None


def test_a_restart_of_the_daemon_neither_ends_a_recording_nor_doubles_frames(
        daemon, puppet, start_recorder, scratch):
    program = puppet()
    program("swap()")
    recorder = start_recorder("--pid", program.pid)
    program("swap(20)")
    await_recorded(scratch / "run", 20)
    daemon.stop()
    daemon.start()
    count = 20 + program("swap(40, before_ms=20)")
    await_recorded(scratch / "run", count)
    program.finish()
    assert recorder.wait() == 0
    frames = report(scratch / "run")["frames"]
    assert (frames["count"], frames["missing_count"]) == (count, 0)


def test_a_full_disk_ends_the_recording_but_not_the_program(daemon, display, scratch):
    done = subprocess.run(
        ["prlimit", "--fsize=6000:unlimited", BUILD / "gpactl", "record", "-o", scratch / "run",
         "prlimit", "--fsize=unlimited", *SCENE, "--frames", "200"], capture_output=True, text=True,
        env=environment(GPAD_SOCKET=daemon.socket, DISPLAY=display))
    assert done.returncode == 125 and len(json.loads(done.stdout)["frames"]) == 200
    assert "File too large; what came before can be read" in done.stderr
    text = (scratch / "run").read_text()
    result = report(scratch / "run")
    assert (len(text), result["complete"]) == (6000, False)
    assert result["frames"]["count"] == text.rpartition("\n")[0].count("\nframe ")


def test_progress_shows_on_a_terminal_until_the_time_is_up(daemon, puppet, scratch):
    program = puppet()
    program("swap(3)")
    command = [BUILD / "gpactl", "record", "-o", scratch / "run", "-p", program.pid, "-d", "0.3"]
    done = subprocess.run(
        [sys.executable, "-c", "import pty, sys; pty.spawn(sys.argv[1:])",
         *map(str, command)], env=environment(GPAD_SOCKET=daemon.socket), capture_output=True,
        stdin=subprocess.DEVNULL)
    assert b"recording: 0 s, 0 frames, 0 hitches" in done.stdout
    assert report(scratch / "run")["complete"]


@pytest.mark.parametrize("words, status, message", [
    ("no-such-program", 127, "cannot run no-such-program"),
    ("--pid 2147483647", 1, "there is no process 2147483647"),
    (f"--last 5s --pid {os.getpid()}", 1, "the daemon holds nothing of process"),
    ("2147483647 -q", 1, "there is no process 2147483647"),
    ("-- 2147483647", 127, "cannot run 2147483647"),
    ("--last 5s", 1, "no process is drawing"),
    ("--last 5parsecs", 2, "--last takes a time from 100ms to 7d"),
    ("--pid 1 true", 2, "--pid cannot go with a program"),
    ("", 2, "needs a program to run, --pid or --last"),
    ("-o /no/such/folder/file true", 125, "cannot write /no/such/folder/file"),
], ids=range(10))
def test_a_recording_that_cannot_begin_touches_no_file(daemon, scratch, words, status, message):
    for path in saved(scratch / "old", recording([10])), scratch / "new":
        done = daemon.gpactl("record", "-o", path, *words.split())
        assert done.returncode == status and message in done.stderr
    assert (scratch / "old").read_text() == recording([10]) and not (scratch / "new").exists()


def test_a_program_whose_name_is_a_number_is_no_pid(daemon, scratch):
    (scratch / "2048").symlink_to("/bin/echo")
    done = daemon.gpactl("record", "-o", scratch / "run", "2048", "ran", PATH=f"/none:{scratch}")
    assert (done.returncode, done.stdout) == (0, "ran\n")


def test_a_later_child_is_recorded_and_no_other_process(daemon, puppet, start_recorder, scratch):
    program, other = puppet(), puppet()
    other("swap(5)")
    daemon.await_snapshot(lambda now: other.pid in [each["pid"] for each in now["processes"]])
    recorder = start_recorder("--pid", program.pid)
    [child] = program("swap_in_children(1, 20)")
    await_recorded(scratch / "run", 20)
    recorder.terminate()
    assert recorder.wait() == 0
    result = report(scratch / "run")
    assert (result["process"]["pid"], result["other_windows"]) == (child, [])
