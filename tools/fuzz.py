"""Runs the fuzz targets of a finished build, one at a time, and keeps what they find."""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

BUILD = Path("build/fuzz")
FUZZER = BUILD / "tests/fuzz/fuzzer"
INPUTS = Path("tests/fuzz")
FLAGS = ["-max_len=100000", "-timeout=20", "-rss_limit_mb=2048", "-entropic_scale_per_exec_time=1",
         f"-dict={INPUTS / 'words.dict'}"]
# Three targets make a tree of files for each input, which is much quicker in memory.
MEMORY = "/dev/shm" if os.access("/dev/shm", os.W_OK) else None


def keep(finding: Path, target: str) -> Path:
    """Returns its place among the inputs, which is new unless it is one of them."""
    for known in INPUTS.glob(f"*/{target}/*"):
        if known.read_bytes() == finding.read_bytes():
            return known
    folder = INPUTS / "regressions" / target
    folder.mkdir(parents=True, exist_ok=True)
    kind, digest = finding.name.split("-")
    return Path(shutil.copy(finding, folder / f"{kind}-{digest[:8]}"))


def cause_in(log: str) -> str:
    found = re.search(r"^broken property: .*|^\S+ runtime error: .*|^SUMMARY: .*|ERROR: .*", log,
                      re.MULTILINE)
    return found[0] if found else "the fuzzer failed"


def fuzz(target: str, seconds: int) -> bool:
    corpus, log_file = BUILD / "corpus" / target, BUILD / f"{target}.log"
    corpus.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="gpad-fuzz-", dir=MEMORY) as scratch:
        with log_file.open("wb") as output:
            status = subprocess.call(
                [FUZZER, f"--target={target}", *FLAGS, f"-max_total_time={seconds}",
                 f"-artifact_prefix={scratch}/", corpus, *INPUTS.glob(f"*/{target}")],
                env={"UBSAN_OPTIONS": "print_stacktrace=1", **os.environ, "TMPDIR": scratch},
                stdout=output, stderr=output)
        findings = [keep(path, target) for kind in ("crash", "leak", "oom", "timeout")
                    for path in Path(scratch).glob(f"{kind}-*")]
    log = log_file.read_text(encoding="utf-8", errors="replace")
    progress = re.findall(r"^#(\d+)\s.* cov: (\d+) .* corp: (\d+)", log, re.MULTILINE)
    runs, edges, inputs = progress[-1] if progress else (0, 0, 0)
    print(f"{target:<12} {runs:>9} runs {edges:>6} edges {inputs:>6} inputs  "
          f"{'ok' if status == 0 else 'FAILED'}", flush=True)
    if status != 0:
        print(f"  {cause_in(log)}\n  the whole report is in {log_file}")
    for path in findings:
        print(f"  to see it again: {FUZZER} --target={target} {path}", flush=True)
    return status == 0


def main() -> int:
    targets = sorted(folder.name for folder in (INPUTS / "seeds").iterdir())
    parser = argparse.ArgumentParser(
        prog="./dev fuzz", description="Runs each target, and saves an input that breaks it in "
        f"{INPUTS}/regressions/. What the targets have learnt stays in {BUILD}/corpus/.")
    parser.add_argument("--seconds", type=int, default=30, metavar="N",
                        help="for each target (default: %(default)s)")
    parser.add_argument("targets", nargs="*", metavar="TARGET",
                        help=f"{', '.join(targets)}, or by default all")
    options = parser.parse_intermixed_args()
    if not 1 <= options.seconds <= 7 * 86400:
        parser.error("--seconds must be from 1 to 604800")
    for name in set(options.targets) - set(targets):
        parser.error(f"unknown target '{name}'; there are {', '.join(targets)}")
    passed = [fuzz(target, options.seconds) for target in options.targets or targets]
    return 0 if all(passed) else 1


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(130)
