"""Fetches a Debian kernel, without installing it, and makes the guest's initramfs."""

import lzma
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from debian_packages import Apt, cached, output_of

# The package that stands for each, and the suites that have it, whatever this machine runs.
KERNELS = {
    "6.1": ("linux-image-amd64", ["bookworm"]),
    "6.12": ("linux-image-amd64", ["trixie"]),
    "newest": ("linux-image-amd64", ["trixie-backports", "trixie"]),
    "rt": ("linux-image-rt-amd64", ["trixie-backports", "trixie"]),
}
# In this order, virtio-gpu becomes card0 and vgem card1. The last is left for tests to load.
MODULES = ["virtio_pci", "9pnet_virtio", "9p", "overlay", "virtio_gpu", "vgem", "virtio_blk",
           "virtio_net", "bochs"]


def kernel_packages(apt: Apt, package: str) -> set[str]:
    """Newer kernels are spread over several packages, all with the version in their names."""
    parts = [name for name in apt.dependencies(package) if re.match(r"linux-.*\d\.\d", name)]
    return set(parts).union(*(kernel_packages(apt, name) for name in parts))


def copy_modules(tree: Path, target: Path) -> None:
    """Numbers them in the order in which they must be loaded."""
    if not (tree / "lib").exists():
        (tree / "lib").symlink_to("usr/lib")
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


def fetch(kernel: str) -> Path:
    """Returns a cached directory with vmlinuz, busybox and modules/."""
    package, suites = KERNELS[kernel]

    def fill(parts: Path, scratch: Path) -> None:
        apt, tree = Apt(scratch, suites, "amd64"), scratch / "tree"
        apt.unpack([*kernel_packages(apt, package), "busybox-static"], tree)
        shutil.copy(next(tree.glob("**/vmlinuz*")), parts / "vmlinuz")
        shutil.copy(next(tree.glob("**/bin/busybox")), parts)
        copy_modules(tree, parts / "modules")

    return cached(f"linux-{kernel}", [package, *suites, *MODULES], fill)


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
