"""Measures what tracing GPU jobs and vendors' nodes costs, in the guest on the test GPU."""

import json
import platform
import re
import statistics
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from gpu_modules import GPU_JOBS, load, step_text
from harness import PROGRAMS, Daemon, environment, run, wait_for
from measure import ROUNDS, judge, measure, report
from probes import nothing

# An ioctl queues this many jobs, so that the ioctl probes add next to nothing to each.
BATCH = 200
# A run of batches includes the tracer's reading of its jobs. The quickest batches do not.
BATCHES, RUNS = 50, 5
PIPE_IOCTLS, PIPE_RUNS = 20_000, 15
RATE, RATE_SECONDS = 20_000, 10
VENDOR_FUNCTIONS = ["nvidia_unlocked_ioctl", "uvm_unlocked_ioctl", "kfd_ioctl"]
KPROBES = Path("/sys/kernel/debug/kprobes/list")
EVENTS = Path("/sys/kernel/debug/tracing/events/gpu_scheduler")
NEW_NAMES = {"QUEUED": "drm_sched_job_queue", "SCHEDULED": "drm_sched_job_run",
             "FINISHED": "drm_sched_job_done", "JOB": "args->fence_context, args->fence_seqno"}
OLD_NAMES = {"QUEUED": "drm_sched_job", "SCHEDULED": "drm_run_job",
             "FINISHED": "drm_sched_process_job", "JOB": "args->fence"}


def submit(times: int = 1, **settings: int) -> tuple[int, list[float]]:
    """Returns the pid, and the seconds that the step took each time."""
    with subprocess.Popen([GPU_JOBS, *[step_text(**settings)] * times],
                          stdout=subprocess.PIPE) as program:
        steps = [json.loads(line) for line in program.communicate()[0].splitlines()]
    assert program.returncode == 0
    return program.pid, [(step["done_ns"] - step["start_ns"]) / 1e9 for step in steps]


@contextmanager
def gpad(daemon: Daemon) -> Iterator[None]:
    daemon.start("--interval", "1000")
    daemon.await_snapshot(lambda snapshot: snapshot["sources"]["jobs"]["state"] == "ok")
    wait_for(lambda: all(name in KPROBES.read_text() for name in VENDOR_FUNCTIONS),
             "the probes on the vendors' modules")
    yield
    daemon.stop()


@contextmanager
def bpftrace(daemon: Daemon) -> Iterator[None]:
    names = NEW_NAMES if (EVENTS / NEW_NAMES["QUEUED"]).exists() else OLD_NAMES
    script = re.sub("|".join(names), lambda word: names[word[0]],
                    Path(__file__).with_suffix(".bt").read_text(encoding="utf-8"))
    output = daemon.log.with_name("bpftrace.txt")
    env = environment(BPFTRACE_STRLEN=32, BPFTRACE_PERF_RB_PAGES=4096)
    with output.open("wb") as file, subprocess.Popen(
            ["bpftrace", "-B", "line", "-e", script], stdout=file, env=env) as tracer:
        try:
            wait_for(lambda: "ready" in output.read_text() or tracer.poll(), "bpftrace")
            yield
            wait_for(lambda: output.read_text().count("\njob ") >= BATCH * BATCHES * RUNS * 0.99,
                     "bpftrace to print the jobs")
        finally:
            tracer.kill()


def count_jobs(daemon: Daemon, what: str, **settings: int) -> None:
    submitted = settings["count"] * (settings.get("repeats", 0) + 1)
    before = daemon.fresh_snapshot()["losses"]
    pid, [seconds] = submit(**settings)
    daemon.await_exit(pid)
    losses = daemon.fresh_snapshot()["losses"]
    counted = sum(ring["count"] for ring in daemon.await_exit(pid)["jobs"])
    judge(f"jobs a second, {what}", submitted / seconds, RATE, "/s", at_least=True)
    judge(f"  of {submitted}, missing from the totals", abs(submitted - counted), 0, "")
    print(f"{'    and from the log of single jobs':<52} "
          f"{losses['job_event_count'] - before['job_event_count']:>9}", flush=True)


def one_round() -> dict[str, float]:
    """In microseconds. Whatever else the machine does only adds time, so each is among the best."""
    job_us = [1e6 * seconds / BATCH for seconds in submit(BATCHES * RUNS, repeats=BATCH - 1)[1]]
    return {
        "in the kernel": statistics.quantiles(job_us, n=10)[0],
        "with the tracer's reading": min(statistics.mean(job_us[first:first + BATCHES])
                                         for first in range(0, len(job_us), BATCHES)),
        "pipe": min(measure(PROGRAMS / "drm-calls", "pipe", str(PIPE_IOCTLS))
                    for _ in range(PIPE_RUNS)) / 1000}


def beside_bpftrace(daemon: Daemon) -> None:
    print(f"Linux {platform.release()}", flush=True)
    run("mount", "-t", "debugfs", "debugfs", "/sys/kernel/debug").check_returncode()
    for module in "test_gpu", "nvidia", "nvidia_uvm", "amdgpu":
        load(module)
    us: dict[tuple[str, str], list[float]] = {}
    for _ in range(ROUNDS):
        for watcher in nothing, gpad, bpftrace:
            with watcher(daemon):
                for what, value in one_round().items():
                    us.setdefault((what, watcher.__name__), []).append(value)
    median = {key: statistics.median(values) for key, values in us.items()}

    def added(what: str, watcher: str) -> float:
        return median[what, watcher] - median[what, "nothing"]

    for what in "in the kernel", "with the tracer's reading":
        report(f"an empty GPU job, {what}", median[what, "gpad"], median[what, "nothing"], "µs",
               "without the probes")
        report("  added", added(what, "gpad"), added(what, "bpftrace"), "µs", "by bpftrace")
        judge("against half of that", added(what, "gpad"), added(what, "bpftrace") / 2, "µs")
    report("an ioctl on a pipe, with vendors' modules probed", median["pipe", "gpad"],
           median["pipe", "nothing"], "µs", "without the probes")
    judge("against the spread of its rounds", added("pipe", "gpad"),
          max(max(us["pipe", name]) - min(us["pipe", name]) for name in ("nothing", "gpad")), "µs")
    with gpad(daemon):
        count_jobs(daemon, "an ioctl for each", count=RATE * RATE_SECONDS, wait=BATCH)
        count_jobs(daemon, f"{BATCH} to an ioctl", count=RATE * RATE_SECONDS // BATCH,
                   repeats=BATCH - 1)
