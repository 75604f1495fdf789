"""Unpacks the Debian servers that the tests and benchmarks start for themselves.

Installing them would also start them as services, open to the network.
"""

import shutil
import sys
from pathlib import Path

from debian_packages import Apt, cached


def programs_of(package: str) -> Path:
    """The directory that has the package's programs. They link this machine's libraries."""
    def fill(folder: Path, scratch: Path) -> None:
        apt = Apt(scratch)
        # From Debian 13 on it has a package of its own.
        apt.unpack([package, *{"promtool"} & set(apt.dependencies(package))], scratch / "tree")
        shutil.copytree(scratch / "tree/usr/bin", folder, dirs_exist_ok=True)

    return cached(package, [package], fill)


if __name__ == "__main__":
    try:
        programs_of(sys.argv[1])
    except (OSError, RuntimeError) as error:
        sys.exit(f"servers: {error}")
