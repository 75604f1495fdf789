"""Fetches a Debian kernel, without installing it, and makes the guest's initramfs."""

import lzma
import os
import re
import shutil
import subprocess
import sys
import tempfile
import zlib
from pathlib import Path

KERNELS = {"6.1": "linux-image-amd64", "6.12": "linux-image-6.12-amd64"}
# In this order, virtio-gpu becomes card0 and vgem card1. The last is left for tests to load.
MODULES = ["virtio_pci", "9pnet_virtio", "9p", "overlay", "virtio_gpu", "vgem", "virtio_blk",
           "virtio_net", "bochs"]


def output_of(*command: str | Path, cwd: Path | None = None) -> str:
    env = {**os.environ, "LC_ALL": "C", "PATH": os.environ["PATH"] + ":/usr/sbin:/sbin"}
    done = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True)
    if done.returncode != 0:
        raise RuntimeError(f"{command[0]} failed: {done.stderr.strip()}")
    return done.stdout


def unpack_packages(series: str, scratch: Path) -> Path:
    depends = output_of("apt-cache", "depends", KERNELS[series])
    image = re.search(rf"Depends: (linux-image-{re.escape(series)}\.\S+)", depends)
    if not image:
        raise RuntimeError(f"apt offers no Linux {series}; it is in Debian 12 and its security "
                           "updates")
    output_of("apt-get", "download", image[1], "busybox-static", cwd=scratch)
    for package in scratch.glob("*.deb"):
        output_of("dpkg-deb", "--extract", package, scratch / "tree")
    return scratch / "tree"


def copy_modules(tree: Path, target: Path) -> None:
    """Numbers them in the order in which they must be loaded."""
    version = next((tree / "lib/modules").iterdir()).name
    output_of("depmod", "--basedir", tree, version)
    plan = output_of("modprobe", "--config", "/dev/null", "--dirname", tree, "--set-version",
                     version, "--show-depends", "--all", *MODULES)
    paths = re.findall(r"^insmod (.+\.ko(?:\.xz)?)", plan, re.MULTILINE)
    target.mkdir()
    for index, path in enumerate(dict.fromkeys(paths)):
        data = Path(path).read_bytes()
        name = "bochs.spare" if "/bochs.ko" in path else f"{index:03}.ko"
        (target / name).write_bytes(
            lzma.decompress(data) if path.endswith(".xz") else data)


def cache_directory() -> Path:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "gpad"
    cache.mkdir(parents=True, exist_ok=True)
    return cache


def fetch(series: str) -> Path:
    """Returns a cached directory with vmlinuz, busybox and modules/."""
    cache = cache_directory()
    kept = cache / f"linux-{series}-{zlib.crc32(' '.join(MODULES).encode()):08x}"
    if kept.is_dir():
        return kept
    print(f"guest: fetching Linux {series} into {kept}", file=sys.stderr)
    with tempfile.TemporaryDirectory(dir=cache) as scratch:
        tree, parts = unpack_packages(series, Path(scratch)), Path(scratch, "parts")
        parts.mkdir()
        shutil.copy(next(tree.glob("boot/vmlinuz-*")), parts / "vmlinuz")
        shutil.copy(next(tree.glob("**/bin/busybox")), parts)
        copy_modules(tree, parts / "modules")
        parts.rename(kept)
    return kept


def write_initramfs(parts: Path, archive: Path) -> None:
    with tempfile.TemporaryDirectory() as directory, archive.open("wb") as out:
        root = Path(directory)
        shutil.copy(parts / "busybox", root)
        shutil.copytree(parts / "modules", root / "modules")
        shutil.copy(Path(__file__).with_name("guest-init.sh"), root / "init")
        (root / "init").chmod(0o755)
        names = "".join(f"{path.relative_to(root)}\n" for path in sorted(root.rglob("*")))
        subprocess.run(["cpio", "--create", "--format=newc", "--quiet"], input=names.encode(),
                       cwd=root, stdout=out, check=True)
