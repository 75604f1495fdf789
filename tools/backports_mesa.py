"""Unpacks the Mesa of Debian 13's backports beside the installed one, and prints where."""

import sys
from pathlib import Path

from debian_packages import Apt, cached

PACKAGES = ["mesa-libgallium", "libegl-mesa0", "libglx-mesa0", "libgbm1", "mesa-vulkan-drivers",
            "mesa-drm-shim"]


def fetch() -> Path:
    return cached("mesa-backports", PACKAGES, lambda folder, scratch: Apt(
        scratch, ["trixie-backports", "trixie"]).unpack(PACKAGES, folder))


if __name__ == "__main__":
    try:
        print(fetch())
    except (OSError, RuntimeError) as error:
        sys.exit(f"mesa: {error}")
