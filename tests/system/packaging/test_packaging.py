"""The ways in which gpad is delivered: a git clone, the tarball and the Debian package."""

import os
import re
import subprocess
import tarfile
from pathlib import Path
from urllib.request import urlopen

import pytest

from harness import BUILD, PROGRAMS, SOURCE, drawn_in, environment, run

pytestmark = [pytest.mark.builds, pytest.mark.once]
JOBS = f"-j{len(os.sched_getaffinity(0))}"
FROM_AUTORECONF = {"Makefile.in", "aclocal.m4", "config.h.in", "configure"}


def slowly(script, *arguments, cwd, **changes):
    """With the CPU time that other tests leave, and so with no deadline."""
    done = subprocess.run(["chrt", "--idle", "0", "sh", "-ec", script, "sh", *arguments], cwd=cwd,
                          env=environment(**changes), stdin=subprocess.DEVNULL, text=True,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT, errors="replace")
    assert done.returncode == 0, done.stdout[-6000:]
    return done.stdout


@pytest.fixture(scope="module")
def version():
    return run(BUILD / "gpad", "--version").stdout.split()[1]


@pytest.fixture(scope="module")
def package(version):
    found = list(BUILD.glob(f"deb/gpad_{version}_*.deb"))
    assert found, f"run ./dev deb, with {version} at the top of debian/changelog"
    return found[0]


def works_from(prefix, gpad):
    """The daemon's uprobes stay off, since other tests' programs are running."""
    gpad.start("--listen", "127.0.0.1:0",
               wrapper=["sh", "-c", f'shift; exec {prefix}/bin/gpad "$@"', "sh"])
    assert Path(f"/proc/{gpad.pid}/exe").resolve() == prefix / "bin/gpad"
    done = run(prefix / "bin/gpactl", "run", "sh", "-c", 'echo $$ $LD_PRELOAD; exec "$0" 9 >&-',
               PROGRAMS / "swap-loop", GPAD_SOCKET=gpad.socket)
    pid, shim = done.stdout.split()
    assert drawn_in(done.stderr) == {int(pid): 9} and shim.startswith(f"{prefix}/lib/gpad/")
    with urlopen(f"http://127.0.0.1:{gpad.port}/main.js") as script:
        assert script.read() == (SOURCE / "web/main.js").read_bytes()
    with urlopen(f"http://127.0.0.1:{gpad.port}/uplot.js") as script:
        assert b"uPlot as default" in script.read()
    assert "HOST" in run(prefix / "bin/gpastat", GPAD_SOCKET=gpad.socket).stdout


def written_in(trace):
    """By strace -y, which gives each descriptor's path."""
    opened = re.findall(r"O_(?:WRONLY|RDWR).* = \d+<(.*)>$", trace, re.MULTILINE)
    made = re.findall(r'(?:mkdir|link|rename)\w*\(.*?(?:<([^<>]*)>, )?"([^"]*)"[^"]*= 0$', trace,
                      re.MULTILINE)
    paths = [*map(Path, opened), *(Path(*parts) for parts in made)]
    return {path for path in paths if path.is_absolute()}


def without_autotools_own(names):
    return {name for name in names if not name.startswith(("build-aux/", "autom4te.cache/"))}


def test_a_clone_installs_under_a_prefix_and_runs_from_there(gpad, scratch, tmp_path):
    prefix, clone = scratch / "prefix", tmp_path / "clone"
    # A repository of the tree as it is now, with whatever has not been committed.
    slowly("""
        git init -q --bare origin.git
        GIT_DIR=origin.git GIT_WORK_TREE=$1 sh -ec 'git add --all
            git -c user.name=Test -c user.email=test@gpad.example commit -qm Test'
        git clone -q "file://$PWD/origin.git" clone
    """, SOURCE, cwd=tmp_path, GIT_CONFIG_GLOBAL=os.devnull)
    untracked = slowly("""
        { autoreconf -i && ./configure --prefix="$1" CFLAGS=-O0 && make
          strace -ff -z -y --seccomp-bpf -e trace=%file -o ../trace make install
        } >../log 2>&1 || { cat ../log; exit 1; }
        git status --porcelain
    """, prefix, cwd=clone, CFLAGS="-O0", MAKEFLAGS=JOBS, I386_CC="no")
    assert untracked == "", ".gitignore lacks these"
    written = written_in("".join(path.read_text() for path in tmp_path.glob("trace.*")))
    assert prefix / "bin/gpad" in written
    assert {path for path in written if not {prefix, clone} & {path, *path.parents}} <= {
        Path(os.devnull), Path("/dev/tty"), tmp_path / "log"}
    slowly("mv clone elsewhere", cwd=tmp_path)

    assert f"ExecStart={prefix}/bin/gpad" in (
        prefix / "lib/systemd/system/gpad.service").read_text()
    assert {path.name for path in prefix.glob("share/man/*/*")} == {
        path.name for path in SOURCE.glob("man/*.[1-8]")}
    works_from(prefix, gpad)
    if not Path("/run/gpad/gpad.sock").exists():
        # It finds the daemon beside it, which here refuses to start and so probes nothing.
        (scratch / "gpad").mkdir(0o700)
        (scratch / "gpad/gpad.sock").touch()
        assert "is not a socket" in run(prefix / "bin/gpastat", XDG_RUNTIME_DIR=scratch).stderr

    slowly("mv elsewhere clone && make -C clone uninstall distclean", cwd=tmp_path)
    assert [path for path in prefix.rglob("*") if not path.is_dir()] == []
    left = slowly("git ls-files --others", cwd=clone).split()
    assert without_autotools_own(left) == FROM_AUTORECONF


