"""What reports, comparisons and traces make of recordings with known GPU jobs and waits."""

import json
import random

import pytest

from job_recordings import (GPU, KERNEL, RIVAL, flip, gpu_wait, job, jobs_line, vblank,
                            vblanks_line)
from run_files import STEADY, gpactl, hitch_line, mangohud, recording, report, saved
from stack_files import hitch, run_with
from trace_model import Trace

QUEUED = gpu_wait("queued", queued_ms=78.5, behind=[(77, "rival", 78.5)])


def waited(wait, missed=None):
    return hitch(80, {"gpu_wait": wait, "missed_vblanks": missed}, "drm_ioctl")


def rows_of(*arguments):
    return [" ".join(line.split()) for line in gpactl(*arguments).stdout.splitlines()]


@pytest.mark.parametrize("wait, missed, words", [
    (QUEUED, 4, "; GPU: queued 78.5ms behind rival (77) on gfx; missed 4 vblanks"),
    (None, 1, "; missed 1 vblank"),
    (None, 0, ""),
    (gpu_wait("own_job", own_ms=80.2), None, "; GPU: its own job ran 80.2ms on gfx"),
    (gpu_wait("dependency", dependency_ms=60.1, depends_on=[(81, "decoder", 60.1)]), None,
     "; GPU: waited 60.1ms for a job of decoder (81) on gfx"),
    (gpu_wait("dependency", dependency_ms=60.1), None, "; GPU: waited 60.1ms for a fence on gfx"),
    (gpu_wait("memory_move", memory_move_ms=40, own_ms=30), None,
     "; GPU: the driver moved memory for 40.0ms on gfx, its own job ran 30.0ms"),
    (gpu_wait("shared", shared_ms=70, shared_with=[(77, "a\x1b[2J", 70)]), None,
     "; GPU: shared the GPU with a?[2J (77) for 70.0ms on gfx"),
    (gpu_wait("queued", queued_ms=81, behind=[(None, None, 50), (None, "kernel", 30), (5, "x", 1)]),
     None, "; GPU: queued 81.0ms behind another process and the kernel on gfx"),
    (gpu_wait("of a later version", queued_ms=9, own_ms="x"), "x", "; GPU: queued 9.0ms")])
def test_a_hitch_says_why_it_waited(scratch, wait, missed, words):
    path = run_with(scratch / "run", waited(wait, missed))
    assert rows_of("report", "--hitches", path)[1].endswith(f"drm_ioctl 80.0ms{words}")
    (listed,) = report(path, "--hitches")["hitches"]
    assert (listed["gpu_wait"], listed["missed_vblanks"]) == (wait, missed)


def test_another_tools_log_knows_of_no_waits(scratch):
    path = saved(scratch / "log.csv", mangohud([16] * 100 + STEADY))
    hitches, listed = report(path)["hitches"], report(path, "--hitches")["hitches"]
    assert (hitches["gpu_waits"], hitches["missed_vblanks"]) == (None, None)
    assert {(one["gpu_wait"], one["missed_vblanks"]) for one in listed + hitches["worst"]} == {
        (None, None)}


def test_a_report_sums_up_who_cost_how_much(scratch):
    path = run_with(
        scratch / "run", waited(QUEUED, 4), waited(None, 1),
        waited(gpu_wait("queued", queued_ms=60, behind=[(77, "rival", 21.5), (None, None, 20)]), 3),
        waited(gpu_wait("shared", shared_ms=30, shared_with=[(5, "a", 30), (6, "b", 15)])))
    hitches, text = report(path)["hitches"], rows_of("report", path)
    assert hitches["gpu_waits"][0] == {"reason": "queued", "attributed": True, "pid": 77,
                                       "name": "rival", "count": 2, "time_ms": 100}
    assert hitches["missed_vblanks"] == 8 and "lost 320.0ms and missed 8 vblanks" in "".join(text)
    assert text[text.index("COUNT TIME WAIT FOR THE GPU") + 1:][:7] == [
        "2 100.0ms queued behind rival (77)", "1 20.0ms queued behind another process",
        "1 20.0ms shared the GPU with a (5)", "1 18.5ms queued behind no known process",
        "1 10.0ms shared the GPU with b (6)", "3 6.0ms its own job ran", ""]


def test_many_rivals_still_add_up(scratch):
    path = run_with(scratch / "run", *(
        waited(gpu_wait("queued", own_ms=0, queued_ms=1, behind=[(pid, "x", 1)]))
        for pid in range(1, 301)))
    rows = report(path)["hitches"]["gpu_waits"]
    assert (len(rows), sum(row["time_ms"] for row in rows)) == (257, 300)
    assert (rows[0]["attributed"], rows[0]["count"]) == (False, 44)
    assert "249.0ms 249 more, which --json lists" in rows_of("report", path)


def test_a_comparison_knows_a_rival_by_its_name(scratch):
    before, old = run_with(scratch / "a", waited(QUEUED)), run_with(scratch / "old")
    after = run_with(scratch / "b", *(waited(gpu_wait(
        "queued", own_ms=0, queued_ms=50, behind=[(pid, "rival", 50)])) for pid in (8, 9)))
    assert {"78.5ms 100.0ms queued behind rival", "2.0ms 0.000ms its own job ran"} < set(
        rows_of("compare", before, after))
    assert json.loads(gpactl("compare", "--json", old, after).stdout)["gpu_waits"] == [
        {"reason": "queued", "attributed": True, "name": "rival", "a_ms": None, "b_ms": 100}]


