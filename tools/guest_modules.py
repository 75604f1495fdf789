"""Builds tests/test-gpu/ for one of the guest's kernels, with that kernel's own compiler."""

import hashlib
import os
import re
import shutil
from pathlib import Path

import guest_image
from debian_packages import cached, foreign_programs, output_of

CHECKOUT = Path(__file__).resolve().parents[1]
SOURCES = Path("tests/test-gpu")


def build(kernel: str, parts: Path, sources: Path) -> None:
    headers = parts / "headers/usr/src"
    [configured], [common] = headers.glob("*-amd64"), headers.glob("*-common")
    gcc = re.findall(r'CC_VERSION_TEXT=".*?(gcc-\d+)', (configured / ".config").read_text("utf-8"))
    tools = foreign_programs(guest_image.KERNELS[kernel][1][-1], [*gcc, "pahole"])
    # The headers' own Makefile names the place where the package would be installed.
    make: list[str | Path] = [
        "env", "--unset=MAKEFLAGS", *tools, "make", "--silent", f"--jobs={os.cpu_count()}",
        "--directory", common, f"O={configured}"]
    if not (configured / "tools/bpf/resolve_btfids").exists():
        make.append("RESOLVE_BTFIDS=true")
    output_of(*make, f"M={sources}", "modules")
    output_of(*make, f"M={sources}/nvidia", "CONFIG_DEBUG_INFO_BTF_MODULES=", "modules")


def fetch(kernel: str) -> Path:
    """Returns a cached directory for the guest's /lib/modules, with the loadable modules too."""
    parts = guest_image.fetch(kernel)
    files = sorted(path for path in (CHECKOUT / SOURCES).rglob("*") if path.is_file())
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in [Path(__file__), *files]))
    version = (parts / "version").read_text(encoding="ascii")

    def fill(root: Path, scratch: Path) -> None:
        sources, modules = scratch / SOURCES, root / "lib/modules" / version
        shutil.copytree(CHECKOUT / SOURCES, sources)
        build(kernel, parts, sources)
        shutil.copytree(parts / "loadable", modules, copy_function=os.link)
        for module in sources.rglob("*.ko"):
            output_of("objcopy", "--strip-debug", module, modules / module.name)
        output_of("depmod", "--basedir", root, version)

    return cached(f"test-gpu-{kernel}", [parts.name, version, digest.hexdigest()],
                  fill) / "lib/modules"
