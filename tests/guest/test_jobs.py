"""The GPU scheduler's jobs, against known work and the kernel's own trace."""

import re
from contextlib import contextmanager
from pathlib import Path

import pytest

from exposition import await_metrics
from gpu_modules import GPU_JOBS, load, unload
from harness import run
from visitors import ALICE, BOB, visit

TRACING = Path("/sys/kernel/tracing")
EVENTS = {"drm_sched_job": "queued", "drm_sched_job_queue": "queued",
          "drm_run_job": "scheduled", "drm_sched_job_run": "scheduled",
          "drm_sched_process_job": "end", "drm_sched_job_done": "end"}


@contextmanager
def kernel_trace():
    """Fills a list with the finished jobs of the kernel's trace, in the order of their ends."""
    if not (TRACING / "trace").exists():
        assert run("mount", "-t", "tracefs", "tracefs", TRACING).returncode == 0
    (TRACING / "trace_clock").write_text("mono")
    finished, unfinished = [], {}
    (TRACING / "events/gpu_scheduler/enable").write_text("1")
    try:
        yield finished
    finally:
        (TRACING / "events/gpu_scheduler/enable").write_text("0")
    for tid, time, event, fence in re.findall(r"-(\d+) +\[.* ([\d.]+): (\w+): .*?fence=([^,\s]+)",
                                              (TRACING / "trace").read_text()):
        if EVENTS.get(event) == "queued":
            unfinished[fence] = {"tid": int(tid)}
        if event in EVENTS:
            unfinished[fence][EVENTS[event]] = float(time) * 1e6
        if EVENTS.get(event) == "end":
            finished.append(unfinished.pop(fence))


def totals_of(daemon, pid, count):
    """Its figures by ring, once they have that many jobs."""
    process = daemon.await_process(
        pid, lambda process: sum(ring["count"] for ring in process["jobs"]) >= count)
    return {ring["ring"]: ring for ring in process["jobs"]}


def jobs_of(daemon, pid):
    return daemon.get_all(f"/v1/jobs?pid={pid}", "jobs")


