"""Runs a command as root in a cached Debian 13, on a copy of this checkout.

The root starts as a minimal system, so ./dev installs there what it would on a new machine. The
copy has this checkout's path, and keeps its build/ between runs. This machine's own build is at
/run/host-build.
"""

import argparse
import os
import shutil
import subprocess
import sys
from pathlib import Path

from debian_packages import KEYRING, cached, output_of, source_lines

CHECKOUT = Path(__file__).resolve().parents[1]
UPLOT = CHECKOUT / "build/npm/node_modules/uplot"
SUITES = ["trixie", "trixie-updates", "trixie-security"]
# The root reaches the network as this machine does: by its resolver, proxy and certificates.
NETWORK_FILES = ["/etc/resolv.conf", "/etc/hosts"]
CERTIFICATES = Path("/etc/ssl/certs/ca-certificates.crt")
PASSED_PREFIXES = ("ci=", "term=", "gpad_test_", "npm_config_", "http_proxy=", "https_proxy=",
                   "no_proxy=")
APT_SETTINGS = ["Acquire::http", "Acquire::https", "Acquire::Check-Valid-Until",
                "Acquire::Check-Date"]

# The mounts are in a namespace of their own, so they end with the command. pivot_root, unlike
# chroot, leaves the tests able to make user namespaces.
ENTER = """\
root=$1 directory=$2 shared=$3
shift 3
mount --bind "$root" "$root"
for name in dev proc sys; do mount --rbind "/$name" "$root/$name"; done
mount -t tmpfs -o mode=755 run "$root/run"
if [ -d "$shared" ]; then mount --bind -o ro,X-mount.mkdir "$shared" "$root$shared"; fi
if [ -d "$directory/build" ]; then
    mount --bind -o ro,X-mount.mkdir "$directory/build" "$root/run/host-build"
fi
cd "$root"
pivot_root . mnt
umount --lazy /mnt
cd "$directory"
exec "$@"
"""


def bootstrap(root: Path, scratch: Path) -> None:
    settings = scratch / "apt.conf"
    settings.write_text(output_of("apt-config", "dump", "--no-empty", *APT_SETTINGS), "utf-8")
    output_of("mmdebstrap", "--quiet", "--variant=apt", f"--keyring={KEYRING}",
              f"--aptopt={settings}", "--dpkgopt=force-unsafe-io",
              "--include=ca-certificates,mount", SUITES[0], root, *source_lines(SUITES))
    # Packages must not start their services in there.
    policy = root / "usr/sbin/policy-rc.d"
    policy.write_text("#!/bin/sh\nexit 101\n", encoding="ascii")
    policy.chmod(0o755)


def inside(root: Path, path: Path | str) -> Path:
    return root / Path(path).relative_to("/")


def copy_in(root: Path) -> None:
    for name in NETWORK_FILES:
        inside(root, name).write_bytes(Path(name).read_bytes())
    shutil.copy(CERTIFICATES, root / "etc/host-certificates.crt")
    inside(root, CHECKOUT).mkdir(parents=True, exist_ok=True)
    # What git ignores is neither copied nor deleted.
    output_of("rsync", "--archive", "--no-owner", "--no-group", "--delete", "--include=/.git/***",
              "--filter=P /third-party/***", "--filter=:- .gitignore", f"{CHECKOUT}/",
              inside(root, CHECKOUT))
    # This spares the root npm, which is hundreds of packages.
    if UPLOT.is_dir():
        shutil.copytree(UPLOT, inside(root, CHECKOUT / "third-party/uplot"), dirs_exist_ok=True)


def environment() -> dict[str, str]:
    passed = {name: value for name, value in os.environ.items()
              if f"{name.lower()}=".startswith(PASSED_PREFIXES)}
    if shutil.which("npm"):
        passed["npm_config_registry"] = output_of("npm", "config", "get", "registry").strip()
    return {**passed, "PATH": "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin",
            "HOME": "/root", "LANG": "C.UTF-8",
            "NODE_EXTRA_CA_CERTS": "/etc/host-certificates.crt"}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command", nargs="+")
    options = parser.parse_args()
    try:
        if os.geteuid() != 0:
            raise RuntimeError("making and entering the root needs root: use sudo")
        root = cached("debian-13", SUITES, bootstrap)
        copy_in(root)
        return subprocess.call(["unshare", "--mount", "sh", "-euc", ENTER, "enter", root, CHECKOUT,
                                CHECKOUT.parent / "shared", *options.command], env=environment())
    except (OSError, RuntimeError) as error:
        print(f"debian13: {error}", file=sys.stderr)
        return 125
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(main())
