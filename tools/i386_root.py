"""Unpacks Debian's 32-bit Mesa and demos for the tests, and prints where.

Installing them would mean adding an architecture to the machine's package system.
"""

import sys
from pathlib import Path

from debian_packages import Apt, cached

PACKAGES = ["libgl1", "libgl1-mesa-dri", "libglx-mesa0", "mesa-utils-bin", "mesa-vulkan-drivers",
            "vulkan-tools"]


def fetch() -> Path:
    return cached("i386", PACKAGES, lambda folder, scratch: Apt(
        scratch, architecture="i386").unpack(PACKAGES, folder, with_dependencies=True))


if __name__ == "__main__":
    try:
        print(fetch())
    except (OSError, RuntimeError) as error:
        sys.exit(f"i386: {error}")