def traced(scratch, lines, *options):
    path = saved(scratch / "run", recording([10], lines))
    done = gpactl("export", "-f", "perfetto", *options, path)
    assert done.returncode == 0, done.stderr
    return Trace(done.stdout)


def stall_line(start, end, tid=43):
    return "stall " + json.dumps({"pid": 42, "tid": tid, "kind": "drm_ioctl", "name": "WAIT",
                                  "start_monotonic_us": start, "end_monotonic_us": end}) + "\n"


def test_a_trace_follows_a_job_from_its_ioctl_to_its_ring(scratch):
    lines = jobs_line(job(1, 100, 100, 5000, **RIVAL), job(2, 300, 5000, 7000),
                      job(3, 400, 7000, 7100, ring="dma", depends_on=2, kind="memory_move",
                          **KERNEL))
    lines += stall_line(280, 2000) + vblanks_line(vblank(8000, 5), flip(7200, 8000))
    trace = traced(scratch, lines + "hitch " + json.dumps(waited(QUEUED) | {"frame": 1}) + "\n")
    assert [(one["process"], one["track"], one["name"], one["ts"], one["end"])
            for one in trace.of("job", "memory_move", "flip", "vblank")] == [
        (f"GPU {GPU}", *rest) for rest in [
            ("Ring gfx", "rival", 100, 5000), ("Ring gfx", "game", 5000, 7000),
            ("Ring dma", "kernel", 7000, 7100), ("Flips of CRTC 0", "kwin", 7200, 8000),
            ("Vblanks of CRTC 0", "vblank", 8000, 8000)]]
    assert trace.of("job")[1]["args"] == {
        "job": 2, "pid": 42, "queued_ms": 4.7, "in_scheduler_ms": 0.03, "running_ms": 2}
    assert [(one["name"], one["ts"], one["end"]) for one in trace.of("queue")] == [
        ("game queued on gfx", 300, 5000), ("kernel queued on dma", 400, 7000)]
    assert [(kind, a["process"], a["name"], a["ts"], a["end"], b["args"]["job"])
            for kind, a, b in trace.arrows] == [
        ("submit", "rival", "DRM_IOCTL_AMDGPU_CS", 80, 100, 1),
        ("submit", "game", "DRM_IOCTL_AMDGPU_CS", 280, 300, 2),
        ("dependency", f"GPU {GPU}", "game", 5000, 7000, 3)]
    assert trace.of("submit")[1]["parent"]["name"] == "WAIT"
    assert trace.of("hitch")[0]["args"]["gpu_summary"] == "queued 78.5ms behind rival (77) on gfx"
    only = traced(scratch, lines, "--process", "game")
    assert (len(only.of("job")), [one["tid"] for one in only.of("submit")]) == (2, [43])


@pytest.mark.parametrize("longest_us", [1, 60, 5000])
def test_slices_nest_and_arrows_meet_their_jobs_however_they_overlap(scratch, longest_us):
    chance, jobs = random.Random(longest_us), []
    for n in range(1, 601):
        queued = 100 + chance.randrange(3000)
        start = queued + chance.randrange(40)
        jobs.append(job(n, queued, start, start + chance.randrange(longest_us), tid=43 + n % 2))
    jobs.sort(key=lambda one: one["end_monotonic_us"])
    stalls = "".join(stall_line(start, start + chance.randrange(70))
                     for start in range(0, 3000, 50))
    trace = traced(scratch, jobs_line(*jobs[:300]) + stalls + jobs_line(*jobs[300:]))
    assert all(one["parent"] is None for one in trace.of("job"))
    assert {b["args"]["job"]: (a["cat"], a["tid"], a["ts"]) for _, a, b in trace.arrows} == {
        one["id"]: ("submit", one["tid"], one["ioctl_monotonic_us"]) for one in jobs}
    assert len({one["track"] for one in trace.of("job")}) <= 64
    if longest_us == 60:
        starts = {one["id"]: one["start_monotonic_us"] for one in jobs}
        assert all(0 <= one["ts"] - starts[one["args"]["job"]] <= 1 for one in trace.of("job"))


@pytest.mark.wide
def test_a_trace_of_too_many_jobs_keeps_those_around_its_hitches(scratch):
    first = jobs_line(*(job(n, 10 * n, 10 * n, 10 * n + 5, **KERNEL) for n in range(1, 1001)))
    late = jobs_line(job(2001, 8 * 10**6, 8 * 10**6, 8 * 10**6 + 5),
                     job(2002, 9 * 10**6, 9 * 10**6, 9 * 10**6 + 5))
    path = saved(scratch / "run", recording([10], first * 500 + late + hitch_line(9, 90, "sleep")))
    done = gpactl("export", "-f", "perfetto", path)
    assert "the trace has 500000 of the 500002 GPU jobs" in done.stderr
    assert '"job":2002' in done.stdout and '"job":2001' not in done.stdout
    assert done.stdout.count('"cat":"job"') == 500000


@pytest.mark.parametrize("rows", ["1,1,50,5,5,5", "0,1,50,5,5", "0,1,50,500,5,5", "0,-1,50,5,5,5",
                                  "0,1,50,-5,5,5", "0,1,x,5,5,5", "0,1," + "9" * 30 + ",5,5,5"])
def test_a_damaged_line_of_jobs_is_left_out_with_a_note(scratch, rows):
    line = f'jobs {{"from_us":10,"to_us":60,"queues":[{{"ring":"gfx"}}],"rows":"{rows}"}}\n'
    done = gpactl("export", "-f", "perfetto", saved(scratch / "run", recording([10], line)))
    assert Trace(done.stdout).of("job") == [] and "1 damaged line is left out" in done.stderr