def test_the_tarball_has_every_source_file_and_no_build_product(version, package):
    if not (SOURCE / ".git").exists():
        pytest.skip("this tree is no git checkout, so there is nothing to compare with")
    listed = run("git", "-C", SOURCE, "ls-files", "-z")
    tracked = {name for name in listed.stdout.split("\0") if (SOURCE / name).is_file()}
    with tarfile.open(BUILD / f"gpad-{version}.tar.gz") as tarball:
        packed = {item.name.partition("/")[2] for item in tarball if item.isfile()}
    assert "configure.ac" in tracked and tracked - packed == set()
    assert "third-party/uplot/LICENSE" in packed
    ignored = run("git", "-C", SOURCE, "check-ignore", *packed).stdout.split()
    assert without_autotools_own(ignored) == FROM_AUTORECONF


def test_lintian_finds_nothing(package):
    [changes] = package.parent.glob("*.changes")
    output = slowly('lintian --no-cfg --allow-root --fail-on error,warning --display-info "$1"',
                    changes, cwd=package.parent)
    assert "unused-override" not in output and "mismatched-override" not in output


def test_the_package_has_all_its_parts_and_runs_unpacked(package, gpad, scratch):
    root = scratch / "root"
    slowly('dpkg-deb --raw-extract "$1" root', package, cwd=scratch)
    assert (root / "DEBIAN/conffiles").read_text() == "/etc/gpad.conf\n"
    assert (root / "etc/gpad.conf").read_text() == (SOURCE / "systemd/gpad.conf").read_text()
    wanted = [
        "lib/sysusers.d/gpad.conf", "lib/gpad/libgpa-vk-layer.so", "lib/gpad/libgpa-tools.so",
        "lib/gpad/gpad-vk-compiler", "lib/gpad/gpad-stacks", "lib/gpad/gpad-nvidia-nodes.sh",
        "include/gpa.h", "share/pkgconfig/gpa.pc", "share/doc/gpad/LICENSE.uplot",
        "lib/gpad/share/vulkan/implicit_layer.d/gpad.json", "share/doc/gpad/README.md",
        "share/bash-completion/completions/gpactl", "share/zsh/vendor-completions/_gpastat",
        "share/fish/vendor_completions.d/gpad.fish",
        *(f"share/doc/gpad/docs/{page.name}" for page in SOURCE.glob("docs/*.md")),
        *(f"share/man/man{page.suffix[1:]}/{page.name}.gz" for page in SOURCE.glob("man/*.[1-8]")),
        "share/gpad/prometheus/gpad.rules.yml", "share/gpad/prometheus/gpad-dashboard.json",
        *(f"lib/gpad/{file.relative_to(BUILD)}" for file in BUILD.glob("platform/i686/*.so"))]
    assert [pattern for pattern in wanted if not list((root / "usr").glob(pattern))] == []
    works_from(root / "usr", gpad)


def test_the_package_asks_for_every_library_that_dev_builds_with():
    control = (SOURCE / "debian/control").read_text()
    needs = re.search(r"^Build-Depends:\n((?: .*\n)+)", control, re.MULTILINE)[1]
    ours = set(re.findall(r"[a-z][\w.+-]+", re.search(
        r"^build_packages=.*?^fi$", (SOURCE / "dev").read_text(), re.MULTILINE | re.DOTALL)[0]))
    libraries = {name for name in ours if name.endswith("-dev")} - {
        "libc6-dev", "libcurl4-gnutls-dev", "libcurl4-nss-dev"}
    assert len(libraries) > 10 and libraries - set(needs.replace(",", " ").split()) == set()