def test_each_job_is_the_one_in_the_kernels_trace(traced, gpu_client):
    game, rival = gpu_client("game"), gpu_client("rival")
    with kernel_trace() as truth:
        rival.begin(us=3000, count=60, wait=5)
        game.run(us=1000, count=90, wait=3)
        rival.result()
    totals = {client.pid: totals_of(traced, client.pid, count)["gfx"]
              for client, count in ((game, 90), (rival, 60))}
    jobs = [job for job in traced.get_all("/v1/jobs", "jobs") if job["pid"] in totals]
    assert [job["tid"] for job in jobs] == [job["tid"] for job in truth]
    assert {(job["process"], job["gpu"], job["ring"], job["kind"], job["ioctl"]) for job in jobs} \
        == {(name, "test_gpu", "gfx", "work", "DRM_IOCTL_0x40") for name in ("game", "rival")}

    # The two read the clock one after the other, and an emulated CPU can pause in between.
    for moment in "queued", "scheduled", "end":
        errors = sorted(abs(job[f"{moment}_monotonic_us"] - true[moment])
                        for job, true in zip(jobs, truth))
        assert errors[len(errors) * 3 // 4] < 200, (moment, errors)
    for before, job in zip(jobs, jobs[1:]):
        assert job["start_monotonic_us"] == max(job["scheduled_monotonic_us"],
                                                before["end_monotonic_us"])
        assert job["ioctl_monotonic_us"] <= job["queued_monotonic_us"]
    for pid, figures in totals.items():
        own = [job for job in jobs if job["pid"] == pid]
        assert figures["count"] == len(own)
        for key in "queued_ms", "running_ms":
            assert figures[key] == pytest.approx(sum(job[key] for job in own), abs=0.1)


@pytest.mark.alone
@pytest.mark.oldest_and_newest
def test_times_and_load_are_those_of_the_known_work(traced, gpu_client, record_property):
    client, long = gpu_client(), gpu_client()
    with kernel_trace() as truth:
        client.begin(us=90_000, count=14, period_us=300_000)
        long.run(ring="copy", us=3_900_000, wait=0)
        first = traced.fresh_snapshot()
        samples = [traced.await_snapshot(lambda snapshot: snapshot["sample"] >= first["sample"] + i)
                   for i in range(1, 9)]
        client.result()
    rings = [{ring["name"]: ring for gpu in sample["gpus"] for ring in gpu["rings"]}
             for sample in samples]
    for name, percent in ("gfx", 30), ("copy", 100):
        load = sum(sample[name]["busy_percent"] for sample in rings) / len(rings)
        record_property(f"load of {name}", load)
        assert load == pytest.approx(percent, abs=2)
    assert sum(sample["gfx"]["jobs_per_s"] for sample in rings) / 8 == pytest.approx(3.3, abs=0.5)
    assert {sample["copy"]["mean_running_ms"] for sample in rings} == {None}

    traced_ms = sum((job["end"] - job["scheduled"]) / 1000
                    for job in truth if job["tid"] == client.pid)
    running_ms = totals_of(traced, client.pid, 14)["gfx"]["running_ms"]
    record_property("time running", f"gpad {running_ms} ms, the kernel's trace {traced_ms:.3f} ms")
    assert running_ms == pytest.approx(traced_ms, rel=0.01)
    assert running_ms == pytest.approx(14 * 90, rel=0.05)


@pytest.mark.wide
def test_a_flood_of_jobs_is_whole_in_the_totals_when_single_ones_are_dropped(traced, gpu_client):
    client = gpu_client()
    before = traced.snapshot()["losses"]
    counted = await_metrics(traced, lambda m: True).sum("gpad_ring_jobs_total", ring="gfx")
    traced.pause()
    client.run(count=12, repeats=999)
    traced.resume()
    assert totals_of(traced, client.pid, 12_000)["gfx"]["count"] == 12_000
    losses = traced.snapshot()["losses"]
    dropped = losses["job_event_count"] - before["job_event_count"]
    assert (losses["job_count"], dropped > 0) == (before["job_count"], True)
    await_metrics(traced, lambda m: m.sum("gpad_ring_jobs_total", ring="gfx") == counted + 12_000)


@pytest.mark.wide
def test_dependencies_moves_and_a_hang(trace_test_gpu, gpu_client):
    traced, client = trace_test_gpu(timeout_ms=1000), gpu_client()
    client.run(ring="copy", us=500_000, wait=0)
    client.run(us=1000, after=1)
    client.run(us=1000, evict_us=300_000)
    client.run(hang=1)
    totals_of(traced, client.pid, 5)
    copy, after, move, evicting, hung = jobs_of(traced, client.pid)
    assert (after["depends_on"], copy["depends_on"]) == (copy["id"], None)
    assert after["start_monotonic_us"] >= copy["end_monotonic_us"]
    assert (move["kind"], move["ring"]) == ("memory_move", "copy")
    assert (evicting["kind"], evicting["depends_on"]) == ("work", move["id"])
    assert hung["running_ms"] > 900
    assert traced.await_snapshot(lambda snapshot: all(
        ring["busy_percent"] == 0 for gpu in snapshot["gpus"] for ring in gpu["rings"]))


@pytest.mark.wide
def test_a_job_that_outlives_its_process_still_counts_for_it(traced, gpu_client):
    client = gpu_client()
    client.run(us=900_000, wait=0)
    client.exit()
    assert totals_of(traced, client.pid, 1)["gfx"]["running_ms"] > 850


@pytest.mark.once
def test_jobs_are_for_their_owner_and_rings_for_everyone(traced, spawn):
    Path("/dev/dri").chmod(0o755)
    for node in Path("/dev/dri").glob("render*"):
        node.chmod(0o666)
    client = spawn("setpriv", f"--reuid={ALICE}", GPU_JOBS, "us=1000 count=3")
    totals_of(traced, client.pid, 3)
    for uid, count in (ALICE, 3), (BOB, 0):
        assert len(visit(traced, f"/v1/jobs?pid={client.pid}", uid=uid).json["jobs"]) == count
        process = visit(traced, f"/v1/processes/{client.pid}", uid=uid).json["process"]
        assert (process["jobs"] and process["jobs"][0]["count"]) == (count or None)
    gpu = visit(traced, "/v1/gpus/test_gpu", uid=BOB).json["gpu"]
    assert {ring["name"]: ring["count"] for ring in gpu["rings"]}["gfx"] >= 3


def test_the_scheduler_can_be_unloaded_and_come_back(traced, gpu_client):
    unload("test_gpu")
    source = traced.await_snapshot(
        lambda snapshot: snapshot["sources"]["jobs"]["state"] != "ok")["sources"]["jobs"]
    assert source["no_hardware"]
    unload("gpu_sched")
    load("test_gpu")
    traced.await_snapshot(lambda snapshot: snapshot["sources"]["jobs"]["state"] == "ok")
    client = gpu_client()
    client.run(count=7)
    assert totals_of(traced, client.pid, 7)["gfx"]["count"] == 7
