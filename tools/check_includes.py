"""Checks the given C sources against the include rules in docs/architecture.md.

A top-level folder includes only what ALLOWED gives it. Neither modules (a source with its header)
nor folders, at any depth, include each other in a cycle.
"""

import graphlib
import posixpath
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

PROBES = ["bpf/", "drm-probes/", "host-probes/"]
# The libraries inside a program link libc alone, so of common/ they get what has no source file.
HEADER_ONLY = ["common/protocol/", *(f"common/util/{name}.h"
                                     for name in ("clock", "fd-passing", "macros"))]
# Beside its own folder. A file's own entry replaces its folder's.
ALLOWED: dict[str, list[str]] = {
    "common": [],
    "bpf": ["common/"],
    "drm-probes": ["common/"],
    "host-probes": ["common/"],
    "sdk": [],
    "shim-core": [*HEADER_ONLY, "sdk/"],
    "gl-shim": [*HEADER_ONLY, "shim-core/", "sdk/"],
    "gl-tools": [*HEADER_ONLY, "shim-core/", "gl-shim/tools-interface.h"],
    "vk-layer": [*HEADER_ONLY, "shim-core/"],
    "vk-compiler": ["common/"],
    "stack-sampler": ["common/", "analysis/", "client/symbols/"],
    "analysis": ["common/"],
    "daemon": ["common/", "analysis/", *PROBES],
    "daemon/main.c": ["common/", "api/"],
    "daemon/store/store.h": ["common/"],
    "web": [],
    "api": ["common/", "daemon/store/", "daemon/history/history.h", "web/files.h"],
    "client": ["common/", "analysis/"],
    "cli": ["common/", "analysis/", "client/", "web/files.h"],
    "tools": ["common/", "drm-probes/"],
    "tests": [""],
}

# For each module or folder, those that it includes, each with an example of where.
Graph = dict[str, dict[str, str]]


def project_headers(path: Path) -> list[str]:
    """The build finds the project's own headers in angle brackets too."""
    found = re.findall(r"""^[ \t]*#[ \t]*include[ \t]*(["<])(.+?)[">]""",
                       path.read_text(encoding="utf-8"), re.MULTILINE)
    return [posixpath.normpath(name) for mark, name in found if mark == '"' or Path(name).exists()]


def wrong_directions(path: Path, headers: list[str]) -> list[str]:
    folder = path.parts[0]
    if folder not in ALLOWED:
        return [f"{path}: add its folder to docs/architecture.md, and to {Path(__file__).name}"]
    allowed = (f"{folder}/", "config.h", *ALLOWED.get(str(path), ALLOWED[folder]))
    return [f"{path}: must not include {header}"
            for header in headers if not header.startswith(allowed)]


def cycles(graph: Graph, kind: str) -> Iterator[str]:
    """Each cycle that is found is broken, so that the search can go on to the next."""
    while True:
        try:
            graphlib.TopologicalSorter(graph).prepare()
            return
        except graphlib.CycleError as error:
            ring = error.args[1][::-1]
            yield "\n  ".join([f"a cycle of {kind}: {' -> '.join(ring)}",
                               *(graph[a][b] for a, b in zip(ring, ring[1:]))])
            del graph[ring[0]][ring[1]]


def violations(paths: list[Path]) -> Iterator[str]:
    modules: Graph = defaultdict(dict)
    folders: Graph = defaultdict(dict)
    for path in paths:
        headers = project_headers(path)
        yield from wrong_directions(path, headers)
        for header in map(Path, headers):
            edges = [(modules, path.with_suffix(""), header.with_suffix(""))]
            # An entry point stands above the sub-folders, which include the files beside it.
            if path.name != "main.c":
                edges.append((folders, path.parent, header.parent))
            for graph, user, used in edges:
                if user != used:
                    graph[str(user)][str(used)] = f"{path} includes {header}"
    yield from cycles(modules, "modules")
    yield from cycles(folders, "folders")


if __name__ == "__main__":
    sys.exit("\n".join(violations([Path(name) for name in sys.argv[1:]])) or None)
