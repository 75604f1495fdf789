"""Holds the given sources to the include directions in docs/architecture.md."""

import posixpath
import re
import sys
from pathlib import Path

PROBES = ["bpf/", "drm-probes/", "host-probes/"]
HEADER_ONLY = [f"common/{name}.h" for name in (
    "call-tally", "clock", "control-protocol", "fd-passing", "frame-counts", "frame-protocol",
    "macros", "overrides", "shim-protocol", "socket-path", "thread-usage", "tools-protocol")]
# Beside its own folder. A file's own entry replaces its folder's.
ALLOWED: dict[str, list[str]] = {
    "common": [],
    "bpf": ["common/"],
    "drm-probes": ["common/"],
    "host-probes": ["common/"],
    "sdk": [],
    "gl-shim": [*HEADER_ONLY, "sdk/"],
    "gl-tools": [*HEADER_ONLY, "gl-shim/tools-interface.h"],
    "vk-layer": [*HEADER_ONLY,
                 *(f"gl-shim/{name}.h" for name in ("frames", "renderers", "sandbox", "shim"))],
    "vk-compiler": ["common/"],
    "analysis": ["common/"],
    "daemon": ["common/", "analysis/", *PROBES],
    "daemon/main.c": ["common/", "api/"],
    "daemon/store.h": ["common/"],
    "web": [],
    "api": ["common/", "daemon/store.h", "daemon/history.h", "web/files.h"],
    "client": ["common/", "analysis/"],
    "cli": ["common/", "analysis/", "client/", "web/files.h"],
    "tools": ["common/", "drm-probes/"],
    "tests": [""],
}


def project_headers(text: str) -> list[str]:
    """The build finds the project's own in angle brackets too."""
    found = re.findall(r"""^[ \t]*#[ \t]*include[ \t]*(["<])(.+?)[">]""", text, re.MULTILINE)
    return [posixpath.normpath(name) for mark, name in found if mark == '"' or Path(name).exists()]


def violations(path: Path) -> list[str]:
    folder = path.parts[0]
    if folder not in ALLOWED:
        return [f"{path}: add its folder to docs/architecture.md, and to {Path(__file__).name}"]
    allowed = (f"{folder}/", "config.h", *ALLOWED.get(str(path), ALLOWED[folder]))
    return [f"{path}: must not include {header}"
            for header in project_headers(path.read_text(encoding="utf-8"))
            if not header.startswith(allowed)]


if __name__ == "__main__":
    found = [line for name in sys.argv[1:] for line in violations(Path(name))]
    sys.exit("\n".join(found) or None)
