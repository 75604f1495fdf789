"""gpastat and gpactl on the jobs of the test GPU."""

import csv
import json

import pytest

from harness import PROGRAMS
from run_files import gpactl, report
from trace_model import Trace

FRAMES, LATE_FRAME = 20, 15


@pytest.mark.once
def test_gpastat_has_every_job_of_a_program_that_has_exited(traced, gpu_client):
    client = gpu_client("counted")
    client.run(us=2000, count=37)
    client.exit()
    traced.await_exit(client.pid)
    ring, own = json.loads(traced.gpastat("--jobs", "--json", "--pid", str(client.pid)))["jobs"]
    assert (own["name"], own["ring"], own["count"], own["exited"]) == ("counted", "gfx", 37, True)
    assert own["running_ms"] >= 37 * 2 and (ring["kind"], ring["count"] >= 37) == ("ring", True)
    each = traced.gpastat("--jobs", "--each", "--pid", str(client.pid), "1", "1")
    assert each.count(" counted\n") == 37


@pytest.mark.once
def test_a_recording_names_the_rival(trace_test_gpu, scratch):
    daemon, path = trace_test_gpu(refresh_hz=20), scratch / "run"
    done = daemon.gpactl("record", "-o", path, "--no-stacks", "--", PROGRAMS / "gpu-game", "--flip",
                         str(FRAMES), f"{LATE_FRAME}:rival:1000")
    assert done.returncode == 0, done.stderr
    own, result = json.loads(done.stdout), report(path)
    assert [(row["reason"], row["pid"]) for row in result["hitches"]["gpu_waits"]
            if row["name"] == "rival"] == [("queued", own["rival"])]
    assert result["hitches"]["missed_vblanks"] > 0
    assert f"queued behind rival ({own['rival']})" in gpactl("report", path).stdout

    rows = list(csv.DictReader(gpactl("export", "-f", "presentmon", path).stdout.splitlines()))
    frames = daemon.frames(result["process"]["pid"], counters=True)
    assert [float(row["MsGPUTime"]) for row in rows] == [
        frame["gpu_time_ms"] for frame in frames[1:]]

    trace = Trace(gpactl("export", "-f", "perfetto", path).stdout)
    jobs = trace.of("job")
    assert [job["name"] for job in jobs] == (
        ["gpu-game"] * (LATE_FRAME - 1) + ["rival"] + ["gpu-game"] * (FRAMES - LATE_FRAME + 1))
    assert [(ioctl["pid"], job) for _, ioctl, job in trace.arrows] == [
        (job["args"]["pid"], job) for job in jobs]
    sequences = [frame["sequence"] for frame in own["frames"]]
    assert [flip["args"]["sequence"] for flip in trace.of("flip")
            if flip["name"] == "gpu-game"][-FRAMES:] == sequences
    assert set(sequences) <= {vblank["args"]["sequence"] for vblank in trace.of("vblank")}
    (hitch,) = [one["args"] for one in trace.of("hitch") if one["args"]["frame"] == LATE_FRAME]
    assert {"frame": LATE_FRAME, "missed_vblanks": hitch["missed_vblanks"]} in [
        frame.get("args") for frame in trace.of("frame")]


@pytest.mark.once
@pytest.mark.wide
def test_the_summary_of_a_run_names_the_rival(traced):
    done = traced.gpactl("run", "--no-stacks", "--", PROGRAMS / "gpu-game", str(FRAMES),
                         f"{LATE_FRAME}:rival:1000")
    assert f"GPU: queued behind rival ({json.loads(done.stdout)['rival']}), " in done.stderr
