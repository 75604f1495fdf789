"""Fetches Debian's packages for the tests, and unpacks them into a cache without installing them.

They can be of another release or architecture than this machine's, whose apt stays as it is.
"""

import fcntl
import os
import re
import subprocess
import sys
import tempfile
import zlib
from collections.abc import Callable, Sequence
from pathlib import Path

KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"
MIRROR_LIST = "mirror+file:"
# It takes a program's place. A program finds its helpers by its own name, so that is kept.
LAUNCHER = """\
#!/bin/sh
exec "$FOREIGN_LOADER" --library-path "$FOREIGN_LIBRARIES" --argv0 "$0" \\
    "$(readlink -f "$0").elf" "$@"
"""


def output_of(*command: str | Path, cwd: Path | None = None) -> str:
    env = {**os.environ, "LC_ALL": "C", "PATH": os.environ["PATH"] + ":/usr/sbin:/sbin"}
    done = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True)
    if done.returncode != 0:
        raise RuntimeError(f"{command[0]} failed: {done.stderr.strip()}")
    return done.stdout


def cache_directory() -> Path:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "gpad"
    cache.mkdir(parents=True, exist_ok=True)
    return cache


def cached(name: str, recipe: Sequence[str], fill: Callable[[Path, Path], None]) -> Path:
    """A folder in the cache, which fill(folder, scratch) fills once for each recipe."""
    kept = cache_directory() / f"{name}-{zlib.crc32(' '.join(recipe).encode()):08x}"
    if kept.is_dir():
        return kept
    with open(f"{kept}.lock", "w", encoding="ascii") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not kept.is_dir():
            print(f"dev: fetching {name} into {kept}", file=sys.stderr)
            with tempfile.TemporaryDirectory(dir=kept.parent) as scratch:
                folder = Path(scratch, "result")
                folder.mkdir()
                fill(folder, Path(scratch))
                folder.rename(kept)
    return kept


def mirror(label: str = "Debian") -> str | None:
    """The address that this machine's apt uses for Debian, or for "Debian-Security"."""
    found = output_of("apt-get", "indextargets", "--format", "$(REPO_URI)", "Origin: Debian",
                      f"Label: {label}").split()
    if found and found[0].startswith(MIRROR_LIST):
        # Debian's cloud images name a file of mirrors, which another root would not have.
        text = Path(found[0].removeprefix(MIRROR_LIST)).read_text(encoding="utf-8")
        found = re.findall(r"^[^#\s]+", text, re.MULTILINE)
    return found[0] if found else None


def source_lines(suites: Sequence[str]) -> list[str]:
    """Security updates are left out where this machine takes none."""
    main = os.environ.get("GPAD_TEST_MIRROR") or mirror()
    if not main:
        raise RuntimeError("apt has no source for Debian: run 'apt-get update', or on another "
                           "distribution set GPAD_TEST_MIRROR to the address of a Debian mirror")
    addresses = {suite: mirror("Debian-Security") if suite.endswith("-security") else main
                 for suite in suites}
    return [f"deb [signed-by={KEYRING}] {address} {suite} main"
            for suite, address in addresses.items() if address]


class Apt:
    """A package system of its own in a scratch folder, in which nothing is installed.

    Without suites it reads this machine's sources. With them, it prefers the first.
    """

    def __init__(self, scratch: Path, suites: Sequence[str] = (), architecture: str = "") -> None:
        self.state = scratch / "apt"
        for directory in "lists/partial", "archives/partial", "empty":
            (self.state / directory).mkdir(parents=True)
        (self.state / "status").touch()
        settings: dict[str, str | Path] = {
            "Dir::State": self.state, "Dir::State::status": self.state / "status",
            "Dir::State::lists": self.state / "lists", "Dir::Cache": self.state,
            "Debug::NoLocking": "true", "Acquire::Languages": "none", "Acquire::Retries": "3"}
        if architecture:
            settings |= {"APT::Architecture": architecture, "APT::Architectures": architecture}
        if suites:
            sources = self.state / "sources.list"
            sources.write_text("\n".join(source_lines(suites)), encoding="utf-8")
            settings |= {"Dir::Etc::SourceList": sources, "APT::Default-Release": suites[0],
                         "Dir::Etc::SourceParts": self.state / "empty"}
        self.options = [f"-o{name}={value}" for name, value in settings.items()]
        # This machine's own sources can include a dead one, which has nothing that is wanted here.
        output_of("apt-get", "-qq", *self.options, *["--error-on=any"] * bool(suites), "update")

    def dependencies(self, package: str) -> list[str]:
        """The packages that it names itself, without theirs."""
        lines = output_of("apt-cache", *self.options, "depends", "--important", package)
        return [line.split()[-1] for line in lines.splitlines() if "Depends:" in line]

    def unpack(self, packages: Sequence[str], tree: Path, with_dependencies: bool = False) -> None:
        archives = self.state / "archives"
        verb = ["install", "--download-only", "--no-install-recommends"]
        output_of("apt-get", "-qq", *self.options, *(verb if with_dependencies else ["download"]),
                  *packages, cwd=archives)
        for package in archives.glob("*.deb"):
            output_of("dpkg-deb", "--extract", package, tree)
            package.unlink()


def add_launchers(tree: Path) -> None:
    """Lets the tree's programs run with the C library that foreign_programs() names."""
    for path in list(tree.rglob("*")):
        if path.is_symlink() or not path.is_file() or not os.access(path, os.X_OK):
            continue
        with path.open("rb") as file:
            if file.read(4) != b"\x7fELF" or ".so" in path.suffixes:
                continue
        path.rename(f"{path}.elf")
        path.write_text(LAUNCHER, encoding="ascii")
        path.chmod(0o755)


def foreign_programs(suite: str, packages: Sequence[str]) -> list[str]:
    """Fetches programs of any release. Returns the settings for env(1) under which they run."""
    def fill(tree: Path, scratch: Path) -> None:
        Apt(scratch, [suite], "amd64").unpack(packages, tree, with_dependencies=True)
        add_launchers(tree)

    tree = cached(f"{packages[0]}-{suite}", [*packages, LAUNCHER], fill)
    folders = [tree / "usr/lib/x86_64-linux-gnu", tree / "lib/x86_64-linux-gnu"]
    [loader] = [path for folder in folders for path in folder.glob("ld-linux-x86-64.so.2")]
    return [f"PATH={tree}/usr/bin:{os.environ['PATH']}", f"FOREIGN_LOADER={loader}",
            f"FOREIGN_LIBRARIES={folders[0]}:{folders[1]}"]
