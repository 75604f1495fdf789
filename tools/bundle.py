"""Packs a build's programs, their libraries and the hardware check into one archive.

It runs from any folder, on a machine that has Python and the GPU's own driver, and nothing else.
"""

import os
import platform
import re
import shutil
import sys
import tarfile
import tempfile
from pathlib import Path

from debian_packages import output_of

SOURCE = Path(__file__).resolve().parents[1]
SIZE_MAX = 40 << 20
PROGRAMS = ["gpad", "gpastat", "gpactl", "gpad-vk-compiler",
            *(["gpad-stacks"] if platform.machine() == "x86_64" else [])]
# These run beside the GPU's driver, so they must get the machine's libraries and none of ours.
LOADS = ["tests/hardware/headless-gl", "tests/hardware/headless-vk"]
PRELOADED = ["libgpa-shim.so", "libgpa-tools.so", "libgpa-vk-layer.so"]
LOADERS = {"libEGL.so.1": ["libEGL.so.1", "libGLdispatch.so.0"],
           "libvulkan.so.1": ["libvulkan.so.1"]}
# All of glibc must be of one version, so this has the parts that a driver may load too.
GLIBC = ["libc.so.6", "libm.so.6", "libdl.so.2", "libpthread.so.0", "librt.so.1", "libresolv.so.2",
         "libutil.so.1"]
MANIFEST = "share/vulkan/implicit_layer.d/gpad.json"

LAUNCHER = """#!/bin/sh
exec python3 "$(dirname "$(readlink -f "$0")")/hardware/check.py" "$@"
"""
README = """This is gpad, with a check of it on this machine's GPU. It needs Python 3.8 or later.

    ./check            prints a table to paste into a bug report; --help has the options
    bin/gpactl doctor  says what works here

Nothing is installed. licenses/ has the terms of the libraries in bin/, which are the unchanged
builds of the distribution that this was packed on, but for their search paths.
"""


def libraries_of(programs: list[Path]) -> dict[str, Path]:
    listing = output_of("ldd", *programs)
    return {name: Path(path) for name, path in re.findall(r"(\S+) => (/\S+)", listing)}


def copy(source: Path, target: Path, search_path: str = "") -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(source, target)
    target.chmod(0o755)
    if search_path:
        # Unlike RUNPATH, RPATH also serves the libraries' own needs, and beats LD_LIBRARY_PATH.
        output_of("patchelf", "--force-rpath", "--set-rpath", search_path, target)


def add_programs(build: Path, folder: Path) -> None:
    for name in *PROGRAMS, *LOADS, *PRELOADED:
        stripped = folder / "stripped"
        output_of("strip", "--strip-debug", "-o", stripped, build / name)
        copy(stripped, folder / Path(name).name, "$ORIGIN/lib" if name in PROGRAMS else "")
        stripped.unlink()
    # The 32-bit libraries are left out.
    (folder / MANIFEST).parent.mkdir(parents=True)
    text = (build / MANIFEST).read_text(encoding="utf-8")
    (folder / MANIFEST).write_text(text.replace("platform/$PLATFORM", "."), encoding="utf-8")


def add_libraries(build: Path, folder: Path) -> list[Path]:
    """Returns the files that it took."""
    needed = libraries_of([build / name for name in PROGRAMS])
    graphics = libraries_of([build / name for name in LOADS])
    loader = Path(output_of("patchelf", "--print-interpreter", build / "gpad").strip())
    copies = {f"lib/{name}": path for name, path in needed.items() if name not in GLIBC}
    copies |= {f"glibc/{name}": needed["libc.so.6"].with_name(name) for name in GLIBC}
    copies |= {f"loaders/{key}/{name}": graphics[name]
               for key, names in LOADERS.items() for name in names}
    copies["ld.so"] = loader
    for name, path in copies.items():
        copy(path, folder / name, "$ORIGIN" if name.startswith("lib/") else "")
    (folder / "glibc/version").write_text(platform.libc_ver()[1] + "\n", encoding="ascii")
    return list(copies.values())


def add_licenses(libraries: list[Path], folder: Path) -> None:
    folder.mkdir()
    shutil.copy(SOURCE / "LICENSE", folder / "gpad")
    if not shutil.which("dpkg-query"):
        return
    owners = output_of("dpkg-query", "--search",
                       *(f"*/{path.resolve().name}" for path in libraries))
    for package in set(re.findall(r"^(?!\S*-(?:cross|i386):)([\w.+-]+):", owners, re.MULTILINE)):
        terms = Path("/usr/share/doc", package, "copyright")
        if terms.exists():
            shutil.copy(terms, folder / package)


def anonymous(member: tarfile.TarInfo) -> tarfile.TarInfo:
    member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
    return member


def pack(build: Path, target: Path) -> Path:
    version = output_of(build / "gpad", "--version").split()[1]
    archive = target / f"gpad-{version}-{platform.machine()}.tar.gz"
    os.umask(0o022)
    with tempfile.TemporaryDirectory(dir=target) as scratch:
        top = Path(scratch, archive.name.removesuffix(".tar.gz"))
        (top / "bin").mkdir(parents=True)
        add_programs(build, top / "bin")
        add_licenses(add_libraries(build, top / "bin"), top / "licenses")
        shutil.copy(build / "web/LICENSE.uplot", top / "licenses/uplot")
        (top / "hardware").mkdir()
        for script in SOURCE.glob("tests/hardware/*.py"):
            shutil.copyfile(script, top / "hardware" / script.name)
        (top / "README").write_text(README, encoding="utf-8")
        (top / "check").write_text(LAUNCHER, encoding="utf-8")
        (top / "check").chmod(0o755)
        draft = Path(scratch, archive.name)
        with tarfile.open(draft, "w:gz", compresslevel=6) as tar:
            tar.add(top, top.name, filter=anonymous)
        if draft.stat().st_size > SIZE_MAX:
            raise RuntimeError(f"it would take {draft.stat().st_size >> 20} MiB, and may take 40")
        return draft.replace(archive)


if __name__ == "__main__":
    try:
        print(pack(Path(sys.argv[1]), Path(sys.argv[-1])))
    except (OSError, RuntimeError) as error:
        sys.exit(f"bundle: {error}")
