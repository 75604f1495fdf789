"""What gpad costs. Each figure is set against a baseline that is measured in the same run."""

import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from harness import (BUILD, PROGRAMS, SOURCE, Daemon, UnixConnection,  # noqa: E402
                     environment, run)

ROUNDS = 5
SHIM = BUILD / "libgpa-shim.so"


def report(what: str, figure: float, baseline: float, unit: str, against: str) -> None:
    print(f"{what:<40} {figure:>9.2f} {unit:<3} {against:<22} {baseline:>9.2f} {unit:<3} "
          f"ratio {figure / baseline:.3g}", flush=True)


def measure(*command: str | Path, **changes: object) -> float:
    done = run(*command, **changes)
    done.check_returncode()
    return float(done.stdout)


def cpu_ns(pid: int) -> int:
    return sum(int(path.read_text().split()[0])
               for path in Path(f"/proc/{pid}/task").glob("*/schedstat"))


def private_mib(pid: int) -> float:
    text = Path(f"/proc/{pid}/smaps_rollup").read_text()
    return int(re.findall(r"Anonymous:\s+(\d+)", text)[0]) / 1024


def shim_cost(daemon: Daemon) -> None:
    cases = {"frame in a tight loop": ["3000000"], "frame at 60 fps": ["150", "8", "8"]}
    for what, arguments in cases.items():
        bare, shimmed = [], []
        for _ in range(ROUNDS):
            bare.append(measure(PROGRAMS / "swap-loop", *arguments))
            shimmed.append(measure(PROGRAMS / "swap-loop", *arguments, LD_PRELOAD=SHIM,
                                   GPAD_SOCKET=daemon.socket))
        scale, unit = (1, "ns") if len(arguments) == 1 else (1000, "µs")
        report(f"empty {what}", statistics.median(shimmed) / scale,
               statistics.median(bare) / scale, unit, "without the shim")


def daemon_cost(daemon: Daemon, what: str) -> None:
    before_ns, start = cpu_ns(daemon.pid), time.monotonic()
    time.sleep(20)
    report(f"daemon's CPU time, {what}", (cpu_ns(daemon.pid) - before_ns) / 1e6,
           (time.monotonic() - start) * 1000, "ms", "time that passed")
    print(f"{'  and its private memory':<40} {private_mib(daemon.pid):>9.2f} MiB", flush=True)


def request_cost(daemon: Daemon, path: str) -> float:
    connection, count, before_ns = UnixConnection(daemon.socket), 5000, cpu_ns(daemon.pid)
    for _ in range(count):
        connection.request("GET", path)
        connection.getresponse().read()
    connection.close()
    return (cpu_ns(daemon.pid) - before_ns) / count / 1000


def on_host(daemon: Daemon) -> None:
    daemon.start("--interval", "1000")
    daemon_cost(daemon, "alone")
    env = environment(LD_PRELOAD=SHIM, GPAD_SOCKET=daemon.socket)
    with subprocess.Popen([PROGRAMS / "swap-loop", "100000", "8", "8"], env=env) as program:
        try:
            daemon.await_frames(program.pid, 60)
            daemon_cost(daemon, "a program at 60 fps")
            report("daemon's CPU time for a snapshot", request_cost(daemon, "/v1/snapshot"),
                   request_cost(daemon, "/v1/stalls"), "µs", "for an empty page")
        finally:
            program.kill()
    shim_cost(daemon)


def in_guest(daemon: Daemon) -> None:
    calls = {"cheapest DRM ioctl": ["burst", "/dev/dri/renderD129", "50000"],
             "getppid": ["getppid", "1000000"]}
    times: dict[tuple[str, bool], list[float]] = {}
    for _ in range(ROUNDS):
        for probed in False, True:
            if probed:
                assert daemon.start("--interval", "1000").get(
                    "/v1/snapshot")["sources"]["bpf"]["state"] == "ok"
            for what, arguments in calls.items():
                times.setdefault((what, probed), []).append(
                    measure(PROGRAMS / "drm-calls", *arguments) / 1000)
            daemon.stop()
    for what in calls:
        report(f"{what}, in the guest", statistics.median(times[what, True]),
               statistics.median(times[what, False]), "µs", "without the probes")
    daemon_cost(daemon.start("--interval", "1000"), "probes, in the guest")


def main() -> int:
    is_guest = sys.argv[1:] == ["--in-guest"]
    with tempfile.TemporaryDirectory(prefix="gpad-") as scratch:
        daemon = Daemon(Path(scratch))
        try:
            (in_guest if is_guest else on_host)(daemon)
        finally:
            daemon.stop()
    if is_guest:
        return 0
    return subprocess.call([sys.executable, SOURCE / "tools/guest.py", "--", sys.executable,
                            __file__, "--in-guest"])


if __name__ == "__main__":
    sys.exit(main())
