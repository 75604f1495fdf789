"""Unpacks Debian's 32-bit Mesa and demos for the tests, and prints where.

Installing them would mean adding an architecture to the machine's package system.
"""

import shutil
import sys
import tempfile
import zlib
from pathlib import Path

from guest_image import cache_directory, output_of

PACKAGES = ["libgl1", "libgl1-mesa-dri", "libglx-mesa0", "mesa-utils-bin", "mesa-vulkan-drivers",
            "vulkan-tools"]


def download(scratch: Path) -> None:
    """With a package system of its own, in which nothing is installed."""
    for directory in "lists/partial", "archives/partial":
        (scratch / directory).mkdir(parents=True)
    (scratch / "status").touch()
    settings = {"APT::Architecture": "i386", "APT::Architectures": "i386", "Dir::State": scratch,
                "Dir::State::status": scratch / "status", "Dir::Cache": scratch,
                "Dir::State::lists": scratch / "lists", "Debug::NoLocking": "true"}
    apt = ["apt-get", "-qq", *(f"-o{name}={value}" for name, value in settings.items())]
    output_of(*apt, "update")
    output_of(*apt, "install", "--download-only", "--no-install-recommends", *PACKAGES)


def fetch() -> Path:
    kept = cache_directory() / f"i386-{zlib.crc32(' '.join(PACKAGES).encode()):08x}"
    if kept.is_dir():
        return kept
    print(f"i386: fetching 32-bit Mesa into {kept}", file=sys.stderr)
    with tempfile.TemporaryDirectory(dir=kept.parent) as name:
        scratch = Path(name)
        download(scratch)
        for package in scratch.glob("archives/*.deb"):
            output_of("dpkg-deb", "--extract", package, scratch / "tree")
        shutil.move(scratch / "tree", kept)
    return kept


if __name__ == "__main__":
    try:
        print(fetch())
    except (OSError, RuntimeError) as error:
        sys.exit(f"i386: {error}")
