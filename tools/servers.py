"""Unpacks the Debian servers that the tests and benchmarks start for themselves.

Installing them would also start them as services, open to the network.
"""

import shutil
import sys
import tempfile
from pathlib import Path

from guest_image import cache_directory, output_of


def programs_of(package: str) -> Path:
    """The directory that has the package's programs."""
    kept = cache_directory() / package
    if not kept.is_dir():
        print(f"servers: fetching {package} into {kept}", file=sys.stderr)
        with tempfile.TemporaryDirectory(dir=kept.parent) as name:
            scratch = Path(name)
            output_of("apt-get", "download", package, cwd=scratch)
            output_of("dpkg-deb", "--extract", next(scratch.glob("*.deb")), scratch / "tree")
            shutil.move(scratch / "tree/usr/bin", kept)
    return kept


if __name__ == "__main__":
    try:
        programs_of(sys.argv[1])
    except (OSError, RuntimeError) as error:
        sys.exit(f"servers: {error}")
