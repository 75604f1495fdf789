"""Runs the named suites of a finished build, and adds up their results in a last line."""

import os
import shutil
import subprocess
import sys
import time
import xml.etree.ElementTree as ElementTree
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

BUILD = Path("build").resolve()
RESULTS = BUILD / "test-results"
PYTEST = [sys.executable, "-m", "pytest", "-q", "-ra", "--color=no"]
UNIT_TIMEOUT_S = 120

Tally = Counter[str]


def tally_of(report: Path, status: int) -> Tally:
    """A run that crashed, or ran nothing, counts as a failure whatever its report says."""
    tally: Tally = Counter()
    for case in ElementTree.parse(report).iter("testcase") if report.exists() else []:
        tags = {child.tag for child in case}
        tally["failed" if tags & {"failure", "error"} else
              "skipped" if "skipped" in tags else "passed"] += 1
    if not tally["failed"] and (status != 0 or not tally):
        tally["failed"] = 1
    return tally


def unit() -> Iterator[tuple[str, Tally]]:
    tree = BUILD / "sanitize"
    for program in (tree / "tests/unit/list").read_text(encoding="utf-8").split():
        report = RESULTS / f"{Path(program).name}.xml"
        env = {**os.environ, "CMOCKA_MESSAGE_OUTPUT": "xml", "CMOCKA_XML_FILE": str(report)}
        status = subprocess.call(["timeout", str(UNIT_TIMEOUT_S), tree / program], env=env)
        if status != 0 and report.exists():
            print(report.read_text(encoding="utf-8", errors="replace"))
        yield program, tally_of(report, status)


def system() -> Iterator[tuple[str, Tally]]:
    for name, tree in ("system", BUILD), ("system, with sanitizers", BUILD / "sanitize"):
        report = RESULTS / f"system-{tree.name}.xml"
        choice = [] if tree == BUILD else ["-m", "not once"]
        status = subprocess.call([*PYTEST, "tests/system", f"--junitxml={report}", *choice],
                                 env={**os.environ, "GPAD_BUILD": str(tree)})
        yield name, tally_of(report, status)


def in_guest(name: str, options: list[str], tests: list[str]) -> tuple[str, Tally]:
    out = RESULTS / name
    status = subprocess.call([
        sys.executable, "tools/guest.py", *options, "--out", out, "--",
        *PYTEST, *tests, "--basetemp=/run/pytest", "--junitxml=/run/job/out/report.xml"])
    return name, tally_of(out / "report.xml", status)


def guest() -> Iterator[tuple[str, Tally]]:
    for kernel, choice in ("6.1", "not systemd and not once"), ("6.12", "not systemd"):
        yield in_guest(f"guest-{kernel}", ["--kernel", kernel], ["tests/guest", "-m", choice])
    stage = BUILD / "stage"
    shutil.rmtree(stage, ignore_errors=True)
    subprocess.run(["make", "-C", BUILD, "install", f"DESTDIR={stage}"], check=True,
                   stdout=subprocess.DEVNULL)
    yield in_guest("guest-systemd", ["--systemd"], ["tests/guest", "-m", "systemd"])


SUITES: dict[str, Callable[[], Iterator[tuple[str, Tally]]]] = {
    "unit": unit, "system": system, "guest": guest}


def summary(tally: Tally) -> str:
    return ", ".join(f"{tally[outcome]} {outcome}" for outcome in ("passed", "failed", "skipped"))


def main() -> int:
    shutil.rmtree(RESULTS, ignore_errors=True)
    RESULTS.mkdir()
    total: Tally = Counter()
    started = time.monotonic()
    for suite in sys.argv[1:]:
        for name, tally in SUITES[suite]():
            print(f"== {name} ({time.monotonic() - started:.0f} s): {summary(tally)}", flush=True)
            total += tally
            started = time.monotonic()
    print(summary(total))
    return 1 if total["failed"] else 0


if __name__ == "__main__":
    sys.exit(main())
